/* Plays the scene that synthesis.rs calculates, and checks the library's geometry. */
#include <math.h>
#include <sce/audio_out.h>

#include "ngs2.h"

int sceNgs2GeomResetListenerParam(void *), sceNgs2GeomResetSourceParam(void *), sceNgs2GeomCalcListener(const void *, void *, uint32_t);
int sceNgs2GeomApply(const void *, const void *, float *, uint32_t), sceNgs2PanInit(void *, const float *, float, uint32_t);
int sceNgs2PanGetVolumeMatrix(void *, const float *, uint32_t, uint32_t, float *);

static int events[3];

static void on_block(const uint64_t *details) { events[(uint32_t)details[2]]++; }

static int is_near(float a, float b) { return fabsf(a - b) < 1e-3f; }

static void geometry(void) {
    /* Four metres to the right, and coming nearer at a tenth of the speed of sound. */
    float listener[15], ears[24], source[27], heard[77], speakers[10], levels[6];
    assert(sceNgs2GeomResetListenerParam(listener) == 0 && sceNgs2GeomCalcListener(listener, ears, 0) == 0 && sceNgs2GeomResetSourceParam(source) == 0);
    source[0] = 4, source[3] = -34.3f;
    assert(sceNgs2GeomApply(ears, source, heard, 15) == 0 && is_near(heard[0], 1 / 0.9f) && is_near(heard[1], 0) && is_near(heard[2], 0.25f));
    assert(sceNgs2PanInit(speakers, NULL, 360, 5) == 0 && sceNgs2PanGetVolumeMatrix(speakers, (float[]){110, 1, 0.5f, 0.125f}, 1, 6, levels) == 0);
    assert(is_near(levels[0], 0) && levels[3] == 0.125f && is_near(levels[5], 0.5f));
}

int main(void) {
    Handle system = new_system(), rack = new_rack(system, SAMPLER), master = bus(system, MASTERING, 2, 0), group = bus(system, SUBMIXER, 2, master);
    SET(master, MASTERING + 4, (float[]){0.5f, 1});
    low_pass(group, SUBMIXER + 6, 2000, 0.9f);

    struct {
        uint32_t curve, milliseconds;
        float height;
    } points[] = {{0, 20, 1}, {0, 30, 0.5f}, {0, 50, 0}};
    Handle looped = sampler(rack, 0, load("a.wav"), group), adpcm = sampler(rack, 1, load("a.vag"), master), atrac9 = sampler(rack, 255, load("a.at9"), master);
    SET(looped, SAMPLER + 5, (float[]){1.5f, 0}), SET(looped, SAMPLER + 6, (Reference){2, 1, points});
    SET(looped, LEVELS, (Reference){0, 2, (float[]){0.75f, 0.25f}}), SET(looped, MATRIX, (int[]){0, 0});
    SET(looped, CALLBACK, (void *[]){on_block, NULL, (void *)3}), SET(adpcm, VOLUME, (float[]){0, 0.25f});
    SET(looped, EVENT, (int){PLAY}), SET(adpcm, EVENT, (int){PLAY});

    float grain[GRAIN][2];
    uint32_t flags;
    uint64_t state[7];
    int port = (sceAudioOutInit(), sceAudioOutOpen(0xff, 0, 0, GRAIN, 48000, SCE_AUDIO_OUT_PARAM_FORMAT_FLOAT_STEREO));
    for (int i = 0; i < 100; i++) {
        if (i == 10) SET(atrac9, EVENT, (int){PLAY});
        if (i == 60) SET(looped, EVENT, (int){STOP});
        assert(sceNgs2SystemRender(system, &(RenderBuffer){grain, sizeof grain, 0x18, 2}, 1) == 0 && sceAudioOutOutput(port, grain) == GRAIN);
        assert(sceNgs2VoiceGetStateFlags(looped, &flags) == 0 && flags == (i < 60 ? 3 : i < 69 ? 11 : 0));
    }
    assert(sceNgs2VoiceGetState(adpcm, state, sizeof state) == 0);
    printf("%d ended, %d repeated, %lu decoded\n", events[1], events[2], state[3]);
    assert(sceNgs2SystemDestroy(system, NULL) == 0 && loans == 0 && sceNgs2VoiceGetStateFlags(looped, &flags) < 0);
    geometry();
}
