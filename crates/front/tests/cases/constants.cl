// What constant expressions come to, and the types of expressions.
// profiles: cl1.2-max cl3.0-max
#define HOLDS(x) _Static_assert(x, #x)
#define HAS_TYPE(x, T) HOLDS(_Generic(x, T: 1, default: 0))

HAS_TYPE(2147483647, int);
HAS_TYPE(2147483648, long);
HAS_TYPE(0x80000000, uint);
HAS_TYPE(0x100000000u, ulong);
HAS_TYPE(1L + 1u, long);
HAS_TYPE((char)1 << 1L, int);
HAS_TYPE((ushort)1 + (uchar)1, int);
HAS_TYPE(1.0f + 1UL, float);
HAS_TYPE(1.0f + 1.0, double);
HAS_TYPE('a', int);
HAS_TYPE(true, bool);
HAS_TYPE(1 ? 1u : -1, uint);
HAS_TYPE((double2)(1) < 2, long2);
HAS_TYPE(!(uchar4)(1), char4);
HAS_TYPE(-(uchar4)(1), uchar4);
HAS_TYPE((float4)(1) && 2, int4);
HAS_TYPE((short4)(1) << (uint4)(1), short4);
HAS_TYPE((int2)(1) ? 1.0f : 2, float2);
HAS_TYPE(((float3)(1)).hi, float2);
HAS_TYPE((float4)(1, 2, 3, 4).xy, float2);

HOLDS(010 == 8 && 0b101 == 5 && 0XfF == 255);
HOLDS('\377' == -1 && '\x41' == 65 && '\n' == 10 && '\'' == 39);
HOLDS(-7 / 2 == -3 && -7 % 2 == -1 && -7 >> 1 == -4 && -7u >> 28 == 15);
HOLDS(1 << 33 == 2 && 1L << 33 == 8589934592);
HOLDS(-1 > 0u && -1L < 0u);
HOLDS((uchar)300 == 44 && (char)200 == -56 && (bool)256 == 1 && (bool)0.5f == 1);
HOLDS((int)-2.9f == -2 && (long)(float)16777217 == 16777216);
HOLDS(0x1.8p1f == 3 && 0x1p-149f > 0 && 0x.8p0 == 0.5 && 0.1f != 0.1 && 1.e1f == 10);
HOLDS(NAN != NAN && INFINITY > FLT_MAX);
HOLDS((0 && 1 / 0) == 0 && (1 ? 2 : 1 / 0) == 2 && (0 ?: 5) == 5);
HOLDS(sizeof "ab" "c" == 4 && sizeof("\u00e9") == 3 && sizeof(int[2][3]) == 24);
HOLDS(sizeof(float3) == 16 && __alignof__(long16) == 128 && vec_step(char3) == 4 && vec_step(1.0f) == 1);

enum colour { RED, GREEN = 5, BLUE };
enum sign { MINUS = -1 };
enum __attribute__((packed)) small { SMALL = 200 };
HOLDS(BLUE == 6 && (enum colour)-1 > 0 && (enum sign)-1 < 0 && sizeof(enum small) == 1);

struct padded { char a; float4 b; short c; };
struct __attribute__((packed)) tight { char a; int b; int c __attribute__((aligned(2))); };
typedef struct { char a; } __attribute__((aligned(32))) wide;
union either { char a[5]; int b; };
struct nested { int a; struct { char b; union { short c; long d; }; }; struct padded e[2]; };
#pragma pack(push, 2)
struct capped { char a; long b; };
#pragma pack(pop)
struct uncapped { char a; long b; };
HOLDS(sizeof(struct padded) == 48 && sizeof(struct tight) == 10 && sizeof(wide) == 32 && sizeof(union either) == 8);
HOLDS(sizeof(struct capped) == 10 && sizeof(struct uncapped) == 16);
HOLDS(__builtin_offsetof(struct nested, d) == 16 && __builtin_offsetof(struct nested, e[1].c) == 112); // expect: vendor-only
HOLDS((size_t)&((struct padded *)0)->c == 32);

constant int sparse[] = {1, [5] = 2, 3, [2] = 4};
constant int rows[][2] = {1, 2, {3}, 4};
constant struct padded elided[] = {1, 2.0f, 3, 4};
constant char text[] = {"four"};
HOLDS(sizeof sparse == 28 && sizeof rows == 24 && sizeof elided == 96 && sizeof text == 5);
