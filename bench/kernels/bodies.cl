// Moves bodies that are kept as records of six floats.
// large: 524288 - f:3145728 F:3145728
// small: 1024 - f:6144 F:6144
// operations: 9
kernel void run(global const float *before, global float *after) {
    size_t at = 6 * get_global_id(0);
    for (int axis = 0; axis < 3; axis++) {
        float speed = 0.99f * before[at + 3 + axis];
        after[at + axis] = before[at + axis] + 0.01f * speed;
        after[at + 3 + axis] = speed;
    }
}
