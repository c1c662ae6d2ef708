// root.spv is made from this:
//   clang-15 -target spir64 -O0 -Xclang -no-opaque-pointers -c -emit-llvm root.cl -o - | llvm-spirv-15 -o root.spv
kernel void root(global float4 *points) {
    float kept = points->x;
    if (kept > 0) points->z = sqrt(kept);
}
