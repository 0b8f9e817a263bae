/* Plays the steps of a GPU job through the system's libraries, and prints what its expectations read.
 *
 * /app0/steps holds a Step for each, followed by the bytes of a write. Maps come first, in whole pages. */
#include <gpu.h>

#include "kernel/expect.h"

typedef struct {
    enum : uint32_t { MAP, CLEAR, WRITE, SUBMIT, READ } kind;
    /* 0, or a compute queue's number. */
    uint32_t queue;
    void *address;
    uint64_t size;
} Step;

static void submit(uint32_t queue, const uint32_t *commands, uint32_t dwords) {
    SceAgcSubmit work = {commands, dwords};
    OK(queue ? sceAgcDriverSubmitAcb(queue, &work) : sceAgcDriverSubmitDcb(&work));
}

/* Waits for the queues whose bits are set, counting from the first compute queue with graphics before it. */
static void finish(uint64_t queues) {
    static uint32_t *memory, serial;
    memory = memory ?: gpu_allocate(256);
    for (; queues; queues &= queues - 1) {
        int bit = __builtin_ctzl(queues);
        volatile uint32_t *label = memory + 32;
        SceAgcCommandBuffer commands = {memory, memory + 32, memory, memory + 32};
        sceAgcCbReleaseMem(&commands, SCE_AGC_EVENT_END_OF_PIPE, 0, 0, 0, label, SCE_AGC_WRITE_32, ++serial, 0, 0, 0, 0);
        submit(bit ? SCE_AGC_FIRST_COMPUTE_QUEUE + bit - 1 : 0, memory, commands.cursor - memory);
        UNTIL(*label == serial);
    }
}

int main(void) {
    enum { FIXED = 0x10, SHARED = SCE_KERNEL_PROT_CPU_RW | SCE_KERNEL_PROT_GPU_RW };
    FILE *steps = fopen("/app0/steps", "rb");
    uint64_t busy = 0;
    off_t offset;
    OK(sceAgcInit(13));
    for (Step step; fread(&step, sizeof step, 1, steps);) {
        if (step.kind != SUBMIT) finish(busy), busy = 0;
        switch (step.kind) {
        case MAP:
            OK(sceKernelAllocateMainDirectMemory(step.size, 0, 12, &offset));
            OK(sceKernelMapDirectMemory(&step.address, step.size, SHARED, FIXED, offset, 0));
            break;
        case CLEAR:
            memset(step.address, 0, step.size);
            break;
        case WRITE:
            EXPECT(fread(step.address, 1, step.size, steps), step.size);
            break;
        case SUBMIT:
            submit(step.queue, step.address, step.size / 4);
            busy |= 1ul << (step.queue ? step.queue - SCE_AGC_FIRST_COMPUTE_QUEUE + 1 : 0);
            break;
        case READ:
            EXPECT(fwrite(step.address, 1, step.size, stdout), step.size);
        }
    }
}
