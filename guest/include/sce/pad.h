/* libScePad. */
#pragma once

#include <sce/user_service.h>
#include <stdbool.h>

__BEGIN_DECLS

#define SCE_PAD_ERROR_INVALID_ARG ((int)0x80920001)
#define SCE_PAD_ERROR_INVALID_PORT ((int)0x80920002)
#define SCE_PAD_ERROR_INVALID_HANDLE ((int)0x80920003)
#define SCE_PAD_ERROR_ALREADY_OPENED ((int)0x80920004)

#define SCE_PAD_PORT_TYPE_STANDARD 0
#define SCE_PAD_PORT_TYPE_SPECIAL 2
#define SCE_PAD_MAX_DATA_NUM 64

enum {
    SCE_PAD_BUTTON_L3 = 1 << 1,
    SCE_PAD_BUTTON_R3 = 1 << 2,
    SCE_PAD_BUTTON_OPTIONS = 1 << 3,
    SCE_PAD_BUTTON_UP = 1 << 4,
    SCE_PAD_BUTTON_RIGHT = 1 << 5,
    SCE_PAD_BUTTON_DOWN = 1 << 6,
    SCE_PAD_BUTTON_LEFT = 1 << 7,
    SCE_PAD_BUTTON_L2 = 1 << 8,
    SCE_PAD_BUTTON_R2 = 1 << 9,
    SCE_PAD_BUTTON_L1 = 1 << 10,
    SCE_PAD_BUTTON_R1 = 1 << 11,
    SCE_PAD_BUTTON_TRIANGLE = 1 << 12,
    SCE_PAD_BUTTON_CIRCLE = 1 << 13,
    SCE_PAD_BUTTON_CROSS = 1 << 14,
    SCE_PAD_BUTTON_SQUARE = 1 << 15,
    SCE_PAD_BUTTON_TOUCH_PAD = 1 << 20,
};

typedef struct {
    uint32_t buttons;
    struct {
        uint8_t x, y;
    } leftStick, rightStick;
    struct {
        uint8_t l2, r2;
    } analogButtons;
    float orientation[4], acceleration[3], angularVelocity[3];
    struct {
        uint8_t touchNum, reserved[7];
        struct {
            uint16_t x, y;
            uint8_t id, reserved[3];
        } touch[2];
    } touchData;
    bool connected;
    uint64_t timestamp;
    uint8_t extension[16], connectedCount, deviceData[15];
} ScePadData;
__assert_size(ScePadData, 120);

typedef struct {
    float pixelDensity;
    uint16_t resolutionX, resolutionY;
    uint8_t deadZoneLeft, deadZoneRight, connectionType, connectedCount;
    bool connected;
    int32_t deviceClass;
    uint8_t reserved[8];
} ScePadControllerInformation;
__assert_size(ScePadControllerInformation, 28);

typedef struct {
    uint8_t largeMotor, smallMotor;
} ScePadVibrationParam;

typedef struct {
    uint8_t r, g, b, reserved;
} ScePadColor;

/* Bit 0 of the mask chooses L2's command and bit 1 R2's. Mode 2 is a weapon: start, end and strength. */
typedef struct {
    uint8_t triggerMask, padding[7];
    struct {
        uint32_t mode, padding;
        uint8_t data[48];
    } command[2];
} ScePadTriggerEffectParam;
__assert_size(ScePadTriggerEffectParam, 120);

int scePadInit(void), scePadClose(int handle);
int scePadOpen(SceUserServiceUserId, int type, int index, const void *);
int scePadGetHandle(SceUserServiceUserId, int type, int index);
int scePadRead(int handle, ScePadData *, int room), scePadReadState(int handle, ScePadData *);
int scePadGetControllerInformation(int handle, ScePadControllerInformation *);
int scePadSetMotionSensorState(int handle, bool), scePadResetOrientation(int handle);
int scePadSetVibration(int handle, const ScePadVibrationParam *), scePadSetVibrationMode(int handle, int mode);
int scePadSetLightBar(int handle, const ScePadColor *), scePadResetLightBar(int handle);
int scePadSetTriggerEffect(int handle, const ScePadTriggerEffectParam *);
int scePadGetTriggerEffectState(int handle, int32_t states[2]);

__END_DECLS
