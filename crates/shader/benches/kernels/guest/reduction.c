/* The summed luminance of each 256 pixels: within waves first, and then across them. */

KERNEL {
    __auto_type partial = SHARED(float, 0);
    float sum = wave_sum(dot(load_floats(input, 256 * group + thread), constant(0)));
    if (thread % WAVE == 0) partial[thread / WAVE] = sum;
    barrier();
    if (thread == 0) {
        for (uint wave = 1; wave < 256 / WAVE; wave++) sum += partial[wave];
        store(output, group, as(uint, sum));
    }
}
