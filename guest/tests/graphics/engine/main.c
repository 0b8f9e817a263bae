/* Frames built as an engine builds them, three in flight. The argument is how many.
 *
 * A compute queue fills a material and the arguments of indirect draws. Four threads each build one pass: a shadow map,
 * a G-buffer, lighting, and a mirror as post-processing. Another wrecks a frame's memory the moment that an interrupt
 * frees it.
 *
 * In frame N the material's blue and green are N. It covers the columns from N % 61 on, before a black backdrop. The
 * rows above N % 59 are in shadow, but for the material's last column, which is nearer than what casts it. */
#include <pthread.h>

#include "chunks.h"

#define IMAGE GpuImageDescriptor
#define SAMPLER GpuDescriptor
#include "constants.h"

enum { SIDE = 64, COMPUTE = SCE_AGC_FIRST_COMPUTE_QUEUE };
enum { SHADOWS, G_BUFFER, LIGHTING, POST, PASSES };

extern const char rectangle_vertex[], rectangle_pixel[], light_pixel[];
extern const size_t rectangle_vertex_size, rectangle_pixel_size, light_pixel_size;

/* Stores s4 to each element of the buffer in s[0:3]. */
static const uint32_t FILL[] = {
    0xd7460000, 0x04010c05, /* v_lshl_add_u32 v0, s5, 6, v0 */
    0x7e020204,             /* v_mov_b32 v1, s4 */
    0xe0702000, 0x80000100, /* buffer_store_dword v1, v0, s[0:3], 0 idxen */
    0xbf810000,             /* s_endpgm */
};

typedef struct {
    Constants constants[PASSES][3];
    Chain chains[PASSES];
    uint32_t arguments[4], compute[128];
} Scratch;

static Scratch *scratch;
static GpuFrame *frame;
static GpuPipeline *plain, *lit;
static GpuImage materials[GPU_FRAMES], black, shadow_map, albedo, scene_depth, light;
static volatile uint32_t *label;
static uint32_t *fill_code, frames, freed;
static SceKernelEqueue interrupts;
static pthread_barrier_t step;

static void *recycle(void *unused) {
    for (uint32_t number = 0; number < frames; number++) {
        SceKernelEvent event;
        int count;
        OK(sceKernelWaitEqueue(interrupts, &event, 1, &count, NULL));
        EXPECT(sceAgcDriverGetEqContextId(&event), number);
        memset(&scratch[number % GPU_FRAMES], 0xee, sizeof *scratch);
        __atomic_store_n(&freed, number + 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

static void submit_compute(Scratch *memory, const GpuImage *material, uint32_t number) {
    enum { THREADS = 0x207, PROGRAM = 0x20c, RESOURCES = 0x212, FIVE_WORDS_AND_GROUP_X = 5 << 1 | 1 << 7 };
    SceAgcCommandBuffer commands = {.start = memory->compute, .cursor = memory->compute, .limit = memory->compute + 128};
    GpuDescriptor pixels = gpu_describe_buffer(material->pixels, 4, SIDE * SIDE);
    sceAgcCbSetShRegisterRangeDirect(&commands, THREADS, (uint32_t[]){SIDE, 1, 1}, 3);
    sceAgcCbSetShRegisterRangeDirect(&commands, PROGRAM, &(uint64_t){(uintptr_t)fill_code >> 8}, 2);
    sceAgcCbSetShRegisterRangeDirect(&commands, RESOURCES, (uint32_t[]){0, FIVE_WORDS_AND_GROUP_X}, 2);
    sceAgcCbSetShRegisterRangeDirect(&commands, SCE_AGC_USER_DATA_COMPUTE, &pixels, 4);
    sceAgcCbSetShRegisterRangeDirect(&commands, SCE_AGC_USER_DATA_COMPUTE + 4, &number, 1);
    sceAgcCbDispatch(&commands, SIDE, 1, 1, 0);
    const uint32_t arguments[] = {6, 1, 0, 0};
    for (int word = 0; word < 4; word++)
        sceAgcAcbDmaData(&commands, SCE_AGC_DMA_MEMORY, 0, memory->arguments + word, SCE_AGC_DMA_VALUE, 0, arguments[word], 4, 0, 0);
    sceAgcCbReleaseMem(&commands, SCE_AGC_EVENT_END_OF_PIPE, 0, 0, 0, label, SCE_AGC_WRITE_32, number + 1, 0, 0, 0, 0);
    OK(sceAgcDriverSubmitAcb(COMPUTE, &(SceAgcSubmit){commands.start, commands.cursor - commands.start}));
}

static void draw(SceAgcCommandBuffer *commands, Constants *constants, const GpuImage *image, enum GpuDepthTest test,
                 int left, int right, float depth) {
    constants->images[0] = gpu_describe_image(image), constants->sampler = gpu_describe_sampler(false);
    constants->left = (float)left / SIDE, constants->right = (float)right / SIDE, constants->depth = depth;
    gpu_use_depth_test(commands, test);
    gpu_use_constants(commands, constants);
    sceAgcDcbDrawIndirect(commands, 0, 0);
}

static void build_pass(int pass, Scratch *memory) {
    SceAgcCommandBuffer *commands = open_chain(&memory->chains[pass]);
    Constants *constants = memset(memory->constants[pass], 0, sizeof *memory->constants);
    gpu_use_pipeline(commands, pass == LIGHTING ? lit : plain);
    sceAgcDcbSetBaseIndirectArgs(commands, 0, memory->arguments);
    switch (pass) {
    case SHADOWS:
        gpu_use_targets(commands, NULL, &shadow_map);
        draw(commands, &constants[0], &black, GPU_DEPTH_ALWAYS, 0, SIDE, 1);
        draw(commands, &constants[1], &black, GPU_DEPTH_LESS, 0, frame->number % 59, 0.25f);
        break;
    case G_BUFFER:
        gpu_use_targets(commands, &albedo, &scene_depth);
        draw(commands, &constants[0], &black, GPU_DEPTH_ALWAYS, 0, SIDE, 0.75f);
        draw(commands, &constants[1], &materials[frame->index], GPU_DEPTH_LESS, SIDE - 1, SIDE, 0.125f);
        draw(commands, &constants[2], &materials[frame->index], GPU_DEPTH_LESS, frame->number % 61, SIDE, 0.5f);
        break;
    case LIGHTING:
        gpu_use_targets(commands, &light, NULL);
        constants->images[1] = gpu_describe_image(&scene_depth), constants->images[2] = gpu_describe_image(&shadow_map);
        draw(commands, constants, &albedo, GPU_NO_DEPTH, 0, SIDE, 0);
        break;
    case POST:
        gpu_use_targets(commands, frame->image, NULL);
        constants->mirrored = 1;
        draw(commands, constants, &light, GPU_NO_DEPTH, 0, SIDE, 0);
    }
    sceAgcCbReleaseMem(commands, SCE_AGC_EVENT_FLUSH_AT_END_OF_PIPE, 0, 0, 0, NULL, 0, 0, 0, 0, 0, 0);
    close_chunk(&memory->chains[pass]);
    CHECK(memory->chains[pass].used > 3);
}

static void *build_passes(void *pass) {
    for (uint32_t number = 0; number < frames; number++) {
        pthread_barrier_wait(&step);
        build_pass((long)pass, &scratch[frame->index]);
        pthread_barrier_wait(&step);
    }
    return NULL;
}

static void create_resources(void) {
    plain = gpu_pipeline(rectangle_vertex, rectangle_vertex_size, rectangle_pixel, rectangle_pixel_size, SCE_AGC_TRIANGLES);
    lit = gpu_pipeline(rectangle_vertex, rectangle_vertex_size, light_pixel, light_pixel_size, SCE_AGC_TRIANGLES);
    for (int index = 0; index < GPU_FRAMES; index++) materials[index] = gpu_image(SIDE, SIDE, 1, GPU_LINEAR);
    black = gpu_image(SIDE, SIDE, 1, GPU_LINEAR);
    albedo = gpu_image(SIDE, SIDE, 1, GPU_TILED), light = gpu_image(SIDE, SIDE, 1, GPU_TILED);
    shadow_map = gpu_image(SIDE, SIDE, 1, GPU_DEPTH), scene_depth = gpu_image(SIDE, SIDE, 1, GPU_DEPTH);
    fill_code = memcpy(gpu_allocate(sizeof FILL), FILL, sizeof FILL);
    label = gpu_allocate(4), scratch = gpu_allocate(GPU_FRAMES * sizeof *scratch);
}

int main(int argc, char **argv) {
    GpuDisplay *display = gpu_display_open(SIDE, SIDE, GPU_TILED);
    frames = atoi(argv[1]);
    create_resources();
    OK(sceKernelCreateEqueue(&interrupts, "interrupts"));
    OK(sceAgcDriverAddEqEvent(interrupts, 0, NULL));
    OK(pthread_barrier_init(&step, NULL, PASSES + 1));
    pthread_t recycler = spawn(recycle, NULL);
    for (long pass = 0; pass < PASSES; pass++) spawn(build_passes, (void *)pass);

    for (uint32_t number = 0; number < frames; number++) {
        frame = gpu_frame_begin(display);
        UNTIL(__atomic_load_n(&freed, __ATOMIC_ACQUIRE) + GPU_FRAMES > number);
        Scratch *memory = &scratch[frame->index];
        SceAgcCommandBuffer *commands = &frame->commands;
        pthread_barrier_wait(&step);
        uint32_t *wait = sceAgcDcbWaitRegMem(commands, false, SCE_AGC_AT_LEAST, 0, 0, NULL, 0, ~0u, 0);
        OK(sceAgcWaitRegMemPatchAddress(wait, label));
        OK(sceAgcWaitRegMemPatchReference(wait, number + 1));
        EXPECT(sceAgcJumpPatchSetTarget(wait, NULL, 0), SCE_AGC_ERROR_INVALID_PACKET);
        for (int pass = 0; pass < PASSES; pass++) sceAgcDcbJump(commands, false, 0, memory->chains[pass].entry, JUMP_DWORDS);
        sceAgcCbReleaseMem(commands, SCE_AGC_EVENT_END_OF_PIPE, 0, 0, 0, NULL, 0, 0, 0, 0, SCE_AGC_INTERRUPT_AFTER_WRITE, number);
        pthread_barrier_wait(&step);
        /* The graphics queue has to wait for work that is submitted after its own. */
        gpu_frame_submit(display);
        submit_compute(memory, &materials[frame->index], number);
    }
    join(recycler);

    /* The CPU reads what the GPU wrote. */
    EXPECT(materials[frame->index].pixels[SIDE], frames - 1);
    CHECK(sceAgcCbNop(&(SceAgcCommandBuffer){0}, 2) == NULL);
    EXPECT(sceAgcDriverSubmitDcb(NULL), SCE_AGC_ERROR_INVALID_ARGUMENT);
}
