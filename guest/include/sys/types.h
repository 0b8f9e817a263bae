/* The system's scalar types, as FreeBSD 11 sizes them. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/cdefs.h>

typedef int64_t blkcnt_t, off_t, ssize_t, time_t;
typedef long clock_t, suseconds_t;
typedef int32_t blksize_t, clockid_t, pid_t;
typedef uint32_t dev_t, fflags_t, gid_t, ino_t, uid_t, useconds_t;
typedef uint16_t mode_t, nlink_t;
typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned int u_int;
typedef unsigned long u_long;

struct timespec {
    time_t tv_sec;
    long tv_nsec;
};

struct timeval {
    time_t tv_sec;
    suseconds_t tv_usec;
};

typedef struct {
    uint32_t __bits[4];
} sigset_t;
