/* For programs that are built both as a title and natively, and must print the same. */
#pragma once

#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) ((array)[next_random() % COUNT(array)])
#define SHOW(expression) printf("%s = %lld\n", #expression, (long long)(expression))

/* A title starts with denormal numbers as zero, and a native program does not. */
__attribute__((constructor)) static void keep_denormals(void) { __builtin_ia32_ldmxcsr(0x1f80); }

/* SplitMix64, with a fixed seed. */
static inline uint64_t next_random(void) {
    static uint64_t state;
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint64_t bits_of(double value) { return (union { double value; uint64_t bits; }){value}.bits; }
static inline double double_of(uint64_t bits) { return (union { uint64_t bits; double value; }){bits}.value; }
static inline int sign_of(int value) { return (value > 0) - (value < 0); }
