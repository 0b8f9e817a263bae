#include <gpu.h>
#include <screen.h>
#include <stdlib.h>
#include <string.h>

extern const char screen_vertex[], screen_pixel[];
extern const size_t screen_vertex_size, screen_pixel_size;

struct Screen {
    GpuDisplay *display;
    /* Null if the CPU draws the display's buffers itself. */
    GpuPipeline *pipeline;
    GpuImage textures[GPU_FRAMES];
};

Screen *screen_open(uint32_t width, uint32_t height, int use_agc) {
    Screen *screen = calloc(1, sizeof *screen);
    screen->display = gpu_display_open(width, height, use_agc ? GPU_TILED : GPU_LINEAR);
    if (use_agc) {
        screen->pipeline =
            gpu_pipeline(screen_vertex, screen_vertex_size, screen_pixel, screen_pixel_size, SCE_AGC_TRIANGLES);
        for (int index = 0; index < GPU_FRAMES; index++)
            screen->textures[index] = gpu_image(width, height, 1, GPU_LINEAR);
    }
    return screen;
}

void screen_present(Screen *screen, const uint32_t *pixels) {
    GpuFrame *frame = gpu_frame_begin(screen->display);
    const GpuImage *image = screen->pipeline ? &screen->textures[frame->index] : frame->image;
    for (uint32_t y = 0; y < image->height; y++)
        memcpy(gpu_row(image, 0, y), pixels + y * image->width, 4 * image->width);
    if (!screen->pipeline) return gpu_frame_flip(screen->display);

    struct {
        GpuImageDescriptor image;
        GpuDescriptor sampler;
    } constants = {gpu_describe_image(image), gpu_describe_sampler(false)};
    SceAgcCommandBuffer *commands = &frame->commands;
    gpu_use_targets(commands, frame->image, NULL);
    gpu_use_pipeline(commands, screen->pipeline);
    gpu_use_constants(commands, gpu_frame_copy(frame, &constants, sizeof constants));
    sceAgcDcbDrawIndexAuto(commands, 3, 0);
    gpu_frame_submit(screen->display);
}
