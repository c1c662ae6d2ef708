use std::path::PathBuf;

use clarify_front::{Language, MacroOption, Options, OptionsError, Profile, Switches, Version};

#[test]
fn only_double_quotes_are_special() {
    let options = Options::parse(r#" -I "a b -DX" -IC:\k\ -D C='x' -DS=\"s\"	-D "T=unsigned int""#).unwrap();
    assert_eq!(options.include_dirs, ["a b -DX", r"C:\k\"].map(PathBuf::from));
    assert_eq!(options.macros, ["C='x'", "S=\"s\"", "T=unsigned int"].map(|text| MacroOption::Define(text.into())));
}

#[test]
fn switches_imply_others() {
    let options = Options::parse("-cl-fast-relaxed-math").unwrap();
    assert!(options.has(Switches::MAD_ENABLE | Switches::FINITE_MATH_ONLY | Switches::NO_SIGNED_ZEROS));
    assert!(
        !Options::parse("-cl-unsafe-math-optimizations -cl-finite-math-only").unwrap().has(Switches::FAST_RELAXED_MATH)
    );
}

#[test]
fn invalid_options() {
    assert_eq!(Options::parse("-w -create-library"), Err(OptionsError::Unknown("-create-library".into())));
    assert_eq!(Options::parse("-D"), Err(OptionsError::MissingValue("-D".into())));
    assert_eq!(Options::parse("-I \"a"), Err(OptionsError::UnclosedQuote));
    assert_eq!(Options::parse("-cl-std=CL2.1"), Err(OptionsError::UnknownVersion("-cl-std=CL2.1".into())));
    assert_eq!(Options::parse_link("-DA"), Err(OptionsError::Unknown("-DA".into())));
    assert_eq!(Options::parse_link("-enable-link-options"), Err(OptionsError::LinkOptionsWithoutLibrary));
    assert_eq!(Options::parse_known("-cl-nv-verbose -w").unwrap().1, ["-cl-nv-verbose"]);
}

#[test]
fn the_language_is_the_latest_1_x_unless_one_is_named() {
    let version = |profile, options| {
        Language::new(Profile::named(profile).unwrap(), Options::parse(options).unwrap()).ok().map(|it| it.version())
    };
    assert_eq!(version("cl3.1-max", ""), Some(Version::V1_2));
    assert_eq!(version("cl1.1-max", ""), Some(Version::V1_1));
    assert_eq!(version("cl3.0-max", "-cl-std=CL2.0"), Some(Version::V2_0));
    assert_eq!(version("cl3.0-min", "-cl-std=CL2.0"), None);
}
