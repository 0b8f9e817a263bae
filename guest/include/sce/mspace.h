/* Heaps inside memory that the caller provides. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

typedef void *SceLibcMspace;

typedef struct {
    uint16_t size, version;
    size_t maxSystemSize, currentSystemSize, maxInuseSize, currentInuseSize;
} SceLibcMallocManagedSize;
__assert_size(SceLibcMallocManagedSize, 40);

SceLibcMspace sceLibcMspaceCreate(const char *name, void *base, size_t capacity, unsigned flags);
int sceLibcMspaceDestroy(SceLibcMspace), sceLibcMspaceIsHeapEmpty(SceLibcMspace);
void *sceLibcMspaceMalloc(SceLibcMspace, size_t), *sceLibcMspaceCalloc(SceLibcMspace, size_t count, size_t size);
void *sceLibcMspaceMemalign(SceLibcMspace, size_t align, size_t size);
void *sceLibcMspaceRealloc(SceLibcMspace, void *, size_t);
void *sceLibcMspaceReallocalign(SceLibcMspace, void *, size_t align, size_t size);
int sceLibcMspacePosixMemalign(SceLibcMspace, void **, size_t align, size_t size);
int sceLibcMspaceFree(SceLibcMspace, void *);
size_t sceLibcMspaceMallocUsableSize(void *);
int sceLibcMspaceMallocStats(SceLibcMspace, SceLibcMallocManagedSize *);

__END_DECLS
