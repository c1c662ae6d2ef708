// Moves each element within its row of 4,096, by a key that is read from memory: a scatter that no proof follows.
// large: 1048576 - f:1048576 u:256:4096 F:1048576
// small: 16384 - f:16384 u:4:4096 F:16384
// operations: 2
kernel void run(global const float *in, global const uint *keys, global float *out) {
    uint i = get_global_id(0);
    out[i ^ keys[i / 4096]] = in[i];
}
