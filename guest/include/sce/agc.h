/* libSceAgc and libSceAgcDriver: command buffers, shaders and submits.
 *
 * A constructor appends packets and returns their address, or null if the buffer is full and cannot grow. */
#pragma once

#include <sce/kernel.h>
#include <stdbool.h>

__BEGIN_DECLS

#define SCE_AGC_ERROR_INVALID_SHADER ((int)0x8a6c0005)
#define SCE_AGC_ERROR_INVALID_PACKET ((int)0x8a6c000c)
#define SCE_AGC_ERROR_INVALID_ARGUMENT ((int)0x8a6c0035)

typedef struct SceAgcCommandBuffer SceAgcCommandBuffer;
struct SceAgcCommandBuffer {
    uint32_t *start, *end, *cursor;
    uint32_t *limit; /* the title's own data grows down to here */
    bool (*grow)(SceAgcCommandBuffer *, uint32_t dwords, void *user);
    void *user;
    uint32_t reserved; /* dwords that are kept for `grow` */
};
__assert_size(SceAgcCommandBuffer, 0x38);

typedef struct {
    uint32_t offset, value;
} SceAgcRegister;

typedef struct {
    uint32_t magic, version;
    void *userData, *code;
    SceAgcRegister *contextRegisters, *shaderRegisters;
    void *specials;
    uint32_t *inputs, *outputs;
    uint32_t headerSize, codeSize, embeddedConstants, target, inputCount;
    uint16_t scratchDwords, outputCount, specialsSize;
    uint8_t type, contextRegisterCount, shaderRegisterCount;
} SceAgcShader;
__assert_size(SceAgcShader, 0x60);

typedef struct {
    const SceAgcRegister *const *tables[4];
    uint32_t registerCounts[4];
    const struct {
        uint32_t key, table : 2, slot : 8, size : 8, instances : 14, reserved;
    } *records;
    uint32_t recordCount;
} SceAgcRegisterDefaults;

typedef struct {
    const uint32_t *commands;
    uint32_t dwords, flags;
} SceAgcSubmit;

enum { SCE_AGC_POINTS = 1, SCE_AGC_LINES, SCE_AGC_TRIANGLES = 4, SCE_AGC_TRIANGLE_STRIP = 6, SCE_AGC_RECTANGLES };
enum { SCE_AGC_INDEX_16, SCE_AGC_INDEX_32 };
enum { SCE_AGC_USER_DATA_PIXEL = 0x0c, SCE_AGC_USER_DATA_GEOMETRY = 0x8c, SCE_AGC_USER_DATA_COMPUTE = 0x240 };
enum { SCE_AGC_EVENT_FLUSH_AT_END_OF_PIPE = 0x14, SCE_AGC_EVENT_END_OF_PIPE = 0x28 };
enum { SCE_AGC_WRITE_NOTHING, SCE_AGC_WRITE_32, SCE_AGC_WRITE_64, SCE_AGC_WRITE_CLOCK };
enum { SCE_AGC_INTERRUPT_NONE, SCE_AGC_INTERRUPT_AFTER_WRITE = 2 };
enum { SCE_AGC_EQUAL = 3, SCE_AGC_NOT_EQUAL, SCE_AGC_AT_LEAST };
enum { SCE_AGC_DMA_MEMORY, SCE_AGC_DMA_GDS, SCE_AGC_DMA_VALUE };
enum { SCE_AGC_FIRST_COMPUTE_QUEUE = 0x20 };

int sceAgcInit(uint32_t version), sceAgcSuspendPoint(void);
const SceAgcRegisterDefaults *sceAgcGetRegisterDefaults(void), *sceAgcGetRegisterDefaults2(uint32_t version);
int sceAgcCreateShader(SceAgcShader **, void *header, const void *code);
int sceAgcLinkShaders(SceAgcRegister context[34], SceAgcRegister config[3], const SceAgcShader *hull,
                      const SceAgcShader *geometry, const SceAgcShader *pixel, uint32_t topology);

/* State. The GPU reads a table when it reaches the packet. */
uint32_t *sceAgcDcbSetCxRegisterDirect(SceAgcCommandBuffer *, SceAgcRegister);
uint32_t *sceAgcDcbSetShRegisterDirect(SceAgcCommandBuffer *, SceAgcRegister);
uint32_t *sceAgcDcbSetUcRegisterDirect(SceAgcCommandBuffer *, SceAgcRegister);
uint32_t *sceAgcDcbSetCxRegistersIndirect(SceAgcCommandBuffer *, const SceAgcRegister *, uint32_t count);
uint32_t *sceAgcDcbSetShRegistersIndirect(SceAgcCommandBuffer *, const SceAgcRegister *, uint32_t count);
uint32_t *sceAgcDcbSetUcRegistersIndirect(SceAgcCommandBuffer *, const SceAgcRegister *, uint32_t count);
uint32_t *sceAgcCbSetShRegisterRangeDirect(SceAgcCommandBuffer *, uint32_t offset, const void *values, uint32_t count);
uint32_t *sceAgcDcbSetIndexSize(SceAgcCommandBuffer *, uint32_t size, uint32_t cachePolicy);
uint32_t *sceAgcDcbSetIndexBuffer(SceAgcCommandBuffer *, const void *);
uint32_t *sceAgcDcbSetIndexCount(SceAgcCommandBuffer *, uint32_t);
uint32_t *sceAgcDcbSetNumInstances(SceAgcCommandBuffer *, uint32_t);
uint32_t *sceAgcDcbSetBaseIndirectArgs(SceAgcCommandBuffer *, uint32_t compute, const void *);

/* Work. */
uint32_t *sceAgcDcbDrawIndexAuto(SceAgcCommandBuffer *, uint32_t count, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndex(SceAgcCommandBuffer *, uint32_t count, const void *indices, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndexOffset(SceAgcCommandBuffer *, uint32_t first, uint32_t count, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndirect(SceAgcCommandBuffer *, uint32_t offset, uint64_t modifier);
uint32_t *sceAgcDcbDrawIndexIndirect(SceAgcCommandBuffer *, uint32_t offset, uint64_t modifier);
uint32_t *sceAgcCbDispatch(SceAgcCommandBuffer *, uint32_t x, uint32_t y, uint32_t z, uint32_t modifier);
uint32_t *sceAgcDcbDmaData(SceAgcCommandBuffer *, uint32_t engine, uint32_t to, uint32_t toPolicy, void *destination,
                           uint32_t from, uint32_t fromPolicy, uint64_t source, uint32_t bytes, bool wait,
                           bool noConfirm, bool block);
uint32_t *sceAgcAcbDmaData(SceAgcCommandBuffer *, uint32_t to, uint32_t toPolicy, void *destination, uint32_t from,
                           uint32_t fromPolicy, uint64_t source, uint32_t bytes, bool wait, bool noConfirm);

/* Order. */
uint32_t *sceAgcCbNop(SceAgcCommandBuffer *, uint32_t dwords);
uint32_t *sceAgcDcbJump(SceAgcCommandBuffer *, bool chain, uint32_t cachePolicy, const uint32_t *, uint32_t dwords);
uint32_t *sceAgcCbReleaseMem(SceAgcCommandBuffer *, uint32_t event, uint32_t caches, uint32_t destination,
                             uint32_t cachePolicy, volatile void *, uint32_t write, uint64_t value, uint32_t gdsOffset,
                             uint32_t gdsDwords, uint32_t interrupt, uint32_t context);
uint32_t *sceAgcDcbWaitRegMem(SceAgcCommandBuffer *, bool wide, uint32_t comparison, uint32_t operation,
                              uint32_t cachePolicy, const volatile void *, uint64_t reference, uint64_t mask,
                              uint32_t pollCycles);
uint32_t *sceAgcAcbWaitRegMem(SceAgcCommandBuffer *, bool wide, uint32_t comparison, uint32_t cachePolicy,
                              const volatile void *, uint64_t reference, uint64_t mask, uint32_t pollCycles);
uint32_t *sceAgcDcbAtomicMem(SceAgcCommandBuffer *, uint8_t engine, uint8_t operation, uint8_t command,
                             uint8_t cachePolicy, volatile void *, uint64_t operand, uint64_t expected,
                             uint32_t pollCycles);
uint32_t *sceAgcCbCondWrite(SceAgcCommandBuffer *, uint8_t comparison, uint8_t space, const volatile void *,
                            uint32_t reference, uint32_t mask, volatile void *to, uint32_t value);
uint32_t *sceAgcDcbMemSemaphore(SceAgcCommandBuffer *, volatile uint64_t *, bool mailbox, bool binary, uint8_t operation);
uint32_t *sceAgcAcbMemSemaphore(SceAgcCommandBuffer *, volatile uint64_t *, bool mailbox, bool binary, uint8_t operation);
uint32_t *sceAgcDcbWaitUntilSafeForRendering(SceAgcCommandBuffer *, int video, int buffer);
uint32_t *sceAgcDcbSetFlip(SceAgcCommandBuffer *, int video, int buffer, uint32_t mode, int64_t argument);

/* Patches. */
int sceAgcJumpPatchSetTarget(uint32_t *packet, const uint32_t *, uint32_t dwords);
int sceAgcWaitRegMemPatchAddress(uint32_t *packet, const volatile void *);
int sceAgcWaitRegMemPatchReference(uint32_t *packet, uint64_t);
int sceAgcQueueEndOfPipeActionPatchAddress(uint32_t *packet, volatile void *);
uint32_t sceAgcGetPacketSize(const uint32_t *packet);

/* The driver. Event 0 is the graphics queue's, and a compute queue's has its number. */
int sceAgcDriverSubmitDcb(const SceAgcSubmit *), sceAgcDriverSubmitAcb(uint32_t queue, const SceAgcSubmit *);
int sceAgcDriverSubmitMultiDcbs(const uint32_t *const *commands, const uint32_t *dwords, uint32_t count);
int sceAgcDriverAddEqEvent(SceKernelEqueue, int id, void *user), sceAgcDriverDeleteEqEvent(SceKernelEqueue, int id);
uint32_t sceAgcDriverGetEqContextId(const SceKernelEvent *);

__END_DECLS
