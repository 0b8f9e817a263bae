#pragma once

#include <stdio.h>
#include <stdlib.h>

/* The result of a system call that must not fail. */
#define must(call) must_(call, #call)

static inline int must_(int result, const char *call) {
    if (result < 0) {
        fprintf(stderr, "%s failed with %#x\n", call, result);
        exit(1);
    }
    return result;
}
