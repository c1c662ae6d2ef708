// Stores each element at a place that a multiplication picks.
// large: 1048576 - f:1048576 F:1048576
// small: 16384 - f:16384 F:16384
// operations: 2
kernel void run(global const float *in, global float *out) {
    uint i = get_global_id(0);
    out[i * 40503u % get_global_size(0)] = in[i];
}
