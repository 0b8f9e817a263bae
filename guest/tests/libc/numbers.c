/* Numbers from text: strtol, strtod and scanf. */
#include "twin.h"

static void read_as_everything(const char *text) {
    static const int bases[] = {0, 8, 10, 16, 36};
    char *end;
    printf("[%s]", text);
#define READ(result) (errno = 0, printf(" %llx", (unsigned long long)(result)), printf(":%d:%d", (int)(end - text), errno))
    for (size_t i = 0; i < COUNT(bases); i++) {
        READ(strtol(text, &end, bases[i]));
        READ(strtoull(text, &end, bases[i]));
    }
    READ(bits_of(strtod(text, &end)));
    READ(bits_of(strtof(text, &end)));
    printf(" %d\n", atoi(text));
}

static void scan(const char *text, const char *format) {
    uint64_t values[4][2] = {0};
    printf("[%s] [%s] %d", text, format, sscanf(text, format, values[0], values[1], values[2], values[3]));
    for (int i = 0; i < 4; i++) printf(" %llx", (unsigned long long)values[i][0]);
    putchar('\n');
}

int main(void) {
    static const char *edges[] = {
        "", " ", "-", "+-1", "0x", "0xg", "0x.p1", ".", ".e1", "1e", "1e+", "1e 1", "1.2.3", "\t\n -017z", "-0", "inf",
        "-INFINITY!", "infinit", "nan", "nan(", "NAN()x", "9223372036854775807", "9223372036854775808",
        "-9223372036854775808", "-9223372036854775809", "18446744073709551615", "18446744073709551616", "1e309", "1e-400",
        "4.9e-324", "0e999999999999999999999", "1e-999999999999999999999", "0x1p-1074", "0x1p-1075", "0x1.8p-1075",
        "0x1.fffffffffffff8p1023", "0x1.00000000000008p0", "0x1.000000000000080000000000000000000001p0",
        "0x1.00000000000018p0", "0x0.000p99999", "0x1p-99999999999999999999", "9007199254740993", "1.00000005960464477540",
    };
    for (size_t i = 0; i < COUNT(edges); i++) read_as_everything(edges[i]);

    static const char *pieces[] = {"0", "1", "5", "97", "123456789", "f", "0x", ".", "e", "e-", "p", "p-", "-", "+", " "};
    for (int i = 0; i < 4000; i++) {
        char text[128] = "";
        for (int count = next_random() % 8; count >= 0; count--) strcat(text, PICK(pieces));
        read_as_everything(text);
        /* Never a NaN and, since C leaves its first digit open, never a subnormal number for %a. */
        uint64_t bits = next_random() & ~(1ull << 52);
        sprintf(text, i % 2 ? "%.17g" : "%a", double_of(i % 2 ? bits : bits | 1ull << 53));
        read_as_everything(text);
    }

    scan("12 -34 0x1f 017", "%d%hd%i%li");
    scan("123456 ff", "%2d%3hhu%*d %x%n");
    scan("1.5 -2e3x 0x1p4", "%f%lfx%Lf");
    scan("key=some value;", "%[^=]=%4s %[a-v]%c");
    scan("]-a^b", "%[]-]%[^^]%2c");
    scan("  x 100% 7", " %c %d%% %o");
    scan("1,2", "%d;%d");
    scan("", "%d");
    scan("   ", "%s");
    scan("x", "%d");
    scan("a", "a%d");
    scan("5", "%d %d");
    scan("0x10", "%p");
}
