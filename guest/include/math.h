/* Mathematics in float, double and long double. The functions do not set errno. */
#pragma once

#include <sys/cdefs.h>

__BEGIN_DECLS

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define FP_INFINITE 1
#define FP_NAN 2
#define FP_NORMAL 4
#define FP_SUBNORMAL 8
#define FP_ZERO 16
#define FP_ILOGB0 (-__INT_MAX__)
#define FP_ILOGBNAN __INT_MAX__

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

/* Declares every function for the type T, with the suffix F. */
#define __MATH(T, F)                                                                                       \
    T acos##F(T), asin##F(T), atan##F(T), atan2##F(T, T), cos##F(T), sin##F(T), tan##F(T);                 \
    T acosh##F(T), asinh##F(T), atanh##F(T), cosh##F(T), sinh##F(T), tanh##F(T);                           \
    T exp##F(T), exp2##F(T), exp10##F(T), expm1##F(T), log##F(T), log10##F(T), log1p##F(T), log2##F(T);    \
    T logb##F(T), frexp##F(T, int *), ldexp##F(T, int), modf##F(T, T *), scalbn##F(T, int);                \
    T scalbln##F(T, long), cbrt##F(T), fabs##F(T), hypot##F(T, T), pow##F(T, T), sqrt##F(T);               \
    T erf##F(T), erfc##F(T), lgamma##F(T), tgamma##F(T), nexttoward##F(T, long double);                    \
    T ceil##F(T), floor##F(T), nearbyint##F(T), rint##F(T), round##F(T), trunc##F(T);                      \
    T fmod##F(T, T), remainder##F(T, T), remquo##F(T, T, int *), copysign##F(T, T), nan##F(const char *);  \
    T nextafter##F(T, T), fdim##F(T, T), fmax##F(T, T), fmin##F(T, T), fma##F(T, T, T);                    \
    int ilogb##F(T);                                                                                       \
    long lrint##F(T), lround##F(T);                                                                        \
    long long llrint##F(T), llround##F(T);                                                                 \
    void sincos##F(T, T *, T *);

__MATH(double, )
__MATH(float, f)
__MATH(long double, l)
#undef __MATH

double j0(double), j1(double), y0(double), y1(double);
float j0f(float), j1f(float), y0f(float), y1f(float);

__END_DECLS
