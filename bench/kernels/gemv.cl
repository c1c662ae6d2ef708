// Matrix times vector with a row for each work-item: neighbours are a whole row apart.
// large: 4096 - f:8388608 f:2048 F:4096 =2048
// small: 256 - f:32768 f:128 F:256 =128
// operations: 2048
kernel void run(global const float *matrix, global const float *x, global float *y, int columns) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < columns; j++) sum += matrix[row * columns + j] * x[j];
    y[row] = sum;
}
