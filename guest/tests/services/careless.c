/* Prints the number in a save, which must be whole. With "write" it then saves the next, ignoring what its writes return. */
#include <assert.h>
#include <sce/save_data.h>
#include <stdio.h>
#include <string.h>

static SceSaveDataMountResult mounted;
static uint32_t words[10000];

static FILE *open_file(int number, const char *mode) {
    char path[64];
    snprintf(path, sizeof path, "%s/%d", mounted.mountPoint.data, number);
    return fopen(path, mode);
}

int main(int argc, char **argv) {
    const SceSaveDataMountPoint *point = &mounted.mountPoint;
    SceSaveDataMount3 request = {.dirName = &(SceSaveDataDirName){"slot"}, .blocks = 48, .mountMode = SCE_SAVE_DATA_MOUNT_MODE_RDONLY};
    uint32_t number = 0;
    assert(sceUserServiceGetInitialUser(&request.userId) == 0 && sceSaveDataInitialize3(NULL) == 0);
    if (sceSaveDataMount3(&request, &mounted) == 0) {
        assert(sceSaveDataGetParam(point, SCE_SAVE_DATA_PARAM_TYPE_USER_PARAM, &number, sizeof number, &(size_t){0}) == 0);
        for (int i = 0; i < 2; i++) {
            FILE *file = open_file(i, "r");
            assert(fread(words, sizeof words, 1, file) == 1 && words[0] == number && words[9999] == number && fclose(file) == 0);
        }
        assert(sceSaveDataUmount2(0, point) == 0);
    }
    printf("%u", number++);
    if (strcmp(argv[1], "write")) return 0;

    request.mountMode = SCE_SAVE_DATA_MOUNT_MODE_RDWR | SCE_SAVE_DATA_MOUNT_MODE_CREATE2;
    if (sceSaveDataMount3(&request, &mounted) < 0) return 3;
    words[0] = words[9999] = number;
    for (int i = 0; i < 2; i++) {
        FILE *file = open_file(i, "w");
        if (file) fwrite(words, sizeof words, 1, file), fclose(file);
    }
    sceSaveDataSetParam(point, SCE_SAVE_DATA_PARAM_TYPE_USER_PARAM, &number, sizeof number);
    return sceSaveDataUmount2(0, point) < 0 ? 3 : 0;
}
