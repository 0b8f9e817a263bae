/* Prints the least microseconds that each decoder takes on a.png, a.jpg and a.z, and a search over 1,000 slots. */
#include <assert.h>
#include <sce/kernel.h>
#include <sce/save_data.h>
#include <stdio.h>

#include "pictures.h"

#define TIME(name, call) \
    do { \
        uint64_t least = -1; \
        for (int round = 0; round < 20; round++) { \
            uint64_t start = sceKernelGetProcessTime(); \
            assert((call) >= 0); \
            if ((start = sceKernelGetProcessTime() - start) < least) least = start; \
        } \
        printf(name " %lu\n", least); \
    } while (0)

enum { SLOTS = 1000 };

static uint8_t file[16 << 20], image[16 << 20], work[64];
static SceSaveDataDirName names[SLOTS];
static SceSaveDataParam params[SLOTS];

static uint32_t load(const char *path) { return fread(file, 1, sizeof file, fopen(path, "rb")); }

int main(void) {
    void *decoder;
    PngJob png = {file, image, load("a.png"), sizeof image, .alpha = 255};
    assert(scePngDecCreate((uint32_t[]){12, 1, 4096}, work, sizeof work, &decoder) == 0);
    TIME("PngDec", scePngDecDecode(decoder, &png, NULL));
    JpegJob jpeg = {file, image, .jpeg_size = load("a.jpg"), .image_size = sizeof image, .alpha = 255};
    assert(sceJpegDecCreate((uint32_t[]){12, 0, 4096}, work, sizeof work, &decoder) == 0);
    TIME("JpegDec", sceJpegDecDecode(decoder, &jpeg, NULL));
    uint32_t size = load("a.z");
    assert(sceZlibInitialize(NULL, 0) == 0);
    TIME("Zlib", sceZlibInflate(file, size, image, 1 << 16, &(uint64_t){0}));

    SceSaveDataDirNameSearchCond query = {0};
    SceSaveDataDirNameSearchResult found = {.dirNames = names, .dirNamesNum = SLOTS, .params = params};
    assert(sceUserServiceGetInitialUser(&query.userId) == 0 && sceSaveDataInitialize3(NULL) == 0);
    for (int i = 0; i < SLOTS; i++) {
        SceSaveDataMountResult mounted;
        SceSaveDataMount3 request = {query.userId, &names[i], 48, .mountMode = SCE_SAVE_DATA_MOUNT_MODE_RDWR | SCE_SAVE_DATA_MOUNT_MODE_CREATE};
        sprintf(names[i].data, "slot %d", i);
        assert(sceSaveDataMount3(&request, &mounted) == 0 && sceSaveDataUmount2(0, &mounted.mountPoint) == 0);
    }
    TIME("search", sceSaveDataDirNameSearch(&query, &found));
    assert(found.hitNum == SLOTS);
}
