/* libSceSystemService: the console's settings and shell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

#define SCE_SYSTEM_SERVICE_ERROR_PARAMETER ((int)0x80a10003)
#define SCE_SYSTEM_SERVICE_ERROR_NO_EVENT ((int)0x80a10004)

enum {
    SCE_SYSTEM_SERVICE_PARAM_ID_LANG = 1,
    SCE_SYSTEM_SERVICE_PARAM_ID_DATE_FORMAT,
    SCE_SYSTEM_SERVICE_PARAM_ID_TIME_FORMAT,
    SCE_SYSTEM_SERVICE_PARAM_ID_TIME_ZONE,
    SCE_SYSTEM_SERVICE_PARAM_ID_SUMMERTIME,
    SCE_SYSTEM_SERVICE_PARAM_ID_SYSTEM_NAME,
    SCE_SYSTEM_SERVICE_PARAM_ID_ENTER_BUTTON_ASSIGN = 1000,
};

typedef struct {
    int32_t eventNum;
    bool isSystemUiOverlaid, isInBackgroundExecution;
    uint8_t reserved[128];
} SceSystemServiceStatus;

typedef struct {
    int32_t eventType;
    uint8_t data[8192];
} SceSystemServiceEvent;

typedef struct {
    float ratio;
    uint8_t reserved[128];
} SceSystemServiceDisplaySafeAreaInfo;

int sceSystemServiceParamGetInt(int id, int32_t *), sceSystemServiceParamGetString(int id, char *, size_t);
int sceSystemServiceGetStatus(SceSystemServiceStatus *), sceSystemServiceReceiveEvent(SceSystemServiceEvent *);
int sceSystemServiceGetDisplaySafeAreaInfo(SceSystemServiceDisplaySafeAreaInfo *);
int sceSystemServiceGetNoticeScreenSkipFlag(bool *), sceSystemServiceSetNoticeScreenSkipFlag(void);
int sceSystemServiceHideSplashScreen(void), sceSystemServicePowerTick(void);

__END_DECLS
