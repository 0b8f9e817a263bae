/* The display's buffers, and the frames that take turns with them. */
#include <gpu.h>
#include <string.h>

#include "gpu_check.h"

enum { FRAME_DWORDS = 1 << 20, AGC_VERSION = 13 };

struct GpuDisplay {
    int video;
    SceKernelEqueue flips;
    /* The number of the frame that is being drawn, and of the last one that has reached the screen. */
    int64_t next, shown;
    GpuImage images[GPU_FRAMES];
    uint32_t *memory[GPU_FRAMES];
    GpuFrame frame;
};

GpuDisplay *gpu_display_open(uint32_t width, uint32_t height, int mode) {
    GpuDisplay *display = calloc(1, sizeof *display);
    SceVideoOutBuffers buffers[GPU_FRAMES] = {0};
    SceVideoOutBufferAttribute2 attribute;
    must(sceAgcInit(AGC_VERSION));
    for (int index = 0; index < GPU_FRAMES; index++) {
        display->images[index] = gpu_image(width, height, 1, mode);
        display->memory[index] = gpu_allocate(4 * FRAME_DWORDS);
        buffers[index].pixels = display->images[index].pixels;
    }
    display->shown = -1;
    display->video = must(sceVideoOutOpen(SCE_USER_SERVICE_USER_ID_SYSTEM, 0, 0, NULL));
    uint32_t tiling = mode == GPU_LINEAR ? SCE_VIDEO_OUT_LINEAR : SCE_VIDEO_OUT_TILED;
    sceVideoOutSetBufferAttribute2(&attribute, SCE_VIDEO_OUT_FORMAT_B8G8R8A8_SRGB, tiling, width, height, 0, 0, 0);
    must(sceVideoOutRegisterBuffers2(display->video, 0, 0, buffers, GPU_FRAMES, &attribute, 0, NULL));
    must(sceKernelCreateEqueue(&display->flips, "flips"));
    must(sceVideoOutAddFlipEvent(display->flips, display->video, NULL));
    return display;
}

GpuFrame *gpu_frame_begin(GpuDisplay *display) {
    /* The buffer is free once the frame after its last one is on the screen. */
    while (display->next >= GPU_FRAMES && display->shown <= display->next - GPU_FRAMES) {
        SceKernelEvent event;
        int count;
        must(sceKernelWaitEqueue(display->flips, &event, 1, &count, NULL));
        must(sceVideoOutGetEventData(&event, &display->shown));
    }
    uint32_t index = display->next % GPU_FRAMES, *start = display->memory[index], *end = start + FRAME_DWORDS;
    display->frame = (GpuFrame){{start, end, start, end}, &display->images[index], display->next++, index};
    sceAgcDcbWaitUntilSafeForRendering(&display->frame.commands, display->video, index);
    return &display->frame;
}

void *gpu_frame_copy(GpuFrame *frame, const void *data, size_t size) {
    SceAgcCommandBuffer *commands = &frame->commands;
    commands->limit = (uint32_t *)(((uintptr_t)commands->limit - size) & -32);
    must(commands->limit >= commands->cursor ? 0 : SCE_AGC_ERROR_INVALID_ARGUMENT);
    return memcpy(commands->limit, data, size);
}

void gpu_frame_submit(GpuDisplay *display) {
    GpuFrame *frame = &display->frame;
    SceAgcCommandBuffer *commands = &frame->commands;
    bool fits = sceAgcDcbSetFlip(commands, display->video, frame->index, SCE_VIDEO_OUT_FLIP_VSYNC, frame->number);
    must(fits ? 0 : SCE_AGC_ERROR_INVALID_ARGUMENT);
    must(sceAgcDriverSubmitDcb(&(SceAgcSubmit){commands->start, commands->cursor - commands->start}));
    must(sceAgcSuspendPoint());
}

void gpu_frame_flip(GpuDisplay *display) {
    must(sceVideoOutSubmitFlip(display->video, display->frame.index, SCE_VIDEO_OUT_FLIP_VSYNC, display->frame.number));
}
