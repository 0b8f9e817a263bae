/* libSceAppContent: a title's parameters, scratch space and add-ons. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

#define SCE_APP_CONTENT_ERROR_BUSY ((int)0x80d90003)
#define SCE_APP_CONTENT_ERROR_DRM_NO_ENTITLEMENT ((int)0x80d90007)
#define SCE_APP_CONTENT_TEMPORARY_DATA_OPTION_FORMAT 1

typedef struct {
    char data[16];
} SceAppContentMountPoint;

typedef struct {
    char data[20];
} SceNpUnifiedEntitlementLabel;

typedef struct {
    SceNpUnifiedEntitlementLabel entitlementLabel;
    uint32_t status;
} SceAppContentAddcontInfo;

int sceAppContentInitialize(const void *, void *boot), sceAppContentAppParamGetInt(uint32_t id, int32_t *);
int sceAppContentTemporaryDataMount2(uint32_t options, SceAppContentMountPoint *);
int sceAppContentTemporaryDataGetAvailableSpaceKb(const SceAppContentMountPoint *, size_t *);
int sceAppContentGetAddcontInfoList(uint32_t service, SceAppContentAddcontInfo *, uint32_t room, uint32_t *count);
int sceAppContentAddcontMount(uint32_t service, const SceNpUnifiedEntitlementLabel *, SceAppContentMountPoint *);
int sceAppContentAddcontUnmount(const SceAppContentMountPoint *);

__END_DECLS
