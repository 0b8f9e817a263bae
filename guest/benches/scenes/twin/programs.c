/* Pipelines, each compiled whole when it is asked for. */
#include "twin.h"

#define STAGE(kind, name, number) stage(VK_SHADER_STAGE_##kind##_BIT, name, name##_size, number)

static VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, const void *words, size_t size,
                                             uint32_t number) {
    VkPipelineShaderStageCreateInfo stage = INFO(PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = kind, .pName = "main");
    uint32_t *code = shader_variant(words, size, number);
    VkShaderModuleCreateInfo module = INFO(SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code);
    must(vkCreateShaderModule(device, &module, NULL, &stage.module));
    free(code);
    return stage;
}

static VkPipeline compute(VkPipelineShaderStageCreateInfo stage) {
    VkComputePipelineCreateInfo info = INFO(COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout);
    VkPipeline pipeline;
    must(vkCreateComputePipelines(device, NULL, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(device, stage.module, NULL);
    return pipeline;
}

static VkPipeline graphics(ProgramKind kind, VkPipelineShaderStageCreateInfo vertex,
                           VkPipelineShaderStageCreateInfo pixel) {
    const VkFormat four_floats = VK_FORMAT_R32G32B32A32_SFLOAT;
    const bool has_depth = kind == SHADOW || kind == SURFACE;
    const uint32_t colors = kind == SHADOW ? 0 : kind == SURFACE ? 2 : 1;
    VkVertexInputAttributeDescription attributes[] = {
        {0, 0, four_floats, 0}, {1, 0, four_floats, 16}, {2, 0, four_floats, 32}};
    VkPipelineVertexInputStateCreateInfo input =
        INFO(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, .vertexBindingDescriptionCount = 1,
             .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){0, sizeof(Vertex)},
             .vertexAttributeDescriptionCount = kind == POST ? 1 : 3, .pVertexAttributeDescriptions = attributes);
    VkPipelineInputAssemblyStateCreateInfo assembly =
        INFO(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    VkPipelineViewportStateCreateInfo viewport =
        INFO(PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1);
    VkPipelineRasterizationStateCreateInfo raster = INFO(PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1);
    VkPipelineMultisampleStateCreateInfo samples =
        INFO(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT);
    VkPipelineDepthStencilStateCreateInfo depth =
        INFO(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, .depthTestEnable = has_depth, .depthWriteEnable = has_depth,
             .depthCompareOp = VK_COMPARE_OP_LESS);
    const VkBlendFactor source = VK_BLEND_FACTOR_SRC_ALPHA, target = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
    VkPipelineColorBlendAttachmentState color = {kind == SPRITE, source, target,          VK_BLEND_OP_ADD,
                                                 source,         target, VK_BLEND_OP_ADD, 0xf};
    VkPipelineColorBlendStateCreateInfo blend =
        INFO(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = colors,
             .pAttachments = (VkPipelineColorBlendAttachmentState[]){color, color});
    VkPipelineDynamicStateCreateInfo dynamic =
        INFO(PIPELINE_DYNAMIC_STATE_CREATE_INFO, .dynamicStateCount = 2,
             .pDynamicStates = (VkDynamicState[]){VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR});
    VkPipelineRenderingCreateInfo formats =
        INFO(PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = colors,
             .pColorAttachmentFormats = (VkFormat[]){COLOR_FORMAT, COLOR_FORMAT},
             .depthAttachmentFormat = has_depth ? DEPTH_FORMAT : VK_FORMAT_UNDEFINED);
    VkGraphicsPipelineCreateInfo info =
        INFO(GRAPHICS_PIPELINE_CREATE_INFO, .pNext = &formats, .stageCount = colors ? 2 : 1,
             .pStages = (VkPipelineShaderStageCreateInfo[]){vertex, pixel}, .pVertexInputState = &input,
             .pInputAssemblyState = &assembly, .pViewportState = &viewport, .pRasterizationState = &raster,
             .pMultisampleState = &samples, .pDepthStencilState = &depth, .pColorBlendState = &blend,
             .pDynamicState = &dynamic, .layout = layout);
    VkPipeline pipeline;
    must(vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(device, vertex.module, NULL), vkDestroyShaderModule(device, pixel.module, NULL);
    return pipeline;
}

Program *program_new(ProgramKind kind, uint32_t vertex, uint32_t pixel) {
#define BOTH(name) \
    program->pipeline = graphics(kind, STAGE(VERTEX, name##_vertex, vertex), STAGE(FRAGMENT, name##_pixel, pixel))
#define KERNEL(name) program->pipeline = compute(STAGE(COMPUTE, name, 0))
    Program *program = malloc(sizeof *program);
    WITH_SHADERS(kind, BOTH, KERNEL)
    return program;
}
