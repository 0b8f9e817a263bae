/* Assertions. A failure says where it is, and exits with 1. */
#pragma once

#include <sce/kernel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(actual, expected) expect(#actual, (long)(actual), (long)(expected), __FILE__, __LINE__)
#define CHECK(condition) EXPECT(!!(condition), 1)
#define OK(call) EXPECT(call, 0)
/* The three dialects of failure: the kernel's, that of pthreads (which is EXPECT), and that of POSIX. */
#define FAILS(call, number) EXPECT((int)(call), SCE_KERNEL_ERROR(number))
#define SETS_ERRNO(call, number) (errno = 0, EXPECT(call, -1), EXPECT(errno, number))

static inline void expect(const char *text, long actual, long expected, const char *file, int line) {
    if (actual == expected) return;
    fprintf(stderr, "%s:%d: %s is %#lx, not %#lx\n", file, line, text, actual, expected);
    _exit(1);
}

static inline pthread_t spawn(void *(*entry)(void *), void *argument) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, entry, argument));
    return thread;
}

static inline long join(pthread_t thread) {
    void *result;
    OK(pthread_join(thread, &result));
    return (long)result;
}

/* Waits for something that another thread will do. */
#define UNTIL(condition) \
    while (!(condition)) sceKernelUsleep(200)
