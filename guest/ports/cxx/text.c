/* The few text functions that musl's parts and libc++ need beside them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void __assert(const char *function, const char *file, int line, const char *expression) {
    fprintf(stderr, "%s:%d: %s is false\n", file, line, expression);
    abort();
}

void *memmove(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        size_t place = to < from ? i : size - 1 - i;
        ((char *)to)[place] = ((const char *)from)[place];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }
int strerror_r(int error, char *text, size_t size) { return snprintf(text, size, "error %d", error) < 0; }
int *___errno_location(void) { return &errno; }
