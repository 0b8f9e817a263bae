void main() {
    uint vertex = 256 * group + thread;
    vec4 position = input_floats[3 * vertex], normal = input_floats[3 * vertex + 1];
    vec4 weights = input_floats[3 * vertex + 2], rows[3] = {vec4(0), vec4(0), vec4(0)};
    uint bones = floatBitsToUint(normal.w);
    position.w = 1, normal.w = 0;
    for (uint n = 0; n < 4; n++)
        for (uint row = 0; row < 3; row++) rows[row] += table[3 * (bones >> 6 * n & 63) + row] * weights[n];
    vec4 moved = vec4(dot(rows[0], position), dot(rows[1], position), dot(rows[2], position), 1);
    vec4 turned = vec4(dot(rows[0], normal), dot(rows[1], normal), dot(rows[2], normal), 0);
    output_floats[2 * vertex] = moved;
    output_floats[2 * vertex + 1] = turned * inversesqrt(dot(turned, turned));
}
