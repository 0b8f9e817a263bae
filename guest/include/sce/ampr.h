/* Reading files behind a title's back: AIO, and AMPR's command buffers. APR's own calls fail with -1 and errno. */
#pragma once

#include <sce/kernel.h>

__BEGIN_DECLS

#define SCE_KERNEL_AIO_STATE_COMPLETED 3
#define SCE_KERNEL_AIO_STATE_ABORTED 4
#define SCE_KERNEL_EVFILT_AMPR (-24)

typedef struct {
    int64_t value;
    uint32_t state;
} SceKernelAioResult;

typedef struct {
    off_t offset;
    size_t size;
    void *bytes;
    SceKernelAioResult *result;
    int fd;
} SceKernelAioRequest;

int sceKernelAioSubmitReadCommands(SceKernelAioRequest *, int count, int priority, int *id);
int sceKernelAioSubmitWriteCommands(SceKernelAioRequest *, int count, int priority, int *id);
int sceKernelAioCancelRequest(int id, int *state);
int sceKernelAioWaitRequest(int id, int *state, SceKernelUseconds *), sceKernelAioDeleteRequest(int id, int *result);

typedef struct {
    uint64_t __state[5];
} SceAmprBuffer;

typedef struct {
    int result;
    uint32_t offset;
} SceAmprResult;

int sceKernelAprResolveFilepathsToIdsAndFileSizes(const char *const *, uint32_t count, uint32_t *ids, size_t *sizes,
                                                  uint32_t *failed);
int sceKernelAprSubmitCommandBufferAndGetResult(SceAmprBuffer *, uint32_t priority, SceAmprResult *, uint32_t *id);
int sceKernelAprWaitCommandBuffer(uint32_t id), sceKernelAddAmprEvent(SceKernelEqueue, int id, void *user);

int sceAmprCommandBufferConstructor(SceAmprBuffer *), sceAmprCommandBufferReset(SceAmprBuffer *);
int sceAmprCommandBufferSetBuffer(SceAmprBuffer *, void *, uint32_t size);
uint32_t sceAmprCommandBufferGetCurrentOffset(SceAmprBuffer *);
int sceAmprAprCommandBufferReadFile(SceAmprBuffer *, void *, void *, uint32_t file, void *to, size_t, off_t);
int sceAmprAprCommandBufferReadFileGather(SceAmprBuffer *, void *, void *, size_t, off_t);
int sceAmprAprCommandBufferReadFileScatter(SceAmprBuffer *, void *, void *, void *to, size_t);
size_t sceAmprMeasureCommandSizeReadFile(uint32_t file, void *to, size_t, off_t);
int sceAmprCommandBufferWaitOnAddress_04_00(SceAmprBuffer *, volatile uint64_t *, uint64_t, uint8_t comparison);
int sceAmprCommandBufferWriteAddressOnCompletion(SceAmprBuffer *, volatile uint64_t *, uint64_t);
int sceAmprCommandBufferWriteKernelEventQueueOnCompletion(SceAmprBuffer *, SceKernelEqueue, int id, uint64_t data);
int sceAmprCommandBufferPushMarker(SceAmprBuffer *, const char *);

int sceAmprAmmGiveDirectMemory(off_t start, off_t end, size_t, size_t align, int automatic, off_t *);
int sceAmprAmmGetVirtualAddressRanges(char **start, char **end, char **shared_start, char **shared_end);
int sceAmprAmmCommandBufferMap(SceAmprBuffer *, void *, size_t, int type, int protection);
int sceAmprAmmCommandBufferUnmap(SceAmprBuffer *, void *, size_t);
int sceAmprAmmSubmitCommandBuffer2(void *commands, uint32_t size, uint32_t priority, SceAmprResult *, uint32_t *id);
int sceAmprAmmWaitCommandBufferCompletion(uint32_t id);

__END_DECLS
