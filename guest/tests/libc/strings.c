/* The string functions on random short strings, the character classes, and sorting. */
#include "twin.h"

#include <ctype.h>
#include <strings.h>

static char *any_text(char *text, int longest) {
    int length = next_random() % (longest + 1);
    for (int i = 0; i < length; i++) text[i] = "aabAB ,\xe9"[next_random() % 8];
    text[length] = 0;
    return text;
}

static int offset(const void *found, const char *text) { return found ? (int)((const char *)found - text) : -1; }

static void try_pair(const char *a, const char *b, size_t n) {
    printf("[%s] [%s] %zu: %zu %zu", a, b, n, strlen(a), strnlen(a, n));
    printf(" %d %d %d %d %d", sign_of(strcmp(a, b)), sign_of(strncmp(a, b, n)), sign_of(strcasecmp(a, b)),
           sign_of(strncasecmp(a, b, n)), sign_of(memcmp(a, b, strnlen(b, strlen(a)))));
    printf(" %d %d %d %d", offset(strchr(a, *b), a), offset(strrchr(a, *b), a), offset(memchr(a, *b, strlen(a)), a),
           offset(memrchr(a, *b, strlen(a)), a));
    printf(" %d %d %d %d %zu %zu", offset(strstr(a, b), a), offset(strcasestr(a, b), a), offset(strpbrk(a, b), a),
           offset(memmem(a, strlen(a), b, strlen(b)), a), strspn(a, b), strcspn(a, b));

    char out[64], *rest, *copy = strndup(a, n);
    memset(out, '.', sizeof out);
    printf(" %d [%.16s]", offset(stpncpy(out, a, n), out), out);
    printf(" [%s]", strncat(strcat(strcpy(out, copy), b), a, n));
    printf(" %d", offset(memccpy(out, a, *b, strlen(a)), out));
    for (char *token = strtok(strcpy(out, a), b); token; token = strtok(NULL, b)) printf(" <%s>", token);
    for (char *token = strtok_r(strcpy(out, a), b, &rest); token; token = strtok_r(NULL, b, &rest)) printf(" {%s}", token);
    for (rest = strcpy(out, a); rest;) printf(" (%s)", strsep(&rest, b));
    putchar('\n');
    free(copy);
}

static int by_value(const void *a, const void *b) { return *(const short *)a - *(const short *)b; }

int main(void) {
    /* The first string straddles a page. */
    char *pages = aligned_alloc(0x1000, 0x4000), b[8];
    for (int i = 0; i < 4000; i++) try_pair(any_text(pages + 0x1000 - i % 12, 12), any_text(b, 3), next_random() % 10);
    for (int i = 0; i < 3000; i++) {
        /* Lengths and overlaps around those at which the library changes its method. */
        char *from = pages + 0x1000 - next_random() % 100, *to = pages + 0x1000 - next_random() % 100;
        size_t size = next_random() % 80;
        unsigned sum = 0;
        for (int at = 0xf00; at < 0x1100; at++) pages[at] = next_random() % 64 ? 'a' + at % 2 : next_random() % 2 * 0xe9;
        pages[0x1100] = 0;
        printf("%zu %d %d %d %d", strlen(from), sign_of(memcmp(from, to, size)), sign_of(strcmp(from, to)),
               offset(memchr(from, 0xe9, size), from), offset(strchr(from, 0xe9), from));
        printf(" %d", offset(memmove(to, from, size), to));
        for (int at = 0xf00; at < 0x1100; at++) sum = sum * 31 + pages[at];
        printf(" %x\n", sum);
    }
    memset(pages, 'a', 0x3000);
    strcpy(pages + 0x3000, "needle");
    SHOW(offset(strstr(pages, "aaneed"), pages));
    SHOW(sign_of(strcmp(pages + 3, pages + 1000)));

    int (*classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int c = EOF; c < 256; c++) {
        for (size_t i = 0; i < COUNT(classes); i++) putchar('0' + !!classes[i](c));
        printf(" %d %d %d%d%d%d%d%d %d %d\n", (tolower)(c), (toupper)(c), !isalnum(c), !isalpha(c), !isdigit(c), !islower(c),
               !isspace(c), !isupper(c), tolower(c), toupper(c));
    }

    short values[500];
    for (size_t i = 0; i < COUNT(values); i++) values[i] = next_random() % 400;
    qsort(values, COUNT(values), sizeof *values, by_value);
    for (short key = 0; key < 500; key++)
        printf("%d %d\n", values[key], bsearch(&key, values, COUNT(values), sizeof key, by_value) != NULL);

    srand48(7);
    printf("%a", drand48());
    SHOW(lrand48());
    SHOW(mrand48());
    printf("%d %d %ld %ld %d\n", div(-7, 2).quot, div(-7, 2).rem, ldiv(7, -2).quot, ldiv(7, -2).rem, ffs(40));
    volatile __int128 large = -((__int128)next_random() << 50), divisor = 1000003;
    printf("%lld %lld %a\n", (long long)(large / divisor), (long long)(large % divisor), (double)large);
    printf("%s; %s\n", strerror(ENOENT), strerror(EINVAL));
}
