// Only C99's integer constant expressions give a length everywhere.
// profiles: cl1.2-max
int length(void);
void takes(int n, int values[n]); // expect: variable-length-array
void f(int n)
{
    const int copy = n;
    int a[copy]; // expect: variable-length-array
    int b[length()]; // expect: variable-length-array
    int c[2][n]; // expect: variable-length-array
    typedef int row[n]; // expect: variable-length-array
    row r;
    int d[max(1, 2)]; // expect: variable-length-array
    int g[1 ? 2 : 3], h['a'], i[(int)2.5f];
    struct { int cells[n]; } s; // expect: variable-length-array
    s.cells[0] = a[0] + c[0][0] + r[0];
}
