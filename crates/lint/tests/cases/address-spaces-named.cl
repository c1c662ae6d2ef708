// Without the generic space a plain pointer is private.
// profiles: cl3.0-min cl3.0-max cl3.1-min
// options: -cl-std=CL3.0
void plain(int *p);
void array(int p[]);
int *back(global int *p) { return p; } // expect(cl3.0-min,cl3.1-min): address-space-mismatch
int counter; // expect(cl3.0-min,cl3.1-min): program-scope-variable
global int total = 0; // expect(cl3.0-min,cl3.1-min): program-scope-variable
extern int elsewhere; // expect(cl3.0-min,cl3.1-min): program-scope-variable
local int shared; // expect: local-variable
private int own; // expect: program-scope-variable
kernel void k(global int *g, local int *l, constant int *c)
{
    static int calls; // expect(cl3.0-min,cl3.1-min): program-scope-variable
    static constant int fixed = 1;
    int x = counter + total + calls, *p = &x;
    plain(g); // expect(cl3.0-min,cl3.1-min): address-space-mismatch
    array(g); // expect: address-space-mismatch
    plain(&x);
    p = (int *)l; // expect(cl3.0-min,cl3.1-min): address-space-mismatch
    g = (global int *)p; // expect(cl3.0-min,cl3.1-min): address-space-mismatch
    g = p; // expect: address-space-mismatch
    g = l; // expect: address-space-mismatch
    g = (global int *)l; // expect: address-space-mismatch
    const int *q = c; // expect: address-space-mismatch
    c = (constant int *)g; // expect: address-space-mismatch
    char *text = "text"; // expect: address-space-mismatch
    x = g == l; // expect: address-space-mismatch
    x = *(x ? g : c); // expect: address-space-mismatch
    vstore2((int2)0, 0, c); // expect: address-space-mismatch
    atomic_add(&x, 1); // expect: address-space-mismatch
    async_work_group_copy(g, g, 1, 0); // expect: address-space-mismatch
    g = 0;
    l = NULL;
}
