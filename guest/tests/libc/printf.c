/* Random formats and values through the printf family. */
#include "twin.h"

#include <stdarg.h>

static void make_format(char *format, const char *length, char conversion) {
    *format++ = '%';
    for (const char *flag = "-+ #0"; *flag; flag++)
        if (next_random() % 4 == 0) *format++ = *flag;
    if (next_random() % 2) format += sprintf(format, "%d", 1 + (int)(next_random() % 30));
    if (next_random() % 2) format += sprintf(format, ".%d", (int)(next_random() % (next_random() % 8 ? 20 : 400)));
    sprintf(format, "%s%c", length, conversion);
}

static void show(const char *format, ...) {
    char text[6000];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    printf("%s [%s] %d\n", format, text, length);
    va_end(arguments);
}

static double any_double(void) {
    static const double special[] = {0, -0.0, 0.5, 1.5, 2.5, 0.125, 9.9999995, 1e-5, 1e-4, 1e15, 1e22, 1.0 / 0, -1.0 / 0};
    switch (next_random() % 4) {
    case 0: return PICK(special);
    case 1: return (int64_t)(next_random() % 20001 - 10000) / 64.0;
    case 2: return (double)(next_random() >> next_random() % 64) / 1e6;
    /* Any normal number. C leaves the first digit of %a open for the others. */
    default: return double_of((next_random() & 0x800fffffffffffff) | (1 + next_random() % 2046) << 52);
    }
}

int main(void) {
    static const char *lengths[] = {"hh", "h", "", "l", "ll", "j", "z", "t"};
    char format[32], text[16], *allocated;
    for (int i = 0; i < 6000; i++) {
        make_format(format, PICK(lengths), "diouxX"[i % 6]);
        show(format, i % 11 ? next_random() >> next_random() % 64 : 0);
        make_format(format, "", "eEfFgG"[i % 6]);
        show(format, any_double());
    }
    for (int i = 0; i < 600; i++) {
        make_format(format, "L", "efg"[i % 3]);
        long double value = any_double();
        show(format, value * value / 3);
        show("%a %20A %#a %.20a", (double)value, (double)value, (double)value, (double)value);
    }
    show("%.1a %.0a %.2a %.1a %010a", 1.03125, 1.25, 1.1, 1.09375, 1.5);
    show("%g %.1080f %f %F %05f", double_of(1), double_of(1), __builtin_nan(""), __builtin_nan(""), __builtin_inf());
    show("%5s|%-5s|%.2s|%5.1s|%c%3c%-3c|%%|%p|%s", "ab", "ab", "abc", "abc", 'x', 'y', 'z', (void *)0x1234, NULL);
    show("%*d|%-*d|%*d|%.*f|%.*f", 4, 1, 4, 2, -4, 3, 2, 1.0, -1, 1.0);
    show("%3$s %1$d %2$.*1$f %4$Lg %1$d", 3, 2.5, "first", 8.0L);
    show("%d %f %d %f %d %f %d %f %d %f %d %f %d %f %d %f %Lf %d %f", 1, 1., 2, 2., 3, 3., 4, 4., 5, 5., 6, 6., 7, 7., 8, 8.,
         8.5L, 9, 9.);

    short written;
    SHOW(snprintf(text, 4, "%s%hn", "truncated", &written));
    SHOW(snprintf(NULL, 0, "%1000000d", 1));
    char unpadded[8] = "", too_wide[] = "a%3000000000d";
    SHOW(snprintf(unpadded, sizeof unpadded, too_wide, 1));
    SHOW(unpadded[1]);
    SHOW(asprintf(&allocated, "%s-%d", text, written));
    puts(allocated);
}
