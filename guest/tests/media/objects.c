/* Plays a bed of eight channels through AudioOut2, with an object that goes from the right to the left, and listens. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

enum { GRAIN = 256 };

typedef struct {
    uint32_t id;
    const void *value;
    size_t size;
} Attribute;

int sceAudioOut2Initialize(void), sceAudioOut2ContextResetParam(uint32_t *), sceAudioOut2ContextQueryMemory(const void *, size_t *);
int sceAudioOut2ContextCreate(const void *, void *, size_t, uint64_t *), sceAudioOut2ContextDestroy(uint64_t);
int sceAudioOut2PortCreate(uint64_t, const uint32_t *, uint64_t *), sceAudioOut2PortSetAttributes(uint64_t, const Attribute *, uint32_t);
int sceAudioOut2ContextAdvance(uint64_t), sceAudioOut2ContextPush(uint64_t, int), sceAudioOut2ContextGetQueueLevel(uint64_t, uint32_t *, uint32_t *);
int sceAudioInOpen(int, int, int, int, int, int), sceAudioInInput(int, void *), sceAudioInGetSilentState(int), sceAudioInClose(int);

int main(void) {
    uint32_t settings[16], level, room;
    uint64_t context, bed, object;
    size_t size;
    float channels[GRAIN][8] = {0}, gain = 0.5f;
    int16_t mono[GRAIN];
    assert(sceAudioOut2Initialize() == 0 && sceAudioOut2Initialize() == (int)0x80268004 && sceAudioOut2ContextResetParam(settings) == 0);
    assert(sceAudioOut2ContextQueryMemory(settings, &size) == 0 && size == 0x45698 && sceAudioOut2ContextCreate(settings, NULL, size, &context) == 0);
    assert(sceAudioOut2PortCreate(context, (uint32_t[16]){0, 0x800, 12345}, &bed) < 0 && bed == -1);
    assert(sceAudioOut2PortCreate(context, (uint32_t[16]){0, 0x800, 48000}, &bed) == 0);
    assert(sceAudioOut2PortCreate(context, (uint32_t[16]){0x100, 0x101, 48000}, &object) == 0);
    for (int i = 0; i < GRAIN; i++) channels[i][0] = 0.125f, channels[i][7] = 0.25f, mono[i] = 8000;
    assert(sceAudioOut2PortSetAttributes(bed, &(Attribute){0, &(void *){channels}, 8}, 1) == 0);
    for (int grain = 0; grain < 3; grain++) {
        Attribute attributes[] = {{0, &(void *){mono}, 8}, {1, &gain, 4}, {3, (float[]){grain ? -2 : 2, 0, 0}, 12}};
        assert(sceAudioOut2PortSetAttributes(object, attributes, grain < 2 ? 3 : 0) == 0 && sceAudioOut2ContextAdvance(context) == 0);
        assert(sceAudioOut2ContextGetQueueLevel(context, &level, &room) == 0 && level == 1 && room == 0);
        assert(sceAudioOut2ContextAdvance(context) == (int)0x80268008 && sceAudioOut2ContextPush(context, 1) == 0);
    }
    assert(sceAudioOut2ContextDestroy(context) == 0 && sceAudioOut2PortSetAttributes(bed, NULL, 0) < 0);

    int microphone = sceAudioInOpen(0xff, 1, 0, GRAIN, 16000, 0);
    assert(sceAudioInInput(microphone, mono) == GRAIN && !mono[GRAIN - 1] && sceAudioInGetSilentState(microphone) && sceAudioInClose(microphone) == 0);
}
