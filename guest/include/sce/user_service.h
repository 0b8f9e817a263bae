/* libSceUserService: who is logged in. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

typedef int32_t SceUserServiceUserId;

#define SCE_USER_SERVICE_USER_ID_INVALID (-1)
#define SCE_USER_SERVICE_USER_ID_SYSTEM 0xff
#define SCE_USER_SERVICE_EVENT_TYPE_LOGIN 0

#define SCE_USER_SERVICE_ERROR_NOT_INITIALIZED ((int)0x80960002)
#define SCE_USER_SERVICE_ERROR_ALREADY_INITIALIZED ((int)0x80960003)
#define SCE_USER_SERVICE_ERROR_INVALID_ARGUMENT ((int)0x80960005)
#define SCE_USER_SERVICE_ERROR_NO_EVENT ((int)0x80960007)
#define SCE_USER_SERVICE_ERROR_NOT_LOGGED_IN ((int)0x80960009)
#define SCE_USER_SERVICE_ERROR_BUFFER_TOO_SHORT ((int)0x8096000a)

typedef struct {
    int32_t eventType;
    SceUserServiceUserId userId;
} SceUserServiceEvent;

typedef struct {
    SceUserServiceUserId userId[4];
} SceUserServiceLoginUserIdList;

int sceUserServiceInitialize(const void *), sceUserServiceTerminate(void);
int sceUserServiceGetInitialUser(SceUserServiceUserId *);
int sceUserServiceGetLoginUserIdList(SceUserServiceLoginUserIdList *);
int sceUserServiceGetEvent(SceUserServiceEvent *);
int sceUserServiceGetUserName(SceUserServiceUserId, char *, size_t);
int sceUserServiceGetUserNumber(SceUserServiceUserId, int32_t *);
int sceUserServiceGetAccessibilityVibration(SceUserServiceUserId, int32_t *);

__END_DECLS
