// profiles: cl2.0-max
// options: -cl-std=CL2.0
typedef private image2d_t own_image;
kernel void a(private image2d_t image) {} // expect: opaque-type-misuse
kernel void b(own_image image) {} // expect: opaque-type-misuse
kernel void c(global write_only image3d_t image) {} // expect: opaque-type-misuse
kernel void d(private read_only pipe int ends) {} // expect: opaque-type-misuse
kernel void e(private sampler_t sampler, private int count) {}
