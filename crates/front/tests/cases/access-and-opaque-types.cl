// Where access qualifiers, images, samplers and events may stand.
// profiles: cl2.0-max cl3.0-max
// options: -cl-std=CL2.0
#define INPUT __read_only global
typedef read_only float fixed; // expect: access-qualifier-on-non-image
typedef image2d_t picture;
typedef write_only image2d_t target;
struct members {
    write_only int field; // expect: access-qualifier-on-non-image
    sampler_t how; // expect: opaque-type-misuse
    event_t done; // expect: opaque-type-misuse
};
event_t pending; // expect: opaque-type-misuse
global sampler_t shared = 0; // expect: opaque-type-misuse
const sampler_t nearest = CLK_FILTER_NEAREST;
read_only int result(void); // expect: access-qualifier-on-non-image
sampler_t choose(void); // expect: opaque-type-misuse
void sampled(read_only sampler_t how); // expect: access-qualifier-on-non-image
void buffer(INPUT float *in); // expect: access-qualifier-on-non-image
void after(global float *read_write out); // expect: access-qualifier-on-non-image
void pointed(image2d_t *image); // expect: opaque-type-misuse
void listed(sampler_t how[2]); // expect: opaque-type-misuse
void spaced(global image2d_t image); // expect: opaque-type-misuse
void qualified(const picture image); // expect: opaque-type-misuse
void repeated(write_only target image); // expect: invalid-access-qualifier
void reads(picture image);

void conflicting(write_only picture image) // expect: invalid-access-qualifier
{
    write_imagef(image, (int2)0, (float4)0);
}

kernel void k(picture in, target out, read_write image2d_t both, global fixed *p)
{
    p[0] = get_image_width(in) + get_image_width(out) + get_image_width(both);
    write_imagef(in, (int2)0, (float4)0); // expect: access-mismatch
    read_imageui(out, nearest, (float2)0); // expect: access-mismatch
    reads(out); // expect: access-mismatch
    reads(both); // expect: access-mismatch
    in = in; // expect: opaque-type-misuse
    picture copy = in; // expect: opaque-type-misuse
    reads(copy);
    local sampler_t how; // expect: opaque-type-misuse
    p = (write_only global float *)p; // expect: access-qualifier-on-non-image
}
