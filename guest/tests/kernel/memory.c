/* The numbers here were measured on a console. */
#include <sys/mman.h>

#include "expect.h"

#define PAGE SCE_KERNEL_PAGE_SIZE
#define RW SCE_KERNEL_PROT_CPU_RW
#define FIXED SCE_KERNEL_MAP_FIXED
#define MIB (1ul << 20)

static SceKernelVirtualQueryInfo query(const void *address) {
    SceKernelVirtualQueryInfo info;
    OK(sceKernelVirtualQuery(address, 0, &info, sizeof info));
    return info;
}

static int flags_at(const void *address) {
    SceKernelVirtualQueryInfo info = query(address);
    return ((unsigned char *)&info)[0x20];
}

static void layout(void) {
    SceKernelVirtualQueryInfo text = query(layout), stack = query(&text);
    EXPECT(text.start, 0x400000);
    EXPECT(text.protection, SCE_KERNEL_PROT_CPU_EXEC);
    EXPECT(flags_at(layout), 0x11);
    OK(strcmp(text.name, "executable"));
    EXPECT(stack.start, 0x7eedfc000);
    EXPECT(stack.end, 0x7eeffc000);
    EXPECT(flags_at(&text), 0x15);
    OK(strcmp(stack.name, "main stack"));
    EXPECT((uintptr_t)scePthreadSelf() >> 31, 0x880000000 >> 31);
    FAILS(sceKernelVirtualQuery((void *)0x300000000, 0, &text, sizeof text), EACCES);
}

static void supply(void) {
    off_t offset;
    size_t flexible;
    OK(sceKernelConfiguredFlexibleMemorySize(&flexible));
    EXPECT(sceKernelGetDirectMemorySize() + flexible, 12736 * MIB);
    for (long block = 0; block < 48; block++) {
        OK(sceKernelAllocateMainDirectMemory(256 * MIB, 0, 12, &offset));
        EXPECT(offset, block * 256 * MIB);
    }
    FAILS(sceKernelAllocateMainDirectMemory(256 * MIB, 0, 12, &offset), EAGAIN);

    /* All of it can be mapped at once, since nothing is committed until it is touched. */
    char *all = NULL;
    OK(sceKernelMapDirectMemory((void **)&all, 12288 * MIB, RW, 0, 0, 0));
    all[12288 * MIB - 1] = 1;
    OK(sceKernelReleaseDirectMemory(100 * MIB, 300 * MIB));
    SceKernelDirectMemoryQueryInfo block;
    FAILS(sceKernelDirectMemoryQuery(100 * MIB, 0, &block, sizeof block), EACCES);
    OK(sceKernelDirectMemoryQuery(100 * MIB, SCE_KERNEL_VQ_FIND_NEXT, &block, sizeof block));
    EXPECT(block.start, 400 * MIB);
    size_t longest;
    OK(sceKernelAvailableDirectMemorySize(0, sceKernelGetDirectMemorySize(), 0, &offset, &longest));
    CHECK(offset == 100 * MIB && longest == 300 * MIB);
    FAILS(sceKernelCheckedReleaseDirectMemory(0, 200 * MIB), ENOENT);
    OK(sceKernelReleaseDirectMemory(0, 12288 * MIB));
    FAILS(sceKernelDirectMemoryQuery(0, SCE_KERNEL_VQ_FIND_NEXT, &block, sizeof block), EACCES);

    void *whole = NULL, *more = NULL;
    OK(sceKernelAvailableFlexibleMemorySize(&flexible));
    OK(sceKernelMapFlexibleMemory(&whole, flexible, RW, 0));
    FAILS(sceKernelMapFlexibleMemory(&more, PAGE, RW, 0), ENOMEM);
    OK(sceKernelMunmap(whole, flexible));
}

static void aliases(void) {
    off_t offset;
    volatile int *first = NULL, *second = NULL;
    OK(sceKernelAllocateMainDirectMemory(2 * PAGE, 0, 12, &offset));
    OK(sceKernelMapDirectMemory((void **)&first, 2 * PAGE, 0xf2, 0, offset, 0));
    OK(sceKernelMapNamedDirectMemory((void **)&second, PAGE, RW, 0, offset + PAGE, 2 * MIB, "second"));
    EXPECT((uintptr_t)first >> 32, 2);
    EXPECT((uintptr_t)second % (2 * MIB), 0);
    first[PAGE / sizeof *first] = 77;
    EXPECT(*second, 77);
    EXPECT(flags_at((void *)first), 0x12);
    SceKernelVirtualQueryInfo info = query((void *)first);
    CHECK(info.protection == 0xf2 && info.memoryType == 12 && !strcmp(info.name, "anon"));
    info = query((void *)second);
    CHECK(info.offset == offset + PAGE && !strcmp(info.name, "second"));

    static const uintptr_t accepted[] = {0x40000000, 0x100000000, 0x400000000, 0x1000000000, 0x8000000000};
    for (int i = 0, done; i < 5; i++) {
        SceKernelBatchMapEntry entries[] = {
            {(void *)accepted[i], offset + PAGE, PAGE, RW, 0, SCE_KERNEL_MAP_OP_MAP_DIRECT},
            {(void *)(i % 2 ? 0x800000000 : 0x10000000000), offset, PAGE, RW, 0, SCE_KERNEL_MAP_OP_MAP_DIRECT},
        };
        FAILS(sceKernelBatchMap(entries, 2, &done), EINVAL);
        EXPECT(done, 1);
        EXPECT(*(int *)accepted[i], 77);
        entries[0].operation = SCE_KERNEL_MAP_OP_UNMAP;
        OK(sceKernelBatchMap(entries, 1, &done));
    }
}

static void reservations(void) {
    char *huge = NULL;
    FAILS(sceKernelReserveVirtualRange((void **)&huge, PAGE + 1, 0, 0), EINVAL);
    FAILS(sceKernelReserveVirtualRange((void **)&huge, PAGE, 0, 0x1000), EINVAL);
    FAILS(sceKernelMunmap(NULL, PAGE), EINVAL);
    OK(sceKernelReserveVirtualRange((void **)&huge, 512ul << 30, 0, 2 * MIB));
    char *inside = huge + (300ul << 30);
    OK(sceKernelMapFlexibleMemory((void **)&inside, 4 * PAGE, RW, FIXED | SCE_KERNEL_MAP_NO_OVERWRITE));
    inside[0] = 5;
    FAILS(sceKernelMapFlexibleMemory((void **)&inside, PAGE, RW, FIXED | SCE_KERNEL_MAP_NO_OVERWRITE), ENOMEM);
    OK(sceKernelMapFlexibleMemory((void **)&inside, PAGE, RW, FIXED));
    EXPECT(inside[0], 0);
    CHECK(flags_at(huge) == 0 && query(huge).end == inside);

    OK(sceKernelMprotect(inside + 2 * PAGE, PAGE, SCE_KERNEL_PROT_CPU_READ));
    void *start, *end;
    int protection;
    OK(sceKernelQueryMemoryProtection(inside + 2 * PAGE + 9, &start, &end, &protection));
    CHECK(start == inside + 2 * PAGE && end == inside + 3 * PAGE && protection == SCE_KERNEL_PROT_CPU_READ);
    OK(sceKernelMunmap(huge, 512ul << 30));

    unsigned char *code = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_ANON | MAP_PRIVATE, -1, 0);
    memcpy(code, "\xb8\x2a\0\0\0\xc3", 6);
    EXPECT(((int (*)(void))code)(), 42);
}

static void pools(void) {
    const size_t block = 64 << 10;
    off_t offset;
    char *pool;
    OK(sceKernelMemoryPoolExpand(0, sceKernelGetDirectMemorySize(), 4 * block, 0, &offset));
    OK(sceKernelMemoryPoolReserve(NULL, 2 * MIB, 0, 0, (void **)&pool));
    OK(sceKernelMemoryPoolCommit(pool, 3 * block, 0, RW, 0));
    pool[block] = 9;
    EXPECT(flags_at(pool), 0x18);
    FAILS(sceKernelMemoryPoolCommit(pool + 8 * block, 2 * block, 0, RW, 0), ENOMEM);
    OK(sceKernelMemoryPoolDecommit(pool, block, 0));
    OK(sceKernelMemoryPoolCommit(pool + 8 * block, 2 * block, 0, RW, 0));
    SceKernelMemoryPoolBatchEntry move = {5, 0, pool + 16 * block, {(uintptr_t)(pool + block), block}};
    OK(sceKernelMemoryPoolBatch(&move, 1, NULL, 0));
    CHECK(pool[16 * block] == 9 && flags_at(pool + block) == 0x08);
    int blocks[4];
    OK(sceKernelMemoryPoolGetBlockStats(blocks, sizeof blocks));
    CHECK(blocks[0] == 0 && blocks[2] == 4);
}

int main(void) {
    layout();
    supply();
    aliases();
    reservations();
    pools();
}
