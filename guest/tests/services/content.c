/* Dates, random numbers, and the add-on and the chunks that services.rs lays out. */
#include <assert.h>
#include <sce/app_content.h>
#include <sce/kernel.h>
#include <sce/play_go.h>
#include <sce/random.h>
#include <sce/rtc.h>
#include <stdio.h>
#include <string.h>

static void dates(void) {
    /* The C library's calendar is a separate piece of code. */
    for (time_t moment = 1; moment < 250000000000; moment += 999999937) {
        SceRtcDateTime date;
        struct tm *tm = gmtime(&moment);
        int64_t back;
        assert(sceRtcSetTime_t(&date, moment) == 0 && sceRtcGetTime_t(&date, &back) == 0 && back == moment);
        assert(date.year == tm->tm_year + 1900 && date.day == tm->tm_mday && date.second == tm->tm_sec);
        assert(sceRtcGetDayOfWeek(date.year, date.month, date.day) == tm->tm_wday);
    }
    SceRtcTick tick, other;
    char text[32];
    uint64_t windows;
    assert(sceRtcGetTick(&(SceRtcDateTime){1970, 1, 1}, &tick) == 0 && tick == 0xdcbffeff2bc000);
    assert(sceRtcGetWin32FileTime(&(SceRtcDateTime){1970, 1, 1}, &windows) == 0 && windows == 116444736000000000);
    assert(sceRtcGetCurrentTick(&other) == 0 && (other - tick) / 1000000 - time(NULL) + 5 < 10);
    assert(sceRtcCheckValid(&(SceRtcDateTime){1900, 2, 29}) == SCE_RTC_ERROR_INVALID_DAY);
    assert(sceRtcCheckValid(&(SceRtcDateTime){2000, 2, 29, 0, 60}) == SCE_RTC_ERROR_INVALID_MINUTE);
    assert(sceRtcIsLeapYear(2000) == 1 && sceRtcGetDaysInMonth(2023, 2) == 28);

    assert(sceRtcParseRFC3339(&tick, "2024-02-29T23:30:05.25-01:00") == 0);
    assert(sceRtcFormatRFC3339(text, &tick, 0) == 0 && !strcmp(text, "2024-03-01T00:30:05.25Z"));
    assert(sceRtcTickAddDays(&tick, &tick, -1) == 0 && sceRtcTickAddYears(&tick, &tick, 1) == 0);
    assert(sceRtcFormatRFC2822(text, &tick, 540) == 0 && !strcmp(text, "Fri, 28 Feb 2025 09:30:05 +0900"));
    assert(sceRtcParseDateTime(&other, text) == 0 && tick - other == 250000);
    assert(sceRtcParseDateTime(&other, "soon") == SCE_RTC_ERROR_BAD_PARSE);
    assert(sceRtcTickAddSeconds(&tick, &tick, INT64_MAX) == SCE_RTC_ERROR_INVALID_VALUE);
}

static void content(void) {
    SceAppContentMountPoint point;
    SceAppContentAddcontInfo add_on;
    struct stat facts;
    size_t empty, left;
    uint32_t count;
    int32_t value;
    assert(sceAppContentInitialize(NULL, NULL) == 0 && sceAppContentAppParamGetInt(2, &value) == 0 && value == 42);
    assert(sceAppContentTemporaryDataMount2(0, &point) == 0 && !strcmp(point.data, "/temp0"));
    assert(sceAppContentTemporaryDataGetAvailableSpaceKb(&point, &empty) == 0 && mkdir("/temp0/a", 0777) == 0);
    int fd = open("/temp0/a/b", O_CREAT | O_WRONLY, 0666);
    assert(sceKernelFtruncate(fd, 8192) == 0 && sceKernelClose(fd) == 0);
    assert(sceAppContentTemporaryDataGetAvailableSpaceKb(&point, &left) == 0 && empty - left == 8);
    assert(sceAppContentTemporaryDataMount2(SCE_APP_CONTENT_TEMPORARY_DATA_OPTION_FORMAT, &point) == 0);
    assert(stat("/temp0/a", &facts) == -1);

    assert(sceAppContentGetAddcontInfoList(0, &add_on, 1, &count) == 0 && count == 1);
    assert(!strcmp(add_on.entitlementLabel.data, "EXTRALEVELS00001"));
    assert(sceAppContentAddcontMount(0, &(SceNpUnifiedEntitlementLabel){".."}, &point) == SCE_APP_CONTENT_ERROR_DRM_NO_ENTITLEMENT);
    assert(sceAppContentAddcontMount(0, &add_on.entitlementLabel, &point) == 0 && stat("/addcont0/level", &facts) == 0);
    assert(sceAppContentAddcontUnmount(&point) == 0 && stat("/addcont0/level", &facts) == -1);
}

static void chunks(void) {
    static char work[2 << 20];
    uint16_t chunks[4];
    uint32_t count;
    int8_t loci[4];
    int handle;
    ScePlayGoProgress progress;
    assert(scePlayGoOpen(&handle, NULL) == SCE_PLAYGO_ERROR_NOT_INITIALIZED);
    assert(scePlayGoInitialize(&(ScePlayGoInitParams){work, sizeof work}) == 0 && scePlayGoOpen(&handle, NULL) == 0);
    assert(scePlayGoGetChunkId(handle, chunks, 4, &count) == 0 && count == 2 && chunks[1] == 7);
    assert(scePlayGoGetLocus(handle, chunks, 2, loci) == 0 && loci[1] == SCE_PLAYGO_LOCUS_LOCAL_FAST);
    assert(scePlayGoGetLocus(handle, (uint16_t[]){1}, 1, loci) == SCE_PLAYGO_ERROR_BAD_CHUNK_ID);
    assert(scePlayGoGetProgress(handle, chunks, 2, &progress) == 0 && progress.progressSize == progress.totalSize);
    assert(scePlayGoClose(handle) == 0 && scePlayGoTerminate() == 0);
}

int main(void) {
    char first[64], second[64];
    assert(sceRandomGetRandomNumber(first, 64) == 0 && sceRandomGetRandomNumber(second, 64) == 0);
    assert(memcmp(first, second, 64) != 0 && sceRandomGetRandomNumber(first, 65) < 0);
    dates(), content(), chunks();
    puts("ok");
}
