/* Prints whether a trophy is unlocked, before and after the event that unlocks it. */
#include <assert.h>
#include <sce/user_service.h>
#include <stdio.h>

int sceNpTrophy2CreateContext(int *, int user, uint32_t, uint64_t), sceNpTrophy2CreateHandle(int *);
int sceNpTrophy2GetTrophyInfo(int context, int handle, int trophy, void *details, int state[8]);
int sceNpUniversalDataSystemCreateContext(int *, int user, uint32_t, uint64_t);
int sceNpUniversalDataSystemCreateEvent(const char *, const void *, void **event, void **properties);
int sceNpUniversalDataSystemEventPropertyObjectSetInt32(void *, const char *, int);
int sceNpUniversalDataSystemPostEvent(int context, int handle, void *event, uint64_t);
int sceNpUniversalDataSystemDestroyEvent(void *);

int main(void) {
    int user, trophies, events, handle, before[8], after[8];
    void *event, *properties;
    assert(sceUserServiceGetInitialUser(&user) == 0 && sceNpTrophy2CreateHandle(&handle) == 0);
    assert(sceNpTrophy2CreateContext(&trophies, user, 0, 0) == 0 && sceNpUniversalDataSystemCreateContext(&events, user, 0, 0) == 0);
    assert(sceNpTrophy2GetTrophyInfo(trophies, handle, 7, NULL, before) == 0);
    assert(sceNpUniversalDataSystemCreateEvent("_UnlockTrophy", NULL, &event, &properties) == 0);
    assert(sceNpUniversalDataSystemEventPropertyObjectSetInt32(properties, "_trophy_id", 7) == 0);
    assert(sceNpUniversalDataSystemPostEvent(events, handle, event, 0) == 0 && sceNpUniversalDataSystemDestroyEvent(event) == 0);
    assert(sceNpUniversalDataSystemPostEvent(events, handle, event, 0) < 0);
    assert(sceNpTrophy2GetTrophyInfo(trophies, handle, 7, NULL, after) == 0);
    printf("%d %d\n", before[1], after[1]);
}
