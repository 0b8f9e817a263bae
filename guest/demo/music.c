/* Bells on a pentatonic scale: a slow tune, and whatever the player rings. */
#include <math.h>
#include <pthread.h>
#include <sce/audio_out.h>

#include "demo.h"

enum { RATE = 48000, BLOCK = 256, BLOCKS_PER_NOTE = 56, BELLS = 8, NO_STEP = -1 };

/* A point that circles the origin and sinks towards it. */
typedef struct {
    float x, y, cosine, sine, right;
} Bell;

static int requested_step = NO_STEP;

void music_ring(int step) { __atomic_store_n(&requested_step, step, __ATOMIC_RELAXED); }

static Bell strike(int step, float loudness) {
    static const int SEMITONES[] = {0, 3, 5, 7, 10};
    float pitch = 220 * exp2f(step / 5 + SEMITONES[step % 5] / 12.f), angle = 2 * (float)M_PI * pitch / RATE;
    float decay = expf(-4.f / RATE);
    return (Bell){loudness, 0, decay * cosf(angle), decay * sinf(angle), 0.2f + 0.04f * step};
}

static void mix(Bell *bell, int16_t block[BLOCK][2]) {
    for (int frame = 0; frame < BLOCK; frame++) {
        float x = bell->x * bell->cosine - bell->y * bell->sine;
        bell->y = bell->x * bell->sine + bell->y * bell->cosine, bell->x = x;
        block[frame][0] += (int16_t)(bell->y * (1 - bell->right));
        block[frame][1] += (int16_t)(bell->y * bell->right);
    }
}

static void *play(void *unused) {
    static const int TUNE[] = {0, 3, 5, 7, 6, 3, 4, 2, 1, 4, 6, 8, 7, 5, 3, 2};
    Bell bells[BELLS] = {0};
    sceAudioOutInit();
    int port = sceAudioOutOpen(SCE_USER_SERVICE_USER_ID_SYSTEM, SCE_AUDIO_OUT_PORT_TYPE_MAIN, 0, BLOCK, RATE,
                               SCE_AUDIO_OUT_PARAM_FORMAT_S16_STEREO);
    if (port < 0) return NULL;
    for (unsigned blocks = 0, struck = 0;; blocks++) {
        int16_t block[BLOCK][2] = {0};
        int step = __atomic_exchange_n(&requested_step, NO_STEP, __ATOMIC_RELAXED);
        if (step != NO_STEP) bells[struck++ % BELLS] = strike(step, 5000);
        if (blocks % BLOCKS_PER_NOTE == 0) bells[struck++ % BELLS] = strike(TUNE[blocks / BLOCKS_PER_NOTE % 16], 3000);
        for (int bell = 0; bell < BELLS; bell++) mix(&bells[bell], block);
        sceAudioOutOutput(port, block);
    }
}

void music_start(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, play, NULL);
}
