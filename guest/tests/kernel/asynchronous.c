#include <sce/ampr.h>

#include "expect.h"

#define FAR (5l << 30)
#define PAGE SCE_KERNEL_PAGE_SIZE

static SceAmprBuffer buffer;
static uint32_t commands[64];

static void aio(void) {
    int fd = open("/temp0/pack", O_RDWR | O_CREAT, 0600), id, state;
    char text[8] = {0};
    SceKernelAioResult results[2];
    SceKernelAioRequest writes[] = {{0, 10, "0123456789", results, fd}, {FAR, 3, "far", results + 1, fd}};
    CHECK(!sceKernelAioSubmitWriteCommands(writes, 2, 1, &id) && !sceKernelAioWaitRequest(id, &state, NULL));
    CHECK(state == SCE_KERNEL_AIO_STATE_COMPLETED && results[0].value == 10 && results[1].value == 3);
    SceKernelAioRequest reads[] = {{FAR + 1, 7, text, results, fd}, {0, 1, text, results + 1, 999}};
    CHECK(!sceKernelAioSubmitReadCommands(reads, 2, 1, &id) && !sceKernelAioWaitRequest(id, &state, NULL));
    CHECK(results[0].value == 2 && !strcmp(text, "ar") && results[1].state == SCE_KERNEL_AIO_STATE_ABORTED);
    FAILS(results[1].value, EBADF);
    CHECK(!sceKernelAioDeleteRequest(id, &state) && !state);
    FAILS(sceKernelAioWaitRequest(id, &state, NULL), ESRCH);

    /* A batch that has begun runs to its end, so try until one has not. */
    for (int cancelled = 0; cancelled != SCE_KERNEL_AIO_STATE_ABORTED;) {
        CHECK(!sceKernelAioSubmitReadCommands(reads, 1, 1, &id) && !sceKernelAioCancelRequest(id, &cancelled));
        CHECK(!sceKernelAioWaitRequest(id, &state, NULL) && results[0].state == state);
        OK(sceKernelAioDeleteRequest(id, &state));
    }
    FAILS(results[0].value, ECANCELED);
}

static void apr(void) {
    uint32_t files[2], failed, id;
    size_t sizes[2] = {1, 1};
    const char *paths[] = {"/temp0/PACK", "/temp0/absent"};
    SETS_ERRNO(sceKernelAprResolveFilepathsToIdsAndFileSizes(paths, 2, files, sizes, &failed), ENOENT);
    CHECK(sizes[0] == FAR + 3 && failed == 1 && files[1] == 0xffffffff && sizes[1] == 0);

    static volatile uint64_t go, done;
    static char first[9], second[4];
    SceKernelEqueue queue;
    SceAmprResult result;
    CHECK(!sceKernelCreateEqueue(&queue, "apr") && !sceKernelAddAmprEvent(queue, 7, first));
    FAILS(sceAmprAprCommandBufferReadFileGather(&buffer, NULL, NULL, 1, 0), EINVAL);
    OK(sceAmprAprCommandBufferReadFile(&buffer, NULL, NULL, files[0], first, 3, FAR));
    EXPECT(sceAmprCommandBufferGetCurrentOffset(&buffer), sceAmprMeasureCommandSizeReadFile(files[0], first, 3, FAR));
    OK(sceAmprCommandBufferWaitOnAddress_04_00(&buffer, &go, 1, 0));
    OK(sceAmprCommandBufferPushMarker(&buffer, "the rest"));
    OK(sceAmprAprCommandBufferReadFileGather(&buffer, NULL, NULL, 2, 4));
    OK(sceAmprAprCommandBufferReadFileScatter(&buffer, NULL, NULL, second, 3));
    uint32_t bad = sceAmprCommandBufferGetCurrentOffset(&buffer);
    OK(sceAmprAprCommandBufferReadFile(&buffer, NULL, NULL, 1234, first, 1, 0));
    OK(sceAmprCommandBufferWriteAddressOnCompletion(&buffer, &done, 9));
    for (int i = 0; i < 2; i++) OK(sceAmprCommandBufferWriteKernelEventQueueOnCompletion(&buffer, queue, 7, 100 + i));

    /* The submit returns while the buffer is still waiting for us. */
    CHECK(!sceKernelAprSubmitCommandBufferAndGetResult(&buffer, 1, &result, &id) && !done);
    go = 1;
    CHECK(!sceKernelAprWaitCommandBuffer(id) && done == 9 && !strcmp(first, "far45") && !strcmp(second, "678"));
    CHECK(result.result == SCE_KERNEL_ERROR(ENOENT) && result.offset == bad);
    SceKernelEvent events[4];
    int count;
    CHECK(!sceKernelWaitEqueue(queue, events, 4, &count, NULL) && count == 2 && events[1].data == 101);
    CHECK(events[0].filter == SCE_KERNEL_EVFILT_AMPR && events[0].ident == 7 && events[0].udata == first);

    while (!sceAmprCommandBufferWriteAddressOnCompletion(&buffer, &done, 0)) {}
    CHECK(sceAmprCommandBufferGetCurrentOffset(&buffer) <= sizeof commands);
}

static int remap(char *unmapped, char *mapped, size_t size) {
    SceAmprResult result;
    uint32_t id;
    OK(sceAmprCommandBufferReset(&buffer));
    if (unmapped) OK(sceAmprAmmCommandBufferUnmap(&buffer, unmapped, PAGE));
    OK(sceAmprAmmCommandBufferMap(&buffer, mapped, size, 0, SCE_KERNEL_PROT_CPU_RW));
    OK(sceAmprAmmSubmitCommandBuffer2(commands, sceAmprCommandBufferGetCurrentOffset(&buffer), 0, &result, &id));
    OK(sceAmprAmmWaitCommandBufferCompletion(id));
    return result.result;
}

static void amm(void) {
    off_t offset;
    char *start;
    OK(sceAmprAmmGiveDirectMemory(0, 1 << 30, 2 * PAGE, 0, 1, &offset));
    OK(sceAmprAmmGetVirtualAddressRanges(&start, NULL, NULL, NULL));
    OK(remap(NULL, start, 2 * PAGE));
    start[PAGE] = 1;
    FAILS(remap(NULL, start + 8 * PAGE, PAGE), ENOMEM);
    CHECK(!remap(start, start + 8 * PAGE, PAGE) && start[PAGE] == 1 && start[8 * PAGE] == 0);
}

int main(void) {
    CHECK(!sceAmprCommandBufferConstructor(&buffer) && !sceAmprCommandBufferSetBuffer(&buffer, commands, sizeof commands));
    aio();
    apr();
    amm();
}
