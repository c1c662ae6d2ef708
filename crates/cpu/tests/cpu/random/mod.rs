//! Random kernels must compute what a C compiler makes of them.

use std::process::Command;

use random_kernels::{ARGUMENT, GROUP_SIZE, GROUPS, WORDS};

use crate::harness::{Kernel, seeds, value, zeros};

fn run_as_c(source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernel.cl"), source).unwrap();
    std::fs::write(folder.path().join("host.c"), include_str!("host.c")).unwrap();
    let sizes = format!("-DGROUPS={GROUPS} -DGROUP_SIZE={GROUP_SIZE} -DWORDS={WORDS} -DARGUMENT={ARGUMENT}");
    let mut compiler = Command::new("cc");
    compiler.args(["-w", "-pthread", "host.c", "-o", "host"]).args(sizes.split(' ')).current_dir(&folder);
    assert!(compiler.status().unwrap().success());
    let output = Command::new(folder.path().join("host")).output().unwrap();
    assert!(output.status.success());
    output.stdout.chunks_exact(size_of::<u32>()).map(bytemuck::pod_read_unaligned).collect()
}

#[test]
fn random_kernels_agree_with_c() {
    for seed in seeds(0..5) {
        let source = random_kernels::program(seed);
        let agrees = std::panic::catch_unwind(|| {
            let (items, group) = (GROUPS * GROUP_SIZE, GROUP_SIZE as u64);
            let run =
                Kernel::new(&source).run(&[items as u64], &[group], &[zeros::<u32>(items * WORDS), value(ARGUMENT)]);
            assert_eq!(run.get::<u32>(0), run_as_c(&source));
        });
        assert!(agrees.is_ok(), "seed {seed} gave this kernel:\n{source}");
    }
}
