// One step of heat flow on a 3D grid, in double precision: a seven-point stencil.
// large: 256x128x128 - f:4194304 F:4194304
// small: 32x16x16 - f:8192 F:8192
// operations: 28
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void run(global const float *now, global float *next) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int nx = get_global_size(0), ny = get_global_size(1), nz = get_global_size(2), at = (z * ny + y) * nx + x;
    double here = now[at], flow = 0;
    if (x > 0) flow += now[at - 1] - here;
    if (x < nx - 1) flow += now[at + 1] - here;
    if (y > 0) flow += now[at - nx] - here;
    if (y < ny - 1) flow += now[at + nx] - here;
    if (z > 0) flow += now[at - nx * ny] - here;
    if (z < nz - 1) flow += now[at + nx * ny] - here;
    next[at] = here + 0.125 * flow;
}
