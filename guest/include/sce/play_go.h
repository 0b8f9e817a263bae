/* libScePlayGo: which chunks of a title are installed. */
#pragma once

#include <stdint.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

#define SCE_PLAYGO_ERROR_NOT_INITIALIZED ((int)0x80b20005)
#define SCE_PLAYGO_ERROR_BAD_CHUNK_ID ((int)0x80b2000c)
#define SCE_PLAYGO_LOCUS_LOCAL_FAST 3

typedef struct {
    const void *bufAddr;
    uint32_t bufSize, reserved;
} ScePlayGoInitParams;

typedef struct {
    uint64_t progressSize, totalSize;
} ScePlayGoProgress;

int scePlayGoInitialize(const ScePlayGoInitParams *), scePlayGoTerminate(void);
int scePlayGoOpen(int *handle, const void *), scePlayGoClose(int handle);
int scePlayGoGetChunkId(int handle, uint16_t *chunks, uint32_t room, uint32_t *count);
int scePlayGoGetLocus(int handle, const uint16_t *chunks, uint32_t count, int8_t *loci);
int scePlayGoGetProgress(int handle, const uint16_t *chunks, uint32_t count, ScePlayGoProgress *);

__END_DECLS
