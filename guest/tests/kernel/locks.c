/* The codes for mutexes, semaphores and event flags were measured on a console. */
#include <semaphore.h>

#include "expect.h"

#define WORKERS 4
#define ROUNDS 20000

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t sem;
static SceKernelSema sema;
static SceKernelEventFlag flag;
static long counters[5];
static _Atomic int stop, serial;

static void together(void *(*work)(void *)) {
    pthread_t threads[WORKERS];
    for (long i = 0; i < WORKERS; i++) threads[i] = spawn(work, (void *)i);
    for (int i = 0; i < WORKERS; i++) OK(join(threads[i]));
}

static void *intrude(void *held) {
    FAILS(scePthreadMutexTrylock(held), EBUSY);
    FAILS(scePthreadMutexUnlock(held), EPERM);
    FAILS(scePthreadMutexTimedlock(held, 1000), ETIMEDOUT);
    return NULL;
}

static void mutex_kinds(void) {
    static const int relocking[] = {0, SCE_KERNEL_ERROR(EBUSY), 0, SCE_KERNEL_ERROR(EBUSY), SCE_KERNEL_ERROR(EINVAL)};
    ScePthreadMutexattr attr;
    ScePthreadMutex own;
    int kind;
    OK(scePthreadMutexattrInit(&attr));
    CHECK(!scePthreadMutexattrGettype(&attr, &kind) && kind == 1);
    FAILS(scePthreadMutexattrSettype(&attr, 0), EINVAL);
    for (kind = 1; kind <= 4; kind++) {
        OK(scePthreadMutexattrSettype(&attr, kind));
        OK(scePthreadMutexInit(&own, &attr, "kind"));
        OK(scePthreadMutexLock(&own));
        EXPECT(scePthreadMutexTrylock(&own), relocking[kind]);
        if (kind == PTHREAD_MUTEX_RECURSIVE) OK(scePthreadMutexUnlock(&own));
        if (kind == PTHREAD_MUTEX_ERRORCHECK) EXPECT(pthread_mutex_lock(&own), EDEADLK);
        if (kind == PTHREAD_MUTEX_NORMAL) FAILS(scePthreadMutexTimedlock(&own, 1000), ETIMEDOUT);
        OK(join(spawn(intrude, &own)));
        FAILS(scePthreadMutexDestroy(&own), EBUSY);
        OK(scePthreadMutexUnlock(&own));
        FAILS(scePthreadMutexUnlock(&own), EPERM);
        ScePthreadMutex stale = own;
        OK(scePthreadMutexDestroy(&own));
        FAILS(scePthreadMutexLock(&own), EINVAL);
        FAILS(scePthreadMutexLock(&stale), EINVAL);
    }
}

/* Each lock guards a counter that is changed in two steps. */
static void bump(volatile long *counter) {
    long seen = *counter;
    if (seen % 512 == 0) sched_yield();
    *counter = seen + 1;
}

static void *contend(void *number) {
    (void)number;
    for (int i = 0; i < ROUNDS; i++) {
        OK(pthread_mutex_lock(&mutex));
        bump(&counters[0]);
        OK(pthread_mutex_unlock(&mutex));
        OK(pthread_rwlock_wrlock(&rwlock));
        bump(&counters[1]), bump(&counters[1]);
        OK(pthread_rwlock_unlock(&rwlock));
        /* A timeout that often expires tries the paths that leave a queue. */
        if (!scePthreadRwlockTimedrdlock(&rwlock, 20)) {
            OK(pthread_rwlock_rdlock(&rwlock));
            EXPECT(counters[1] % 2, 0);
            CHECK(!pthread_rwlock_unlock(&rwlock) && !pthread_rwlock_unlock(&rwlock));
        }
        OK(sem_wait(&sem));
        bump(&counters[2]);
        OK(sem_post(&sem));
        OK(sceKernelWaitSema(sema, 2, NULL));
        bump(&counters[3]);
        OK(sceKernelSignalSema(sema, 2));
        OK(sceKernelWaitEventFlag(flag, 1, SCE_KERNEL_EVF_WAITMODE_OR | SCE_KERNEL_EVF_WAITMODE_CLEAR_PAT, NULL, NULL));
        bump(&counters[4]);
        OK(sceKernelSetEventFlag(flag, 1));
    }
    return NULL;
}

static void *take_turns(void *number) {
    for (int i = 0; i < 1000; i++) {
        OK(pthread_mutex_lock(&mutex));
        while (counters[0] % WORKERS != (long)number) OK(pthread_cond_wait(&condition, &mutex));
        counters[0]++;
        OK(pthread_cond_broadcast(&condition));
        OK(pthread_mutex_unlock(&mutex));
        serial += pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD;
    }
    return NULL;
}

static void exclusion(void) {
    OK(sem_init(&sem, 0, 1));
    OK(sceKernelCreateSema(&sema, "two of three", 1, 3, 3, NULL));
    OK(sceKernelCreateEventFlag(&flag, "baton", SCE_KERNEL_EVF_ATTR_MULTI, 1, NULL));
    together(contend);
    for (int i = 0; i < 5; i++) EXPECT(counters[i], WORKERS * ROUNDS * (i == 1 ? 2 : 1));
    OK(pthread_barrier_init(&barrier, NULL, WORKERS));
    together(take_turns);
    EXPECT(serial, 1000);
    EXPECT(pthread_cond_wait(&condition, &mutex), EPERM);
    OK(pthread_mutex_lock(&mutex));
    FAILS(scePthreadCondTimedwait(&condition, &mutex, 1000), ETIMEDOUT);
    OK(pthread_mutex_unlock(&mutex));
}

/* Never leaves the locks free for longer than it takes to ask for them again. */
static void *hog(void *unused) {
    while (!stop) {
        CHECK(!pthread_mutex_lock(&mutex) && !pthread_rwlock_rdlock(&rwlock));
        sceKernelUsleep(300);
        CHECK(!pthread_rwlock_unlock(&rwlock) && !pthread_mutex_unlock(&mutex));
    }
    return unused;
}

static void fairness(void) {
    pthread_t hogs[] = {spawn(hog, NULL), spawn(hog, NULL)};
    for (int i = 0; i < 50; i++) {
        CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
        CHECK(!pthread_rwlock_wrlock(&rwlock) && !pthread_rwlock_unlock(&rwlock));
        sceKernelUsleep(100);
    }
    stop = 1;
    CHECK(!join(hogs[0]) && !join(hogs[1]));
}

static void *wait_in_vain(void *unused) { return (void *)(long)sceKernelWaitSema(sema, 3, unused); }

static void semaphores(void) {
    OK(sceKernelPollSema(sema, 2));
    FAILS(sceKernelPollSema(sema, 2), EBUSY);
    OK(sceKernelPollSema(sema, 1));
    FAILS(sceKernelPollSema(sema, 0), EINVAL);
    FAILS(sceKernelSignalSema(sema, 4), EINVAL);
    SceKernelUseconds limit = 2000;
    FAILS(sceKernelWaitSema(sema, 1, &limit), ETIMEDOUT);
    EXPECT(limit, 0);
    pthread_t waiter = spawn(wait_in_vain, NULL);
    int waiters;
    UNTIL(!sceKernelCancelSema(sema, 0, &waiters) && waiters);
    FAILS(join(waiter), ECANCELED);
    OK(sceKernelDeleteSema(sema));
    FAILS(sceKernelPollSema(sema, 1), ESRCH);

    OK(sem_trywait(&sem));
    SETS_ERRNO(sem_trywait(&sem), EAGAIN);
    SETS_ERRNO(sem_timedwait(&sem, &(struct timespec){1, 0}), ETIMEDOUT);
    OK(sem_destroy(&sem));
    SETS_ERRNO(sem_post(&sem), EINVAL);
}

static void *wait_on_address(void *word) {
    while (!*(_Atomic uint32_t *)word) OK(sceKernelSyncOnAddressWait(word, 0, NULL));
    return NULL;
}

static void flags_and_addresses(void) {
    uint64_t seen;
    FAILS(sceKernelPollEventFlag(flag, 3, 0x01, &seen), EBUSY);
    FAILS(sceKernelPollEventFlag(flag, 3, 0x11, &seen), EBUSY);
    FAILS(sceKernelPollEventFlag(flag, 3, 0, &seen), EINVAL);
    OK(sceKernelSetEventFlag(flag, 0x1c));
    OK(sceKernelClearEventFlag(flag, ~4ul));
    CHECK(!sceKernelPollEventFlag(flag, 3, 0x12, &seen) && seen == 0x19);
    FAILS(sceKernelPollEventFlag(flag, ~0ul, 0x02, &seen), EBUSY);
    FAILS(sceKernelSetEventFlag(NULL, 1), ESRCH);

    static _Atomic uint32_t word;
    FAILS(sceKernelSyncOnAddressWait(&word, 0, &(SceKernelUseconds){500}), ETIMEDOUT);
    pthread_t waiter = spawn(wait_on_address, &word);
    sceKernelUsleep(2000);
    word = 1;
    OK(sceKernelSyncOnAddressWake(&word, 1));
    OK(join(waiter));
}

int main(void) {
    mutex_kinds();
    exclusion();
    fairness();
    semaphores();
    flags_and_addresses();
}
