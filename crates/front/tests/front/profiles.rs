use clarify_front::{Extension, Feature, Profile, Support, Version};

use crate::language;

#[test]
fn every_named_profile_is_consistent_and_survives_being_stored() {
    for name in Profile::names() {
        let profile = Profile::named(&name).unwrap();
        assert_eq!(Profile::from_toml(&profile.to_toml().unwrap()).unwrap(), profile);
    }
}

#[test]
fn faulty_profiles_are_refused_with_the_reason() {
    let stored = Profile::named("cl3.0-max").unwrap().to_toml().unwrap();
    let refusal = |old, new| Profile::from_toml(&stored.replace(old, new)).unwrap_err().to_string();
    assert!(refusal("format = 1", "format = 2").contains("newer Clarify"));
    assert!(refusal("local-memory", "local-mem").contains("local-mem"));
    assert!(refusal("\"__opencl_c_images\",", "").contains("needs `__opencl_c_images`"));
    assert!(refusal("\"cl_khr_fp64\",", "").contains("needs `cl_khr_fp64`"));
    assert!(refusal("\"__opencl_c_fp64\",", "").contains("imply `__opencl_c_fp64`"));
    assert!(refusal("version = \"3.0\"", "version = \"1.2\"").contains("cannot have OpenCL C 2.0"));
}

#[test]
fn a_lack_is_named_for_the_language_version() {
    let double = |profile| language(profile, "").support(Feature::Fp64);
    assert_eq!(double("cl1.1-min"), Support::MissingExtension(Extension::Fp64));
    assert_eq!(double("cl1.1-max"), Support::NeedsPragma(Extension::Fp64));
    assert_eq!(double("cl1.2-min"), Support::MissingFeature(Feature::Fp64));
    assert_eq!(double("cl1.2-max"), Support::Present);
    assert_eq!(language("cl3.0-max", "").support(Feature::Pipes), Support::NeedsVersion(Version::V2_0));
    assert_eq!(language("cl2.0-min", "-cl-std=CL2.0").support(Feature::Pipes), Support::Present);
    assert_eq!(language("cl3.0-min", "-cl-std=CL3.0").support(Feature::Pipes), Support::MissingFeature(Feature::Pipes));
    assert_eq!(language("cl3.1-min", "-cl-std=CL3.0").support(Feature::Subgroups), Support::Present);
}
