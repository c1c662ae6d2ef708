// Pipes and their functions.
// profiles: cl2.0-min cl2.0-max
// options: -cl-std=CL2.0
typedef struct { int id; float4 at; } packet;
typedef write_only pipe int sink;
struct holder { pipe int member; }; // expect: opaque-type-misuse
void forward(sink to, int value) { write_pipe(to, &value); }

kernel void relay(pipe packet from, write_only pipe int to, global int *out, pipe int numbers)
{
    packet one;
    reserve_id_t id = work_group_reserve_read_pipe(from, 4);
    if (is_valid_reserve_id(id)) read_pipe(from, id, get_local_id(0), &one);
    work_group_commit_read_pipe(from, id);
    id = CLK_NULL_RESERVE_ID;
    commit_write_pipe(to, reserve_write_pipe(to, 1));
    forward(to, get_pipe_num_packets(from) + get_pipe_max_packets(to));
    write_pipe(to, out);
    read_pipe(to, out); // expect: access-mismatch
    write_pipe(from, &one); // expect: access-mismatch
    reserve_read_pipe(to, 1); // expect: access-mismatch
    forward(numbers, 1); // expect: access-mismatch
    read_pipe(from, out); // expect: invalid-source
    read_pipe(out, out); // expect: invalid-source
    from = from; // expect: opaque-type-misuse
    pipe int copy; // expect: opaque-type-misuse
}

kernel void spaced(global pipe int p) {} // expect: opaque-type-misuse
kernel void twice(write_only sink p) {} // expect: invalid-access-qualifier
kernel void other(read_only sink p, global int *out) // expect: invalid-access-qualifier
{
    read_pipe(p, out);
}
