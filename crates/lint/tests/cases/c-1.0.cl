// The oldest languages, where a construct may break two rules and gets the more specific.
// profiles: cl1.0-min cl1.1-min cl1.2-min
static int counter; // expect(cl1.0-min,cl1.1-min): language-version // expect: program-scope-variable
static inline int one(void) { return 1; } // expect(cl1.0-min,cl1.1-min): language-version
inline int two(void) { return 2; } // expect: inline-without-definition
__inline int three(void) { return 3; } // expect: inline-without-definition
kernel void k(global float *out, float4 v, int n)
{
    double d = 0.5; // expect(cl1.0-min,cl1.1-min): missing-extension // expect(cl1.2-min): missing-feature // expect: double-literal
    out[0] = d * one() * two() * three() + sqrt(n) + sqrt(d);
    long long wide; // expect: reserved-name
    out[4] = v.lo[1]; // expect: vector-subscript
}
void anywhere(global int *g)
{
    generic int *p = g; // expect: language-version
    vstore2((int2)*p, 0, p);
}
