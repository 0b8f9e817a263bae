/* The scenes' renderer on the console. */
#include <gpu.h>
#include <string.h>

#include "../../lib/gpu_check.h"
#include "scene.h"

enum { STANDARD_64K = 9, BLOCK_SIDE = 128, MESH_BYTES = 4 << 20 };
enum {
    DB_HTILE_DATA_BASE = 5,
    DB_DEPTH_CLEAR = 0xb,
    DB_Z_INFO = 0x10,
    DB_HTILE_DATA_BASE_HI = 0x1e,
    CB_TARGET_MASK = 0x8e
};
enum { CB_BLEND0_CONTROL = 0x1e0, CB_COLOR1_BASE = 0x327, CB_COLOR1_INFO = 0x32b, CB_COLOR1_BASE_EXT = 0x391 };
enum { CB_COLOR1_ATTRIB2 = 0x3b1, CB_COLOR0_ATTRIB3 = 0x3b8, CB_COLOR1_ATTRIB3 = 0x3b9, TWO_DIMENSIONS = 1 << 24 };

struct Program {
    ProgramKind kind;
    GpuPipeline *pipeline;
    SceAgcShader *compute;
};

struct Texture {
    GpuImageDescriptor descriptor;
    GpuImage image;
    /* A dword for each 8 by 8 depths. */
    uint32_t *htile, htile_bytes;
};

/* As in shaders/language.h. It ends after the last texture that is used. */
typedef struct {
    float constants[6][4];
    GpuDescriptor buffer, sampler;
    GpuImageDescriptor textures[5];
} Draw;

static GpuDisplay *display;
static GpuFrame *frame;
static SceAgcCommandBuffer *commands;
static char *rings[FRAMES_IN_FLIGHT], *ring, *mesh_memory;
static uint32_t *results[FRAMES_IN_FLIGHT];
static volatile uint32_t *finished;
static const Program *bound;
static Texture *stored;
static GpuImage picture;

static void *take(char **memory, size_t size) {
    char *start = *memory;
    *memory += (size + 31) & -32;
    return start;
}

static void set(uint32_t offset, uint32_t value) {
    sceAgcDcbSetCxRegisterDirect(commands, (SceAgcRegister){offset, value});
}

void renderer_open(uint32_t width, uint32_t height, uint32_t work) {
    display = gpu_display_open(width, height, GPU_TILED);
    for (int index = 0; index < FRAMES_IN_FLIGHT; index++)
        rings[index] = gpu_allocate(work * (sizeof(Draw) + 4 * sizeof(Vertex))),
        results[index] = gpu_allocate(4 * RESULTS);
    mesh_memory = gpu_allocate(MESH_BYTES), finished = gpu_allocate(4);
}

/* The emulator's profile has the figures. */
void renderer_report(uint32_t frames) {}

static GpuPipeline *pipeline(const void *vertex, size_t vertex_size, uint32_t vertex_number, const void *pixel,
                             size_t pixel_size, uint32_t pixel_number) {
    void *shaders[] = {shader_variant(vertex, vertex_size, vertex_number),
                       shader_variant(pixel, pixel_size, pixel_number)};
    GpuPipeline *made = gpu_pipeline(shaders[0], vertex_size, shaders[1], pixel_size, SCE_AGC_TRIANGLES);
    free(shaders[0]), free(shaders[1]);
    return made;
}

static SceAgcShader *kernel(const void *file, size_t size) {
    SceAgcShader *shader = memcpy(gpu_allocate(size), file, size);
    must(sceAgcCreateShader(&shader, shader, (char *)shader + shader->headerSize));
    return shader;
}

Program *program_new(ProgramKind kind, uint32_t vertex, uint32_t pixel) {
#define BOTH(name) \
    program->pipeline = pipeline(name##_vertex, name##_vertex_size, vertex, name##_pixel, name##_pixel_size, pixel)
#define KERNEL(name) program->compute = kernel(name, name##_size)
    Program *program = malloc(sizeof *program);
    *program = (Program){kind};
    WITH_SHADERS(kind, BOTH, KERNEL)
    return program;
}

static uintptr_t copy(char **memory, const void *data, size_t size) {
    return (uintptr_t)memcpy(take(memory, size), data, size);
}

Mesh mesh_new(const Vertex *vertices, uint32_t vertex_count, const uint16_t *indices, uint32_t index_count) {
    uintptr_t first = copy(&mesh_memory, vertices, vertex_count * sizeof *vertices);
    return (Mesh){first, copy(&mesh_memory, indices, 2 * index_count), vertex_count, index_count};
}

Mesh mesh_with(Mesh mesh, const Vertex *vertices) {
    mesh.vertices = copy(&ring, vertices, mesh.vertex_count * sizeof *vertices);
    return mesh;
}

static Texture *image_new(uint32_t width, uint32_t height, int mode) {
    Texture *texture = aligned_alloc(_Alignof(Texture), sizeof *texture);
    GpuImage image = gpu_image(width, height, 1, mode);
    *texture = (Texture){gpu_describe_image(&image), image};
    return texture;
}

Texture *target_new(TargetKind kind, uint32_t width, uint32_t height) {
    Texture *target = image_new(width, height, kind == DEPTH ? GPU_DEPTH : GPU_TILED);
    if (kind == DEPTH)
        target->htile = gpu_allocate(target->htile_bytes = (width + 1023) / 1024 * ((height + 1023) / 1024) << 16);
    return target;
}

Texture *texture_new(void) { return image_new(TEXTURE_SIDE, TEXTURE_SIDE, STANDARD_64K); }

void texels_arrange(uint32_t *to, const uint32_t *rows) {
    /* Which bits of a texel's number in its block come from x, and which from y. */
    enum { X_BITS = 0x2aa3, Y_BITS = 0x155c };
    for (uint32_t texel = 0; texel < TEXELS; texel++) {
        uint32_t x = texel % TEXTURE_SIDE, y = texel / TEXTURE_SIDE;
        uint32_t block = y / BLOCK_SIDE * (TEXTURE_SIDE / BLOCK_SIDE) + x / BLOCK_SIDE;
        to[block << 14 | __builtin_ia32_pdep_si(x, X_BITS) | __builtin_ia32_pdep_si(y, Y_BITS)] = rows[texel];
    }
}

void texture_fill(Texture *texture, const uint32_t *texels) { memcpy(texture->image.pixels, texels, 4 * TEXELS); }

void frame_begin(void) {
    frame = gpu_frame_begin(display);
    commands = &frame->commands, ring = rings[frame->index], bound = NULL;
}

const uint32_t *frame_results(void) { return results[frame->index]; }

static void clear_depth(const Texture *depth) {
    enum { FLOATS_WITH_HTILE = 3 | GPU_DEPTH << 4 | 1 << 29, CLEARED_TO_ONE = 0xfffffff0 };
    uint64_t htile = (uintptr_t)depth->htile >> 8;
    sceAgcDcbDmaData(commands, 0, SCE_AGC_DMA_MEMORY, 0, depth->htile, SCE_AGC_DMA_VALUE, 0, CLEARED_TO_ONE,
                     depth->htile_bytes, 0, 0, 1);
    set(DB_Z_INFO, FLOATS_WITH_HTILE), set(DB_DEPTH_CLEAR, __builtin_bit_cast(uint32_t, 1.f));
    set(DB_HTILE_DATA_BASE, htile), set(DB_HTILE_DATA_BASE_HI, htile >> 32);
}

static void use_second_target(const GpuImage *image) {
    enum { FORMAT_B8G8R8A8 = 0x8828 };
    uint64_t base = (uintptr_t)image->pixels >> 8;
    set(CB_COLOR1_BASE, base), set(CB_COLOR1_BASE_EXT, base >> 32), set(CB_COLOR1_INFO, FORMAT_B8G8R8A8);
    set(CB_COLOR1_ATTRIB2, (image->width - 1) << 14 | (image->height - 1));
    set(CB_COLOR1_ATTRIB3, TWO_DIMENSIONS | GPU_TILED << 14), set(CB_TARGET_MASK, 0xff);
}

void pass_begin(Texture *first, Texture *second, Texture *depth) {
    const GpuImage *color = first ? &first->image : depth ? NULL : picture.pixels ? &picture : frame->image;
    gpu_use_targets(commands, color, depth ? &depth->image : NULL);
    gpu_use_depth_test(commands, depth ? GPU_DEPTH_LESS : GPU_NO_DEPTH);
    sceAgcDcbSetIndexSize(commands, SCE_AGC_INDEX_16, 0);
    if (color == &picture) set(CB_COLOR0_ATTRIB3, TWO_DIMENSIONS);
    if (second) use_second_target(&second->image);
    if (depth) clear_depth(depth);
}

void compute_begin(Texture *target) { stored = target; }

void stage_end(void) {
    sceAgcCbReleaseMem(commands, SCE_AGC_EVENT_FLUSH_AT_END_OF_PIPE, 0, 0, 0, NULL, 0, 0, 0, 0, 0, 0);
    stored = NULL;
}

static Draw *prepare(const Inputs *inputs, GpuDescriptor buffer) {
    Draw *table = (Draw *)ring;
    int count = 0;
    memcpy(table->constants, inputs->constants, sizeof table->constants);
    table->buffer = buffer, table->sampler = gpu_describe_sampler(true);
    for (; count < 4 && inputs->textures[count]; count++) table->textures[count] = inputs->textures[count]->descriptor;
    if (stored) table->textures[4] = stored->descriptor, count = 5;
    return take(&ring, offsetof(Draw, textures[count]));
}

void draw(const Program *program, Mesh mesh, const Inputs *inputs) {
    enum { BLEND_BY_ALPHA = 4 | 5 << 8 | 1 << 30 };
    if (program != bound) {
        gpu_use_pipeline(commands, (bound = program)->pipeline);
        set(CB_BLEND0_CONTROL, program->kind == SPRITE ? BLEND_BY_ALPHA : 0);
    }
    gpu_use_constants(commands,
                      prepare(inputs, gpu_describe_buffer((void *)mesh.vertices, sizeof(Vertex), mesh.vertex_count)));
    sceAgcDcbDrawIndex(commands, mesh.index_count, (void *)mesh.indices, 0);
}

void dispatch(const Program *program, uint32_t wide, uint32_t high, const Inputs *inputs) {
    const Draw *table = prepare(inputs, gpu_describe_buffer(results[frame->index], 4, RESULTS));
    if (program != bound) {
        const SceAgcShader *shader = (bound = program)->compute;
        sceAgcDcbSetShRegistersIndirect(commands, shader->shaderRegisters, shader->shaderRegisterCount);
    }
    sceAgcCbSetShRegisterRangeDirect(commands, SCE_AGC_USER_DATA_COMPUTE, &table, 2);
    sceAgcCbDispatch(commands, wide, high, 1, 0);
}

void frame_end(void) {
    sceAgcCbReleaseMem(commands, SCE_AGC_EVENT_END_OF_PIPE, 0, 0, 0, finished, SCE_AGC_WRITE_32, frame->number + 1, 0,
                       0, 0, 0);
    gpu_frame_submit(display);
}

void picture_request(void) { picture = gpu_image(settings.width, settings.height, 1, GPU_LINEAR); }

const uint32_t *picture_row(uint32_t y) {
    while (*finished <= frame->number) sceKernelUsleep(1000);
    return gpu_row(&picture, 0, y);
}
