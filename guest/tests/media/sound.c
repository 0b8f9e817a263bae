/* Plays a ramp on one port and a constant on another, and prints how many microseconds that took. */
#include <assert.h>
#include <sce/audio_out.h>
#include <sce/kernel.h>
#include <stdio.h>

enum { FRAMES = 256, BLOCKS = 40 };

static int open_port(int type, int frames, int rate, int format) {
    return sceAudioOutOpen(SCE_USER_SERVICE_USER_ID_SYSTEM, type, 0, frames, rate, format);
}

int main(void) {
    assert(open_port(0, FRAMES, 48000, 1) == SCE_AUDIO_OUT_ERROR_NOT_INIT);
    assert(sceAudioOutInit() == 0 && sceAudioOutInit() == SCE_AUDIO_OUT_ERROR_ALREADY_INIT);
    assert(open_port(77, FRAMES, 48000, 1) == SCE_AUDIO_OUT_ERROR_INVALID_PORT_TYPE);
    assert(open_port(0, 0, 48000, 1) == SCE_AUDIO_OUT_ERROR_INVALID_SIZE);
    assert(open_port(0, FRAMES, 0, 1) == SCE_AUDIO_OUT_ERROR_INVALID_SAMPLE_FREQ);
    assert(open_port(0, FRAMES, 48000, 8) == SCE_AUDIO_OUT_ERROR_INVALID_FORMAT);

    int16_t ramp[FRAMES][2];
    float constant[FRAMES][8] = {0};
    SceAudioOutOutputParam outputs[] = {
        {open_port(SCE_AUDIO_OUT_PORT_TYPE_MAIN, FRAMES, 48000, SCE_AUDIO_OUT_PARAM_FORMAT_S16_STEREO), ramp},
        {open_port(SCE_AUDIO_OUT_PORT_TYPE_BGM, FRAMES, 48000, SCE_AUDIO_OUT_PARAM_FORMAT_FLOAT_8CH), constant},
    };
    assert(sceAudioOutSetVolume(outputs[1].handle, 1, (int32_t[]){-1}) == SCE_AUDIO_OUT_ERROR_INVALID_VOLUME);
    assert(sceAudioOutSetVolume(outputs[1].handle, 2, (int32_t[]){0, SCE_AUDIO_OUT_VOLUME_0DB / 2}) == 0);

    uint64_t start = sceKernelGetProcessTime(), last;
    for (int block = 0; block < BLOCKS; block++) {
        for (int i = 0; i < FRAMES; i++) {
            ramp[i][0] = block * FRAMES + i + 1;
            ramp[i][1] = -ramp[i][0];
            constant[i][1] = 0.5f;
        }
        assert(sceAudioOutOutputs(outputs, 2) == FRAMES);
    }
    assert(sceAudioOutOutput(outputs[0].handle, NULL) == 0);
    printf("%lu\n", sceKernelGetProcessTime() - start);

    assert(sceAudioOutGetLastOutputTime(outputs[0].handle, &last) == 0 && last >= start);
    assert(sceAudioOutClose(outputs[0].handle) == 0);
    assert(sceAudioOutOutput(outputs[0].handle, ramp) == SCE_AUDIO_OUT_ERROR_INVALID_PORT);
}
