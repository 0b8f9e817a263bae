/* libSceRtc. A tick counts microseconds since the year 1 began. */
#pragma once

#include <stdint.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

#define SCE_RTC_ERROR_INVALID_VALUE ((int)0x80b50003)
#define SCE_RTC_ERROR_BAD_PARSE ((int)0x80b50007)
#define SCE_RTC_ERROR_INVALID_DAY ((int)0x80b5000a)
#define SCE_RTC_ERROR_INVALID_MINUTE ((int)0x80b5000c)

typedef uint64_t SceRtcTick;

typedef struct {
    uint16_t year, month, day, hour, minute, second;
    uint32_t microsecond;
} SceRtcDateTime;

int sceRtcGetCurrentTick(SceRtcTick *), sceRtcGetCurrentClock(SceRtcDateTime *, int minutes_east);
int sceRtcGetTick(const SceRtcDateTime *, SceRtcTick *), sceRtcSetTick(SceRtcDateTime *, const SceRtcTick *);
int sceRtcGetTime_t(const SceRtcDateTime *, int64_t *), sceRtcSetTime_t(SceRtcDateTime *, int64_t);
int sceRtcGetWin32FileTime(const SceRtcDateTime *, uint64_t *);
int sceRtcCheckValid(const SceRtcDateTime *), sceRtcIsLeapYear(int year);
int sceRtcGetDaysInMonth(int year, int month), sceRtcGetDayOfWeek(int year, int month, int day);
int sceRtcTickAddSeconds(SceRtcTick *, const SceRtcTick *, int64_t);
int sceRtcTickAddDays(SceRtcTick *, const SceRtcTick *, int), sceRtcTickAddYears(SceRtcTick *, const SceRtcTick *, int);
int sceRtcFormatRFC3339(char text[32], const SceRtcTick *, int minutes_east);
int sceRtcFormatRFC2822(char text[32], const SceRtcTick *, int minutes_east);
int sceRtcParseRFC3339(SceRtcTick *, const char *), sceRtcParseDateTime(SceRtcTick *, const char *);

__END_DECLS
