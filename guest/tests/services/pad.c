/* Users, settings, and a pad that follows the recording in services.rs. */
#include <assert.h>
#include <sce/pad.h>
#include <sce/system_service.h>
#include <stdio.h>
#include <string.h>

static SceUserServiceUserId users(void) {
    SceUserServiceUserId user;
    SceUserServiceLoginUserIdList list;
    SceUserServiceEvent event;
    char name[17];
    assert(sceUserServiceInitialize(NULL) == 0);
    assert(sceUserServiceInitialize(NULL) == SCE_USER_SERVICE_ERROR_ALREADY_INITIALIZED);
    assert(sceUserServiceGetInitialUser(NULL) == SCE_USER_SERVICE_ERROR_INVALID_ARGUMENT);
    assert(sceUserServiceGetInitialUser(&user) == 0 && sceUserServiceGetLoginUserIdList(&list) == 0);
    assert(list.userId[0] == user && list.userId[1] == SCE_USER_SERVICE_USER_ID_INVALID);
    assert(sceUserServiceGetEvent(&event) == 0 && event.userId == user);
    assert(sceUserServiceGetEvent(&event) == SCE_USER_SERVICE_ERROR_NO_EVENT);
    assert(sceUserServiceGetUserName(user, name, sizeof name) == 0 && strcmp(name, "Player") == 0);
    assert(sceUserServiceGetUserName(user, name, 6) == SCE_USER_SERVICE_ERROR_BUFFER_TOO_SHORT);
    assert(sceUserServiceGetUserName(user + 1, name, sizeof name) == SCE_USER_SERVICE_ERROR_NOT_LOGGED_IN);
    return user;
}

static void settings(void) {
    static SceSystemServiceEvent event;
    SceSystemServiceStatus status = {.eventNum = 9, .isInBackgroundExecution = true};
    SceSystemServiceDisplaySafeAreaInfo area;
    int32_t value;
    bool skip;
    assert(sceSystemServiceParamGetInt(SCE_SYSTEM_SERVICE_PARAM_ID_ENTER_BUTTON_ASSIGN, &value) == 0 && value == 1);
    assert(sceSystemServiceParamGetInt(-5, &value) == SCE_SYSTEM_SERVICE_ERROR_PARAMETER);
    assert(sceSystemServiceGetStatus(&status) == 0 && status.eventNum == 0 && !status.isInBackgroundExecution);
    assert(sceSystemServiceReceiveEvent(&event) == SCE_SYSTEM_SERVICE_ERROR_NO_EVENT);
    assert(sceSystemServiceGetDisplaySafeAreaInfo(&area) == 0 && area.ratio == 1);
    assert(sceSystemServiceSetNoticeScreenSkipFlag() == 0 && sceSystemServiceGetNoticeScreenSkipFlag(&skip) == 0 && skip);
}

static void pad(SceUserServiceUserId user) {
    ScePadData samples[SCE_PAD_MAX_DATA_NUM];
    assert(scePadInit() == 0 && scePadReadState(7, samples) == SCE_PAD_ERROR_INVALID_HANDLE);
    int pad = scePadOpen(user, SCE_PAD_PORT_TYPE_STANDARD, 0, NULL);
    assert(pad > 0 && scePadGetHandle(user, SCE_PAD_PORT_TYPE_STANDARD, 0) == pad);
    assert(scePadOpen(user, SCE_PAD_PORT_TYPE_STANDARD, 0, NULL) == SCE_PAD_ERROR_ALREADY_OPENED);
    assert(scePadReadState(pad, NULL) == SCE_PAD_ERROR_INVALID_ARG);

    /* A tap between two reads is not lost. */
    assert(scePadRead(pad, samples, SCE_PAD_MAX_DATA_NUM) == 2);
    assert(samples[0].buttons == (SCE_PAD_BUTTON_CROSS | SCE_PAD_BUTTON_UP) && samples[0].leftStick.x == 128);
    assert(samples[1].buttons == 0 && samples[1].leftStick.y == 255 && samples[1].timestamp > samples[0].timestamp);
    assert(scePadRead(pad, samples, 1) == 1 && samples[0].connected && samples[0].orientation[3] == 1);
    assert(samples[0].touchData.touchNum == 1 && samples[0].touchData.touch[0].x == 960);

    /* These are the bytes that a console gives. */
    ScePadControllerInformation information;
    assert(scePadGetControllerInformation(pad, &information) == 0);
    assert(memcmp(&information, "\xa4\x70\x33\x42\x80\x07\x38\x04\x0d\x0d\x00\x01\x01\x00\x00\x00", 16) == 0);

    ScePadTriggerEffectParam weapon = {.triggerMask = 2, .command[1] = {.mode = 2, .data = {2, 6, 8}}};
    int32_t states[2];
    assert(scePadSetTriggerEffect(pad, &weapon) == 0 && scePadGetTriggerEffectState(pad, states) == 0);
    assert(states[0] == 0 && states[1] == 5);
    assert(scePadSetVibration(pad, &(ScePadVibrationParam){1, 2}) == 0 && scePadResetLightBar(pad) == 0);

    int wheel = scePadOpen(user, SCE_PAD_PORT_TYPE_SPECIAL, 0, NULL);
    assert(scePadReadState(wheel, samples) == 0 && !samples[0].connected);
    assert(scePadClose(pad) == 0 && scePadClose(pad) == SCE_PAD_ERROR_INVALID_HANDLE);
}

int main(void) {
    settings();
    pad(users());
    puts("ok");
}
