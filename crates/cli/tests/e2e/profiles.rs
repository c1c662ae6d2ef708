//! `clarify profile`.

use std::fs;

use crate::support::{CLARIFY, Folder, in_package};

fn clinfo(device: &str) -> String {
    fs::read_to_string(in_package(&format!("../front/tests/devices/{device}.clinfo"))).unwrap()
}

#[test]
fn a_capture_from_powershell_is_the_shipped_profile_and_judges_kernels() {
    let folder = Folder::of(&[("a.cl", "kernel void k(global half *p) { *p *= 2; }")]);
    let text = format!("\u{feff}{}", clinfo("nvidia-h200").replace('\n', "\r\n"));
    fs::write(folder.path("sent"), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(folder.clarify(&["profile", "capture", "sent", "--output", "gpu.toml"]).status, 0);
    let show = |name| folder.clarify(&["profile", "show", name]).stdout;
    assert_eq!(show("gpu.toml"), show("nvidia-h200"));
    assert_eq!(folder.check(&["--profile", "gpu.toml", "a.cl"]).findings[0]["profiles"][0], "nvidia-h200");
    assert!(folder.clarify(&["profile", "list"]).stdout.contains("\nnvidia-h200 "));
}

#[test]
fn one_of_several_devices_must_be_chosen() {
    let folder = Folder::of(&[("two", &(clinfo("intel-cpu") + &clinfo("nvidia-h200")))]);
    let unchosen = folder.clarify(&["profile", "capture", "two"]);
    assert!(unchosen.status == 2 && unchosen.stderr.contains("1  NVIDIA H200"), "{unchosen:#?}");
    for device in ["1", "h200"] {
        assert!(folder.clarify(&["profile", "capture", "two", "--device", device]).stdout.starts_with("# NVIDIA"));
    }
}

#[test]
fn an_inconsistent_device_is_refused_with_the_reason() {
    let folder = Folder::of(&[("odd", &clinfo("nvidia-h200").replace("__opencl_c_images:0xc00000", ""))]);
    let done = folder.clarify(&["profile", "capture", "odd"]);
    assert!(done.status == 2 && done.stderr.contains("needs `__opencl_c_images`"), "{done:#?}");
}

#[test]
fn a_driver_is_captured_as_it_describes_itself() {
    let folder = Folder::of(&[]);
    let captured = folder.clarify(&["run", "--as=nvidia-h200", "--", CLARIFY, "profile", "capture", "--name=gpu"]);
    let shipped = folder.clarify(&["profile", "show", "nvidia-h200"]).stdout;
    let features = |text: &str| text.lines().filter(|line| line.contains("__opencl_c_")).collect::<String>();
    assert!(captured.stdout.contains("name = \"gpu\"") && captured.stdout.contains("= 49152"), "{captured:#?}");
    assert_eq!(features(&captured.stdout), features(&shipped));
}
