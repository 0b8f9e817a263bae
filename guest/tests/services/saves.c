/* With the argument "write" it saves, and ends in the middle of one more change. With "read" it checks what is left.
 * With a second argument it then waits to be ended. */
#include <assert.h>
#include <sce/kernel.h>
#include <sce/save_data.h>
#include <stdio.h>
#include <string.h>

enum { READ = SCE_SAVE_DATA_MOUNT_MODE_RDONLY, WRITE = SCE_SAVE_DATA_MOUNT_MODE_RDWR };
enum { CREATE = WRITE | SCE_SAVE_DATA_MOUNT_MODE_CREATE };

static const SceSaveDataDirName names[] = {{"../x"}, {"CON"}, {"Save: Act 1?"}};
static SceUserServiceUserId user;
static SceSaveDataMountResult mounted;
static const SceSaveDataMountPoint *const point = &mounted.mountPoint;

static int mount(const SceSaveDataDirName *name, uint32_t mode) {
    return sceSaveDataMount3(&(SceSaveDataMount3){.userId = user, .dirName = name, .blocks = 48, .mountMode = mode}, &mounted);
}

static FILE *open_file(const char *mode) {
    char path[64];
    snprintf(path, sizeof path, "%s/Act: 1?.dat", point->data);
    return fopen(path, mode);
}

static void put(const char *text) {
    FILE *file = open_file("w");
    assert(fputs(text, file) >= 0 && sceSaveDataUmount2(0, point) == SCE_SAVE_DATA_ERROR_BUSY && fclose(file) == 0);
}

static int holds(const char *text) {
    char found[32];
    FILE *file = open_file("r");
    assert(fgets(found, sizeof found, file) && fclose(file) == 0);
    return strcmp(found, text) == 0;
}

static size_t set_up_memory(void) {
    SceSaveDataMemorySetupResult result;
    assert(sceSaveDataSetupSaveDataMemory2(&(SceSaveDataMemorySetup2){.userId = user, .memorySize = 100}, &result) == 0);
    return result.existedMemorySize;
}

static int set_memory(char *text, int offset) {
    return sceSaveDataSetSaveDataMemory2(&(SceSaveDataMemorySet2){user, &(SceSaveDataMemoryData){text, strlen(text), offset}});
}

static void write_saves(void) {
    assert(mount(&names[0], WRITE) == SCE_SAVE_DATA_ERROR_NOT_FOUND);
    for (uint32_t i = 0; i < 3; i++) {
        assert(mount(&names[i], CREATE) == 0 && mounted.mountStatus == SCE_SAVE_DATA_MOUNT_STATUS_CREATED);
        put(names[i].data);
        assert(sceSaveDataSetParam(point, SCE_SAVE_DATA_PARAM_TYPE_TITLE, "第1章", sizeof "第1章") == 0);
        assert(sceSaveDataSetParam(point, SCE_SAVE_DATA_PARAM_TYPE_USER_PARAM, &i, sizeof i) == 0);
        assert(sceSaveDataSaveIcon(point, &(SceSaveDataIcon){"icon", 4, 4}) == 0);
        assert(sceSaveDataUmount2(0, point) == 0 && sceSaveDataUmount2(0, point) == SCE_SAVE_DATA_ERROR_NOT_MOUNTED);
    }
    assert(mount(&names[0], CREATE) == SCE_SAVE_DATA_ERROR_EXISTS);

    SceSaveDataEvent event;
    SceSaveDataCommitParam step = {sceSaveDataCreateTransactionResource(0), SCE_SAVE_DATA_COMMIT_MODE_BACKUP_ASYNC};
    assert(mount(&names[1], WRITE) == 0 && mounted.mountStatus == 0 && sceSaveDataPrepare(point, &step) == 0);
    put("committed");
    assert(sceSaveDataCommit(&step) == 0 && sceSaveDataGetEventResult(NULL, &event) == 0);
    assert(event.type == SCE_SAVE_DATA_EVENT_TYPE_COMMIT_BACKUP_END && event.userId == user && !strcmp(event.dirName.data, "CON"));
    assert(sceSaveDataGetEventResult(NULL, &event) == SCE_SAVE_DATA_ERROR_NOT_FOUND);
    put("never committed");
    assert(mount(&names[1], READ) == SCE_SAVE_DATA_ERROR_BUSY && mount(&(SceSaveDataDirName){"half"}, CREATE) == 0);
    put("never committed");

    assert(set_memory("early", 0) == SCE_SAVE_DATA_ERROR_MEMORY_NOT_READY && set_up_memory() == 0);
    assert(set_memory("synced", 10) == 0 && set_memory("too far", 99) == SCE_SAVE_DATA_ERROR_PARAMETER);
    assert(sceSaveDataSyncSaveDataMemory(&(SceSaveDataMemorySync){user}) == 0);
    assert(sceSaveDataGetEventResult(NULL, &event) == 0 && event.errorCode == 0 && set_memory(" at exit", 16) == 0);
}

static int search(const char *pattern, SceSaveDataDirName found[2], SceSaveDataParam params[2]) {
    SceSaveDataDirName name = {0};
    SceSaveDataDirNameSearchCond query = {user, NULL, &name, SCE_SAVE_DATA_SORT_KEY_USER_PARAM, SCE_SAVE_DATA_SORT_ORDER_DESCENT};
    SceSaveDataDirNameSearchResult result = {.dirNames = found, .dirNamesNum = 2, .params = params};
    strcpy(name.data, pattern);
    assert(sceSaveDataDirNameSearch(&query, &result) == 0 && result.setNum == (result.hitNum < 2 ? result.hitNum : 2));
    return result.hitNum;
}

static void read_saves(void) {
    SceSaveDataDirName found[2];
    SceSaveDataParam params[2];
    assert(search("", found, params) == 3 && !strcmp(found[0].data, names[2].data) && params[1].userParam == 1);
    assert(!strcmp(params[0].title, "第1章") && params[0].mtime > 0 && search("_o%", found, NULL) == 1);

    char text[32] = "";
    size_t size;
    SceSaveDataIcon icon = {text, sizeof text};
    SceSaveDataMountInfo space;
    assert(mount(&names[1], READ) == 0 && holds("committed") && !open_file("w") && errno == EROFS);
    assert(sceSaveDataLoadIcon(point, &icon) == 0 && icon.dataSize == 4 && !strcmp(text, "icon"));
    assert(sceSaveDataGetParam(point, SCE_SAVE_DATA_PARAM_TYPE_TITLE, text, sizeof text, &size) == 0 && size == sizeof "第1章");
    assert(sceSaveDataSetParam(point, SCE_SAVE_DATA_PARAM_TYPE_TITLE, "x", 2) == SCE_SAVE_DATA_ERROR_BAD_MOUNTED);
    assert(sceSaveDataGetMountInfo(point, &space) == 0 && space.blocks == 48 && space.freeBlocks == 47);
    assert(sceSaveDataDelete(&(SceSaveDataDelete){user, NULL, &names[1]}) == SCE_SAVE_DATA_ERROR_BUSY);
    assert(sceSaveDataUmount2(0, point) == 0 && mount(&names[0], READ) == 0 && holds("../x") && sceSaveDataUmount2(0, point) == 0);
    assert(sceSaveDataDelete(&(SceSaveDataDelete){user, NULL, &names[1]}) == 0 && search("%", found, NULL) == 2);

    assert(set_up_memory() == 100);
    assert(sceSaveDataGetSaveDataMemory2(&(SceSaveDataMemoryGet2){user, &(SceSaveDataMemoryData){text, sizeof text, 10}}) == 0);
    assert(!strcmp(text, "synced at exit") && sceSaveDataTerminate() == 0);
}

int main(int argc, char **argv) {
    assert(sceUserServiceGetInitialUser(&user) == 0 && sceSaveDataInitialize3(NULL) == 0);
    strcmp(argv[1], "write") == 0 ? write_saves() : read_saves();
    puts("ok");
    fflush(stdout);
    while (argc > 2) sceKernelUsleep(1000);
}
