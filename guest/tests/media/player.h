/* libSceAvPlayer, with callbacks that read from memory and count what they lend. */
#pragma once

#include <gpu.h>
#include <sce/kernel.h>
#include <string.h>

#include "load.h"

typedef struct {
    uint8_t *data;
    uint64_t reserved, time;
    union {
        struct {
            uint32_t width, height, unused[3], crop[4], pitch, more[10];
        };
        struct {
            uint32_t channels, rate, size;
        };
    };
} MovieFrame;

enum { STOPPED = 1, READY, PLAYING, PAUSED, WARNED = 0x20 };

void *sceAvPlayerInit(const void *);
int sceAvPlayerInitEx(const void *, void **), sceAvPlayerAddSource(void *, const char *), sceAvPlayerStart(void *), sceAvPlayerClose(void *);
int sceAvPlayerStreamCount(void *), sceAvPlayerGetStreamInfo(void *, int, uint64_t[4]), sceAvPlayerEnableStream(void *, int);
int sceAvPlayerPause(void *), sceAvPlayerResume(void *), sceAvPlayerJumpToTime(void *, uint64_t), sceAvPlayerSetLooping(void *, bool);
int sceAvPlayerSetAvSyncMode(void *, int);
bool sceAvPlayerGetVideoData(void *, MovieFrame *), sceAvPlayerGetVideoDataEx(void *, MovieFrame *), sceAvPlayerGetAudioData(void *, MovieFrame *);
bool sceAvPlayerIsActive(void *);
uint64_t sceAvPlayerCurrentTime(void *);

static _Atomic int loans, events[WARNED + 1];
static Bytes movie;

static void *lend(void *object, uint32_t alignment, uint32_t size) { return loans++, gpu_allocate(size); }
static void take_back(void *object, void *memory) { loans--; }
static int open_movie(void *object, const char *path) { return loans++, movie = load(path), 0; }
static int close_movie(void *object) { return loans--, free(movie.bytes), 0; }
static int read_movie(void *object, void *to, uint64_t at, uint32_t size) { return memcpy(to, movie.bytes + at, size), size; }
static uint64_t movie_size(void *object) { return movie.size; }
static void on_event(void *object, int event, int source, void *details) { events[event]++; }

static inline void *new_player(void) {
    void *player, *settings[70] = {(void *)sizeof settings, NULL, lend, take_back, lend, take_back, NULL, open_movie, close_movie, read_movie, movie_size, NULL, on_event};
    settings[69] = (void *)4;
    assert(sceAvPlayerInitEx(settings, &player) == 0);
    return player;
}
