/* libSceSaveData. A slot is mounted, used through the file functions, and committed or unmounted. */
#pragma once

#include <sce/user_service.h>

__BEGIN_DECLS

#define SCE_SAVE_DATA_ERROR_PARAMETER ((int)0x809f0000)
#define SCE_SAVE_DATA_ERROR_BUSY ((int)0x809f0003)
#define SCE_SAVE_DATA_ERROR_NOT_MOUNTED ((int)0x809f0004)
#define SCE_SAVE_DATA_ERROR_EXISTS ((int)0x809f0007)
#define SCE_SAVE_DATA_ERROR_NOT_FOUND ((int)0x809f0008)
#define SCE_SAVE_DATA_ERROR_NO_SPACE_FS ((int)0x809f000a)
#define SCE_SAVE_DATA_ERROR_BAD_MOUNTED ((int)0x809f000d)
#define SCE_SAVE_DATA_ERROR_MEMORY_NOT_READY ((int)0x809f0012)

#define SCE_SAVE_DATA_MOUNT_MODE_RDONLY 1
#define SCE_SAVE_DATA_MOUNT_MODE_RDWR 2
#define SCE_SAVE_DATA_MOUNT_MODE_CREATE 4
#define SCE_SAVE_DATA_MOUNT_MODE_CREATE2 32
#define SCE_SAVE_DATA_MOUNT_STATUS_CREATED 1
#define SCE_SAVE_DATA_COMMIT_MODE_BACKUP_ASYNC 1

enum {
    SCE_SAVE_DATA_PARAM_TYPE_ALL,
    SCE_SAVE_DATA_PARAM_TYPE_TITLE,
    SCE_SAVE_DATA_PARAM_TYPE_SUB_TITLE,
    SCE_SAVE_DATA_PARAM_TYPE_DETAIL,
    SCE_SAVE_DATA_PARAM_TYPE_USER_PARAM,
};
enum { SCE_SAVE_DATA_SORT_KEY_DIRNAME, SCE_SAVE_DATA_SORT_KEY_USER_PARAM };
enum { SCE_SAVE_DATA_SORT_ORDER_ASCENT, SCE_SAVE_DATA_SORT_ORDER_DESCENT };
enum { SCE_SAVE_DATA_EVENT_TYPE_MEMORY_SYNC_END = 3, SCE_SAVE_DATA_EVENT_TYPE_COMMIT_BACKUP_END };

typedef struct {
    char data[32];
} SceSaveDataDirName;

typedef struct {
    char data[16];
} SceSaveDataMountPoint, SceSaveDataTitleId;

typedef struct {
    SceUserServiceUserId userId;
    const SceSaveDataDirName *dirName;
    uint64_t blocks, systemBlocks;
    uint32_t mountMode, padding;
    int32_t resource;
    uint8_t reserved[32];
} SceSaveDataMount3;

typedef struct {
    SceSaveDataMountPoint mountPoint;
    uint64_t requiredBlocks;
    uint32_t unused, mountStatus;
    uint8_t reserved[32];
} SceSaveDataMountResult;
__assert_size(SceSaveDataMountResult, 64);

typedef struct {
    char title[128], subTitle[128], detail[1024];
    uint32_t userParam;
    int64_t mtime;
    uint8_t reserved[32];
} SceSaveDataParam;
__assert_size(SceSaveDataParam, 1328);

typedef struct {
    uint64_t blocks, freeBlocks;
    uint8_t reserved[32];
} SceSaveDataMountInfo;

typedef struct {
    void *buf;
    size_t bufSize, dataSize;
    uint8_t reserved[32];
} SceSaveDataIcon;

typedef struct {
    int32_t resource;
    uint32_t mode;
    uint8_t reserved[32];
} SceSaveDataPrepareParam, SceSaveDataCommitParam;

typedef struct {
    SceUserServiceUserId userId;
    const SceSaveDataTitleId *titleId;
    const SceSaveDataDirName *dirName;
    uint8_t reserved[40];
} SceSaveDataDelete;

/* The name is a pattern, in which % stands for any text and _ for any character. */
typedef struct {
    SceUserServiceUserId userId;
    const SceSaveDataTitleId *titleId;
    const SceSaveDataDirName *dirName;
    uint32_t key, order;
    uint8_t reserved[32];
} SceSaveDataDirNameSearchCond;

typedef struct {
    uint32_t hitNum;
    SceSaveDataDirName *dirNames;
    uint32_t dirNamesNum, setNum;
    SceSaveDataParam *params;
    SceSaveDataMountInfo *infos;
    uint8_t reserved[16];
} SceSaveDataDirNameSearchResult;

typedef struct {
    uint32_t type;
    int32_t errorCode;
    SceUserServiceUserId userId;
    uint32_t padding;
    SceSaveDataTitleId titleId;
    SceSaveDataDirName dirName;
    uint8_t reserved[40];
} SceSaveDataEvent;
__assert_size(SceSaveDataEvent, 104);

typedef struct {
    uint32_t option;
    SceUserServiceUserId userId;
    size_t memorySize, iconMemorySize;
    const SceSaveDataParam *initParam;
    const SceSaveDataIcon *initIcon;
    uint32_t slotId;
    uint8_t reserved[20];
} SceSaveDataMemorySetup2;

typedef struct {
    size_t existedMemorySize;
    uint8_t reserved[16];
} SceSaveDataMemorySetupResult;

typedef struct {
    void *buf;
    size_t bufSize;
    int64_t offset;
    uint8_t reserved[40];
} SceSaveDataMemoryData;

typedef struct {
    SceUserServiceUserId userId;
    SceSaveDataMemoryData *data;
    SceSaveDataParam *param;
    SceSaveDataIcon *icon;
    uint32_t slotId;
    uint8_t reserved[28];
} SceSaveDataMemoryGet2;

typedef struct {
    SceUserServiceUserId userId;
    const SceSaveDataMemoryData *data;
    const SceSaveDataParam *param;
    const SceSaveDataIcon *icon;
    uint32_t dataNum, slotId;
    uint8_t reserved[24];
} SceSaveDataMemorySet2;

typedef struct {
    SceUserServiceUserId userId;
    uint32_t slotId, option;
    uint8_t reserved[28];
} SceSaveDataMemorySync;

int sceSaveDataInitialize3(const void *), sceSaveDataTerminate(void);
int sceSaveDataMount3(const SceSaveDataMount3 *, SceSaveDataMountResult *);
int sceSaveDataUmount2(uint32_t mode, const SceSaveDataMountPoint *);
int sceSaveDataGetMountInfo(const SceSaveDataMountPoint *, SceSaveDataMountInfo *);
int sceSaveDataCreateTransactionResource(uint32_t size), sceSaveDataDeleteTransactionResource(int32_t);
int sceSaveDataPrepare(const SceSaveDataMountPoint *, const SceSaveDataPrepareParam *);
int sceSaveDataCommit(const SceSaveDataCommitParam *);
int sceSaveDataGetParam(const SceSaveDataMountPoint *, uint32_t type, void *, size_t, size_t *written);
int sceSaveDataSetParam(const SceSaveDataMountPoint *, uint32_t type, const void *, size_t);
int sceSaveDataSaveIcon(const SceSaveDataMountPoint *, const SceSaveDataIcon *);
int sceSaveDataLoadIcon(const SceSaveDataMountPoint *, SceSaveDataIcon *);
int sceSaveDataDirNameSearch(const SceSaveDataDirNameSearchCond *, SceSaveDataDirNameSearchResult *);
int sceSaveDataDelete(const SceSaveDataDelete *);
int sceSaveDataGetEventResult(const void *, SceSaveDataEvent *);
int sceSaveDataSetupSaveDataMemory2(const SceSaveDataMemorySetup2 *, SceSaveDataMemorySetupResult *);
int sceSaveDataGetSaveDataMemory2(SceSaveDataMemoryGet2 *), sceSaveDataSetSaveDataMemory2(const SceSaveDataMemorySet2 *);
int sceSaveDataSyncSaveDataMemory(const SceSaveDataMemorySync *);

__END_DECLS
