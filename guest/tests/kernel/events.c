/* Event queues and time. Only lower bounds on durations are checked: a busy host may take any time longer. */
#include <x86intrin.h>

#include "expect.h"

static SceKernelEqueue queue;
static SceKernelEvent events[4];

static int take(SceKernelUseconds *limit) {
    int count = -1, result = sceKernelWaitEqueue(queue, events, 4, &count, limit);
    EXPECT(result, count ? 0 : SCE_KERNEL_ERROR(ETIMEDOUT));
    return count;
}

static int ready(void) { return take(&(SceKernelUseconds){0}); }

static void user_events(void) {
    FAILS(sceKernelTriggerUserEvent(queue, 1, NULL), ENOENT);
    CHECK(!sceKernelAddUserEvent(queue, 1) && !sceKernelAddUserEventEdge(queue, 2));
    EXPECT(take(&(SceKernelUseconds){1000}), 0);
    CHECK(!sceKernelTriggerUserEvent(queue, 2, NULL) && !sceKernelTriggerUserEvent(queue, 2, events));
    OK(sceKernelTriggerUserEvent(queue, 1, NULL));
    EXPECT(ready(), 2);
    CHECK(sceKernelGetEventId(events) == 2 && sceKernelGetEventUserData(events) == events);
    EXPECT(sceKernelGetEventFilter(events), SCE_KERNEL_EVFILT_USER);
    CHECK(ready() == 1 && events[0].ident == 1);
    OK(sceKernelDeleteUserEvent(queue, 1));
    EXPECT(ready(), 0);
}

static void timers(void) {
    uint64_t start = sceKernelGetProcessTime();
    OK(sceKernelAddTimerEvent(queue, 1, 2000, NULL));
    for (long periods = 0; periods < 10; periods += sceKernelGetEventData(events)) EXPECT(take(NULL), 1);
    CHECK(sceKernelGetProcessTime() - start >= 20000);
    OK(sceKernelDeleteTimerEvent(queue, 1));
    OK(sceKernelAddHRTimerEvent(queue, 1, &(struct timespec){0, 300000}, &queue));
    CHECK(take(NULL) == 1 && events[0].filter == SCE_KERNEL_EVFILT_HRTIMER && events[0].udata == &queue);
    FAILS(sceKernelDeleteHRTimerEvent(queue, 1), ENOENT);
}

static void files(void) {
    int writer = open("/temp0/log", O_WRONLY | O_CREAT, 0600), reader = open("/temp0/log", O_RDONLY);
    OK(sceKernelAddReadEvent(queue, reader, 4, NULL));
    EXPECT(write(writer, "abc", 3), 3);
    EXPECT(take(&(SceKernelUseconds){10000}), 0);
    EXPECT(write(writer, "de", 2), 2);
    CHECK(take(NULL) == 1 && events[0].ident == (uintptr_t)reader && events[0].data == 5);
    OK(sceKernelDeleteReadEvent(queue, reader));
}

static void *wait_for_ever(void *unused) { return (void *)(long)sceKernelWaitEqueue(queue, events, 1, NULL, unused); }

static void clocks(void) {
    struct timespec before, after;
    uint64_t outer = __rdtsc();
    OK(clock_gettime(CLOCK_MONOTONIC, &before));
    uint64_t inner = sceKernelReadTsc();
    OK(sceKernelUsleep(50000));
    inner = __rdtsc() - inner;
    OK(sceKernelClockGettime(CLOCK_MONOTONIC, &after));
    outer = sceKernelReadTsc() - outer;
    double seconds = after.tv_sec - before.tv_sec + 1e-9 * (after.tv_nsec - before.tv_nsec);
    double ticks = seconds * sceKernelGetTscFrequency();
    CHECK(seconds >= 0.05 && inner <= ticks * 1.001 && ticks <= outer * 1.001);

    struct timeval now;
    CHECK(!sceKernelGettimeofday(&now) && now.tv_sec > 1700000000);
    SETS_ERRNO(clock_gettime(999, &after), EINVAL);
    FAILS(sceKernelNanosleep(&(struct timespec){0, 1000000000}, NULL), EINVAL);
}

int main(void) {
    OK(sceKernelCreateEqueue(&queue, "test"));
    user_events();
    timers();
    files();
    pthread_t waiter = spawn(wait_for_ever, NULL);
    clocks();
    OK(sceKernelDeleteEqueue(queue));
    FAILS(join(waiter), EBADF);
}
