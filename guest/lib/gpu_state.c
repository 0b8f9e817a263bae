/* Pipelines and targets. Like an engine, this finds most registers' offsets in the tables of defaults. */
#include <gpu.h>
#include <string.h>

#include "gpu_check.h"

enum { LINKED_CONTEXT = 34, LINKED_CONFIG = 3, AGC_VERSION = 13 };

/* The keys of groups of registers. */
#define KEY_CLIP_CONTROL 0x25c70d9c
#define KEY_COLOR_TARGET 0x38e92c91
#define KEY_DEPTH_CONTROL 0x53c39964
#define KEY_DEPTH_TARGET 0x67096014
#define KEY_TARGET_MASK 0x9e5ad592
#define KEY_VIEWPORT 0x7690af6f

struct GpuPipeline {
    SceAgcShader *stages[2];
    SceAgcRegister context[LINKED_CONTEXT], config[LINKED_CONFIG];
};

static SceAgcShader *create_shader(char *room, const void *file, size_t size) {
    SceAgcShader *shader = memcpy(room, file, size);
    must(sceAgcCreateShader(&shader, room, room + shader->headerSize));
    return shader;
}

GpuPipeline *gpu_pipeline(const void *vertex, size_t vertex_size, const void *pixel, size_t pixel_size,
                          uint32_t topology) {
    size_t vertex_at = 512, pixel_at = vertex_at + (vertex_size + 255) / 256 * 256;
    char *memory = gpu_allocate(pixel_at + pixel_size);
    GpuPipeline *pipeline = (GpuPipeline *)memory;
    SceAgcShader **stages = pipeline->stages;
    stages[0] = create_shader(memory + vertex_at, vertex, vertex_size);
    stages[1] = create_shader(memory + pixel_at, pixel, pixel_size);
    must(sceAgcLinkShaders(pipeline->context, pipeline->config, NULL, stages[0], stages[1], topology));
    return pipeline;
}

void gpu_use_pipeline(SceAgcCommandBuffer *commands, const GpuPipeline *pipeline) {
    sceAgcDcbSetCxRegistersIndirect(commands, pipeline->context, LINKED_CONTEXT);
    sceAgcDcbSetUcRegistersIndirect(commands, pipeline->config, LINKED_CONFIG);
    for (int stage = 0; stage < 2; stage++) {
        const SceAgcShader *shader = pipeline->stages[stage];
        sceAgcDcbSetCxRegistersIndirect(commands, shader->contextRegisters, shader->contextRegisterCount);
        sceAgcDcbSetShRegistersIndirect(commands, shader->shaderRegisters, shader->shaderRegisterCount);
    }
}

void gpu_use_constants(SceAgcCommandBuffer *commands, const void *constants) {
    sceAgcCbSetShRegisterRangeDirect(commands, SCE_AGC_USER_DATA_GEOMETRY, &constants, 2);
    sceAgcCbSetShRegisterRangeDirect(commands, SCE_AGC_USER_DATA_PIXEL, &constants, 2);
}

/* Sets the first instance of a group of context registers to its defaults, ORed with `bits`. */
static void set_group(SceAgcCommandBuffer *commands, uint32_t key, const uint32_t *bits) {
    const SceAgcRegisterDefaults *defaults = sceAgcGetRegisterDefaults2(AGC_VERSION);
    for (uint32_t index = 0; index < defaults->recordCount; index++) {
        if (defaults->records[index].key != key) continue;
        const SceAgcRegister *group = defaults->tables[0][defaults->records[index].slot];
        for (uint32_t member = 0; member < defaults->records[index].size; member++)
            sceAgcDcbSetCxRegisterDirect(commands,
                                         (SceAgcRegister){group[member].offset, group[member].value | bits[member]});
    }
}

static uint32_t bits_of(float value) { return __builtin_bit_cast(uint32_t, value); }

static void use_viewport(SceAgcCommandBuffer *commands, uint32_t width, uint32_t height) {
    enum { PA_CL_VPORT_XSCALE = 0x10f, PA_CL_VPORT_YSCALE = 0x111, DEPTH_FROM_ZERO = 1 << 19 };
    uint32_t x = bits_of(width / 2.f), y = bits_of(height / 2.f);
    set_group(commands, KEY_VIEWPORT, (uint32_t[10]){[3] = x, [4] = y, [9] = bits_of(1)});
    sceAgcDcbSetCxRegisterDirect(commands, (SceAgcRegister){PA_CL_VPORT_XSCALE, x});
    sceAgcDcbSetCxRegisterDirect(commands, (SceAgcRegister){PA_CL_VPORT_YSCALE, bits_of(height / -2.f)});
    set_group(commands, KEY_CLIP_CONTROL, (uint32_t[]){DEPTH_FROM_ZERO});
}

void gpu_use_targets(SceAgcCommandBuffer *commands, const GpuImage *color, const GpuImage *depth) {
    enum { FORMAT_B8G8R8A8 = 0x8828, TWO_DIMENSIONS = 1 << 24, DEPTH_FLOAT = 3 };
    uint32_t width = (color ?: depth)->width, height = (color ?: depth)->height;
    uint32_t color_bits[16] = {0}, depth_bits[17] = {0};
    if (color) {
        uint64_t base = (uintptr_t)color->pixels >> 8;
        color_bits[0] = base, color_bits[10] = base >> 32, color_bits[2] = FORMAT_B8G8R8A8;
        color_bits[14] = (width - 1) << 14 | (height - 1), color_bits[15] = TWO_DIMENSIONS;
    }
    if (depth) {
        uint64_t base = (uintptr_t)depth->pixels >> 8;
        depth_bits[0] = DEPTH_FLOAT, depth_bits[2] = depth_bits[4] = base, depth_bits[6] = depth_bits[8] = base >> 32;
        depth_bits[14] = (height - 1) << 16 | (width - 1);
    }
    set_group(commands, KEY_COLOR_TARGET, color_bits);
    set_group(commands, KEY_DEPTH_TARGET, depth_bits);
    set_group(commands, KEY_TARGET_MASK, (uint32_t[]){color ? 0xf : 0});
    use_viewport(commands, width, height);
}

void gpu_use_depth_test(SceAgcCommandBuffer *commands, enum GpuDepthTest test) {
    set_group(commands, KEY_DEPTH_CONTROL, (uint32_t[]){test});
}
