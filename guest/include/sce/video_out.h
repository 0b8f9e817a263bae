/* libSceVideoOut: the display's port, its buffers and its flips. */
#pragma once

#include <sce/kernel.h>
#include <sce/user_service.h>

__BEGIN_DECLS

#define SCE_VIDEO_OUT_ERROR_INVALID_VALUE ((int)0x80290001)
#define SCE_VIDEO_OUT_ERROR_INVALID_ADDRESS ((int)0x80290002)
#define SCE_VIDEO_OUT_ERROR_INVALID_PIXEL_FORMAT ((int)0x80290003)
#define SCE_VIDEO_OUT_ERROR_INVALID_FLIP_MODE ((int)0x80290006)
#define SCE_VIDEO_OUT_ERROR_RESOURCE_BUSY ((int)0x80290009)
#define SCE_VIDEO_OUT_ERROR_INVALID_INDEX ((int)0x8029000a)
#define SCE_VIDEO_OUT_ERROR_INVALID_HANDLE ((int)0x8029000b)
#define SCE_VIDEO_OUT_ERROR_SLOT_OCCUPIED ((int)0x80290010)
#define SCE_VIDEO_OUT_ERROR_INVALID_MEMORY ((int)0x80290013)

/* Components are named from the lowest bits up. */
#define SCE_VIDEO_OUT_FORMAT_B8G8R8A8_SRGB 0x8000000000000000
#define SCE_VIDEO_OUT_FORMAT_R8G8B8A8_SRGB 0x8000000022000000
#define SCE_VIDEO_OUT_FORMAT_B10G10R10A2_SRGB 0x8100000000000000
#define SCE_VIDEO_OUT_FORMAT_R10G10B10A2_SRGB 0x8100000022000000
#define SCE_VIDEO_OUT_FORMAT_R10G10B10A2_BT2020_PQ 0x8100070422000000
#define SCE_VIDEO_OUT_FORMAT_R16G16B16A16_FLOAT 0xc001000622000000

enum { SCE_VIDEO_OUT_TILED, SCE_VIDEO_OUT_LINEAR };
enum { SCE_VIDEO_OUT_FLIP_VSYNC = 1, SCE_VIDEO_OUT_FLIP_IMMEDIATE };
enum { SCE_VIDEO_OUT_EVENT_FLIP, SCE_VIDEO_OUT_EVENT_VBLANK };
#define SCE_VIDEO_OUT_BUFFER_BLANK (-1)

typedef struct {
    uint32_t reserved, tiling, aspectRatio, width, height, pitch;
    uint64_t options, format, dccClearColor;
    uint32_t dccControl, padding[7];
} SceVideoOutBufferAttribute2;
__assert_size(SceVideoOutBufferAttribute2, 80);

typedef struct {
    const void *pixels, *metadata, *reserved[2];
} SceVideoOutBuffers;

typedef struct {
    uint64_t count, processTime, reserved0;
    int64_t argument;
    uint64_t reserved1, processTimeCounter;
    int32_t pendingOnGpu, pending, buffer, reserved2;
    uint64_t submitProcessTimeCounter, reserved3[7];
} SceVideoOutFlipStatus;
__assert_size(SceVideoOutFlipStatus, 128);

typedef struct {
    uint64_t count, processTime, tsc, processTimeCounter, flags;
} SceVideoOutVblankStatus;

int sceVideoOutOpen(SceUserServiceUserId, int bus, int index, const void *), sceVideoOutClose(int handle);
void sceVideoOutSetBufferAttribute2(SceVideoOutBufferAttribute2 *, uint64_t format, uint32_t tiling, uint32_t width,
                                    uint32_t height, uint64_t options, uint32_t dccControl, uint64_t dccClearColor);
int sceVideoOutRegisterBuffers2(int handle, int group, int first, const SceVideoOutBuffers *, int count,
                                const SceVideoOutBufferAttribute2 *, int category, const void *);
int sceVideoOutSubmitChangeBufferAttribute2(int handle, int group, const SceVideoOutBufferAttribute2 *, const void *);
int sceVideoOutUnregisterBuffers(int handle, int group);

int sceVideoOutSubmitFlip(int handle, int buffer, uint32_t mode, int64_t argument);
int sceVideoOutSetFlipRate(int handle, int rate), sceVideoOutIsFlipPending(int handle);
int sceVideoOutGetFlipStatus(int handle, SceVideoOutFlipStatus *);
int sceVideoOutGetBufferLabelAddress(int handle, volatile uint64_t **);
int sceVideoOutGetVblankStatus(int handle, SceVideoOutVblankStatus *), sceVideoOutWaitVblank(int handle);

int sceVideoOutAddFlipEvent(SceKernelEqueue, int handle, void *user);
int sceVideoOutAddVblankEvent(SceKernelEqueue, int handle, void *user);
int sceVideoOutDeleteFlipEvent(SceKernelEqueue, int handle), sceVideoOutDeleteVblankEvent(SceKernelEqueue, int handle);
int sceVideoOutGetEventId(const SceKernelEvent *), sceVideoOutGetEventCount(const SceKernelEvent *);
int sceVideoOutGetEventData(const SceKernelEvent *, int64_t *);

__END_DECLS
