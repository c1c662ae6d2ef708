//! `clarify run --as`.

use std::fs;

use clarify_front::Profile;
use expect_test::expect;
use tempfile::NamedTempFile;

use crate::support::{Done, Finish, Program, clarify};

fn limits(flags: &[&str]) -> Done {
    let program = Program::build("programs/limits.c");
    // Its calls are meant to fail, which the host rules would report.
    let done = clarify(&["run", "--checks", "source,bounds"]).args(flags).arg(&program).arg("good").finish();
    assert_eq!(done.status, 0, "{done:?}");
    done
}

#[test]
fn the_program_is_held_to_the_profile() {
    let done = limits(&["--as", "cl1.2-min"]);
    expect![[r#"
        Clarify CPU as cl1.2-min
        OpenCL C 1.2 Clarify
        images 0, doubles 0
        taken for a CPU: 0
        a CPU: -1
        a GPU: 0
        a query of 3.0: -30
        told: clCreateCommandQueueWithProperties failed with -59: the call needs OpenCL 2.0, and the device has 1.2
        a call of 2.0: -59
        told: clEnqueueNDRangeKernel failed with -55: the local size [512, 1, 1] exceeds the device's [256, 256, 256]
        a group of 512: -55
        told: clEnqueueNDRangeKernel failed with -63: a global size of 0 needs OpenCL 2.1, and the device has 1.2
        no work-items: -63
        told: clEnqueueNDRangeKernel failed with -5: argument 0 (`table`) of `k` has 131072 bytes, more than 65536
        128 KiB of constants: -5
        told: clEnqueueNDRangeKernel failed with -5: the kernel needs 65536 bytes of local memory, more than 32768
        64 KiB of local memory: -5
    "#]]
    .assert_eq(&done.stdout);
    assert!(!done.stderr.contains("not checked"), "{done:?}");
}

#[test]
fn the_device_itself_takes_all_of_that() {
    expect![[r#"
        Clarify CPU
        OpenCL C 1.2 Clarify
        images 1, doubles 1
        taken for a CPU: 0
        a CPU: 0
        a GPU: 0
        a query of 3.0: 0
        a call of 2.0: 0
        a group of 512: 0
        no work-items: 0
        128 KiB of constants: 0
        64 KiB of local memory: 0
    "#]]
    .assert_eq(&limits(&[]).stdout);
}

#[test]
fn what_the_device_cannot_run_is_named_and_not_advertised() {
    let mut profile = Profile::builtin();
    profile.extensions.insert("cl_nv_pragma_unroll".into());
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, profile.to_toml().unwrap()).unwrap();
    let done = limits(&["--as", file.path().to_str().unwrap()]);
    assert!(done.stderr.contains("does not offer: cl_nv_pragma_unroll\n"), "{done:?}");

    let builds = Program::build("programs/builds.c");
    let mut run = clarify(&["run", "--checks", "none", "--as"]);
    run.arg(file.path()).arg(&builds).arg("good").env("KERNEL", "#ifdef cl_nv_pragma_unroll\n#error\n#endif");
    // Only a compilation that fails is counted as a program.
    assert!(run.finish().stderr.contains(" in 0 programs"));
}

#[test]
fn narrow_addresses_and_unknown_names_are_refused() {
    let mut profile = Profile::builtin();
    profile.limits.address_bits = 32;
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, profile.to_toml().unwrap()).unwrap();
    for (name, reason) in [(file.path().to_str().unwrap(), "32-bit addresses"), ("cl1.2-mni", "`cl1.2-min`?")] {
        let done = clarify(&["run", "--as", name, "--", "echo", "ran"]).finish();
        assert_eq!((done.status, done.stdout.as_str()), (125, ""));
        assert!(done.stderr.contains(reason), "{done:?}");
    }
}
