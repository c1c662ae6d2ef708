// A syntax error hides no later fault and causes none.
// profiles: cl1.2-max
struct point { float x, y; } // expect: invalid-source
struct size { int width + 1; int height; }; // expect: invalid-source
int broken(int a, int b c) { return a + b; } // expect: invalid-source
} // expect: invalid-source

kernel void first(global int *out, struct size size)
{
    int a = 1 // expect: invalid-source
    int b = (a + ; // expect: invalid-source
    int c = 2 +* , d = 3; // expect: invalid-source
    out[0] = a + b + c + d + broken(1, 2) + size.width + size.height;
    for (int i = 0; i < ; i++) { out[i] = i; } // expect: invalid-source
    if (a b) { a = 1; } else { a = 2; } // expect: invalid-source
    int list[] = {1, 2 3}; // expect: invalid-source
    out[1] = list[0] + sizeof list;
    a = max(a, b; // expect: invalid-source
    float local = 1; // expect: reserved-name
    out[2] = local * 2;
    out = &a; // expect: address-space-mismatch
}

kernel void unfinished(global int *out)
{
    if (*out) {
        *out = 1; // expect: invalid-source
