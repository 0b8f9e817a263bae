/* Shaders in C, compiled for gfx1013 by the build driver.
 *
 * A file defines any of the three entry points. Everything is inlined, and nothing may need a stack or constant
 * tables. Locations, targets and user-data indices must be constants. */
#pragma once

typedef unsigned uint;
typedef float float2 __attribute__((ext_vector_type(2)));
typedef float float3 __attribute__((ext_vector_type(3)));
typedef float float4 __attribute__((ext_vector_type(4)));
typedef uint uint4 __attribute__((ext_vector_type(4)));

typedef uint4 Buffer;                                   /* a V# */
typedef uint Image __attribute__((ext_vector_type(8))); /* a T# */
typedef uint4 Sampler;                                  /* an S# */

/* The stage's first eight user-data registers. */
typedef uint UserData __attribute__((ext_vector_type(8)));

/* What a pixel starts with. Use it only through the functions below. */
typedef float Pixel __attribute__((ext_vector_type(8)));

__attribute__((always_inline)) void vertex_main(UserData user, uint vertex, uint instance);
__attribute__((always_inline)) void pixel_main(UserData user, Pixel pixel);
/* Groups are 8 by 8. A thread is given its place in the whole dispatch. */
__attribute__((always_inline)) void compute_main(UserData user, uint x, uint y);

/* Memory that does not change during a draw. The scalar unit reads it. */
#define CONSTANT const __attribute__((address_space(4)))

/* The pointer in two user-data registers, low half first. */
#define user_pointer(user, index) ((CONSTANT void *)((unsigned long)(user)[(index) + 1] << 32 | (user)[index]))

/* The V# or S# in four user-data registers. */
#define user_descriptor(user, index) \
    ((uint4){(user)[index], (user)[(index) + 1], (user)[(index) + 2], (user)[(index) + 3]})

float4 llvm_load_format(Buffer, uint, uint, uint, uint) __asm("llvm.amdgcn.struct.buffer.load.format.v4f32");
float4 llvm_sample_2d(uint, float, float, Image, Sampler, _Bool, uint, uint)
    __asm("llvm.amdgcn.image.sample.2d.v4f32.f32");
float4 llvm_load_2d(uint, uint, uint, Image, uint, uint) __asm("llvm.amdgcn.image.load.2d.v4f32.i32");
void llvm_store_2d(float4, uint, uint, uint, Image, uint, uint) __asm("llvm.amdgcn.image.store.2d.v4f32.i32");
void llvm_store(uint, Buffer, uint, uint, uint, uint) __asm("llvm.amdgcn.struct.buffer.store.i32");
void llvm_export(uint, uint, float, float, float, float, _Bool, _Bool) __asm("llvm.amdgcn.exp.f32");
void llvm_demote(_Bool) __asm("llvm.amdgcn.wqm.demote");

/* Reads the element at `offset` bytes into record `index`, converted by the buffer's format. */
static inline float4 buffer_load(Buffer buffer, uint index, uint offset) {
    return llvm_load_format(buffer, index, offset, 0, 0);
}

/* Filters a two-dimensional image. Only a pixel shader can. */
static inline float4 sample_2d(Image image, Sampler sampler, float2 at) {
    return llvm_sample_2d(15, at.x, at.y, image, sampler, 0, 0, 0);
}

/* One texel of a two-dimensional image. */
static inline float4 load_2d(Image image, uint x, uint y) { return llvm_load_2d(15, x, y, image, 0, 0); }
static inline void store_2d(Image image, uint x, uint y, float4 texel) { llvm_store_2d(texel, 15, x, y, image, 0, 0); }

/* Writes the first dword of record `index`. */
static inline void buffer_store(Buffer buffer, uint index, uint value) { llvm_store(value, buffer, index, 0, 0, 0); }

#define export_to(target, value, done, valid)                                                  \
    ({                                                                                         \
        float4 exported_ = (value);                                                            \
        llvm_export(target, 15, exported_.x, exported_.y, exported_.z, exported_.w, done, valid); \
    })

/* A vertex exports its position once, and its parameters at locations from 0 with no gaps. */
#define export_position(value) export_to(12, value, 1, 0)
#define export_parameter(location, value) export_to(32 + (location), value, 0, 0)

/* A pixel ends with export_color, which is target 0's. Any other targets come before it. */
#define export_color(value) export_to(0, value, 1, 1)
#define export_other_color(target, value) export_to(target, value, 0, 0)

#define primitive_mask_(pixel) __builtin_bit_cast(uint, (float)(pixel).s7)
#define interpolate_(pixel, location, channel)                                                                  \
    __builtin_amdgcn_interp_p2(__builtin_amdgcn_interp_p1((pixel).s0, channel, location, primitive_mask_(pixel)), \
                               (pixel).s1, channel, location, primitive_mask_(pixel))
#define provoking_(pixel, location, channel) __builtin_amdgcn_interp_mov(2, channel, location, primitive_mask_(pixel))
#define each_channel_(read, pixel, location) \
    ((float4){read(pixel, location, 0), read(pixel, location, 1), read(pixel, location, 2), read(pixel, location, 3)})

/* A parameter, interpolated with perspective or taken from the provoking vertex. */
#define parameter(pixel, location) each_channel_(interpolate_, pixel, location)
#define flat_parameter(pixel, location) each_channel_(provoking_, pixel, location)

/* The pixel's centre in the window, and its depth. */
static inline float3 pixel_position(Pixel pixel) { return pixel.s234; }

static inline void discard_if(_Bool condition) { llvm_demote(!condition); }

static inline float dot3(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline float3 normalize(float3 a) { return a * __builtin_amdgcn_rsqf(dot3(a, a)); }
static inline float saturate(float a) { return __builtin_amdgcn_fmed3f(a, 0, 1); }
static inline float power(float base, float exponent) {
    return __builtin_amdgcn_exp2f(exponent * __builtin_amdgcn_logf(base));
}

/* Multiplies by a matrix that is stored as four columns. */
static inline float4 transform(CONSTANT float4 *columns, float4 a) {
    return columns[0] * a.x + columns[1] * a.y + columns[2] * a.z + columns[3] * a.w;
}
