/* Lets one source be a shader of the console's, or GLSL for the twin.
 *
 * K(n) is a draw's constants, and its textures go by number. The program that loads a shader makes a new one of it by
 * changing VARIANT. */
#pragma once

#define VARIANT 1.2345678f

#ifdef GLSL

#define float2 vec2
#define float3 vec3
#define float4 vec4
#define F2 vec2
#define F3 vec3
#define F4 vec4
#define CAST(type, value) type(value)
#define dot3 dot
#define saturate(a) clamp(a, 0.0, 1.0)
#define power(base, exponent) exp2((exponent) * log2(base))
#define fraction fract

layout(buffer_reference) writeonly buffer Results { uint values[]; };
layout(push_constant) uniform Draw {
    vec4 constants[6];
    uvec4 textures;
    Results results;
} draw;
layout(binding = 0) uniform sampler2D textures[2560];

#define K(n) draw.constants[n]
#define SAMPLE(n, at) texture(textures[draw.textures[n]], at)
#define LOAD(n, x, y) texelFetch(textures[draw.textures[n]], ivec2(x, y), 0)
#define STORE(x, y, texel) imageStore(target, ivec2(x, y), texel)
#define REPORT(index, value) draw.results.values[index] = value
#define ATTRIBUTE(n) inputs##n
#define IN(n) inputs##n
#define OUT(n, value) outputs##n = value
#define POSITION(value) gl_Position = value
#define COLOR(value) outputs0 = value
#define SECOND_COLOR(value) outputs1 = value
#define INDEX gl_VertexIndex
#define VERTEX_MAIN void main()
#define PIXEL_MAIN void main()
#define COMPUTE_MAIN void main()

#ifdef COMPUTE
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba8) writeonly uniform image2D target;
#define X gl_GlobalInvocationID.x
#define Y gl_GlobalInvocationID.y
#else
#define PORT(direction, n) layout(location = n) direction vec4 direction##puts##n;
#endif

#else

#include <setebos/shader.h>

#define VERTEX
#define PIXEL
#define COMPUTE
#define F2(...) ((float2){__VA_ARGS__})
#define F3(...) ((float3){__VA_ARGS__})
#define F4(...) ((float4){__VA_ARGS__})
#define CAST(type, value) ((type)(value))
#define fraction __builtin_amdgcn_fractf

/* As in agc.c. */
struct Draw {
    float4 constants[6];
    Buffer buffer;
    Sampler sampler;
    Image textures[5];
};
#define DRAW ((CONSTANT struct Draw *)user_pointer(user, 0))

#define K(n) DRAW->constants[n]
#define SAMPLE(n, at) sample_2d(DRAW->textures[n], DRAW->sampler, at)
#define LOAD(n, x, y) load_2d(DRAW->textures[n], x, y)
#define STORE(x, y, texel) store_2d(DRAW->textures[4], x, y, texel)
#define REPORT(index, value) buffer_store(DRAW->buffer, index, value)
#define ATTRIBUTE(n) buffer_load(DRAW->buffer, INDEX, 16 * n)
#define IN(n) parameter(pixel, n)
#define OUT export_parameter
#define POSITION export_position
#define COLOR export_color
#define SECOND_COLOR(value) export_other_color(1, value)
#define VERTEX_MAIN void vertex_main(UserData user, uint INDEX, uint instance)
#define PIXEL_MAIN void pixel_main(UserData user, Pixel pixel)
#define COMPUTE_MAIN void compute_main(UserData user, uint X, uint Y)
#define PORT(direction, n)

#endif
