/* One pass of a separable blur: 17 taps over 8-bit colour, through a tile in LDS. */

static inline float4 unpack(uint pixel) {
    return (float4){pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255, pixel >> 24};
}

KERNEL {
    __auto_type tile = SHARED(float4, 0);
    uint at = 256 * group + thread;
    tile[thread] = unpack(load(input, at));
    if (thread < 16) tile[256 + thread] = unpack(load(input, at + 256));
    barrier();
    float4 sum = 0;
#pragma unroll
    for (uint tap = 0; tap < 17; tap++) sum += tile[thread + tap] * constant(tap / 4)[tap % 4];
    uint4 bytes = __builtin_convertvector(sum * (1.0f / 17), uint4);
    store(output, at, bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24);
}
