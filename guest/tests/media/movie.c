/* Plays a minute of a.mp4, which lasts 24 seconds at 25 frames a second, with a pause, a jump and two loops.
 * It draws some of the pictures, and prints their times. The sound must be that of a.s16. */
#include <sce/audio_out.h>

#include "player.h"

enum { DURATION = 24000, FRAME = 40, BLOCK = 1024 };

extern const char screen_vertex[], nv12_pixel[];
extern const size_t screen_vertex_size, nv12_pixel_size;

static GpuImageDescriptor plane(uint8_t *start, uint32_t width, uint32_t height, uint32_t pitch, uint32_t format) {
    GpuImageDescriptor descriptor = gpu_describe_image(&(GpuImage){(uint32_t *)start, width, height, 1, GPU_LINEAR});
    descriptor.words[1] = (descriptor.words[1] & ~(0x1ff << 20)) | format << 20;
    descriptor.words[3] = (descriptor.words[3] & ~0xfff) | 4 | 5 << 3;
    descriptor.words[4] = pitch - 1;
    return descriptor;
}

static void draw(const MovieFrame *picture) {
    enum { R8 = 1, R8G8 = 14 };
    static GpuDisplay *display;
    static GpuPipeline *pipeline;
    if (!display) {
        display = gpu_display_open(picture->width, picture->height, GPU_TILED);
        pipeline = gpu_pipeline(screen_vertex, screen_vertex_size, nv12_pixel, nv12_pixel_size, SCE_AGC_TRIANGLES);
    }
    struct {
        GpuImageDescriptor brightness, colours;
        GpuDescriptor sampler;
    } constants = {
        plane(picture->data, picture->width, picture->height, picture->pitch, R8),
        plane(picture->data + picture->pitch * picture->height, picture->width / 2, picture->height / 2, picture->pitch / 2, R8G8),
        gpu_describe_sampler(false),
    };
    GpuFrame *frame = gpu_frame_begin(display);
    volatile uint32_t *done = gpu_frame_copy(frame, &(uint32_t){0}, 4);
    gpu_use_targets(&frame->commands, frame->image, NULL);
    gpu_use_pipeline(&frame->commands, pipeline);
    gpu_use_constants(&frame->commands, gpu_frame_copy(frame, &constants, sizeof constants));
    sceAgcDcbDrawIndexAuto(&frame->commands, 3, 0);
    sceAgcCbReleaseMem(&frame->commands, SCE_AGC_EVENT_END_OF_PIPE, 0, 0, 0, done, SCE_AGC_WRITE_32, 1, 0, 0, 0, 0);
    gpu_frame_submit(display);
    while (!*done) sceKernelUsleep(200);
    printf("%lu\n", picture->time % DURATION);
}

static void play_until(void *player, int port, const int16_t *expected, uint64_t end) {
    MovieFrame sound = {0}, picture = {.time = -1};
    for (int blocks = 0; sound.time < end; blocks++) {
        while (!sceAvPlayerGetAudioData(player, &sound)) sceKernelUsleep(200);
        bool is_new = sceAvPlayerGetVideoDataEx(player, &picture);
        /* Just after a jump, the sound may start before the first picture. */
        assert(blocks < 2 || labs((long)(picture.time - sound.time)) <= FRAME);
        if (is_new && picture.time / FRAME % 23 == 0) draw(&picture);

        const int16_t *wanted = expected + (sound.time % DURATION * 48 + BLOCK / 2) / BLOCK * BLOCK * 2;
        assert(sound.channels == 2 && sound.rate == 48000 && sound.size == BLOCK * 4);
        for (int i = 0; i < BLOCK * 2; i++) assert(abs(((int16_t *)sound.data)[i] - wanted[i]) <= 1);
        assert(sceAudioOutOutput(port, sound.data) == BLOCK);
    }
    assert(picture.pitch == 512 && picture.crop[1] == 512 - 320 && picture.crop[3] == 192 - 180);
}

int main(void) {
    const int16_t *expected = (int16_t *)load("a.s16").bytes;
    int port = (sceAudioOutInit(), sceAudioOutOpen(0xff, 0, 0, BLOCK, 48000, SCE_AUDIO_OUT_PARAM_FORMAT_S16_STEREO));
    void *player = new_player();
    uint64_t track[4];
    assert(sceAvPlayerAddSource(player, "a.mp4") == 0);
    while (!events[READY]) sceKernelUsleep(200);
    assert(sceAvPlayerStreamCount(player) == 2 && sceAvPlayerGetStreamInfo(player, 0, track) == 0 && track[0] == 1 && track[3] == DURATION);
    assert(sceAvPlayerEnableStream(player, 0) == 0 && sceAvPlayerEnableStream(player, 1) == 0);
    assert(sceAvPlayerSetLooping(player, true) == 0 && sceAvPlayerStart(player) == 0);
    play_until(player, port, expected, 15000);

    uint64_t paused = (sceAvPlayerPause(player), sceAvPlayerCurrentTime(player));
    sceKernelUsleep(50000);
    assert(sceAvPlayerCurrentTime(player) == paused && !sceAvPlayerGetAudioData(player, &(MovieFrame){0}));
    assert(sceAvPlayerJumpToTime(player, 5555) == 0 && sceAvPlayerResume(player) == 0);
    play_until(player, port, expected, 51000);
    assert(sceAvPlayerClose(player) == 0 && loans == 0 && events[PAUSED] == 1 && events[PLAYING] == 2 && events[WARNED] == 3);
}
