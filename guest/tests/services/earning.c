/* Reports that the player has found three gems, and prints the trophies of the package that trophies.rs makes. */
#include <assert.h>
#include <sce/user_service.h>
#include <stdio.h>

typedef struct {
    int id, grade, group, is_hidden;
    int64_t shows_progress, target;
    char name[128], description[1024], reward[128];
} Details;

typedef struct {
    int id, is_unlocked;
    int64_t shows_progress, progress, unlocked_at;
} State;

int sceNpTrophy2CreateContext(int *, int user, uint32_t, uint64_t), sceNpTrophy2RegisterUnlockCallback(void (*)(int, int, void *), void *);
int sceNpTrophy2GetTrophyInfoArray(int, int, uint32_t first, uint32_t room, Details *, State *, uint32_t *count);
int sceNpTrophy2GetGameInfo(int, int, void *, uint32_t earned[6]), sceNpTrophy2GetTrophyIcon(int, int, int, void *, size_t *);
int sceNpUniversalDataSystemCreateContext(int *, int user, uint32_t, uint64_t);
int sceNpUniversalDataSystemCreateEvent(const char *, const void *, void **event, void **properties);
int sceNpUniversalDataSystemEventPropertyObjectSetInt32(void *, const char *, int);
int sceNpUniversalDataSystemPostEvent(int context, int handle, void *event, uint64_t);

static void on_unlock(int context, int trophy, void *word) { printf("%s %d\n", (char *)word, trophy); }

int main(void) {
    int user, trophies, events;
    void *event, *properties;
    Details details[4];
    State states[4];
    uint32_t count, earned[6];
    char icon[8] = "";
    assert(sceUserServiceGetInitialUser(&user) == 0 && sceNpTrophy2CreateContext(&trophies, user, 0, 0) == 0);
    sceNpTrophy2RegisterUnlockCallback(on_unlock, "unlocked");
    assert(sceNpUniversalDataSystemCreateContext(&events, user, 0, 0) == 0);
    assert(sceNpUniversalDataSystemCreateEvent("found", NULL, &event, &properties) == 0);
    assert(sceNpUniversalDataSystemEventPropertyObjectSetInt32(properties, "gems", 3) == 0);
    assert(sceNpUniversalDataSystemPostEvent(events, 0, event, 0) == 0);

    assert(sceNpTrophy2GetTrophyInfoArray(trophies, 0, 0, 4, details, states, &count) == 0);
    for (uint32_t i = 0; i < count; i++) printf("%s %d %ld/%ld\n", details[i].name, states[i].is_unlocked, states[i].progress, details[i].target);
    assert(sceNpTrophy2GetGameInfo(trophies, 0, NULL, earned) == 0);
    sceNpTrophy2GetTrophyIcon(trophies, 0, 1, icon, &(size_t){sizeof icon});
    printf("%u%% %s\n", earned[5], icon);
}
