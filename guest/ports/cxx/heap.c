/* A plain heap in flexible memory. Blocks are powers of two, with a free list for each size. */
#include <errno.h>
#include <pthread.h>
#include <sce/kernel.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1 << 20, ORDERS = 32, READ_WRITE = 3 };

/* Just before what the caller gets. */
typedef struct {
    void **block;
    size_t order;
} Header;

static pthread_mutex_t lock;
static void **free_lists[ORDERS];

static void give(void **block, size_t order) {
    *block = free_lists[order];
    free_lists[order] = block;
}

static void **take(size_t order) {
    size_t size = (size_t)1 << order, mapped = size > CHUNK ? size : CHUNK;
    void *chunk = NULL;
    if (!free_lists[order] && !sceKernelMapNamedFlexibleMemory(&chunk, mapped, READ_WRITE, 0, "heap"))
        for (size_t offset = 0; offset < mapped; offset += size) give((void **)((char *)chunk + offset), order);
    void **block = free_lists[order];
    if (block) free_lists[order] = *block;
    return block;
}

void *aligned_alloc(size_t align, size_t size) {
    if (align < sizeof(Header)) align = sizeof(Header);
    if (size >> (ORDERS - 2) || align >> (ORDERS - 2)) return NULL;
    size_t order = 64 - __builtin_clzl(size + align);
    pthread_mutex_lock(&lock);
    void **block = take(order);
    pthread_mutex_unlock(&lock);
    if (!block) return NULL;
    Header *start = (Header *)(((uintptr_t)block + align) & -align);
    start[-1] = (Header){block, order};
    return start;
}

void free(void *start) {
    if (!start) return;
    Header header = ((Header *)start)[-1];
    pthread_mutex_lock(&lock);
    give(header.block, header.order);
    pthread_mutex_unlock(&lock);
}

void *malloc(size_t size) { return aligned_alloc(1, size); }
int posix_memalign(void **out, size_t align, size_t size) { return (*out = aligned_alloc(align, size)) ? 0 : ENOMEM; }

void *calloc(size_t count, size_t size) {
    void *start = __builtin_mul_overflow(count, size, &size) ? NULL : malloc(size);
    return start ? memset(start, 0, size) : NULL;
}
