shared float partial[64];

void main() {
    float sum = subgroupAdd(dot(input_floats[256 * group + thread], constants[0]));
    if (gl_SubgroupInvocationID == 0) partial[gl_SubgroupID] = sum;
    barrier();
    if (thread == 0) {
        for (uint wave = 1; wave < gl_NumSubgroups; wave++) sum += partial[wave];
        output_words[group] = floatBitsToUint(sum);
    }
}
