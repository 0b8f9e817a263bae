/* Timing, for programs that are built both as a title and natively. */
#pragma once

#include <stdio.h>
#include <time.h>

static inline double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* Prints the nanoseconds that a statement takes, from the fastest of some batches. */
#define MEASURE(name, batches, count, statement)                        \
    do {                                                                \
        double least = 1e30;                                            \
        for (int batch = 0; batch < (batches); batch++) {               \
            double start = nanoseconds();                               \
            for (long i = 0; i < (count); i++) statement;               \
            double each = (nanoseconds() - start) / (count);            \
            least = each < least ? each : least;                        \
        }                                                               \
        printf("%s %f\n", name, least);                                 \
    } while (0)
