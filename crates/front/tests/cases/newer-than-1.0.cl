// What OpenCL C 1.1 and 1.2 added.
// profiles: cl1.0-max cl1.1-max cl1.2-max
static int helper(int x) { return x; } // expect(cl1.0-max,cl1.1-max): language-version
extern constant int elsewhere; // expect(cl1.0-max,cl1.1-max): language-version
typedef float3 point; // expect(cl1.0-max): language-version

kernel void k(global int *p, global float4 *v, global char4 *bytes, image2d_t photo,
              image2d_array_t layers) // expect(cl1.0-max,cl1.1-max): language-version
{
    point a = 0;
    a.xyz = a.zyx;
    v[0].xyz = a; // expect(cl1.0-max): language-version
    a = vload3(0, (global float *)v); // expect(cl1.0-max): language-version
    atomic_inc(p); // expect(cl1.0-max): language-version
    p[2] = vec_step(int4); // expect(cl1.0-max): language-version
    atom_inc(p); // expect(cl1.0-max): missing-pragma
    bytes[0].x = 1; // expect(cl1.0-max): missing-pragma
    bytes[1] = 1;
    printf("%d", helper(1)); // expect(cl1.0-max,cl1.1-max): language-version
    p[0] = popcount(p[1]); // expect(cl1.0-max,cl1.1-max): language-version
    v[1] = read_imagef(photo, (int2)0); // expect(cl1.0-max,cl1.1-max): language-version
    p[1] = get_image_width(layers);
    int image1d_t = 0; // expect(cl1.2-max): reserved-name
}
