// Local memory counts padding; constant variables count only where they are used.
// profiles: cl1.0-max cl1.2-max
kernel void crossing(void)
{
    local int a[4096];
    local char b[1]; // expect(cl1.0-max): local-memory-limit
    local int c[4095];
    local char d[1]; // expect(cl1.2-max): local-memory-limit
    local char e[1];
}
typedef constant int *table;
constant int one = 1, other = 2;
const sampler_t nearest = CLK_FILTER_NEAREST;
int read_one(void) { return one; }
kernel void eight(table a, table b, table c, table d, table e, table f, table g, table h, image2d_t i, global int *o)
{
    *o = read_imagei(i, nearest, (int2)0).x + "text"[*a];
}
kernel void and_one(table a, table b, table c, table d, table e, table f, table g, table h) // expect: constant-argument-limit
{
    read_one();
}
kernel void
nine(table a, table b, table c, table d, table e, table f, table g, table h, // expect: constant-argument-limit
     table i) {}
void no_kernel(table a, table b, table c, table d, table e, table f, table g, table h, table i) {}
