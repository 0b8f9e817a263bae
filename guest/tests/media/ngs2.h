/* libSceNgs2, and some short ways to use it. */
#pragma once

#include <string.h>

#include "load.h"

typedef uint64_t Handle;

typedef struct {
    uint32_t format[6], data[2], loop[2], length, framing[5], delay, count;
    uint64_t blocks[4][5];
} Waveform;

typedef struct {
    uint32_t first, second;
    const void *address;
} Reference;

typedef struct {
    void *start;
    size_t size;
    uint32_t type, channels;
} RenderBuffer;

enum { LEVELS = 1, VOLUME, MATRIX, PATCH = 5, EVENT, CALLBACK, SAMPLER = 0x10000000, SUBMIXER = 0x20000000, MASTERING = 0x30000000 };
enum { PLAY = 1, STOP, GRAIN = 256 };

int sceNgs2SystemCreateWithAllocator(const void *, const void *, Handle *), sceNgs2SystemDestroy(Handle, void *);
int sceNgs2RackCreate(Handle, uint32_t, const void *, const void *, Handle *), sceNgs2RackGetVoiceHandle(Handle, uint32_t, Handle *);
int sceNgs2VoiceControl(Handle, const void *), sceNgs2VoiceGetStateFlags(Handle, uint32_t *), sceNgs2VoiceGetState(Handle, void *, size_t);
int sceNgs2SystemRender(Handle, const RenderBuffer *, uint32_t), sceNgs2ParseWaveformData(const void *, size_t, Waveform *);

#define SET(voice, id, ...) set(voice, id, &(__VA_ARGS__), sizeof(__VA_ARGS__))

static inline void set(Handle voice, uint32_t id, const void *body, size_t size) {
    uint32_t setting[16] = {8 + size, id};
    memcpy(setting + 2, body, size);
    assert(sceNgs2VoiceControl(voice, setting) == 0);
}

static int loans;

static int lend(void **loan) { return loans++, loan[0] = malloc((size_t)loan[1]), 0; }
static int take_back(void **loan) { return loans--, free(loan[0]), 0; }

static inline Handle new_system(void) {
    Handle system;
    assert(sceNgs2SystemCreateWithAllocator(NULL, (void *[]){lend, take_back, NULL}, &system) == 0);
    return system;
}

static inline Handle new_rack(Handle system, uint32_t kind) {
    Handle rack;
    assert(sceNgs2RackCreate(system, kind >> 16, NULL, (uint64_t[8]){0}, &rack) == 0);
    return rack;
}

static inline Handle bus(Handle system, uint32_t kind, uint32_t channels, Handle to) {
    Handle voice;
    assert(sceNgs2RackGetVoiceHandle(new_rack(system, kind), 0, &voice) == 0);
    SET(voice, kind, (uint32_t[]){channels, 0}), SET(voice, PATCH, (Reference){0, 0, (void *)to}), SET(voice, EVENT, (int){PLAY});
    return voice;
}

static inline Handle sampler(Handle rack, uint32_t index, Bytes file, Handle to) {
    Handle voice;
    Waveform wave;
    assert(sceNgs2RackGetVoiceHandle(rack, index, &voice) == 0 && sceNgs2ParseWaveformData(file.bytes, file.size, &wave) == 0);
    set(voice, SAMPLER, wave.format, 32), SET(voice, PATCH, (Reference){0, 0, (void *)to});
    SET(voice, SAMPLER + 1, (uint64_t[]){(uint64_t)file.bytes, (uint64_t)wave.count << 32, (uint64_t)wave.blocks});
    return voice;
}

static inline void low_pass(Handle voice, uint32_t id, float hertz, float q) {
    struct {
        uint32_t index, place, type, channels;
        float values[6];
    } filter = {.type = 1, .values = {hertz, q, 1}};
    SET(voice, id, filter);
}
