/* The prefix sums of each 1,024 integers, four to a thread. */

KERNEL {
    __auto_type totals = SHARED(uint, 0);
    uint4 sums = load4(input, 256 * group + thread);
    sums.y += sums.x, sums.z += sums.y, sums.w += sums.z;
    uint through = wave_prefix_sum(sums.w);
    if (thread % WAVE == WAVE - 1) totals[thread / WAVE] = through;
    barrier();
    uint before = through - sums.w;
    for (uint wave = 0; wave < 256 / WAVE - 1; wave++) {
        uint total = totals[wave];
        before += wave < thread / WAVE ? total : 0;
    }
    store4(output, 256 * group + thread, sums + before);
}
