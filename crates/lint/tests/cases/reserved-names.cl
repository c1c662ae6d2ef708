// Every kind of declaration can take a reserved name, and its uses are not reported again.
// profiles: cl1.2-max cl1.2-min
typedef unsigned int uint; // expect: reserved-name
typedef unsigned char uchar; // expect: reserved-name
typedef float2 complex;
enum { uniform, normal }; // expect: reserved-name
struct quad { int a; }; // expect: reserved-name
struct pair { float half; int local; }; // expect: reserved-name
float half(float x) { return x / 2; } // expect: reserved-name
int scaled(int private, int read_only) { return private * read_only; } // expect: reserved-name
void f(struct pair p, struct quad q, int n)
{
    uint u = uniform + p.half + p.local + half(1);
    int ulong = n, size_t = 2; // expect: reserved-name
    int ctz = 1, work_group_all = 2, atomic_int = 3, queue_t = 4, length = 5, dot = 6;
    int quad2, half4x4; // expect: reserved-name
}
void g(int n)
{
    int half = n / 2; // expect: reserved-name
    n = (half) + half * 2;
    for (int pipe = 0; pipe < n; pipe++) // expect: reserved-name
        n += pipe;
}
