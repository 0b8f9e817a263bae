/* What engines lean on: fibers, streaming, and very many mappings. */
#include <sce/ampr.h>
#include <sce/fiber.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"

#define PAGE SCE_KERNEL_PAGE_SIZE
#define CHUNK (256 << 10)
#define CHUNKS 256

static SceFiber fiber;
static char context[1 << 14] __attribute__((aligned(16))), data[CHUNKS][CHUNK];

static void bounce(uint64_t initial, uint64_t argument) {
    for (;;) sceFiberReturnToThread(initial, &argument);
}

static void stream(void) {
    static uint32_t commands[CHUNKS * 8];
    SceAmprBuffer buffer;
    uint32_t file, id;
    int fd = open("/temp0/pack", O_RDWR | O_CREAT, 0600);
    if (write(fd, data, sizeof data) != sizeof data) abort();
    sceKernelAprResolveFilepathsToIdsAndFileSizes((const char *[]){"/temp0/pack"}, 1, &file, NULL, NULL);
    sceAmprCommandBufferConstructor(&buffer);
    sceAmprCommandBufferSetBuffer(&buffer, commands, sizeof commands);
    for (long i = 0; i < CHUNKS; i++) sceAmprAprCommandBufferReadFile(&buffer, NULL, NULL, file, data[i], CHUNK, i * CHUNK);
    MEASURE("pread", 8, 1, for (long j = 0; j < CHUNKS; j++) pread(fd, data[j], CHUNK, j * CHUNK));
    MEASURE("apr", 8, 1, (sceKernelAprSubmitCommandBufferAndGetResult(&buffer, 0, NULL, &id), sceKernelAprWaitCommandBuffer(id)));
}

/* Neighbouring views of neighbouring memory are one mapping to the host, which allows fewer than we do. */
static void mappings(void) {
    const long counts[] = {1000, 100000};
    char *base = (char *)0x2000000000, name[32];
    off_t offset;
    sceKernelAllocateMainDirectMemory(counts[1] * PAGE, 0, 0, &offset);
    for (long step = 0, made = 0; step < 2; step++) {
        for (; made < counts[step]; made++)
            if (sceKernelMapDirectMemory(&(void *){base + made * PAGE}, PAGE, 3, SCE_KERNEL_MAP_FIXED, made * PAGE, 0)) abort();
        sprintf(name, "remap%ld", made);
        MEASURE(name, 10, 1000, {
            long page = i * 7919 % made * PAGE;
            sceKernelMunmap(base + page, PAGE);
            sceKernelMapDirectMemory(&(void *){base}, PAGE, 3, 0, page, 0);
        });
    }
}

int main(void) {
    sceFiberInitialize(&fiber, "bounce", bounce, 0, context, sizeof context, NULL);
    MEASURE("two switches", 50, 20000, sceFiberRun(&fiber, 0, NULL));
    SceFiber *self;
    MEASURE("call", 50, 20000, sceFiberGetSelf(&self));
    stream();
    mappings();
}
