/* The functions of long double. Each line is a call, and its result as a sign, a power of two and a significand. */
#include "twin.h"

#include <math.h>

typedef long double Real;

static void show(Real x) {
    union { Real value; struct { unsigned long long significand; unsigned short top; }; } bits = {x};
    if (x != x) printf(" nan");
    else printf(" %c%d:%llu", bits.top >> 15 ? '-' : '+', bits.top & 0x7fff, bits.significand);
}

static void line(const char *name, Real x, Real y, Real result) {
    printf("%s", name), show(x), show(y), show(result), putchar('\n');
}

/* A name that starts with a tilde may differ in its last bits. */
#define EXACT(call) line(#call, x, y, call)
#define NEAR(call) line("~" #call, x, y, call)

static void unary(Real x) {
    Real y = 0, whole;
    int power;
    EXACT(ceill(x)), EXACT(floorl(x)), EXACT(truncl(x)), EXACT(roundl(x)), EXACT(rintl(x)), EXACT(nearbyintl(x));
    EXACT(logbl(x)), EXACT(fabsl(x)), EXACT(sqrtl(x)), EXACT(frexpl(x,&power)), EXACT(modfl(x,&whole)), EXACT(whole);
    EXACT(ldexpl(x,-16400)), EXACT(scalbnl(x,77)), EXACT(scalblnl(x,1l<<40));
    if (isfinite(x) && x != 0) EXACT(power), EXACT(ilogbl(x));
    EXACT(!isnan(acosh(x))), EXACT(!isnan(acoshf(x)));
    if (fabsl(x) < 9e18L) EXACT(lroundl(x)), EXACT(llrintl(x));
    NEAR(acosl(x)), NEAR(asinl(x)), NEAR(atanl(x)), NEAR(cosl(x)), NEAR(sinl(x)), NEAR(tanl(x));
    NEAR(acoshl(x)), NEAR(asinhl(x)), NEAR(atanhl(x)), NEAR(coshl(x)), NEAR(sinhl(x)), NEAR(tanhl(x));
    NEAR(expl(x)), NEAR(exp2l(x)), NEAR(exp10l(x)), NEAR(expm1l(x)), NEAR(cbrtl(x));
    NEAR(logl(x)), NEAR(log10l(x)), NEAR(log1pl(x)), NEAR(log2l(x));
    NEAR(erfl(x)), NEAR(erfcl(x)), NEAR(lgammal(x)), NEAR(tgammal(x));

    char text[64];
    sprintf(text, "%.21Lg", x), EXACT(strtold(text,0));
    sprintf(text, " %.9Le", x), sscanf(text, "%Lf", &whole), EXACT(whole);
}

static void binary(Real x, Real y) {
    int quotient = 0;
    EXACT(copysignl(x,y)), EXACT(nextafterl(x,y)), EXACT(nexttoward(x,y)), EXACT(nexttowardf(x,y));
    EXACT(fdiml(x,y)), EXACT(fmal(x,y,-x)), EXACT(fmodl(x,y)), EXACT(remainderl(x,y));
    if (x != y) EXACT(fmaxl(x,y)), EXACT(fminl(x,y));
    if (isfinite(remquol(x, y, &quotient))) EXACT(quotient%8);
    NEAR(atan2l(x,y)), NEAR(powl(x,y)), NEAR(hypotl(x,y));
}

static Real random_real(int spread) {
    Real magnitude = ldexpl(next_random() | 1ull << 63, (int)(next_random() % (2 * spread)) - spread - 63);
    return next_random() % 2 ? magnitude : -magnitude;
}

int main(void) {
    static const Real edges[] = {
        0, 0.5L, 1, 1 + 0x1p-63L, 1 - 0x1p-64L, 2, 2.5L, 3, 10, 0x1p63L + 1, 1e-25L, 1e-4940L, 11356, 1e4932L, INFINITY,
    };
    for (size_t i = 0; i < 2 * COUNT(edges); i++) {
        Real x = i % 2 ? -edges[i / 2] : edges[i / 2];
        unary(x), binary(x, NAN), binary(NAN, x);
        for (size_t j = 0; j < 2 * COUNT(edges); j++) binary(x, j % 2 ? -edges[j / 2] : edges[j / 2]);
    }
    unary(NAN);
    for (int i = 0; i < 200; i++) {
        int spread = i % 4 ? 5 : 90;
        Real x = random_real(spread);
        unary(x), binary(x, random_real(spread));
    }

    static const char *texts[] = {"0x1.fffffffffffffffe", "0x.8p-16444", "1e4933", "-1e-5000", "18446744073709551617", "x"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        errno = 0;
        Real x = strtold(texts[i], 0);
        line(texts[i], x, 0, errno);
    }
}
