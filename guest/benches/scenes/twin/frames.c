/* Frames, and the uploads that go with them. */
#include "twin.h"

enum { MESH_BYTES = 4 << 20, STAGED_TEXTURES = 8 };

/* How an image is about to be used, or has been. */
typedef struct {
    VkImageLayout layout;
    VkPipelineStageFlags2 stages;
    VkAccessFlags2 access;
} Use;

#define SHADERS (VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT)
#define TESTS (VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT)
static const Use DISCARDED = {VK_IMAGE_LAYOUT_UNDEFINED, SHADERS};
static const Use READ = {VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL, SHADERS, VK_ACCESS_2_SHADER_READ_BIT};
static const Use DRAWN = {VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL, VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT | TESTS,
                          VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};
static const Use STORED = {VK_IMAGE_LAYOUT_GENERAL, VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                           VK_ACCESS_2_SHADER_WRITE_BIT};
static const Use FILLED = {VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_PIPELINE_STAGE_2_COPY_BIT,
                           VK_ACCESS_2_TRANSFER_WRITE_BIT};
static const Use COPIED = {VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, VK_PIPELINE_STAGE_2_COPY_BIT,
                           VK_ACCESS_2_TRANSFER_READ_BIT};

static struct Frame {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence finished;
    VkQueryPool clock;
    Buffer vertices, staging, results;
    Texture *image;
    bool is_pending;
} frames[FRAMES_IN_FLIGHT], *frame;

static VkCommandBuffer commands;
static Buffer meshes, picture;
static const Program *bound;
static VkBuffer bound_vertices;
static Texture *written[3];
static bool is_in_pass;
static double gpu_nanoseconds;

static void record(void) {
    commands = frame->commands, frame->vertices.used = frame->staging.used = 0, bound = NULL, bound_vertices = NULL;
    must(vkResetCommandPool(device, frame->pool, 0));
    VkCommandBufferBeginInfo once =
        INFO(COMMAND_BUFFER_BEGIN_INFO, .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    must(vkBeginCommandBuffer(commands, &once));
    vkCmdResetQueryPool(commands, frame->clock, 0, 2);
    vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, frame->clock, 0);
    vkCmdBindIndexBuffer(commands, meshes.buffer, 0, VK_INDEX_TYPE_UINT16);
}

static void submit(void) {
    VkMemoryBarrier to_host =
        INFO(MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT, .dstAccessMask = VK_ACCESS_HOST_READ_BIT);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                         NULL, 0, NULL);
    vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, frame->clock, 1);
    must(vkEndCommandBuffer(commands));
    VkSubmitInfo info = INFO(SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands);
    must(vkQueueSubmit(queue, 1, &info, frame->finished));
    frame->is_pending = true, commands = NULL;
}

static void wait_for_frame(void) {
    uint64_t ticks[2];
    if (!frame->is_pending) return;
    must(vkWaitForFences(device, 1, &frame->finished, true, UINT64_MAX));
    must(vkResetFences(device, 1, &frame->finished));
    must(vkGetQueryPoolResults(device, frame->clock, 0, 2, sizeof ticks, ticks, 8, VK_QUERY_RESULT_64_BIT));
    gpu_nanoseconds += (ticks[1] - ticks[0]) * (double)nanoseconds_per_tick, frame->is_pending = false;
}

void renderer_open(uint32_t width, uint32_t height, uint32_t work) {
    device_open();
    meshes = buffer_new(MESH_BYTES, TO_DEVICE);
    for (frame = frames; frame < frames + FRAMES_IN_FLIGHT; frame++) {
        must(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo)INFO(COMMAND_POOL_CREATE_INFO), NULL, &frame->pool));
        VkCommandBufferAllocateInfo one =
            INFO(COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = frame->pool, .commandBufferCount = 1);
        must(vkAllocateCommandBuffers(device, &one, &frame->commands));
        must(vkCreateFence(device, &(VkFenceCreateInfo)INFO(FENCE_CREATE_INFO), NULL, &frame->finished));
        VkQueryPoolCreateInfo clock =
            INFO(QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2);
        must(vkCreateQueryPool(device, &clock, NULL, &frame->clock));
        frame->vertices = buffer_new(work * 4 * sizeof(Vertex), TO_DEVICE);
        frame->staging = buffer_new(STAGED_TEXTURES * 4 * TEXELS, TO_DEVICE);
        frame->results = buffer_new(4 * RESULTS, FROM_DEVICE);
        frame->image = target_new(COLOR, width, height);
    }
    frame = frames;
    record();
}

void renderer_report(uint32_t count) {
    if (count) printf("gpu_ms %f\ndevice_bytes %zu\n", gpu_nanoseconds / count / 1e6, device_bytes);
    gpu_nanoseconds = 0;
}

/* Gives the place of the copy, in elements. */
static uintptr_t append(Buffer *buffer, const void *elements, size_t size, size_t count) {
    size_t first = (buffer->used + size - 1) / size;
    memcpy(buffer->bytes + first * size, elements, size * count);
    buffer->used = (first + count) * size;
    return first;
}

Mesh mesh_new(const Vertex *vertices, uint32_t vertex_count, const uint16_t *indices, uint32_t index_count) {
    uintptr_t first = append(&meshes, vertices, sizeof *vertices, vertex_count);
    return (Mesh){first, append(&meshes, indices, 2, index_count), vertex_count, index_count};
}

Mesh mesh_with(Mesh mesh, const Vertex *vertices) {
    mesh.vertices = append(&frame->vertices, vertices, sizeof *vertices, mesh.vertex_count), mesh.is_transient = true;
    return mesh;
}

/* Any of the textures may be null. */
static void change_use(Texture *const *all, int count, Use from, Use to) {
    VkImageMemoryBarrier2 barriers[3];
    VkDependencyInfo dependency = INFO(DEPENDENCY_INFO, .pImageMemoryBarriers = barriers);
    for (int index = 0; index < count; index++) {
        if (!all[index]) continue;
        barriers[dependency.imageMemoryBarrierCount++] = (VkImageMemoryBarrier2)INFO(
            IMAGE_MEMORY_BARRIER_2, .srcStageMask = from.stages, .srcAccessMask = from.access,
            .dstStageMask = to.stages, .dstAccessMask = to.access, .oldLayout = from.layout, .newLayout = to.layout,
            .image = all[index]->image, .subresourceRange = {all[index]->aspect, 0, 1, 0, 1});
    }
    vkCmdPipelineBarrier2(commands, &dependency);
}

static VkBufferImageCopy whole(const Texture *texture, size_t offset) {
    return (VkBufferImageCopy){
        offset, 0, 0, {texture->aspect, 0, 0, 1}, {0}, {texture->size.width, texture->size.height, 1}};
}

void texture_fill(Texture *texture, const uint32_t *texels) {
    if (frame->staging.used == STAGED_TEXTURES * 4 * TEXELS) submit(), wait_for_frame(), record();
    VkBufferImageCopy region = whole(texture, 4 * append(&frame->staging, texels, 4, TEXELS));
    change_use(&texture, 1, DISCARDED, FILLED);
    vkCmdCopyBufferToImage(commands, frame->staging.buffer, texture->image, FILLED.layout, 1, &region);
    change_use(&texture, 1, FILLED, READ);
}

void frame_begin(void) {
    if (commands) submit();
    frame = &frames[(frame - frames + 1) % FRAMES_IN_FLIGHT];
    wait_for_frame();
    record();
}

const uint32_t *frame_results(void) { return (uint32_t *)frame->results.bytes; }

void pass_begin(Texture *first, Texture *second, Texture *depth) {
    written[0] = first || depth ? first : frame->image, written[1] = second, written[2] = depth;
    change_use(written, 3, DISCARDED, DRAWN);
    VkRenderingAttachmentInfo attachments[3];
    for (int index = 0; index < 3; index++) {
        attachments[index] = (VkRenderingAttachmentInfo)INFO(
            RENDERING_ATTACHMENT_INFO, .imageView = written[index] ? written[index]->view : NULL,
            .imageLayout = DRAWN.layout,
            .loadOp = index == 2 ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_DONT_CARE,
            .clearValue.depthStencil = {1});
    }
    VkRect2D area = {.extent = (written[0] ?: depth)->size};
    VkRenderingInfo info =
        INFO(RENDERING_INFO, .renderArea = area, .layerCount = 1, .colorAttachmentCount = !!written[0] + !!second,
             .pColorAttachments = attachments, .pDepthAttachment = &attachments[2]);
    vkCmdBeginRendering(commands, &info);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &textures, 0, NULL);
    float width = area.extent.width, height = area.extent.height;
    vkCmdSetViewport(commands, 0, 1, &(VkViewport){0, height, width, -height, 0, 1});
    vkCmdSetScissor(commands, 0, 1, &area);
    is_in_pass = true;
}

void compute_begin(Texture *target) {
    written[0] = target, written[1] = written[2] = NULL;
    change_use(written, 1, DISCARDED, STORED);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &textures, 0, NULL);
}

void stage_end(void) {
    if (is_in_pass) vkCmdEndRendering(commands);
    change_use(written, 3, is_in_pass ? DRAWN : STORED, READ);
    is_in_pass = false;
}

static void prepare(const Program *program, VkPipelineBindPoint point, const Inputs *inputs) {
    Pushed pushed = {.results = frame->results.address};
    memcpy(pushed.constants, inputs->constants, sizeof pushed.constants);
    for (int index = 0; index < 4 && inputs->textures[index]; index++)
        pushed.textures[index] = inputs->textures[index]->index;
    if (program != bound) vkCmdBindPipeline(commands, point, (bound = program)->pipeline);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, sizeof pushed, &pushed);
}

void draw(const Program *program, Mesh mesh, const Inputs *inputs) {
    VkBuffer vertices = mesh.is_transient ? frame->vertices.buffer : meshes.buffer;
    if (vertices != bound_vertices)
        vkCmdBindVertexBuffers(commands, 0, 1, &vertices, (VkDeviceSize[]){0}), bound_vertices = vertices;
    prepare(program, VK_PIPELINE_BIND_POINT_GRAPHICS, inputs);
    vkCmdDrawIndexed(commands, mesh.index_count, 1, mesh.indices, mesh.vertices, 0);
}

void dispatch(const Program *program, uint32_t wide, uint32_t high, const Inputs *inputs) {
    prepare(program, VK_PIPELINE_BIND_POINT_COMPUTE, inputs);
    vkCmdDispatch(commands, wide, high, 1);
}

void frame_end(void) {
    if (picture.bytes) {
        VkBufferImageCopy region = whole(frame->image, 0);
        change_use(&frame->image, 1, READ, COPIED);
        vkCmdCopyImageToBuffer(commands, frame->image->image, COPIED.layout, picture.buffer, 1, &region);
    }
    submit();
}

void picture_request(void) { picture = buffer_new(4ull * settings.width * settings.height, FROM_DEVICE); }

const uint32_t *picture_row(uint32_t y) {
    wait_for_frame();
    return (uint32_t *)picture.bytes + y * settings.width;
}
