/* The device, its memory, and the one set of descriptors. */
#include "twin.h"

enum { BLOCK_BYTES = 64 << 20 };

VkDevice device;
VkQueue queue;
VkPipelineLayout layout;
VkDescriptorSet textures;
float nanoseconds_per_tick;
size_t device_bytes;

static VkPhysicalDeviceMemoryProperties memory_types;
static VkSampler sampler;

static VkPhysicalDevice choose_device(void) {
    VkInstance instance;
    VkApplicationInfo application = INFO(APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
    must(vkCreateInstance(&(VkInstanceCreateInfo)INFO(INSTANCE_CREATE_INFO, .pApplicationInfo = &application), NULL,
                          &instance));
    VkPhysicalDevice all[8], best = NULL;
    VkPhysicalDeviceProperties properties;
    uint32_t count = 8, best_merit = 0;
    vkEnumeratePhysicalDevices(instance, &count, all);
    for (uint32_t index = 0; index < count; index++) {
        vkGetPhysicalDeviceProperties(all[index], &properties);
        uint32_t merit = 2 + (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) -
                         (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
        if (merit > best_merit) best = all[index], best_merit = merit;
    }
    if (!best) fputs("there is no Vulkan device\n", stderr), exit(1);
    vkGetPhysicalDeviceProperties(best, &properties);
    printf("device %s\n", properties.deviceName);
    nanoseconds_per_tick = properties.limits.timestampPeriod;
    return best;
}

static void create_layout(void) {
    const VkDescriptorType sampled = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                           storage = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    VkDescriptorSetLayoutBinding bindings[] = {{0, sampled, MAX_TEXTURES, VK_SHADER_STAGE_ALL},
                                               {1, storage, 1, VK_SHADER_STAGE_ALL}};
    VkDescriptorBindingFlags flags[] = {VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT,
                                        VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT};
    VkDescriptorSetLayoutBindingFlagsCreateInfo partial =
        INFO(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, .bindingCount = 2, .pBindingFlags = flags);
    VkDescriptorSetLayoutCreateInfo set_info =
        INFO(DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pNext = &partial, .bindingCount = 2, .pBindings = bindings);
    VkDescriptorSetLayout set_layout;
    must(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set_layout));
    VkDescriptorPoolSize sizes[] = {{sampled, MAX_TEXTURES}, {storage, 1}};
    VkDescriptorPoolCreateInfo pool_info =
        INFO(DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 2, .pPoolSizes = sizes);
    VkDescriptorSetAllocateInfo set =
        INFO(DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, .pSetLayouts = &set_layout);
    must(vkCreateDescriptorPool(device, &pool_info, NULL, &set.descriptorPool));
    must(vkAllocateDescriptorSets(device, &set, &textures));
    VkPushConstantRange range = {VK_SHADER_STAGE_ALL, 0, sizeof(Pushed)};
    VkPipelineLayoutCreateInfo info = INFO(PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout,
                                           .pushConstantRangeCount = 1, .pPushConstantRanges = &range);
    must(vkCreatePipelineLayout(device, &info, NULL, &layout));
}

void device_open(void) {
    VkPhysicalDevice physical = choose_device();
    VkPhysicalDeviceVulkan13Features v13 = INFO(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = true,
                                                .synchronization2 = true, .maintenance4 = true);
    VkPhysicalDeviceVulkan12Features v12 = INFO(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &v13,
                                                .bufferDeviceAddress = true, .descriptorBindingPartiallyBound = true);
    VkPhysicalDeviceFeatures v10 = {.shaderSampledImageArrayDynamicIndexing = true};
    /* Every driver's first family draws. */
    VkDeviceQueueCreateInfo queues = INFO(DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = (float[]){1});
    VkDeviceCreateInfo info = INFO(DEVICE_CREATE_INFO, .pNext = &v12, .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues, .pEnabledFeatures = &v10);
    must(vkCreateDevice(physical, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    vkGetPhysicalDeviceMemoryProperties(physical, &memory_types);
    VkSamplerCreateInfo smooth =
        INFO(SAMPLER_CREATE_INFO, .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR);
    must(vkCreateSampler(device, &smooth, NULL, &sampler));
    create_layout();
}

static VkDeviceMemory allocate(size_t size, uint32_t allowed, Placement placement) {
    enum {
        LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
        VISIBLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
    };
    const uint32_t wishes[][2] = {
        {LOCAL, 0}, {VISIBLE | LOCAL, VISIBLE}, {VISIBLE | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, VISIBLE}};
    VkMemoryAllocateFlagsInfo addressed =
        INFO(MEMORY_ALLOCATE_FLAGS_INFO, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
    VkDeviceMemory memory;
    device_bytes += size;
    for (uint32_t choice = 0; choice < 2 * VK_MAX_MEMORY_TYPES; choice++) {
        uint32_t type = choice % VK_MAX_MEMORY_TYPES, wish = wishes[placement][choice / VK_MAX_MEMORY_TYPES];
        if (!(allowed >> type & 1) || (memory_types.memoryTypes[type].propertyFlags & wish) != wish) continue;
        VkMemoryAllocateInfo info =
            INFO(MEMORY_ALLOCATE_INFO, .pNext = &addressed, .allocationSize = size, .memoryTypeIndex = type);
        if (vkAllocateMemory(device, &info, NULL, &memory) == VK_SUCCESS) return memory;
    }
    fputs("there is not enough memory\n", stderr), exit(1);
}

Buffer buffer_new(size_t size, Placement placement) {
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                               VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                               VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    Buffer buffer = {0};
    VkMemoryRequirements needs;
    must(vkCreateBuffer(device, &(VkBufferCreateInfo)INFO(BUFFER_CREATE_INFO, .size = size, .usage = usage), NULL,
                        &buffer.buffer));
    vkGetBufferMemoryRequirements(device, buffer.buffer, &needs);
    VkDeviceMemory memory = allocate(needs.size, needs.memoryTypeBits, placement);
    must(vkBindBufferMemory(device, buffer.buffer, memory, 0));
    must(vkMapMemory(device, memory, 0, size, 0, (void **)&buffer.bytes));
    buffer.address = vkGetBufferDeviceAddress(
        device, &(VkBufferDeviceAddressInfo)INFO(BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer.buffer));
    return buffer;
}

/* Textures share blocks, and a target has its own. */
static void bind_image(VkImage image, bool is_texture) {
    static VkDeviceMemory block;
    static size_t used = BLOCK_BYTES;
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    if (!is_texture)
        return must(vkBindImageMemory(device, image, allocate(needs.size, needs.memoryTypeBits, ON_DEVICE), 0));
    if (used + needs.size > BLOCK_BYTES) block = allocate(BLOCK_BYTES, needs.memoryTypeBits, ON_DEVICE), used = 0;
    must(vkBindImageMemory(device, image, block, used));
    used += (needs.size + needs.alignment - 1) & -needs.alignment;
}

static void describe(const Texture *texture, bool storage) {
    VkDescriptorImageInfo image = {sampler, texture->view,
                                   storage ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL};
    VkWriteDescriptorSet write =
        INFO(WRITE_DESCRIPTOR_SET, .dstSet = textures, .dstBinding = storage, .descriptorCount = 1,
             .pImageInfo = &image, .dstArrayElement = storage ? 0 : texture->index,
             .descriptorType = storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER);
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

Texture *image_new(VkFormat format, uint32_t width, uint32_t height, VkImageUsageFlags usage) {
    static uint32_t count;
    if (count == MAX_TEXTURES) fputs("there are too many textures\n", stderr), exit(1);
    Texture *texture = malloc(sizeof *texture);
    *texture = (Texture){.aspect = format == DEPTH_FORMAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT,
                         .size = {width, height},
                         .index = count++};
    VkImageCreateInfo info = INFO(IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format,
                                  .extent = {width, height, 1}, .mipLevels = 1, .arrayLayers = 1,
                                  .samples = VK_SAMPLE_COUNT_1_BIT, .usage = usage | VK_IMAGE_USAGE_SAMPLED_BIT);
    must(vkCreateImage(device, &info, NULL, &texture->image));
    bind_image(texture->image, usage == VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    VkImageViewCreateInfo view =
        INFO(IMAGE_VIEW_CREATE_INFO, .image = texture->image, .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format,
             .subresourceRange = {texture->aspect, 0, 1, 0, 1});
    must(vkCreateImageView(device, &view, NULL, &texture->view));
    describe(texture, false);
    if (usage & VK_IMAGE_USAGE_STORAGE_BIT) describe(texture, true);
    return texture;
}

Texture *texture_new(void) {
    return image_new(COLOR_FORMAT, TEXTURE_SIDE, TEXTURE_SIDE, VK_IMAGE_USAGE_TRANSFER_DST_BIT);
}

Texture *target_new(TargetKind kind, uint32_t width, uint32_t height) {
    if (kind == DEPTH) return image_new(DEPTH_FORMAT, width, height, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    if (kind == STORAGE) return image_new(VK_FORMAT_R8G8B8A8_UNORM, width, height, VK_IMAGE_USAGE_STORAGE_BIT);
    return image_new(COLOR_FORMAT, width, height,
                     VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
}

void texels_arrange(uint32_t *to, const uint32_t *rows) { memcpy(to, rows, 4 * TEXELS); }
