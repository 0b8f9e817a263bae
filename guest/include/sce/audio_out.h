/* libSceAudioOut. An output blocks until the port has room, so a loop needs no timer. */
#pragma once

#include <sce/user_service.h>

__BEGIN_DECLS

#define SCE_AUDIO_OUT_ERROR_INVALID_PORT ((int)0x80260003)
#define SCE_AUDIO_OUT_ERROR_INVALID_POINTER ((int)0x80260004)
#define SCE_AUDIO_OUT_ERROR_PORT_FULL ((int)0x80260005)
#define SCE_AUDIO_OUT_ERROR_INVALID_SIZE ((int)0x80260006)
#define SCE_AUDIO_OUT_ERROR_INVALID_FORMAT ((int)0x80260007)
#define SCE_AUDIO_OUT_ERROR_INVALID_SAMPLE_FREQ ((int)0x80260008)
#define SCE_AUDIO_OUT_ERROR_INVALID_VOLUME ((int)0x80260009)
#define SCE_AUDIO_OUT_ERROR_INVALID_PORT_TYPE ((int)0x8026000a)
#define SCE_AUDIO_OUT_ERROR_ALREADY_INIT ((int)0x8026000e)
#define SCE_AUDIO_OUT_ERROR_NOT_INIT ((int)0x8026000f)

#define SCE_AUDIO_OUT_PORT_TYPE_MAIN 0
#define SCE_AUDIO_OUT_PORT_TYPE_BGM 1
#define SCE_AUDIO_OUT_PORT_TYPE_PADSPK 4
#define SCE_AUDIO_OUT_PORT_TYPE_VIBRATION 10
#define SCE_AUDIO_OUT_VOLUME_0DB 0x8000

enum {
    SCE_AUDIO_OUT_PARAM_FORMAT_S16_MONO,
    SCE_AUDIO_OUT_PARAM_FORMAT_S16_STEREO,
    SCE_AUDIO_OUT_PARAM_FORMAT_S16_8CH,
    SCE_AUDIO_OUT_PARAM_FORMAT_FLOAT_MONO,
    SCE_AUDIO_OUT_PARAM_FORMAT_FLOAT_STEREO,
    SCE_AUDIO_OUT_PARAM_FORMAT_FLOAT_8CH,
    SCE_AUDIO_OUT_PARAM_FORMAT_S16_8CH_STD,
    SCE_AUDIO_OUT_PARAM_FORMAT_FLOAT_8CH_STD,
};

typedef struct {
    int32_t handle;
    const void *ptr;
} SceAudioOutOutputParam;

typedef struct {
    uint16_t output;
    uint8_t channel;
    int16_t volume;
    uint16_t rerouteCounter;
    uint64_t flag, reserved[2];
} SceAudioOutPortState;
__assert_size(SceAudioOutPortState, 32);

int sceAudioOutInit(void), sceAudioOutClose(int handle);
int sceAudioOutOpen(SceUserServiceUserId, int type, int index, uint32_t frames, uint32_t rate, uint32_t format);
int sceAudioOutOutput(int handle, const void *block), sceAudioOutOutputs(SceAudioOutOutputParam *, uint32_t count);
int sceAudioOutSetVolume(int handle, uint32_t channels, const int32_t *volumes);
int sceAudioOutGetPortState(int handle, SceAudioOutPortState *), sceAudioOutGetLastOutputTime(int handle, uint64_t *);

__END_DECLS
