/* POSIX semaphores. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define SEM_VALUE_MAX __INT_MAX__

typedef struct {
    uint32_t __state[4];
} sem_t;

int sem_init(sem_t *, int shared, unsigned value), sem_destroy(sem_t *), sem_getvalue(sem_t *, int *);
#define SEM_FAILED ((sem_t *)0)

sem_t *sem_open(const char *name, int flags, ...);
int sem_close(sem_t *), sem_unlink(const char *name);
int sem_post(sem_t *), sem_wait(sem_t *), sem_trywait(sem_t *), sem_timedwait(sem_t *, const struct timespec *);

__END_DECLS
