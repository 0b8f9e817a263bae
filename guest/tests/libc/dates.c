/* The calendar, in UTC, and the mathematical functions. */
#include "twin.h"

#include <math.h>
#include <time.h>

static void dates(void) {
    char text[512];
    for (int i = 0; i < 3000; i++) {
        time_t moment = (int64_t)(next_random() % 200000000000) - 30000000000;
        struct tm date;
        gmtime_r(&moment, &date);
        /* Weeks are hardest around the new year. */
        if (i % 2) date.tm_mon = 0, date.tm_mday = next_random() % 14 - 7;
        if (i % 5 == 0) date.tm_mon -= 30, date.tm_min += 100000;
        SHOW(timegm(&date));
        strftime(text, sizeof text, "%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %k %l %m %M %n %p %r %R %S %t %T %u "
                 "%U %V %w %W %x %X %y %Y %Ey %Od %-d %_m %%", &date);
        printf("%s %s", text, asctime(&date));
    }
    time_t never = INT64_MAX, zero = 0;
    SHOW(gmtime(&never) == NULL);
    SHOW(strftime(text, 4, "%Y", gmtime(&zero)));
    SHOW(mktime(localtime(&zero)));
}

/* Libraries differ in the last bits, and in the sign of a NaN. */
static void near(double value, int digits) { isnan(value) ? printf(" nan") : printf(" %.*g", digits, value); }

#define ONE(name) near(name(x), 9), near(name##f(x), 3)
#define TWO(name) near(name(x, y), 9), near(name##f(x, y), 3)

static void maths(double x, double y) {
    ONE(acos), ONE(asin), ONE(atan), ONE(cos), ONE(sin), ONE(tan), ONE(acosh), ONE(asinh), ONE(atanh), ONE(cosh);
    ONE(sinh), ONE(tanh), ONE(exp), ONE(exp2), ONE(exp10), ONE(expm1), ONE(log), ONE(log10), ONE(log1p), ONE(log2);
    ONE(logb), ONE(cbrt), ONE(fabs), ONE(sqrt), ONE(erf), ONE(erfc), ONE(lgamma), ONE(tgamma), ONE(j0);
    if (isfinite(x)) ONE(j1);
    ONE(ceil), ONE(floor), ONE(nearbyint), ONE(rint), ONE(round), ONE(trunc);
    TWO(atan2), TWO(hypot), TWO(pow), TWO(fmod), TWO(remainder), TWO(copysign), TWO(nextafter), TWO(fdim);
    int exponent;
    double whole, sine, cosine;
    near(frexp(x, &exponent), 17), near(modf(x, &whole), 17), near(whole, 17), near(ldexp(x, -3), 17), near(fma(x, y, x), 17);
    sincos(x, &sine, &cosine), near(sine, 9), near(cosine, 9);
    if (isnormal(x)) printf(" %d %d %ld %ld %g", exponent, ilogb(x), lround(x), lrint(x), fmax(x, y));
    putchar('\n');
}

static void rounding(double x) {
    for (unsigned mode = 0; mode < 4; mode++) {
        __builtin_ia32_ldmxcsr(0x1f80 | mode << 13);
        double results[] = {rint(x), rintf(x), nearbyint(x), nearbyintf(x), lrint(x), llrintf(x), floor(x), ceilf(x)};
        keep_denormals();
        for (size_t i = 0; i < COUNT(results); i++) near(results[i], 17);
        putchar('\n');
    }
}

int main(void) {
    dates();
    for (int i = 0; i < 1000; i++) rounding(ldexp((int64_t)next_random() >> next_random() % 64, -2));
    for (double x = 1; x < 1e38; x *= 1001) ONE(sin), ONE(cos), ONE(tan), putchar('\n');
    static const double values[] = {0, -0.0, 0.3, -0.7, 1, -1, 2.5, -3.5, 17.25, INFINITY, -INFINITY, NAN};
    for (size_t x = 0; x < COUNT(values); x++)
        for (size_t y = 0; y < COUNT(values); y++) maths(values[x], values[y]);
}
