/* POSIX threads. Each object is a pointer, and the functions return a bare error number. */
#pragma once

#include <sched.h>
#include <time.h>

__BEGIN_DECLS

typedef struct pthread *pthread_t;
typedef struct pthread_attr *pthread_attr_t;
typedef struct pthread_mutex *pthread_mutex_t;
typedef struct pthread_mutex_attr *pthread_mutexattr_t;
typedef struct pthread_cond *pthread_cond_t;
typedef struct pthread_cond_attr *pthread_condattr_t;
typedef struct pthread_rwlock *pthread_rwlock_t;
typedef struct pthread_rwlock_attr *pthread_rwlockattr_t;
typedef struct pthread_barrier *pthread_barrier_t;
typedef struct pthread_barrier_attr *pthread_barrierattr_t;
typedef int pthread_key_t;
typedef struct {
    int state;
    pthread_mutex_t mutex;
} pthread_once_t;

#define PTHREAD_MUTEX_INITIALIZER NULL
#define PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP ((pthread_mutex_t)1)
#define PTHREAD_COND_INITIALIZER NULL
#define PTHREAD_RWLOCK_INITIALIZER NULL
#define PTHREAD_ONCE_INIT {0, NULL}

#define PTHREAD_MUTEX_ERRORCHECK 1
#define PTHREAD_MUTEX_RECURSIVE 2
#define PTHREAD_MUTEX_NORMAL 3
#define PTHREAD_MUTEX_ADAPTIVE_NP 4
#define PTHREAD_MUTEX_DEFAULT PTHREAD_MUTEX_ERRORCHECK
#define PTHREAD_PRIO_NONE 0
#define PTHREAD_PRIO_INHERIT 1
#define PTHREAD_PRIO_PROTECT 2
#define PTHREAD_CREATE_JOINABLE 0
#define PTHREAD_CREATE_DETACHED 1
#define PTHREAD_EXPLICIT_SCHED 0
#define PTHREAD_INHERIT_SCHED 4
#define PTHREAD_CANCEL_ENABLE 0
#define PTHREAD_CANCEL_DISABLE 1
#define PTHREAD_CANCEL_DEFERRED 0
#define PTHREAD_CANCEL_ASYNCHRONOUS 2
#define PTHREAD_CANCELED ((void *)1)
#define PTHREAD_BARRIER_SERIAL_THREAD (-1)

int pthread_create(pthread_t *, const pthread_attr_t *, void *(*entry)(void *), void *argument);
int pthread_create_name_np(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *, const char *name);
int pthread_join(pthread_t, void **result), pthread_detach(pthread_t), pthread_equal(pthread_t, pthread_t);
__dead2 void pthread_exit(void *result);
pthread_t pthread_self(void);
void pthread_yield(void), pthread_testcancel(void);
int pthread_cancel(pthread_t), pthread_setcancelstate(int, int *old), pthread_setcanceltype(int, int *old);
int pthread_rename_np(pthread_t, const char *), pthread_getthreadid_np(void), pthread_setprio(pthread_t, int);
int pthread_getschedparam(pthread_t, int *policy, struct sched_param *);
int pthread_setschedparam(pthread_t, int policy, const struct sched_param *);
int pthread_once(pthread_once_t *, void (*)(void));

void __pthread_cleanup_push_imp(void (*)(void *), void *argument), __pthread_cleanup_pop_imp(int run);
#define pthread_cleanup_push(handler, argument) \
    do {                                        \
    __pthread_cleanup_push_imp(handler, argument)
#define pthread_cleanup_pop(run)    \
    __pthread_cleanup_pop_imp(run); \
    }                               \
    while (0)

int pthread_attr_init(pthread_attr_t *), pthread_attr_destroy(pthread_attr_t *);
int pthread_attr_get_np(pthread_t, pthread_attr_t *);
int pthread_attr_getdetachstate(const pthread_attr_t *, int *), pthread_attr_setdetachstate(pthread_attr_t *, int);
int pthread_attr_getguardsize(const pthread_attr_t *, size_t *), pthread_attr_setguardsize(pthread_attr_t *, size_t);
int pthread_attr_getinheritsched(const pthread_attr_t *, int *), pthread_attr_setinheritsched(pthread_attr_t *, int);
int pthread_attr_getschedpolicy(const pthread_attr_t *, int *), pthread_attr_setschedpolicy(pthread_attr_t *, int);
int pthread_attr_getstacksize(const pthread_attr_t *, size_t *), pthread_attr_setstacksize(pthread_attr_t *, size_t);
int pthread_attr_getschedparam(const pthread_attr_t *, struct sched_param *);
int pthread_attr_setschedparam(pthread_attr_t *, const struct sched_param *);
int pthread_attr_getstack(const pthread_attr_t *, void **lowest, size_t *);
int pthread_attr_setstack(pthread_attr_t *, void *lowest, size_t);

int pthread_key_create(pthread_key_t *, void (*destructor)(void *)), pthread_key_delete(pthread_key_t);
void *pthread_getspecific(pthread_key_t);
int pthread_setspecific(pthread_key_t, const void *);

int pthread_mutexattr_init(pthread_mutexattr_t *), pthread_mutexattr_destroy(pthread_mutexattr_t *);
int pthread_mutexattr_gettype(pthread_mutexattr_t *, int *), pthread_mutexattr_settype(pthread_mutexattr_t *, int);
int pthread_mutexattr_getprotocol(pthread_mutexattr_t *, int *);
int pthread_mutexattr_setprotocol(pthread_mutexattr_t *, int);
int pthread_mutex_init(pthread_mutex_t *, const pthread_mutexattr_t *), pthread_mutex_destroy(pthread_mutex_t *);
int pthread_mutex_lock(pthread_mutex_t *), pthread_mutex_trylock(pthread_mutex_t *);
int pthread_mutex_timedlock(pthread_mutex_t *, const struct timespec *), pthread_mutex_unlock(pthread_mutex_t *);

int pthread_condattr_init(pthread_condattr_t *), pthread_condattr_destroy(pthread_condattr_t *);
int pthread_condattr_getclock(const pthread_condattr_t *, clockid_t *);
int pthread_condattr_setclock(pthread_condattr_t *, clockid_t);
int pthread_cond_init(pthread_cond_t *, const pthread_condattr_t *), pthread_cond_destroy(pthread_cond_t *);
int pthread_cond_signal(pthread_cond_t *), pthread_cond_broadcast(pthread_cond_t *);
int pthread_cond_wait(pthread_cond_t *, pthread_mutex_t *);
int pthread_cond_timedwait(pthread_cond_t *, pthread_mutex_t *, const struct timespec *);

int pthread_rwlockattr_init(pthread_rwlockattr_t *), pthread_rwlockattr_destroy(pthread_rwlockattr_t *);
int pthread_rwlock_init(pthread_rwlock_t *, const pthread_rwlockattr_t *), pthread_rwlock_destroy(pthread_rwlock_t *);
int pthread_rwlock_rdlock(pthread_rwlock_t *), pthread_rwlock_tryrdlock(pthread_rwlock_t *);
int pthread_rwlock_wrlock(pthread_rwlock_t *), pthread_rwlock_trywrlock(pthread_rwlock_t *);
int pthread_rwlock_timedrdlock(pthread_rwlock_t *, const struct timespec *);
int pthread_rwlock_timedwrlock(pthread_rwlock_t *, const struct timespec *);
int pthread_rwlock_unlock(pthread_rwlock_t *);

#define PTHREAD_PROCESS_PRIVATE 0
#define PTHREAD_PROCESS_SHARED 1
#define PTHREAD_SCOPE_PROCESS 0
#define PTHREAD_SCOPE_SYSTEM 2
#define PTHREAD_STACK_MIN 0x4000
#define PTHREAD_DESTRUCTOR_ITERATIONS 4
/* The fewest that a title can count on. */
#define PTHREAD_KEYS_MAX 256

typedef struct pthread_spinlock *pthread_spinlock_t;

int pthread_spin_init(pthread_spinlock_t *, int shared), pthread_spin_destroy(pthread_spinlock_t *);
int pthread_spin_lock(pthread_spinlock_t *), pthread_spin_trylock(pthread_spinlock_t *);
int pthread_spin_unlock(pthread_spinlock_t *);

int pthread_attr_getscope(const pthread_attr_t *, int *), pthread_attr_setscope(pthread_attr_t *, int);
int pthread_attr_getstackaddr(const pthread_attr_t *, void **), pthread_attr_setstackaddr(pthread_attr_t *, void *);
int pthread_setschedprio(pthread_t, int), pthread_getcpuclockid(pthread_t, clockid_t *);
int pthread_mutex_getprioceiling(pthread_mutex_t *, int *), pthread_mutex_setprioceiling(pthread_mutex_t *, int, int *);
int pthread_mutexattr_getprioceiling(pthread_mutexattr_t *, int *);
int pthread_mutexattr_setprioceiling(pthread_mutexattr_t *, int);

int pthread_mutexattr_getpshared(const pthread_mutexattr_t *, int *);
int pthread_condattr_getpshared(const pthread_condattr_t *, int *);
int pthread_rwlockattr_getpshared(const pthread_rwlockattr_t *, int *);
int pthread_barrierattr_getpshared(const pthread_barrierattr_t *, int *);
int pthread_mutexattr_setpshared(pthread_mutexattr_t *, int), pthread_condattr_setpshared(pthread_condattr_t *, int);
int pthread_rwlockattr_setpshared(pthread_rwlockattr_t *, int);
int pthread_barrierattr_setpshared(pthread_barrierattr_t *, int);

int pthread_barrierattr_init(pthread_barrierattr_t *), pthread_barrierattr_destroy(pthread_barrierattr_t *);
int pthread_barrier_init(pthread_barrier_t *, const pthread_barrierattr_t *, unsigned count);
int pthread_barrier_wait(pthread_barrier_t *), pthread_barrier_destroy(pthread_barrier_t *);

__END_DECLS
