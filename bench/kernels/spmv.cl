// Sparse matrix times vector with ragged rows: gathers under a divergent loop.
// large: 131072 128 u:131072:33 u:4194304:131072 f:4194304 f:131072 F:131072
// small: 2048 128 u:2048:33 u:65536:2048 f:65536 f:2048 F:2048
// gpu: 8388608 128 u:8388608:33 u:268435456:8388608 f:268435456 f:8388608 F:8388608
// operations: 16
kernel void run(global const int *length, global const int *column, global const float *value,
                global const float *x, global float *y) {
    int row = get_global_id(0), rows = get_global_size(0);
    float sum = 0;
    for (int k = 0; k < length[row]; k++) sum += value[k * rows + row] * x[column[k * rows + row]];
    y[row] = sum;
}
