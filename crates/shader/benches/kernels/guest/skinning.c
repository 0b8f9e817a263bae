/* Moves a position and a normal by four of 64 bones, each three rows of the table. */

KERNEL {
    uint vertex = 256 * group + thread;
    float4 position = load_floats(input, 3 * vertex), normal = load_floats(input, 3 * vertex + 1);
    float4 weights = load_floats(input, 3 * vertex + 2), rows[3] = {0, 0, 0};
    uint bones = as(uint, (float)normal.w);
    position.w = 1, normal.w = 0;
#pragma unroll
    for (uint n = 0; n < 4; n++)
        for (uint row = 0; row < 3; row++) rows[row] += load_floats(table, 3 * (bones >> 6 * n & 63) + row) * weights[n];
    float4 moved = {dot(rows[0], position), dot(rows[1], position), dot(rows[2], position), 1};
    float4 turned = {dot(rows[0], normal), dot(rows[1], normal), dot(rows[2], normal), 0};
    store4(output, 2 * vertex, moved);
    store4(output, 2 * vertex + 1, turned * __builtin_amdgcn_rsqf(dot(turned, turned)));
}
