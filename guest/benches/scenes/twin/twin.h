/* The scenes' renderer as a plain Vulkan program: push constants, one array of textures, vertex buffers, images in their
 * best layouts, and one submit for each frame. It has no window. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include "scene.h"

/* As in shaders/language.h. */
enum { MAX_TEXTURES = 2560 };
typedef struct {
    float constants[6][4];
    uint32_t textures[4];
    VkDeviceAddress results;
} Pushed;

#define COLOR_FORMAT VK_FORMAT_B8G8R8A8_UNORM
#define DEPTH_FORMAT VK_FORMAT_D32_SFLOAT

#define INFO(type, ...) {.sType = VK_STRUCTURE_TYPE_##type, __VA_ARGS__}
#define must(call) ((call) == VK_SUCCESS ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

struct Program {
    VkPipeline pipeline;
};

struct Texture {
    VkImage image;
    VkImageView view;
    VkImageAspectFlags aspect;
    VkExtent2D size;
    uint32_t index;
};

typedef enum { ON_DEVICE, TO_DEVICE, FROM_DEVICE } Placement;

typedef struct {
    VkBuffer buffer;
    VkDeviceAddress address;
    char *bytes;
    size_t used;
} Buffer;

extern VkDevice device;
extern VkQueue queue;
extern VkPipelineLayout layout;
extern VkDescriptorSet textures;
extern float nanoseconds_per_tick;
extern size_t device_bytes;

void device_open(void);
Buffer buffer_new(size_t, Placement);
Texture *image_new(VkFormat, uint32_t width, uint32_t height, VkImageUsageFlags);
