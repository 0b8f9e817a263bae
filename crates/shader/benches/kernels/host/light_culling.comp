shared uint bounds[2], reached[32];

void main() {
    uint depth = input_words[256 * group + thread];
    if (thread < 32) reached[thread] = 0;
    if (thread == 0) bounds[0] = -1, bounds[1] = 0;
    barrier();
    atomicMin(bounds[0], depth);
    atomicMax(bounds[1], depth);
    barrier();
    vec3 low = vec3((group & 255) / 256.0, (group >> 8 & 127) / 128.0, uintBitsToFloat(bounds[0]));
    vec3 high = vec3(low.x + 1 / 256.0, low.y + 1 / 128.0, uintBitsToFloat(bounds[1]));
    for (uint light = thread; light < 1024; light += 256) {
        vec4 sphere = table[light];
        vec3 gap = max(max(low - sphere.xyz, sphere.xyz - high), 0);
        float radius = sphere.w * constants[0].x * 0.125;
        if (dot(gap, gap) < radius * radius) atomicOr(reached[light / 32], 1u << light % 32);
    }
    barrier();
    if (thread < 32) output_words[32 * group + thread] = reached[thread];
}
