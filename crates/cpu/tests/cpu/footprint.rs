//! The bytes that a launch touches.

use crate::harness::{Kernel, zeros};

#[test]
fn a_footprint_is_exact_whatever_the_pattern() {
    let source = "kernel void run(global int *a) {
        int i = get_global_id(0);
        if (i < 1000 && i != 500) a[i] = a[2000];
        if (i < 3) atomic_inc(&a[3000 + 2 * i]);
        if (i % 1000 == 0) a[1000] += a[4000 + i / 500];
    }";
    let footprint = Kernel::new(source).footprint(1500, &[zeros::<i32>(5000)]);
    assert_eq!(footprint.written, [0..2000, 2004..4004]);
    assert_eq!(footprint.read, [4000..4004, 8000..8004, 16000..16004, 16008..16012]);
    assert_eq!(footprint.updated, [12000..12004, 12008..12012, 12016..12020]);
}
