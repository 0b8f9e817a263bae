/* The port's rules, and flips of buffers that the CPU drew. The test checks their hashes. */
#include <gpu.h>
#include <string.h>

#include "kernel/expect.h"

enum { WIDTH = 200, HEIGHT = 130, PITCH = 256 };

static int video;
static SceKernelEqueue queue;

static uint32_t color(uint32_t x, uint32_t y) { return x | y << 8 | (x ^ y) << 16; }

/* Where a texel lies in mode 27, as measured on a console. */
static uint32_t tiled_index(uint32_t x, uint32_t y) {
    const uint32_t bits[] = {x,      x >> 1,          y,      y >> 1, y >> 2, x >> 2, (x ^ y) >> 3,
                             (x ^ y) >> 4, x >> 6 ^ y >> 5, x >> 5 ^ y >> 6, y >> 3, x >> 4, y >> 6, x >> 6};
    uint32_t index = (y / 128 * 2 + x / 128) << 14;
    for (int bit = 0; bit < 14; bit++) index |= (bits[bit] & 1) << bit;
    return index;
}

static int add_buffer(int index, const void *pixels, uint64_t format, uint32_t tiling) {
    SceVideoOutBufferAttribute2 attribute;
    sceVideoOutSetBufferAttribute2(&attribute, format, tiling, WIDTH, HEIGHT, 0, 0, 0);
    return sceVideoOutRegisterBuffers2(video, index, index, &(SceVideoOutBuffers){pixels}, 1, &attribute, 0, NULL);
}

static void flip(int buffer, int64_t argument) {
    SceKernelEvent event;
    SceVideoOutFlipStatus status;
    int64_t data;
    int count;
    OK(sceVideoOutSubmitFlip(video, buffer, SCE_VIDEO_OUT_FLIP_VSYNC, argument));
    OK(sceKernelWaitEqueue(queue, &event, 1, &count, NULL));
    OK(sceVideoOutGetEventData(&event, &data));
    OK(sceVideoOutGetFlipStatus(video, &status));
    EXPECT(sceVideoOutGetEventId(&event), SCE_VIDEO_OUT_EVENT_FLIP);
    CHECK(data == argument && status.argument == argument && status.buffer == buffer && status.pending == 0);
}

int main(void) {
    /* Any inexact result traps while the GPU starts, so its threads must have float modes of their own. */
    __builtin_ia32_ldmxcsr(0x8fc0);
    EXPECT(sceVideoOutOpen(1, 0, 0, NULL), SCE_VIDEO_OUT_ERROR_INVALID_VALUE);
    EXPECT(video = sceVideoOutOpen(0xff, 0, 0, NULL), 0x4e100100);
    EXPECT(__builtin_ia32_stmxcsr() & 0xffc0, 0x8fc0);
    __builtin_ia32_ldmxcsr(0x9fc0);
    EXPECT(sceVideoOutOpen(0xff, 0, 0, NULL), SCE_VIDEO_OUT_ERROR_RESOURCE_BUSY);
    EXPECT(sceVideoOutSetFlipRate(7, 0), SCE_VIDEO_OUT_ERROR_INVALID_HANDLE);
    EXPECT(sceVideoOutGetVblankStatus(video, NULL), SCE_VIDEO_OUT_ERROR_INVALID_ADDRESS);
    OK(sceKernelCreateEqueue(&queue, "flips"));
    OK(sceVideoOutAddFlipEvent(queue, video, NULL));

    uint32_t *linear = gpu_allocate(1 << 18), *tiled = gpu_allocate(1 << 18), *deep = gpu_allocate(1 << 18);
    for (uint32_t y = 0; y < HEIGHT; y++) {
        for (uint32_t x = 0; x < WIDTH; x++) {
            linear[y * PITCH + x] = color(x, y);
            tiled[tiled_index(x, y)] = __builtin_bswap32(color(x, y)) >> 8;
            deep[y * PITCH + x] = x * 1023 / 255 | y * 1023 / 255 << 10 | (x ^ y) * 1023 / 255 << 20;
        }
    }
    const uint64_t rgba = SCE_VIDEO_OUT_FORMAT_R8G8B8A8_SRGB;
    EXPECT(add_buffer(0, linear, 5, SCE_VIDEO_OUT_LINEAR), SCE_VIDEO_OUT_ERROR_INVALID_PIXEL_FORMAT);
    EXPECT(add_buffer(0, NULL, rgba, SCE_VIDEO_OUT_LINEAR), SCE_VIDEO_OUT_ERROR_INVALID_MEMORY);
    OK(add_buffer(0, linear, rgba, SCE_VIDEO_OUT_LINEAR));
    EXPECT(add_buffer(0, linear, rgba, SCE_VIDEO_OUT_LINEAR), SCE_VIDEO_OUT_ERROR_SLOT_OCCUPIED);
    OK(add_buffer(1, tiled, SCE_VIDEO_OUT_FORMAT_B8G8R8A8_SRGB, SCE_VIDEO_OUT_TILED));
    OK(add_buffer(2, deep, SCE_VIDEO_OUT_FORMAT_R10G10B10A2_SRGB, SCE_VIDEO_OUT_LINEAR));
    EXPECT(sceVideoOutSubmitFlip(video, 3, SCE_VIDEO_OUT_FLIP_VSYNC, 0), SCE_VIDEO_OUT_ERROR_INVALID_INDEX);
    EXPECT(sceVideoOutSubmitFlip(video, 0, 0, 0), SCE_VIDEO_OUT_ERROR_INVALID_FLIP_MODE);

    volatile uint64_t *labels;
    OK(sceVideoOutGetBufferLabelAddress(video, &labels));
    flip(0, -5);
    CHECK(labels[0] == 1 && labels[1] == 0);
    flip(1, 1ll << 40);
    CHECK(labels[0] == 0 && labels[1] == 1);
    flip(2, 2);
    memset(linear, 0xff, 1 << 18);
    flip(0, 3);
    EXPECT(sceVideoOutUnregisterBuffers(video, 0), SCE_VIDEO_OUT_ERROR_RESOURCE_BUSY);
    flip(SCE_VIDEO_OUT_BUFFER_BLANK, 4);
    OK(sceVideoOutUnregisterBuffers(video, 0));

    SceVideoOutVblankStatus before, after;
    OK(sceVideoOutGetVblankStatus(video, &before));
    OK(sceVideoOutWaitVblank(video));
    OK(sceVideoOutGetVblankStatus(video, &after));
    CHECK(after.count > before.count);
    OK(sceVideoOutClose(video));
    EXPECT(sceVideoOutOpen(0xff, 0, 0, NULL), 0x4e100200);
}
