/* Memory, images and descriptors. */
#include <gpu.h>
#include <string.h>

#include "gpu_check.h"

enum { BLOCK = 0x10000, BLOCK_SIDE = 128, GPU_MEMORY_TYPE = 12 };
enum { FORMAT_32_FLOAT = 22, FORMAT_8_8_8_8_UNORM = 56, FORMAT_32_32_32_32_FLOAT = 77 };
enum { SELECT_XYZW = 0xfac, SELECT_ZYXW = 0xf2e };

static size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

void *gpu_allocate(size_t size) {
    off_t offset;
    void *memory = NULL;
    size = round_up(size, BLOCK);
    must(sceKernelAllocateMainDirectMemory(size, BLOCK, GPU_MEMORY_TYPE, &offset));
    must(sceKernelMapDirectMemory(&memory, size, SCE_KERNEL_PROT_CPU_RW | SCE_KERNEL_PROT_GPU_RW, 0, offset, BLOCK));
    return memset(memory, 0, size);
}

/* Sizes round up in the layout, and rows are padded to 256 bytes. */
static size_t shrink(uint32_t size, uint32_t level) { return (size + (1u << level) - 1) >> level; }
static size_t pitch(const GpuImage *image, uint32_t level) { return round_up(shrink(image->width, level), 64); }

/* The pixels of all levels from `first` on. The smallest level lies first. */
static size_t pixels_from(const GpuImage *image, uint32_t first) {
    size_t count = 0;
    for (uint32_t level = first; level < image->levels; level++)
        count += pitch(image, level) * shrink(image->height, level);
    return count;
}

GpuImage gpu_image(uint32_t width, uint32_t height, uint32_t levels, int mode) {
    GpuImage image = {.width = width, .height = height, .levels = levels, .mode = mode};
    size_t tiled = round_up(width, BLOCK_SIDE) * round_up(height, BLOCK_SIDE);
    image.pixels = gpu_allocate(4 * (mode == GPU_LINEAR ? pixels_from(&image, 0) : tiled));
    return image;
}

uint32_t *gpu_row(const GpuImage *image, uint32_t level, uint32_t y) {
    return image->pixels + pixels_from(image, level + 1) + y * pitch(image, level);
}

GpuImageDescriptor gpu_describe_image(const GpuImage *image) {
    uint64_t address = (uintptr_t)image->pixels;
    uint32_t right = image->width - 1, last_level = image->levels - 1, is_depth = image->mode == GPU_DEPTH;
    return (GpuImageDescriptor){{
        address >> 8,
        address >> 40 | (is_depth ? FORMAT_32_FLOAT : FORMAT_8_8_8_8_UNORM) << 20 | right << 30,
        right >> 2 | (image->height - 1) << 14 | 1u << 31,
        (is_depth ? SELECT_XYZW : SELECT_ZYXW) | last_level << 16 | image->mode << 20 | 9u << 28,
        image->mode == GPU_LINEAR ? pitch(image, 0) - 1 : 0,
        last_level << 4,
    }};
}

GpuDescriptor gpu_describe_sampler(bool smooth) {
    enum { CLAMP = 0222, ALL_LEVELS = 0xfff << 12, TRILINEAR = 1 << 20 | 1 << 22 | 2 << 26 };
    return (GpuDescriptor){{smooth ? 0 : CLAMP, ALL_LEVELS, smooth ? TRILINEAR : 0}};
}

GpuDescriptor gpu_describe_buffer(const void *records, uint32_t stride, uint32_t count) {
    uint64_t address = (uintptr_t)records;
    uint32_t format = SELECT_XYZW | FORMAT_32_32_32_32_FLOAT << 12 | 1 << 24;
    return (GpuDescriptor){{address, address >> 32 | stride << 16, count, format}};
}
