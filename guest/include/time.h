/* Clocks and the calendar. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define CLOCKS_PER_SEC 1000000
#define TIME_UTC 1

#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 4
#define CLOCK_UPTIME 5
#define CLOCK_THREAD_CPUTIME_ID 14
#define CLOCK_PROCESS_CPUTIME_ID 15

struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
    long tm_gmtoff;
    char *tm_zone;
};

clock_t clock(void);
time_t time(time_t *), mktime(struct tm *), timegm(struct tm *);
double difftime(time_t, time_t);
int timespec_get(struct timespec *, int base);
struct tm *gmtime(const time_t *), *gmtime_r(const time_t *, struct tm *);
struct tm *localtime(const time_t *), *localtime_r(const time_t *, struct tm *);
char *asctime(const struct tm *), *asctime_r(const struct tm *, char *);
char *ctime(const time_t *), *ctime_r(const time_t *, char *);
size_t strftime(char *, size_t, const char *format, const struct tm *);

int clock_gettime(clockid_t, struct timespec *), clock_getres(clockid_t, struct timespec *);
int clock_settime(clockid_t, const struct timespec *), clock_getcpuclockid(pid_t, clockid_t *);
int clock_nanosleep(clockid_t, int flags, const struct timespec *, struct timespec *remaining);

#define TIMER_ABSTIME 1

typedef struct __timer *timer_t;
struct sigevent;

struct itimerspec {
    struct timespec it_interval, it_value;
};

int timer_create(clockid_t, struct sigevent *, timer_t *), timer_delete(timer_t), timer_getoverrun(timer_t);
int timer_settime(timer_t, int flags, const struct itimerspec *, struct itimerspec *old);
int timer_gettime(timer_t, struct itimerspec *);

int nanosleep(const struct timespec *, struct timespec *remaining);

__END_DECLS
