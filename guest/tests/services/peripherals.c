/* Prints what a USB keyboard and mouse do. */
#include <assert.h>
#include <sce/kernel.h>
#include <sce/user_service.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    uint64_t time;
    uint32_t connected, buttons;
    int32_t x, y, wheel, tilt;
    uint64_t reserved;
} Mouse;

typedef struct {
    uint64_t kind;
    union {
        struct {
            uint16_t usage, character;
            uint32_t status;
        } key;
        int32_t resources[6];
    };
} Event;

typedef struct {
    uint64_t options;
    const char *argument;
    void (*handler)(const char *, const Event *);
    uint64_t reserved;
} Request;

int sceMouseInit(void), sceMouseOpen(int, int, int, void *), sceMouseRead(int, Mouse *, int);
int sceImeKeyboardOpen(int, Request *), sceImeKeyboardGetInfo(int, uint32_t *), sceImeUpdate(void *);

static void handle(const char *name, const Event *event) {
    uint32_t information[9];
    if (event->kind != 0x100)
        printf("%s %lx usage %x character %x status %x\n", name, event->kind, event->key.usage, event->key.character, event->key.status);
    else if (sceImeKeyboardGetInfo(event->resources[1], information) == 0)
        printf("%s connected %d\n", name, information[5]);
}

int main(void) {
    SceUserServiceUserId user;
    sceUserServiceInitialize(NULL);
    sceUserServiceGetInitialUser(&user);
    sceMouseInit();
    int mouse = sceMouseOpen(user, 0, 0, NULL), x = 0, y = 0;
    Request request = {.argument = "keyboard", .handler = handle};
    assert(mouse > 0 && sceMouseOpen(user, 0, 0, NULL) < 0);
    assert(sceImeKeyboardOpen(user, &request) == 0 && sceImeKeyboardOpen(user, &request) < 0);
    for (uint32_t buttons = 0;; fflush(stdout), sceKernelUsleep(2000)) {
        Mouse it;
        sceImeUpdate(handle);
        assert(sceMouseRead(mouse, &it, 1) == 1 && it.connected);
        if (it.x || it.y || it.wheel || it.buttons != buttons)
            printf("mouse at %d %d buttons %d wheel %d\n", x += it.x, y += it.y, buttons = it.buttons, it.wheel);
    }
}
