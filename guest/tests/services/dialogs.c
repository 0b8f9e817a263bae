/* Asks a question, offers a list of saves and takes some text, and prints the answers. */
#include <assert.h>
#include <sce/kernel.h>
#include <sce/save_data.h>
#include <stdio.h>
#include <wchar.h>

enum { INITIALIZED = 1, RUNNING, FINISHED };

typedef struct {
    uint32_t kind, padding;
    const char *text;
    const void *more[4];
} Message;

typedef struct {
    char base[48];
    uint64_t size;
    uint32_t mode;
    const Message *message, *bar;
    char reserved[56];
} MessageRequest;

int sceCommonDialogInitialize(void), sceMsgDialogInitialize(void), sceMsgDialogOpen(const MessageRequest *);
int sceMsgDialogUpdateStatus(void), sceMsgDialogGetResult(int result[11]), sceMsgDialogClose(void), sceMsgDialogTerminate(void);
int sceMsgDialogProgressBarSetValue(int, uint32_t);
int sceSaveDataDialogInitialize(void), sceSaveDataDialogOpen(const void *), sceSaveDataDialogUpdateStatus(void);
int sceSaveDataDialogGetResult(void *);
int sceImeDialogInit(const void *, const void *), sceImeDialogGetStatus(void), sceImeDialogGetResult(int result[4]);
int sceImeDialogTerm(void), sceImeOpen(const void *, const void *), sceImeUpdate(void *), sceImeSetText(const wchar_t *, uint32_t), sceImeClose(void);
int sceLoginDialogInitialize(void), sceLoginDialogOpen(const int *), sceLoginDialogUpdateStatus(void), sceLoginDialogGetResult(int *);
void sceLoginDialogParamInitialize(int *);

static void wait_for(int (*status)(void), int finished) {
    while (status() != finished) sceKernelUsleep(1000);
}

static int ask(void) {
    enum { YES_OR_NO_STARTING_AT_NO = 7 };
    int result[11];
    MessageRequest bar = {.mode = 2, .bar = &(Message){.text = "Working"}};
    assert(sceCommonDialogInitialize() == 0 && sceCommonDialogInitialize() == (int)0x80b80002);
    assert(sceMsgDialogOpen(&bar) == (int)0x80b80003 && sceMsgDialogInitialize() == 0 && sceMsgDialogUpdateStatus() == INITIALIZED);
    assert(sceMsgDialogOpen(&bar) == 0 && sceMsgDialogProgressBarSetValue(0, 50) == 0 && sceMsgDialogUpdateStatus() == RUNNING);
    assert(sceMsgDialogGetResult(result) == (int)0x80b80005 && sceMsgDialogClose() == 0);

    Message question = {YES_OR_NO_STARTING_AT_NO, .text = "Start a new game? Progress that you have not saved will be lost."};
    assert(sceMsgDialogOpen(&(MessageRequest){.mode = 1, .message = &question}) == 0);
    wait_for(sceMsgDialogUpdateStatus, FINISHED);
    assert(sceMsgDialogGetResult(result) == 0 && result[0] == 1 && sceMsgDialogTerminate() == 0);
    return result[2];
}

static SceSaveDataDirName choose_slot(void) {
    SceSaveDataDirName names[] = {{"first"}, {"second"}}, chosen = {"unwritten"};
    struct {
        SceUserServiceUserId user;
        const void *title, *names;
        uint32_t count;
        const Message *new_item;
    } items = {0, NULL, names, 2, &(Message){0}};
    struct {
        char base[48];
        uint32_t size, mode, purpose;
        const void *animation, *items, *messages[4], *user_data, *more[4];
    } request = {.mode = 1, .purpose = 1, .items = &items, .user_data = names};
    struct {
        uint32_t mode, cancelled, button;
        void *name, *param, *user_data, *reserved[4];
    } result = {.name = &chosen};
    assert(sceUserServiceGetInitialUser(&items.user) == 0 && sceSaveDataDialogInitialize() == 0 && sceSaveDataDialogOpen(&request) == 0);
    wait_for(sceSaveDataDialogUpdateStatus, FINISHED);
    assert(sceSaveDataDialogGetResult(&result) == 0 && result.user_data == names);
    return chosen;
}

static void take_text(wchar_t *text, uint32_t capacity) {
    struct {
        uint32_t unused[9], capacity;
        wchar_t *text;
        uint32_t placement[4];
        const wchar_t *placeholder, *title, *reserved[2];
    } request = {.capacity = capacity, .text = text, .title = L"Name your hero"};
    int result[4];
    assert(sceImeDialogInit(&request, NULL) == 0 && sceImeDialogInit(&request, NULL) == (int)0x80bc0001);
    wait_for(sceImeDialogGetStatus, 2);
    assert(sceImeDialogGetResult(result) == 0 && result[0] == 0 && sceImeDialogTerm() == 0 && sceImeDialogGetStatus() == 0);
}

static void on_keyboard(void *seen, const int *event) { *(int *)seen |= 1 << *event; }

/* The other form of text entry, in which the title draws the field. */
static void edit_text(void) {
    enum { OPENED = 1, CLOSED = 1 << 4, ENTERED = 1 << 5 };
    wchar_t text[9] = L"old";
    int seen = 0;
    struct {
        uint32_t unused[9], capacity;
        wchar_t *text;
        uint32_t placement[4];
        void *work, *argument, *handler, *reserved;
    } request = {.capacity = 8, .text = text, .argument = &seen, .handler = on_keyboard};
    assert(sceImeOpen(&request, NULL) == 0 && sceImeOpen(&request, NULL) == (int)0x80bc0001);
    assert(sceImeSetText(L"a longer text", 13) == 0);
    while (!(seen & (ENTERED | CLOSED))) assert(sceImeUpdate(on_keyboard) == 0), sceKernelUsleep(1000);
    assert(seen == (OPENED | ENTERED) && !wcscmp(text, L"a longer") && sceImeClose() == 0 && sceImeClose() == (int)0x80bc0002);
}

static void choose_user(void) {
    int request[16], result[4], user;
    sceLoginDialogParamInitialize(request);
    assert(sceLoginDialogInitialize() == 0 && sceLoginDialogOpen(request) == 0);
    wait_for(sceLoginDialogUpdateStatus, FINISHED);
    assert(sceLoginDialogGetResult(result) == 0 && sceUserServiceGetInitialUser(&user) == 0 && result[0] == 0 && result[1] == user);
}

int main(void) {
    wchar_t text[5] = L"日本";
    int button = ask();
    SceSaveDataDirName slot = choose_slot();
    take_text(text, 4), edit_text(), choose_user();
    printf("button %d, slot \"%s\", text of %zu ending in %x\n", button, slot.data, wcslen(text), text[wcslen(text) - 1]);
}
