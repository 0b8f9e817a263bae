shared vec4 tile[272];

vec4 unpack(uint pixel) {
    return vec4(pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255, pixel >> 24);
}

void main() {
    uint at = 256 * group + thread;
    tile[thread] = unpack(input_words[at]);
    if (thread < 16) tile[256 + thread] = unpack(input_words[at + 256]);
    barrier();
    vec4 sum = vec4(0);
    for (uint tap = 0; tap < 17; tap++) sum += tile[thread + tap] * constants[tap / 4][tap % 4];
    uvec4 bytes = uvec4(sum * (1.0 / 17));
    output_words[at] = bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}
