/* The mutex's codes were measured on a console. */
#include "expect.h"

typedef uint64_t Object[64];

int _sceUltUlthreadRuntimeCreate(Object, const char *, int threads, int workers, void *, void *, int);
int _sceUltUlthreadCreate(Object, const char *, int (*)(long), long, void *, size_t, Object runtime, void *, int);
int _sceUltMutexCreate(Object, const char *, void *pool, void *options, int);
int _sceUltSemaphoreCreate(Object, const char *, int count, void *pool, void *options, int);
int _sceUltQueueDataResourcePoolCreate(Object, const char *, int items, size_t, int queues, void *, void *, void *, int);
int _sceUltQueueCreate(Object, const char *, size_t, void *, Object pool, void *, int);
int sceUltUlthreadJoin(Object, int *), sceUltUlthreadGetSelf(void **), sceUltMutexLock(Object);
int sceUltMutexTryLock(Object), sceUltMutexUnlock(Object), sceUltSemaphoreAcquire(Object, int);
int sceUltSemaphoreRelease(Object, int), sceUltQueuePush(Object, const long *), sceUltQueuePop(Object, long *);
int sceUltQueueTryPop(Object, long *);

static Object runtime, threads[4], mutex, semaphore, pool, queue;
static char contexts[4][1 << 13] __attribute__((aligned(16)));

static int produce(long number) {
    void *self;
    CHECK(!sceUltUlthreadGetSelf(&self) && self == threads[number] && (size_t)((char *)&self - contexts[number]) < 1 << 13);
    OK(sceUltSemaphoreAcquire(semaphore, 2));
    for (long item = 1; item <= 100; item++) OK(sceUltQueuePush(queue, &item));
    return -number;
}

int main(void) {
    OK(_sceUltMutexCreate(mutex, "", NULL, NULL, 0));
    OK(sceUltMutexLock(mutex));
    CHECK(sceUltMutexLock(mutex) == (int)0x80810006 && sceUltMutexTryLock(mutex) == (int)0x80810006);
    CHECK(!sceUltMutexUnlock(mutex) && sceUltMutexUnlock(mutex) == (int)0x80810005);

    OK(_sceUltUlthreadRuntimeCreate(runtime, "", 4, 2, NULL, NULL, 0));
    OK(_sceUltSemaphoreCreate(semaphore, "", 0, NULL, NULL, 0));
    OK(_sceUltQueueDataResourcePoolCreate(pool, "", 3, sizeof(long), 1, NULL, NULL, NULL, 0));
    OK(_sceUltQueueCreate(queue, "", sizeof(long), NULL, pool, NULL, 0));
    for (long i = 0; i < 4; i++) OK(_sceUltUlthreadCreate(threads[i], "", produce, i, contexts[i], 1 << 13, runtime, NULL, 0));
    long item, sum = 0;
    EXPECT(sceUltQueueTryPop(queue, &item), (int)0x80810008);
    OK(sceUltSemaphoreRelease(semaphore, 8));
    for (int i = 0; i < 400; i++) OK(sceUltQueuePop(queue, &item)), sum += item;
    EXPECT(sum, 4 * 5050);
    for (int i = 0, status; i < 4; i++) CHECK(!sceUltUlthreadJoin(threads[i], &status) && status == -i);
}
