// One D2Q9 lattice-Boltzmann step (pull streaming, BGK collision) with a material mask.
// large: 1024x1024 64x1 f:9437184 u:1048576:16 F:9437184
// small: 128x64 64x1 f:73728 u:8192:16 F:73728
// gpu: 8192x6144 64x1 f:452984832 u:50331648:16 F:452984832
// operations: 90
constant int CX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int CY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant float W[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

kernel void run(global const float *prev, global const int *material, global float *next) {
    const int x = get_global_id(0), y = get_global_id(1);
    const int nx = get_global_size(0), ny = get_global_size(1), cell = y * nx + x;
    if (x == 0 || y == 0 || x == nx - 1 || y == ny - 1) return;
    float f[9], rho = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = prev[q * nx * ny + cell - CY[q] * nx - CX[q]];
        rho += f[q];
        ux += CX[q] * f[q];
        uy += CY[q] * f[q];
    }
    ux /= rho;
    uy /= rho;
    if (material[cell] == 0) ux = uy = 0;
    for (int q = 0; q < 9; q++) {
        float cu = 3 * (CX[q] * ux + CY[q] * uy);
        float eq = W[q] * rho * (1 + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
        next[q * nx * ny + cell] = f[q] + 1.7f * (eq - f[q]);
    }
}
