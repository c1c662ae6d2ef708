// What a literal's type does to vectors and calls, with and without `double`.
// profiles: cl1.1-max cl1.2-min cl1.2-max
#define HALF 0.5
#define UNUSED 0.25
#if 0
constant float skipped = 1.0;
#endif
void f(float x, int n, uint u, float4 v, int4 i, uint4 w, float2 p, short4 s, uchar4 c, char k, long l)
{
    x = HALF; // expect(cl1.1-max,cl1.2-min): double-literal
    x = 1e3 + 0x1p2; // expect(cl1.1-max,cl1.2-min): double-literal
    x = M_PI_F + FLT_MAX + MAXFLOAT + INFINITY + NAN + HUGE_VALF;
    v = v * 0.5; // expect(cl1.1-max,cl1.2-min): double-literal // expect(cl1.2-max): vector-conversion
    v *= 0.5; // expect(cl1.1-max,cl1.2-min): double-literal // expect(cl1.2-max): vector-conversion
    v = (float4)(0.5); // expect(cl1.1-max,cl1.2-min): double-literal
    v = v * 2 + n + l;
    v = 1;
    w = w + 1;
    s = s << 1;
    i = i + 1u; // expect: vector-conversion
    i = i * 1.0f; // expect: vector-conversion
    i = i + l; // expect: vector-conversion
    s = s + 1; // expect: vector-conversion
    s = s + (short)1;
    i = w; // expect: vector-conversion
    i = (int4)w; // expect: vector-conversion
    v = (float4)(i); // expect: vector-conversion
    v = v + i; // expect: vector-conversion
    v += i; // expect: vector-conversion
    p = v; // expect: vector-conversion
    v = n ? v : i; // expect: vector-conversion
    v = (float4)(i.xy, p); // expect: vector-conversion
    i = v < i; // expect: vector-conversion
    v = fmax(v, i); // expect: vector-conversion
    v = pow(v, 2.0f); // expect: vector-conversion
    v = mad(v, x, v); // expect: vector-conversion
    v = fmax(v, x) + clamp(v, 0.0f, 1.0f) + mix(v, v, x) + step(x, v) + ldexp(v, n);
    v = fmax(v, 0);
    v = convert_float4(i) + as_float4(w);
    x = v; // expect: invalid-source
    x = v[0]; // expect: vector-subscript
    v[n] = x; // expect: vector-subscript
    x = max(x, 0); // expect: ambiguous-call
    n = min(n, u); // expect: ambiguous-call
    n = min(get_global_id(0), 4); // expect: ambiguous-call
    x = clamp(x, 0, 1); // expect: ambiguous-call
    x = sqrt(n); // expect(cl1.1-max,cl1.2-max): ambiguous-call
    x = pow(x, 2) + fmax(x, 0) + native_sqrt(n);
    n = max(k, 0); // expect: ambiguous-call
    n = abs(k) + mul24(n, 2);
    n = abs(x); // expect: ambiguous-call
}
