/* The time of day. */
#pragma once

#include <time.h>

__BEGIN_DECLS

struct timezone {
    int tz_minuteswest, tz_dsttime;
};

int gettimeofday(struct timeval *, struct timezone *);
int utimes(const char *path, const struct timeval times[2]);

__END_DECLS
