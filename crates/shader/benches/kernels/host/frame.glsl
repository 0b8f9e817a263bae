#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require

// What the kernels share. Each buffer can be seen as several types.

layout(local_size_x = 256) in;

layout(binding = 0) readonly restrict buffer InputWords { uint input_words[]; };
layout(binding = 0) readonly restrict buffer InputQuads { uvec4 input_quads[]; };
layout(binding = 0) readonly restrict buffer InputFloats { vec4 input_floats[]; };
layout(binding = 1) writeonly restrict buffer OutputWords { uint output_words[]; };
layout(binding = 1) writeonly restrict buffer OutputQuads { uvec4 output_quads[]; };
layout(binding = 1) writeonly restrict buffer OutputFloats { vec4 output_floats[]; };
layout(binding = 2) uniform Constants { vec4 constants[16]; };
layout(binding = 3) readonly restrict buffer Table { vec4 table[]; };

#define group gl_WorkGroupID.x
#define thread gl_LocalInvocationIndex
