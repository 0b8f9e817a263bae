/* Starts the libraries of devices and services that are absent, as a plug-in would, and sees that they say so. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

int sceMouseInit(void), sceMouseOpen(int, int, int, void *), sceMouseRead(int, void *, int), sceImeKeyboardGetResourceId(int, int *);
int sceRemoteplayInitialize(void *, size_t), sceRemoteplayGetConnectionStatus(int, int *), sceVoiceInit(void *, int);
int sceShareInitialize(size_t, int, uint64_t), sceGameLiveStreamingInitialize(size_t), sceNpGameIntentInitialize(void *);
int sceNpGameIntentGetPropertyValueString(void *, const char *, char *, size_t);
int sceGameUpdateInitialize(void), sceGameUpdateCreateRequest(void), sceGameUpdateCheck(int, void *, void *), sceGameUpdateDeleteRequest(int);
int scePsmlMfsrInit(void), sceAcmContextCreate(void *), sceAudioPropagationSystemQueryMemory(void *, void *), sceDiscMapGetPackageSize(void);
int sceSystemGestureOpen(int, void *), sceSystemGestureClose(int), sceCamera2IsAttached(int), sceHmd2Initialize(void *), sceVrTracker2Initialize(void *);

static int64_t out[8];

static void *dirty(void) { return memset(out, -1, sizeof out); }

int main(void) {
    assert(sceMouseInit() == 0 && sceMouseRead(sceMouseOpen(1, 0, 0, NULL), dirty(), 1) == 1 && out[1] == 0);
    assert(sceImeKeyboardGetResourceId(1, dirty()) == 0 && out[0] == 1 && out[2] == 0);
    assert(sceRemoteplayInitialize(out, sizeof out) == 0 && sceRemoteplayGetConnectionStatus(1, dirty()) == 0 && (int)out[0] == 0);
    assert(sceVoiceInit(out, 100) == 0 && sceShareInitialize(4096, 700, 0) == 0 && sceGameLiveStreamingInitialize(4096) == 0);
    assert(sceNpGameIntentInitialize(out) == 0 && sceNpGameIntentGetPropertyValueString(out, "activityId", dirty(), 8) < 0 && !*(char *)out);
    int request = (sceGameUpdateInitialize(), sceGameUpdateCreateRequest());
    assert(sceGameUpdateCheck(request, out, dirty()) == 0 && out[1] == 0 && sceGameUpdateDeleteRequest(request) == 0);
    assert(sceGameUpdateCheck(request, out, out) < 0 && sceSystemGestureClose(sceSystemGestureOpen(0, NULL)) == 0);
    assert(!sceCamera2IsAttached(0) && sceHmd2Initialize(out) < 0 && sceVrTracker2Initialize(out) < 0);
    assert(scePsmlMfsrInit() < 0 && sceAcmContextCreate(out) < 0 && sceAudioPropagationSystemQueryMemory(out, out) < 0 && sceDiscMapGetPackageSize() < 0);
}
