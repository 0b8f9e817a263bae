/* Doom's sound effects, mixed on a thread of their own for AudioOut. There is no music. */
#include <sce/audio_out.h>
#include <sce/kernel.h>
#include <stdio.h>
#include <stdlib.h>

#include "i_sound.h"
#include "w_wad.h"

enum { RATE = 48000, BLOCK = 256, CHANNELS = 16 };

/* A lump of sound. The samples are unsigned, and 16 at each end are padding. */
typedef struct {
    uint16_t format, rate;
    uint32_t length;
    uint8_t samples[];
} Lump;
enum { LUMP_FORMAT = 3, PADDING = 16 };

typedef struct {
    const Lump *lump;
    /* In 65,536ths of a sample. */
    uint64_t position;
    int left, right;
} Channel;

/* Doom's settings refer to these. */
int use_libsamplerate;
float libsamplerate_scale;

static Channel channels[CHANNELS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int port;

static void mix(Channel *channel, float block[BLOCK][2]) {
    for (int frame = 0; frame < BLOCK && channel->lump; frame++) {
        const uint8_t *pair = &channel->lump->samples[channel->position >> 16];
        float sample = (pair[0] - 128 + (pair[1] - pair[0]) * (channel->position & 0xffff) / 65536.0f) / 128;
        block[frame][0] += sample * channel->left / (127 * 254);
        block[frame][1] += sample * channel->right / (127 * 254);
        channel->position += ((uint64_t)channel->lump->rate << 16) / RATE;
        if (channel->position >> 16 >= channel->lump->length - PADDING) channel->lump = NULL;
    }
}

static void *play(void *unused) {
    for (;;) {
        float block[BLOCK][2] = {0};
        pthread_mutex_lock(&lock);
        for (int i = 0; i < CHANNELS; i++) mix(&channels[i], block);
        pthread_mutex_unlock(&lock);
        if (sceAudioOutOutput(port, block) < 0) return NULL;
    }
}

static boolean start(boolean prefixed) {
    ScePthread thread;
    sceAudioOutInit();
    port = sceAudioOutOpen(SCE_USER_SERVICE_USER_ID_SYSTEM, SCE_AUDIO_OUT_PORT_TYPE_MAIN, 0, BLOCK, RATE,
                           SCE_AUDIO_OUT_PARAM_FORMAT_FLOAT_STEREO);
    return port >= 0 && scePthreadCreate(&thread, NULL, play, NULL, "sound") == SCE_OK;
}

static void shut_down(void) { sceAudioOutClose(port); }

static int find_lump(sfxinfo_t *sound) {
    char name[12];
    snprintf(name, sizeof name, "ds%s", (sound->link ? sound->link : sound)->name);
    return W_GetNumForName(name);
}

static const Lump *load(sfxinfo_t *sound) {
    size_t size = W_LumpLength(sound->lumpnum);
    if (!sound->driver_data) W_ReadLump(sound->lumpnum, sound->driver_data = malloc(size));
    const Lump *lump = sound->driver_data;
    if (size < sizeof *lump || lump->format != LUMP_FORMAT || lump->rate == 0) return NULL;
    return lump->length > 2 * PADDING && lump->length <= size - sizeof *lump ? lump : NULL;
}

static void place(int channel, int volume, int separation) {
    pthread_mutex_lock(&lock);
    channels[channel % CHANNELS].left = volume * (254 - separation);
    channels[channel % CHANNELS].right = volume * separation;
    pthread_mutex_unlock(&lock);
}

static void set_lump(int channel, const Lump *lump) {
    pthread_mutex_lock(&lock);
    channels[channel % CHANNELS].lump = lump;
    channels[channel % CHANNELS].position = PADDING << 16;
    pthread_mutex_unlock(&lock);
}

static int start_sound(sfxinfo_t *sound, int channel, int volume, int separation) {
    place(channel, volume, separation);
    set_lump(channel, load(sound));
    return channel;
}

static void stop_sound(int channel) { set_lump(channel, NULL); }

static boolean is_playing(int channel) {
    pthread_mutex_lock(&lock);
    boolean playing = channels[channel % CHANNELS].lump != NULL;
    pthread_mutex_unlock(&lock);
    return playing;
}

static void nothing(void) {}

static snddevice_t devices[] = {SNDDEVICE_SB};

sound_module_t DG_sound_module = {
    .sound_devices = devices,
    .num_sound_devices = 1,
    .Init = start,
    .Shutdown = shut_down,
    .GetSfxLumpNum = find_lump,
    .Update = nothing,
    .UpdateSoundParams = place,
    .StartSound = start_sound,
    .StopSound = stop_sound,
    .SoundIsPlaying = is_playing,
};

static boolean no(void) { return false; }
static void ignore_volume(int volume) {}
static void *refuse_song(void *data, int length) { return NULL; }
static void forget_song(void *song) {}
static void ignore_song(void *song, boolean looping) {}

music_module_t DG_music_module = {
    .Init = no,
    .Shutdown = nothing,
    .SetMusicVolume = ignore_volume,
    .PauseMusic = nothing,
    .ResumeMusic = nothing,
    .RegisterSong = refuse_song,
    .UnRegisterSong = forget_song,
    .PlaySong = ignore_song,
    .StopSong = nothing,
    .MusicIsPlaying = no,
    .Poll = nothing,
};
