// profiles: cl1.2-max
#if defined(__has_builtin) && __has_builtin(__builtin_expect)
#define likely(x) __builtin_expect(x, 1)
#else
#define likely(x) (x)
#endif
#define HAS(name) __has_builtin(name)
#if HAS(__builtin_clz)
#define HAVE_CLZ
#endif
#if !__has_builtin(__builtin_unreachable)
#define __builtin_unreachable()
#endif
kernel void k(global int *p)
{
    if (likely(p[0]))
        __builtin_unreachable();
    p[1] = __builtin_expect(p[1], 0); // expect: vendor-only
#ifdef HAVE_CLZ
#if 1
#endif
    p[2] = __builtin_clz(p[2]);
    p[3] = __builtin_ctz(p[3]); // expect: vendor-only
#endif
    p[4] = __builtin_clz(p[4]); // expect: vendor-only
}
