// Conditions that every work-item of a group agrees on, and work-items that meet again in time.
// profiles: cl1.0-min cl3.0-max
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
typedef struct { int id, count; } item;
item make(int count) { item it = { get_local_id(0), count }; return it; }
int total(int mine, local int *tile) { tile[get_local_id(0)] = mine; SYNC; return tile[0]; }
int second(int a, int b) { return b; }
void set(int *out) { *out = 1; }
kernel void values(global int *data, local int *tile, int n)
{
    int id = get_local_id(0), i = id;
    if (get_group_id(0) >= get_num_groups(0) - get_local_size(0) + get_global_size(0)) return;
    if (n > data[get_group_id(0)] + tile[0]) SYNC;
    for (i = 0; i < n; i++) SYNC;
    if (total(id, tile) + second(id, n)) SYNC;
    if (get_global_id(0) / get_local_size(0) + (get_global_id(0) - id)) SYNC;
    item a = { id, n }, b = make(n), c;
    c.id = id;
    c.count = n;
    int2 at = (int2)(id, n);
    int pair[2] = { id, n };
    if (a.count + b.count + c.count + at.y + pair[1]) SYNC;
    i = id;
    set(&i);
    if (i + sizeof(data[id])) SYNC;
    if (id) mem_fence(CLK_LOCAL_MEM_FENCE);
}
kernel void flow(global int *data, int n)
{
    int id = get_local_id(0);
    for (int i = 0; i < n; i++) {
        for (int j = id; j < n; j++)
            if (data[j]) break;
        switch (id) { case 0: data[0] = 1; break; case 1: if (data[id]) break; }
        do { if (id) break; data[1] = 1; } while (0);
        SYNC;
        if (id) continue;
        data[i] = 0;
    }
    if (n == 1) {
        if (id) return;
        data[0] = 0;
        return;
    }
    SYNC;
    if (n == 2) { if (id) return; } else { SYNC; }
}
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void rows(int n)
{
    if (get_global_id(1) + get_global_id(0) / 64 + (get_global_id(0) >> 7) >= n) return;
    SYNC;
}
