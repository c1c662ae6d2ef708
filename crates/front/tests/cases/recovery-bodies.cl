// A syntax error before a body does not hide the faults in it, and a lost `}` does not hide the next kernel.
// profiles: cl1.2-max
int scale(int a int b) // expect: invalid-source
{
    read_only int c = a * b; // expect: access-qualifier-on-non-image
    return c;
}

kernel void first(global int *out)
{
    if (out[0] > scale(1, 2) { // expect: invalid-source
        out[0] = ctz(1); // expect: language-version
    }
    for (int i = 0; i < 4 i++) { // expect: invalid-source
        out[i] = missing; // expect: invalid-source
        break;
    }
    for (int i = 0; i < 4 i++) out[i] = 0; // expect: invalid-source
    out[2] = ctz(2); // expect: language-version
    while (out[1]) {
        out[1]--;

kernel void second(global int *out, // expect: invalid-source
                   size_t count) // expect: kernel-argument-type
{
    out[0] = count;
}
