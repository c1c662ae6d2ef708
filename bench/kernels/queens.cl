// Backtracking: each work-item places ten queens from its own start, with a private stack.
// large: 4000 - U:4000 =10
// small: 64 - U:64 =6
// operations: 30000
// gpu: 1000000 - U:1000000 =10
typedef struct { uint columns, left, right, untried; } Row;
kernel void run(global uint *solutions, int n) {
    Row rows[16];
    uint all = (1u << n) - 1, start = get_global_id(0), count = 0;
    int depth = 0;
    rows[0] = (Row){0, 0, 0, 1u << start % n};
    while (depth >= 0) {
        Row row = rows[depth];
        if (!row.untried) { depth--; continue; }
        uint queen = row.untried & -row.untried;
        rows[depth].untried ^= queen;
        Row next = {row.columns | queen, (row.left | queen) << 1, (row.right | queen) >> 1, 0};
        next.untried = all & ~(next.columns | next.left | next.right);
        if (depth == 0) next.untried &= 1u << start / n % n;
        if (next.columns == all) count++;
        else rows[++depth] = next;
    }
    solutions[start] = count;
}
