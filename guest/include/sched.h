/* Scheduling. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define SCHED_FIFO 1
#define SCHED_OTHER 2
#define SCHED_RR 3

struct sched_param {
    int sched_priority;
};

int sched_yield(void), sched_get_priority_max(int policy), sched_get_priority_min(int policy);

__END_DECLS
