/* What some tests take for granted, because they were written on Linux. */
#pragma once

#include <pthread.h>

#define SIGPOLL SIGIO
#undef PTHREAD_ONCE_INIT
#define PTHREAD_ONCE_INIT ((pthread_once_t){0})

static inline int pthread_getattr_np(pthread_t thread, pthread_attr_t *attr) {
    return pthread_attr_init(attr) ?: pthread_attr_get_np(thread, attr);
}

/* They also take priorities to rise from 1 to 99, where the console's fall from 767 to 256. This turns one scale into
   the other at each call, so a priority outside the range is still refused by the kernel. */
static inline int flipped(int priority) { return 767 - priority; }
static inline int flipped_result(int result) { return result < 0 ? result : flipped(result); }
static inline int flipped_output(int error, int *priority) { return error ?: (*priority = flipped(*priority), 0); }

#define FLIPPED(parameters) (&(struct sched_param){flipped((parameters)->sched_priority)})
#define sched_get_priority_min(policy) flipped_result(sched_get_priority_min(policy))
#define sched_get_priority_max(policy) flipped_result(sched_get_priority_max(policy))
#define pthread_setschedprio(thread, priority) pthread_setschedprio(thread, flipped(priority))
#define pthread_setschedparam(thread, policy, in) pthread_setschedparam(thread, policy, FLIPPED(in))
#define pthread_getschedparam(thread, policy, out) \
    flipped_output(pthread_getschedparam(thread, policy, out), &(out)->sched_priority)
#define pthread_attr_setschedparam(attr, in) pthread_attr_setschedparam(attr, FLIPPED(in))
#define pthread_attr_getschedparam(attr, out) flipped_output(pthread_attr_getschedparam(attr, out), &(out)->sched_priority)
#define pthread_mutexattr_setprioceiling(attr, priority) pthread_mutexattr_setprioceiling(attr, flipped(priority))
#define pthread_mutexattr_getprioceiling(attr, out) flipped_output(pthread_mutexattr_getprioceiling(attr, out), out)
