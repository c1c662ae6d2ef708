// Finds the nearest of 64 centres for points of 8 features, stored point by point.
// large: 262144 - f:2097152 f:512 U:262144 =64
// small: 512 - f:4096 f:512 U:512 =64
// operations: 1152
kernel void run(global const float *points, constant float *centres, global uint *nearest, int count) {
    int me = get_global_id(0), best = 0;
    float least = INFINITY;
    for (int c = 0; c < count; c++) {
        float distance = 0;
        for (int f = 0; f < 8; f++) {
            float d = points[me * 8 + f] - centres[c * 8 + f];
            distance += d * d;
        }
        if (distance < least) least = distance, best = c;
    }
    nearest[me] = best;
}
