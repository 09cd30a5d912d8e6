// What every kernel starts with. It includes no header, since NVRTC comes with none.

#define DEV static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS) NAME(const Params p)

typedef signed char int8;
typedef short int16;
typedef int int32;
typedef long long int64;
typedef unsigned char uint8;
typedef unsigned short uint16;
typedef unsigned int uint32;
typedef unsigned long long uint64;
typedef float float32;
typedef double float64;
struct float16 { uint16 bits; };
struct bfloat16 { uint16 bits; };

// The only instructions that C++ cannot spell. Any other compiler must supply them.
#ifdef __CUDACC__
DEV float half_to_float(uint16 bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

DEV uint16 float_to_half(float x) {
  uint16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

// A kernel may be started before the one ahead of it has ended, so it calls this before it
// touches global memory. That also lets the next kernel start.
DEV void await_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Brings a line into the cache that all multiprocessors share. It may be called out of turn.
DEV void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }
#endif

// The mask tells the compiler that the number is not negative, which makes division cheap.
DEV int thread() { return threadIdx.x & 1023; }

// N neighbouring elements, moved by one instruction.
template <class T, int N>
struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Vec {
  T lane[N];
};

// Arithmetic on the 16-bit floats is done in float32.
template <class T> DEV T widen(T x) { return x; }
DEV float widen(float16 x) { return half_to_float(x.bits); }
DEV float widen(bfloat16 x) { return __uint_as_float((uint32)x.bits << 16); }

DEV float16 to_float16(float x) { return {float_to_half(x)}; }

DEV bfloat16 to_bfloat16(float x) {
  uint32 bits = __float_as_uint(x);
  return {(uint16)(x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

// Division by a number that the host knows, as a multiplication and a shift (Granlund and
// Montgomery, 1994). The dividend is not negative.
struct Divisor32 { int32 n; uint32 magic, shift; };
struct Divisor64 { int64 n; };
DEV int32 operator/(int32 i, Divisor32 d) { return (__umulhi(i, d.magic) + i) >> d.shift; }
DEV int32 operator%(int32 i, Divisor32 d) { return i - i / d * d.n; }
DEV int64 operator/(int64 i, Divisor64 d) { return i / d.n; }
DEV int64 operator%(int64 i, Divisor64 d) { return i % d.n; }

template <class T> DEV constexpr T lesser(T a, T b) { return b < a ? b : a; }
template <class T> DEV constexpr T greater(T a, T b) { return a < b ? b : a; }
