// Structs of seven floats, copied whole, in a loop that strides over the grid.
// large: 4096 64 f:3670016 F:3670016 =524288
// small: 256 64 f:7168 F:7168 =1024
// operations: 1280
// gpu: 524288 128 f:58720256 F:58720256 =8388608
typedef struct { float at[3], speed[3], age; } Particle;
kernel void run(global const Particle *before, global Particle *after, int n) {
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) {
        Particle p = before[i];
        for (int axis = 0; axis < 3; axis++) {
            p.at[axis] += 0.1f * p.speed[axis];
            if (p.at[axis] > 1) p.at[axis] = 2 - p.at[axis], p.speed[axis] *= 0.5f;
        }
        p.age += 0.1f;
        after[i] = p;
    }
}
