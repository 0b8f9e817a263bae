/* What a title's own copy of the graphics driver does with /dev/gc and /dev/dipsw. */
#include <errno.h>
#include <fcntl.h>
#include <gpu.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "kernel/expect.h"

#define POOL ((void *)0xfe0000000)
#define APERTURE ((void *)0xfe0200000)

static int gc;

static int ask(int number, void *payload, size_t size) { return ioctl(gc, 0xc0008100 | size << 16 | number, payload); }

/* Builds commands that set a label and interrupt. Returns their size. */
static uint32_t release(uint32_t *at, volatile uint32_t *label, uint32_t value) {
    SceAgcCommandBuffer commands = {at, at + 64, at, at + 64};
    sceAgcCbReleaseMem(&commands, SCE_AGC_EVENT_END_OF_PIPE, 0, 0, 0, label, SCE_AGC_WRITE_32, value, 0, 0,
                       SCE_AGC_INTERRUPT_AFTER_WRITE, value);
    return commands.cursor - at;
}

int main(void) {
    uint32_t word = -1;
    struct stat status;
    OK(ioctl(open("/dev/dipsw", O_RDONLY), 0x40048806, &word));
    EXPECT(word, 0);
    CHECK((gc = open("/dev/gc", O_RDWR)) > 0 && !fstat(gc, &status) && S_ISCHR(status.st_mode));
    SETS_ERRNO(read(gc, &word, 4), ENODEV);
    SETS_ERRNO(ask(200, &word, 4), ENOTTY);
    SETS_ERRNO(ask(46, NULL, 4), EFAULT);
    OK(ask(46, &word, 4));

    /* Both addresses are only hints, and the driver stops if it does not get them. */
    off_t offset;
    uint32_t *pool = POOL;
    OK(sceKernelAllocateMainDirectMemory(2 << 20, 0, 12, &offset));
    OK(sceKernelMapDirectMemory((void **)&pool, 2 << 20, SCE_KERNEL_PROT_CPU_RW | SCE_KERNEL_PROT_GPU_RW, 0, offset, 0));
    EXPECT(pool, POOL);
    EXPECT(mmap(APERTURE, 0x4000, PROT_READ | PROT_WRITE, MAP_SHARED, gc, 0), APERTURE);

    struct {
        uint32_t engine, pipe, slot, number;
        void *ring, *control, *aperture;
        uint64_t slots;
        void *completion;
        uint64_t completion_size;
    } queue = {1, 0, 0, 1, pool + 0x10000, pool + 0x20000, APERTURE, 12, pool + 0x30000, 0x1000};
    OK(ask(33, &queue, sizeof queue));
    SETS_ERRNO(ask(33, &queue, sizeof queue), EINVAL);

    SceKernelEqueue interrupts;
    OK(sceKernelCreateEqueue(&interrupts, "interrupts"));
    OK(sceAgcDriverAddEqEvent(interrupts, 0, NULL));
    volatile uint32_t *labels = pool + 1000;
    uint32_t preamble[18] = {0, 0xc0023f00, (uintptr_t)pool, 0xf, release(pool, labels, 1), [16] = 1};
    uint32_t buffers[3][4] = {{(uintptr_t)(pool + 64), 0xf, release(pool + 64, labels + 1, 2)},
                              {0},
                              {(uintptr_t)(pool + 128), 0xf, release(pool + 128, labels + 2, 3)}};
    struct {
        uint32_t queue, count;
        void *buffers;
        uint32_t result, reserved;
    } list = {0, 3, buffers, 1};
    uint32_t commit[2] = {0, 1};
    OK(ask(49, preamble, sizeof preamble) || ask(50, &list, sizeof list) || ask(51, commit, sizeof commit));
    OK(preamble[16] || list.result || commit[1]);
    /* The library's submits share the queue. */
    OK(sceAgcDriverSubmitDcb(&(SceAgcSubmit){pool + 192, release(pool + 192, labels + 3, 4)}));
    for (int expected = 1; expected <= 4; expected++) {
        SceKernelEvent event;
        int count;
        OK(sceKernelWaitEqueue(interrupts, &event, 1, &count, NULL));
        EXPECT(sceAgcDriverGetEqContextId(&event), expected);
        EXPECT(labels[expected - 1], expected);
    }
}
