/* Finds the depth range of a tile of 256 pixels, and which of 1,024 spheres of light reach its box. */

#define atomic(name, place, value) __atomic_fetch_##name(place, value, __ATOMIC_RELAXED)

KERNEL {
    __auto_type bounds = SHARED(uint, 0);
    __auto_type reached = SHARED(uint, 16);
    uint depth = load(input, 256 * group + thread);
    if (thread < 32) reached[thread] = 0;
    if (thread == 0) bounds[0] = -1, bounds[1] = 0;
    barrier();
    atomic(min, bounds, depth);
    atomic(max, bounds + 1, depth);
    barrier();
    float4 low = {(group & 255) / 256.0f, (group >> 8 & 127) / 128.0f, as(float, (uint)bounds[0]), 0};
    float4 high = {low.x + 1 / 256.0f, low.y + 1 / 128.0f, as(float, (uint)bounds[1]), 0};
#pragma nounroll
    for (uint light = thread; light < 1024; light += 256) {
        float4 sphere = load_floats(table, light);
        float4 gap = __builtin_elementwise_max(__builtin_elementwise_max(low - sphere, sphere - high), (float4)0);
        float radius = sphere.w * constant(0).x * 0.125f;
        gap.w = 0;
        if (dot(gap, gap) < radius * radius) atomic(or, reached + light / 32, 1u << light % 32);
    }
    barrier();
    if (thread < 32) store(output, 32 * group + thread, reached[thread]);
}
