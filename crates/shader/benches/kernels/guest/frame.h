/* What the kernels share, as a title's compiler would write it. A group has 256 threads. */

typedef unsigned uint;
typedef float float4 __attribute__((ext_vector_type(4)));
typedef uint uint4 __attribute__((ext_vector_type(4)));
typedef uint4 Buffer;

#define WAVE __AMDGCN_WAVEFRONT_SIZE__
#define KERNEL \
    __attribute__((always_inline)) void run(Buffer input, Buffer output, Buffer constants, Buffer table, uint group, uint thread)
#define SHARED(type, offset) ((__attribute__((address_space(3))) type *)(16 + (offset)))
#define as(type, value) __builtin_bit_cast(type, value)

uint raw_load(Buffer, uint, uint, uint) __asm("llvm.amdgcn.raw.buffer.load.i32");
uint4 raw_load4(Buffer, uint, uint, uint) __asm("llvm.amdgcn.raw.buffer.load.v4i32");
void raw_store(uint, Buffer, uint, uint, uint) __asm("llvm.amdgcn.raw.buffer.store.i32");
void raw_store4(uint4, Buffer, uint, uint, uint) __asm("llvm.amdgcn.raw.buffer.store.v4i32");
uint4 scalar_load4(Buffer, uint, uint) __asm("llvm.amdgcn.s.buffer.load.v4i32");

#define load(buffer, index) raw_load(buffer, 4 * (index), 0, 0)
#define load4(buffer, index) raw_load4(buffer, 16 * (index), 0, 0)
#define load_floats(buffer, index) as(float4, load4(buffer, index))
#define store(buffer, index, value) raw_store(value, buffer, 4 * (index), 0, 0)
#define store4(buffer, index, value) raw_store4(as(uint4, value), buffer, 16 * (index), 0, 0)
#define constant(index) as(float4, scalar_load4(constants, 16 * (index), 0))

static inline void barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

static inline float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

#define dpp(value, control, rows) (uint)__builtin_amdgcn_update_dpp(0, (int)(value), control, rows, 15, 1)
#define other_row(value) __builtin_amdgcn_permlanex16(value, value, -1, -1, 0, 0)

static inline float wave_sum(float value) {
    value += as(float, dpp(as(uint, value), 0x161, 15));
    value += as(float, dpp(as(uint, value), 0x162, 15));
    value += as(float, dpp(as(uint, value), 0x164, 15));
    value += as(float, dpp(as(uint, value), 0x168, 15));
    value += as(float, other_row(as(uint, value)));
    if (WAVE == 32) return value;
    return as(float, __builtin_amdgcn_readlane(as(int, value), 0)) + as(float, __builtin_amdgcn_readlane(as(int, value), 32));
}

static inline uint wave_prefix_sum(uint value) {
    value += dpp(value, 0x111, 15);
    value += dpp(value, 0x112, 15);
    value += dpp(value, 0x114, 15);
    value += dpp(value, 0x118, 15);
    value += dpp(other_row(value), 0xe4, 10);
    if (WAVE == 64) value += dpp(__builtin_amdgcn_readlane(value, 31), 0xe4, 12);
    return value;
}
