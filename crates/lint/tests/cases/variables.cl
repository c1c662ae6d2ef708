// Where a variable may be, and what it may start as.
// profiles: cl1.2-min cl3.0-max
enum { COUNT = 4 };
constant int size = 4;
constant int doubled = 2 * COUNT, *constant pointer = &size;
constant float4 axis = (float4)(1.0f, 0.0f, 0.0f, 0.0f);
const float scale = 2.0f; // expect: program-scope-variable
static const int table[2] = { 1, 2 }; // expect: program-scope-variable
constant char *name = "name"; // expect: program-scope-variable
constant int unset; // expect: constant-initializer
extern constant int elsewhere;
constant float root = sqrt(2.0f); // expect: constant-initializer
float helper(int n)
{
    local int tile[4]; // expect: local-variable
    constant int fixed = 1; // expect: local-variable
    local int *cell = tile;
    return scale * table[n] + *cell + fixed + unset + root;
}
kernel void k(global int *out, int n)
{
    local int zero = 0; // expect: local-variable
    constant int fine = 1;
    constant int given = n; // expect: constant-initializer
    constant int empty; // expect: constant-initializer
    for (int i = 0; i < n; i++) {
        local float sum; // expect: local-variable
        constant int inner = 2; // expect: local-variable
        sum = inner + zero;
    }
    const int four = 4;
    int a[n]; // expect: variable-length-array
    int b[four]; // expect: variable-length-array
    int c[size]; // expect: variable-length-array
    local int d[get_local_size(0)]; // expect: variable-length-array
    int e[COUNT * sizeof n + (int)2.0f + vec_step(int4)];
    out[0] = a[0] + b[0] + c[0] + d[0] + e[0] + sizeof a;
}
