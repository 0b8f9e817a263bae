/* Frames built as an engine builds them. A compute queue fills a texture and the arguments of an indirect draw. The
 * graphics queue waits for it, draws that texture to a tiled one, and draws that to the screen, from a command buffer
 * that grows by callback. A thread wrecks each frame's memory the moment that an interrupt frees it.
 *
 * Frame N is all one colour, whose blue and green are N. The argument is the number of frames. */
#include <gpu.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/expect.h"

enum { SIDE = 64, CHUNK_DWORDS = 48, CHUNKS = 64, JUMP_DWORDS = 4, COMPUTE = SCE_AGC_FIRST_COMPUTE_QUEUE };

extern const char screen_vertex[], screen_pixel[];
extern const size_t screen_vertex_size, screen_pixel_size;

typedef struct {
    struct {
        GpuImageDescriptor image;
        GpuDescriptor sampler;
    } constants[2];
    uint32_t arguments[4], compute[64], chunks[CHUNKS][CHUNK_DWORDS];
    uint32_t chunks_used, *last_jump;
} Scratch;

static Scratch *scratch;
static SceKernelEqueue interrupts;
static uint32_t frames, freed;

/* Each jump's length is known only once its chunk is full. */
static void close_chunk(SceAgcCommandBuffer *commands, Scratch *memory) {
    OK(sceAgcJumpPatchSetTarget(memory->last_jump, commands->start, commands->cursor - commands->start));
}

static void open_chunk(SceAgcCommandBuffer *commands, Scratch *memory) {
    CHECK(memory->chunks_used < CHUNKS);
    commands->start = commands->cursor = memory->chunks[memory->chunks_used++];
    commands->end = commands->limit = commands->start + CHUNK_DWORDS;
    commands->reserved = JUMP_DWORDS;
}

static bool grow(SceAgcCommandBuffer *commands, uint32_t dwords, void *user) {
    Scratch *memory = user;
    commands->reserved = 0;
    uint32_t *jump = sceAgcDcbJump(commands, true, 0, NULL, 0);
    close_chunk(commands, memory);
    memory->last_jump = jump;
    open_chunk(commands, memory);
    return true;
}

static void *recycle(void *unused) {
    for (uint32_t frame = 0; frame < frames; frame++) {
        SceKernelEvent event;
        int count;
        OK(sceKernelWaitEqueue(interrupts, &event, 1, &count, NULL));
        EXPECT(sceAgcDriverGetEqContextId(&event), frame);
        memset(&scratch[frame % GPU_FRAMES], 0xee, sizeof *scratch);
        __atomic_store_n(&freed, frame + 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

static void submit_compute(Scratch *memory, const GpuImage *texture, volatile uint32_t *label, uint32_t frame) {
    SceAgcCommandBuffer commands = {.start = memory->compute, .cursor = memory->compute, .limit = memory->compute + 64};
    sceAgcAcbDmaData(&commands, SCE_AGC_DMA_MEMORY, 0, texture->pixels, SCE_AGC_DMA_VALUE, 0, frame, 4 * SIDE * SIDE, 0, 0);
    const uint32_t arguments[] = {3, 1, 0, 0};
    for (int word = 0; word < 4; word++)
        sceAgcAcbDmaData(&commands, SCE_AGC_DMA_MEMORY, 0, memory->arguments + word, SCE_AGC_DMA_VALUE, 0, arguments[word], 4, 0, 0);
    sceAgcCbReleaseMem(&commands, SCE_AGC_EVENT_END_OF_PIPE, 0, 0, 0, label, SCE_AGC_WRITE_32, frame + 1, 0, 0, 0, 0);
    OK(sceAgcDriverSubmitAcb(COMPUTE, &(SceAgcSubmit){commands.start, commands.cursor - commands.start}));
}

int main(int argc, char **argv) {
    GpuDisplay *display = gpu_display_open(SIDE, SIDE, GPU_TILED);
    GpuPipeline *copy = gpu_pipeline(screen_vertex, screen_vertex_size, screen_pixel, screen_pixel_size, SCE_AGC_TRIANGLES);
    GpuImage textures[GPU_FRAMES], between = gpu_image(SIDE, SIDE, 1, GPU_TILED);
    for (int index = 0; index < GPU_FRAMES; index++) textures[index] = gpu_image(SIDE, SIDE, 1, GPU_LINEAR);
    volatile uint32_t *label = gpu_allocate(4);
    scratch = gpu_allocate(GPU_FRAMES * sizeof *scratch), frames = atoi(argv[1]);
    OK(sceKernelCreateEqueue(&interrupts, "interrupts"));
    OK(sceAgcDriverAddEqEvent(interrupts, 0, NULL));
    pthread_t recycler;
    OK(pthread_create(&recycler, NULL, recycle, NULL));

    for (uint32_t number = 0; number < frames; number++) {
        GpuFrame *frame = gpu_frame_begin(display);
        UNTIL(__atomic_load_n(&freed, __ATOMIC_ACQUIRE) + GPU_FRAMES > number);
        Scratch *memory = &scratch[frame->index];
        SceAgcCommandBuffer commands = {.grow = grow, .user = memory};
        memory->chunks_used = 0, memory->last_jump = sceAgcDcbJump(&frame->commands, false, 0, NULL, 0);
        open_chunk(&commands, memory);

        uint32_t *wait = sceAgcDcbWaitRegMem(&commands, false, SCE_AGC_AT_LEAST, 0, 0, NULL, 0, ~0u, 0);
        OK(sceAgcWaitRegMemPatchAddress(wait, label));
        OK(sceAgcWaitRegMemPatchReference(wait, number + 1));
        EXPECT(sceAgcJumpPatchSetTarget(wait, NULL, 0), SCE_AGC_ERROR_INVALID_PACKET);
        gpu_use_pipeline(&commands, copy);
        sceAgcDcbSetBaseIndirectArgs(&commands, 0, memory->arguments);
        const GpuImage *chain[] = {&textures[frame->index], &between, frame->image};
        for (int pass = 0; pass < 2; pass++) {
            memory->constants[pass].image = gpu_describe_image(chain[pass]);
            memory->constants[pass].sampler = gpu_describe_sampler(false);
            gpu_use_targets(&commands, chain[pass + 1], NULL);
            gpu_use_constants(&commands, &memory->constants[pass]);
            sceAgcDcbDrawIndirect(&commands, 0, 0);
            sceAgcCbReleaseMem(&commands, SCE_AGC_EVENT_FLUSH_AT_END_OF_PIPE, 0, 0, 0, NULL, 0, 0, 0, 0, 0, 0);
        }
        close_chunk(&commands, memory);
        CHECK(memory->chunks_used > 4);
        sceAgcCbReleaseMem(&frame->commands, SCE_AGC_EVENT_END_OF_PIPE, 0, 0, 0, NULL, 0, 0, 0, 0,
                           SCE_AGC_INTERRUPT_AFTER_WRITE, number);
        gpu_frame_submit(display);
        submit_compute(memory, chain[0], label, number);
    }
    OK(pthread_join(recycler, NULL));

    /* The CPU reads what the GPU drew. */
    EXPECT(between.pixels[0], frames - 1);
    SceAgcCommandBuffer full = {0};
    CHECK(sceAgcCbNop(&full, 2) == NULL);
    EXPECT(sceAgcDriverSubmitDcb(NULL), SCE_AGC_ERROR_INVALID_ARGUMENT);
}
