#include <sce/fiber.h>
#include <xmmintrin.h>

#include "expect.h"

static SceFiber fibers[3];
static char contexts[2][1 << 14] __attribute__((aligned(16)));
static _Thread_local long thread_number;

__attribute__((noinline)) static long which_thread(void) {
    __asm__ volatile("" ::: "memory");
    return thread_number;
}

/* Leaves in the middle of a callback from the C library, and is resumed on another thread. */
static int compare_slowly(const void *a, const void *b) {
    uint64_t expected;
    OK(sceFiberReturnToThread(0, &expected));
    EXPECT(which_thread(), expected);
    return *(const int *)a - *(const int *)b;
}

static void sorter(uint64_t initial, uint64_t argument) {
    int numbers[] = {4, 1, 3, 2};
    SceFiber *self;
    CHECK(initial == 11 && argument == 1 && !sceFiberGetSelf(&self) && self == fibers);
    EXPECT(sceFiberRun(&fibers[1], 0, NULL), SCE_FIBER_ERROR_PERMISSION);
    EXPECT(sceFiberSwitch(self, 0, NULL), SCE_FIBER_ERROR_STATE);
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    qsort(numbers, 4, sizeof(int), compare_slowly);
    EXPECT(_MM_GET_ROUNDING_MODE(), _MM_ROUND_UP);
    sceFiberSwitch(&fibers[1], numbers[0] * 1000 + numbers[1] * 100 + numbers[2] * 10 + numbers[3], NULL);
}

static void relay(uint64_t initial, uint64_t argument) { sceFiberReturnToThread(initial + argument, NULL); }

static void *step(void *number) {
    uint64_t result;
    thread_number = (long)number;
    OK(sceFiberRun(fibers, thread_number, &result));
    EXPECT(_MM_GET_ROUNDING_MODE(), _MM_ROUND_NEAREST);
    return (void *)result;
}

int main(void) {
    EXPECT(sceFiberInitialize(fibers, "small", sorter, 0, contexts, 16, NULL), SCE_FIBER_ERROR_RANGE);
    OK(sceFiberStartContextSizeCheck(0));
    OK(sceFiberInitialize(&fibers[0], "sorter", sorter, 11, contexts[0], sizeof *contexts, NULL));
    OK(sceFiberInitialize(&fibers[1], "relay", relay, 50000, contexts[1], sizeof *contexts, NULL));
    EXPECT(sceFiberReturnToThread(0, NULL), SCE_FIBER_ERROR_PERMISSION);
    long result = 0, steps = 0;
    while (!result) result = join(spawn(step, (void *)++steps));
    CHECK(result == 51234 && steps > 3);

    SceFiberInfo info = {sizeof info};
    CHECK(!sceFiberGetInfo(fibers, &info) && !strcmp(info.name, "sorter"));
    CHECK(info.margin > 8000 && info.margin < (1 << 14) - 100);
    OK(sceFiberFinalize(fibers));
    EXPECT(sceFiberRun(fibers, 0, NULL), SCE_FIBER_ERROR_STATE);

    /* With no context, it starts afresh each time. */
    OK(sceFiberInitialize(&fibers[2], "bare", relay, 5, NULL, 0, NULL));
    for (uint64_t i = 0, sum; i < 2; i++) CHECK(!sceFiberRun(&fibers[2], i, &sum) && sum == 5 + i);
}
