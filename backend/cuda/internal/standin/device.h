// The CUDA language, as far as the generated kernels use it. It is included before each of them.
#include "standin.h"

static Runtime* standin;

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static __attribute__((section("shared_memory")))
#define threadIdx (standin->thread)
#define blockIdx (standin->block)
#define __syncthreads() standin->barrier(__LINE__)

extern char __start_shared_memory[] __attribute__((weak, visibility("hidden")));
extern char __stop_shared_memory[] __attribute__((weak, visibility("hidden")));

// The compiler calls this for an access that is not aligned for its type, as a device requires.
extern "C" void __ubsan_handle_type_mismatch_v1(void*, void*) { standin->misaligned = true; }

template <class T> static T __shfl_xor_sync(unsigned, T x, int mask) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &x, sizeof x);
  bits = standin->shuffle(bits, mask);
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}

static inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
static inline float __fmul_rn(float a, float b) { return a * b; }
static inline double __dmul_rn(double a, double b) { return a * b; }
static inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
static inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
static inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
static inline float half_to_float(unsigned short x) { return __builtin_bit_cast(_Float16, x); }
static inline unsigned short float_to_half(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
static inline void await_turn() {}
static inline void prefetch(const void* address) { (void)*(const volatile char*)address; }

// The instructions of matrix.cu.
static inline void cp_async(void* to, const void* from, bool present) { standin->start_copy(to, from, present); }
static inline void cp_async_commit() { standin->commit_copies(); }
template <int PENDING> static void cp_async_wait() { standin->wait_for_copies(PENDING); }
static inline void ldmatrix(unsigned* words, const void* row) { standin->ldmatrix(false, words, row); }
static inline void ldmatrix_trans(unsigned* words, const void* row) { standin->ldmatrix(true, words, row); }

template <Factor FACTOR> static void standin_mma(float* sums, const unsigned* a, unsigned b0, unsigned b1) {
  unsigned b[] = {b0, b1};
  standin->mma(FACTOR, sums, a, b);
}
#define mma_f16 standin_mma<kFloat16>
#define mma_bf16 standin_mma<kBFloat16>
#define mma_tf32 standin_mma<kTF32>

// To bfloat16 a tie rounds to even, and to TF32 away from zero.
static inline unsigned standin_bfloat16(float x) {
  unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
static inline unsigned cvt_tf32(float x) { return x != x ? 0x7fffe000 : (__float_as_uint(x) + 0x1000) & 0xffffe000; }
static inline unsigned cvt_bf16x2(float low, float high) { return standin_bfloat16(low) | standin_bfloat16(high) << 16; }
static inline unsigned cvt_f16x2(float low, float high) { return float_to_half(low) | (unsigned)float_to_half(high) << 16; }
static inline float ex2(float x) { return x < -126 ? 0 : __builtin_exp2f(x); }

// The library's functions, under other names: a header would double the time to compile.
#define UNARY(name) \
  static inline float standin_##name(float x) { return __builtin_##name##f(x); } \
  static inline double standin_##name(double x) { return __builtin_##name(x); } \
  static constexpr auto name = [](auto x) { return standin_##name(x); };
#define BINARY(name) \
  static inline float standin_##name(float x, float y) { return __builtin_##name##f(x, y); } \
  static inline double standin_##name(double x, double y) { return __builtin_##name(x, y); } \
  static constexpr auto name = [](auto x, auto y) { return standin_##name(x, y); };

UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint) UNARY(round) UNARY(sqrt) UNARY(exp) UNARY(log)
UNARY(tanh) UNARY(erf) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh)
UNARY(cosh) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(log1p) UNARY(expm1)
BINARY(fmod) BINARY(fmax) BINARY(pow)

#define STANDIN_TEXT(name) #name
#define STANDIN_EXPORT(name, pointers, meets) \
  extern "C" __attribute__((visibility("default"))) const Kernel standin_kernel = { \
      STANDIN_TEXT(name), [](const void* params, Runtime* runtime) { standin = runtime; name(*(const Params*)params); }, \
      sizeof(Params), pointers, THREADS, meets, __start_shared_memory, __stop_shared_memory};
