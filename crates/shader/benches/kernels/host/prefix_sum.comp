shared uint totals[64];

void main() {
    uvec4 sums = input_quads[256 * group + thread];
    sums.y += sums.x, sums.z += sums.y, sums.w += sums.z;
    uint through = subgroupInclusiveAdd(sums.w);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) totals[gl_SubgroupID] = through;
    barrier();
    uint before = through - sums.w;
    for (uint wave = 0; wave < gl_NumSubgroups - 1; wave++) {
        uint total = totals[wave];
        before += wave < gl_SubgroupID ? total : 0;
    }
    output_quads[256 * group + thread] = sums + before;
}
