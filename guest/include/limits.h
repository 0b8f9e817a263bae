/* The system's limits, after the compiler's. */
#pragma once

#include_next <limits.h>

#define SSIZE_MAX LONG_MAX
#define NAME_MAX 255
#define PATH_MAX 1024
#define IOV_MAX 1024
#define PTHREAD_DESTRUCTOR_ITERATIONS 4
#define PTHREAD_KEYS_MAX 256
#define PTHREAD_STACK_MIN 0x4000
