/* Memory, conversions, sorting and exit. */
#pragma once

#include <stddef.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 0x3fffffff
#define MB_CUR_MAX 3
#define alloca(size) __builtin_alloca(size)

typedef struct {
    int quot, rem;
} div_t;
typedef struct {
    long quot, rem;
} ldiv_t;
typedef struct {
    long long quot, rem;
} lldiv_t;

void *malloc(size_t), *calloc(size_t count, size_t size), *realloc(void *, size_t);
void *aligned_alloc(size_t align, size_t size), *memalign(size_t align, size_t size);
void *reallocalign(void *, size_t size, size_t align);
int posix_memalign(void **, size_t align, size_t size);
size_t malloc_usable_size(void *);
void free(void *);

double atof(const char *);
int atoi(const char *);
long atol(const char *), strtol(const char *, char **end, int base);
long long atoll(const char *), strtoll(const char *, char **end, int base);
unsigned long strtoul(const char *, char **end, int base);
unsigned long long strtoull(const char *, char **end, int base);
float strtof(const char *, char **end);
double strtod(const char *, char **end);
long double strtold(const char *, char **end);

int abs(int);
long labs(long);
long long llabs(long long);
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);

int rand(void), rand_r(unsigned *seed);
long random(void), lrand48(void), mrand48(void);
double drand48(void);
void srand(unsigned), srandom(unsigned), srand48(long);

void qsort(void *, size_t count, size_t size, int (*compare)(const void *, const void *));
void *bsearch(const void *key, const void *, size_t count, size_t size, int (*compare)(const void *, const void *));

__dead2 void abort(void), exit(int), _Exit(int), quick_exit(int);
int atexit(void (*)(void)), at_quick_exit(void (*)(void));
char *getenv(const char *);
int setenv(const char *, const char *, int overwrite), unsetenv(const char *), putenv(char *);
int system(const char *);
int mkstemp(char *pattern);

int mblen(const char *, size_t), mbtowc(wchar_t *, const char *, size_t), wctomb(char *, wchar_t);
size_t mbstowcs(wchar_t *, const char *, size_t), wcstombs(char *, const wchar_t *, size_t);

__END_DECLS
