use super::full_kernel;
use crate::harness::zeros;

#[test]
fn queries_answer_in_every_dimension_and_beyond() {
    let source = "kernel void run(global ulong8 *out) {
        uint d = get_local_linear_id() % 5;
        out[get_global_linear_id()] = (ulong8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d),
            get_local_size(d), get_enqueued_local_size(d), get_num_groups(d), get_work_dim() + get_global_offset(d));
    }";
    let (global, local) = ([6, 4, 6, 1, 1], [3, 2, 2, 1, 1]);
    let answers = full_kernel(source).run(&global[..3], &local[..3], &[zeros::<[u64; 8]>(144)]).get::<[u64; 8]>(0);
    for (index, answer) in (0..).zip(answers) {
        let id = [index % 6, index / 6 % 4, index / 24, 0, 0];
        let d = ((id[0] % 3 + 3 * (id[1] % 2) + 6 * (id[2] % 2)) % 5) as usize;
        let (id, global, local) = (id[d], global[d], local[d]);
        assert_eq!(answer, [id, id % local, id / local, global, local, local, global / local, 3]);
    }
}
