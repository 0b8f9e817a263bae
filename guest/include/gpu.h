/* Just enough above AGC and VideoOut to draw. Whatever fails here ends the title, with a message. */
#pragma once

#include <sce/agc.h>
#include <sce/video_out.h>

__BEGIN_DECLS

/* How many frames may be on the screen or on their way there. */
#define GPU_FRAMES 3

/* Zeroed memory that both processors can use. It is aligned to 64 KiB, and is never freed. */
void *gpu_allocate(size_t);

/* A vertex and a pixel shader, linked. */
typedef struct GpuPipeline GpuPipeline;
GpuPipeline *gpu_pipeline(const void *vertex, size_t, const void *pixel, size_t, uint32_t topology);
void gpu_use_pipeline(SceAgcCommandBuffer *, const GpuPipeline *);

/* Gives both stages a pointer in their first two user-data registers. */
void gpu_use_constants(SceAgcCommandBuffer *, const void *);

/* An image of 4-byte pixels: blue, green, red and alpha, or else a float of depth. */
typedef struct {
    uint32_t *pixels;
    uint32_t width, height, levels;
    enum { GPU_LINEAR, GPU_DEPTH = 24, GPU_TILED = 27 } mode;
} GpuImage;

/* Only a linear image can have several levels. */
GpuImage gpu_image(uint32_t width, uint32_t height, uint32_t levels, int mode);

/* A row of a linear image. */
uint32_t *gpu_row(const GpuImage *, uint32_t level, uint32_t y);

/* Sets the targets, either of which may be null, and a viewport that covers them with y upwards. */
void gpu_use_targets(SceAgcCommandBuffer *, const GpuImage *color, const GpuImage *depth);

enum GpuDepthTest { GPU_NO_DEPTH, GPU_DEPTH_LESS = 0x16, GPU_DEPTH_ALWAYS = 0x76 };
void gpu_use_depth_test(SceAgcCommandBuffer *, enum GpuDepthTest);

/* Descriptors, as <setebos/shader.h> takes them. */
typedef struct {
    _Alignas(32) uint32_t words[8];
} GpuImageDescriptor;
typedef struct {
    _Alignas(16) uint32_t words[4];
} GpuDescriptor;

GpuImageDescriptor gpu_describe_image(const GpuImage *);
/* Smooth samplers repeat and blend levels. Others take the nearest texel, and clamp. */
GpuDescriptor gpu_describe_sampler(bool smooth);
/* Records whose elements are four floats. */
GpuDescriptor gpu_describe_buffer(const void *, uint32_t stride, uint32_t count);

/* The display's buffers, and the memory of the frames that draw them. */
typedef struct GpuDisplay GpuDisplay;
GpuDisplay *gpu_display_open(uint32_t width, uint32_t height, int mode);

typedef struct {
    SceAgcCommandBuffer commands;
    const GpuImage *image;
    uint64_t number;
    /* Which of GPU_FRAMES it is. Nothing uses what the last frame with this index did any more. */
    uint32_t index;
} GpuFrame;

/* Waits until a buffer has left the screen, and starts a frame for it. */
GpuFrame *gpu_frame_begin(GpuDisplay *);
/* Copies data to memory that lasts as long as the frame. */
void *gpu_frame_copy(GpuFrame *, const void *, size_t);
/* Submits the frame's commands, and flips after them. */
void gpu_frame_submit(GpuDisplay *);
/* Flips a buffer that the CPU drew, leaving the commands out. */
void gpu_frame_flip(GpuDisplay *);

__END_DECLS
