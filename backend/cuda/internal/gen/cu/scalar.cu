// The operations of kernel.Op that are not one C++ operator or library function.

template <class T> constexpr bool is_float = (T)0.5 != 0 && sizeof(T) > 1;
template <class T> constexpr bool is_signed = (T)-1 < (T)0;

// Signed overflow is undefined in C++, so integers are added and multiplied as unsigned ones.
template <class T> struct Wrapping { typedef uint32 type; };
template <> struct Wrapping<int64> { typedef uint64 type; };
template <> struct Wrapping<uint64> { typedef uint64 type; };
template <> struct Wrapping<float> { typedef float type; };
template <> struct Wrapping<double> { typedef double type; };
template <class T> using wrapping = typename Wrapping<T>::type;

template <class T> DEV T op_add(T a, T b) { return (T)((wrapping<T>)a + (wrapping<T>)b); }
template <class T> DEV T op_sub(T a, T b) { return (T)((wrapping<T>)a - (wrapping<T>)b); }
template <class T> DEV T op_mul(T a, T b) { return (T)((wrapping<T>)a * (wrapping<T>)b); }
// These are never fused with an addition, so that a * b - a * b is 0, as in the reference.
DEV float op_mul(float a, float b) { return __fmul_rn(a, b); }
DEV double op_mul(double a, double b) { return __dmul_rn(a, b); }
template <class T> DEV T op_neg(T a) { return (T)-(wrapping<T>)a; }
template <class T> DEV T op_not(T a) { return (T)~a; }
DEV bool op_not(bool a) { return !a; }
template <class T> DEV T op_sign(T a) { return a > 0 ? (T)1 : a < 0 ? (T)-1 : a; }
template <class T> DEV T op_min(T a, T b) { return a < b || a != a ? a : b; }
template <class T> DEV T op_max(T a, T b) { return a > b || a != a ? a : b; }
template <class T> DEV T op_sigmoid(T a) { return 1 / (1 + exp(-a)); }

template <class T> DEV T op_abs(T a) {
  if constexpr (is_float<T>) return fabs(a);
  else return a < 0 ? op_neg(a) : a;
}

template <class T> DEV T op_div(T a, T b) {
  if constexpr (is_float<T>) return a / b;
  else return b == 0 ? (T)0 : is_signed<T> && b == (T)-1 ? op_neg(a) : (T)(a / b);
}

template <class T> DEV T op_rem(T a, T b) {
  if constexpr (is_float<T>) return fmod(a, b);
  else return b == 0 || (is_signed<T> && b == (T)-1) ? (T)0 : (T)(a % b);
}

template <class T> DEV T op_floor_mod(T a, T b) {
  T r = op_rem(a, b);
  return r != 0 && (r < 0) != (b < 0) ? op_add(r, b) : r;
}

template <class T> DEV T op_floor_div(T a, T b) {
  if constexpr (is_float<T>) return floor(a / b);
  else return op_sub(op_div(a, b), (T)(op_rem(a, b) != 0 && (a < 0) != (b < 0)));
}

template <class T> DEV T op_pow(T a, T b) {
  if constexpr (is_float<T>) {
    return pow(a, b);
  } else {
    if (b < 0) return a == 1 || a == (T)-1 ? (b & 1 ? a : (T)1) : (T)0;
    T power = 1;
    for (; b != 0; b >>= 1, a = op_mul(a, a))
      if (b & 1) power = op_mul(power, a);
    return power;
  }
}

template <class T> DEV T op_shift_left(T a, T b) {
  return (uint64)b < 8 * sizeof(T) ? (T)((wrapping<T>)a << b) : (T)0;
}

template <class T> DEV T op_shift_right(T a, T b) {
  return (uint64)b < 8 * sizeof(T) ? (T)(a >> b) : a < 0 ? (T)-1 : (T)0;
}

// A float saturates at 64 bits, and NaN becomes 0.
template <class T> DEV int64 to_int64(T x) {
  constexpr T limit = 9223372036854775808.0;
  return x != x ? 0 : x >= limit ? 0x7fffffffffffffff : (int64)greater(x, -limit);
}

template <class T> DEV uint64 to_uint64(T x) {
  return x >= (T)18446744073709551616.0 ? ~0ull : x >= 0 ? (uint64)x : (uint64)to_int64(x);
}
