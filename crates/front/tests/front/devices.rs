//! Profiles from what `clinfo` printed for real devices.

use clarify_front::{ClinfoError, DeviceInfo, Feature, Profile, Version, read_clinfo};
use expect_test::expect_file;

const INTEL: &str = include_str!("../devices/intel-cpu.clinfo");
const NVIDIA: &str = include_str!("../devices/nvidia-h200.clinfo");
const POCL: &str = include_str!("../devices/pocl-cpu.clinfo");

fn device(text: &str) -> Result<DeviceInfo, ClinfoError> {
    read_clinfo(text)?.remove(0)
}

fn profile(text: &str) -> Profile {
    Profile::from_device(&device(text).unwrap()).unwrap()
}

#[test]
fn the_shipped_devices_are_what_their_drivers_reported() {
    for (name, text) in [("intel-cpu", INTEL), ("nvidia-h200", NVIDIA), ("pocl-cpu", POCL)] {
        let stored = Profile { name: name.into(), ..profile(text) }.to_toml().unwrap();
        expect_file![format!("{}/profiles/{name}.toml", env!("CARGO_MANIFEST_DIR"))].assert_eq(&stored);
    }
    let nvidia = profile(NVIDIA);
    assert_eq!(nvidia.features, [Feature::Int64, Feature::Images, Feature::Fp64, Feature::Image3dWrites].into());
    assert_eq!((nvidia.limits.local_memory, nvidia.limits.constant_arguments), (49152, 9));
}

#[test]
fn text_from_a_mail_reads_as_the_original() {
    let wrapped = NVIDIA.replace(" cl_khr", "\n cl_khr").replace('\n', "\r\n> ");
    assert_eq!(profile(&format!("Hello,\r\n> $ clinfo --raw\r\n> {wrapped}\r\nThanks")), profile(NVIDIA));
}

#[test]
fn plain_text_gives_what_raw_text_gives() {
    let plain = include_str!("../devices/pocl-3.1.plain");
    let raw = profile(include_str!("../devices/pocl-3.1.clinfo"));
    assert_eq!(read_clinfo(&plain.repeat(2)).unwrap().len(), 2);
    assert_eq!(profile(plain), raw);
    let mailed = plain.split_whitespace().collect::<Vec<_>>().chunks(9).map(|it| it.join(" ")).collect::<Vec<_>>();
    assert_eq!(profile(&mailed.join("\r\n> ")), raw);
}

#[test]
fn every_shipped_profile_is_a_device_that_the_specification_allows() {
    for name in ["adreno-650", "amd-rdna2", "apple-m1", "intel-arc", "mali-g610", "rusticl-radeon"] {
        let text = std::fs::read_to_string(format!("{}/profiles/{name}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!(text.contains("# Source: https://"), "{name}");
        assert_eq!(Profile::named(name), Some(Profile::from_toml(&text).unwrap()));
    }
}

#[test]
fn every_device_of_a_machine_is_read() {
    let devices = read_clinfo(&format!("{NVIDIA}{INTEL}")).unwrap();
    assert_eq!(devices, [device(NVIDIA), device(INTEL)]);
}

#[test]
fn an_old_device_has_the_features_that_its_other_answers_imply() {
    let old: Vec<_> = NVIDIA.lines().filter(|line| !line.contains("_C_ALL_") && !line.contains("_C_FEAT")).collect();
    let old = profile(&old.join("\n").replace("OpenCL 3.0", "OpenCL 1.2"));
    old.validate().unwrap();
    assert_eq!(old.languages, [Version::V1_0, Version::V1_1, Version::V1_2].into());
    assert_eq!(old.features, profile(NVIDIA).features);
}

#[test]
fn other_text_is_refused() {
    assert_eq!(device("Number of platforms 0"), Err(ClinfoError::NoDevice));
    let cut = &NVIDIA[..NVIDIA.find("CL_DEVICE_EXTENSIONS").unwrap()];
    assert!(matches!(device(cut), Err(ClinfoError::Query { query: "CL_DEVICE_EXTENSIONS", .. })));
}
