//! What must hold for any input to each reader.

use std::sync::LazyLock;

use clarify_binary::Binary;
use clarify_capture::Capture;
use clarify_front::{Language, NoIncludes, Options, Profile, build_log, compile, preprocess, read_clinfo};
use clarify_spirv::Spirv;

static PROFILE: LazyLock<Profile> = LazyLock::new(Profile::builtin);

/// The input is also every header that it includes.
pub fn preprocessor(input: &[u8]) {
    let language = Language::new(PROFILE.clone(), Options::default()).unwrap();
    let mut includes = 0;
    let mut header = |_: &std::path::Path| {
        includes += 1;
        if includes < 8 { Ok(input.to_vec()) } else { Err(std::io::ErrorKind::NotFound.into()) }
    };
    let output = preprocess("input.cl", input, &language, &mut header);
    build_log(&output.diagnostics, &output.sources, language.options());
}

/// What is accepted must give sound IR.
pub fn parser(input: &[u8]) {
    for options in ["", "-cl-std=CL3.0"].map(|options| Options::parse(options).unwrap()) {
        let unit = compile("input.cl", input, &options, &PROFILE, &mut NoIncludes);
        build_log(&unit.diagnostics, &unit.sources, &options);
        if !unit.has_errors() {
            clarify_ir::verify(&clarify_lower::lower(&unit, clarify_report::Checks::all())).unwrap();
        }
    }
}

pub fn options(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    _ = Options::parse_link(&text);
    let Ok((known, foreign)) = Options::parse_known(&text) else { return };
    assert_eq!(Options::parse(&text).is_ok(), foreign.is_empty());
    compile("input.cl", b"constant int a = A + B(1);", &known, &PROFILE, &mut NoIncludes);
}

/// A profile that is accepted can be saved and read again, and a kernel can be judged for it.
pub fn profile(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let devices = read_clinfo(&text).into_iter().flatten().flatten();
    for profile in devices
        .filter_map(|device| Profile::from_device(&device).ok().filter(|it| it.validate().is_ok()))
        .chain(Profile::from_toml(&text))
    {
        if let Ok(saved) = profile.to_toml() {
            assert_eq!(Profile::from_toml(&saved).ok().as_ref(), Some(&profile));
        }
        let source = b"kernel void k(global size_t *p) { *p = sizeof p; }";
        compile("input.cl", source, &Options::default(), &profile, &mut NoIncludes);
    }
}

pub fn binary(input: &[u8]) {
    let Ok(binary) = Binary::from_bytes(input) else { return };
    let saved = binary.to_bytes();
    assert_eq!(Binary::from_bytes(&saved).unwrap().to_bytes(), saved);
    _ = (binary.has_argument_info(), binary.allows_non_uniform_work_groups());
}

/// Lowering verifies what it makes.
pub fn spirv(input: &[u8]) {
    let Ok(module) = Spirv::parse(input) else { return };
    _ = (module.needs(), module.specialisable(), module.check());
}

/// The input is what follows a capture's checksum.
pub fn capture(input: &[u8]) {
    let Ok(capture) = Capture::read_body(input) else { return };
    let mut saved = Vec::new();
    capture.write(&mut saved).unwrap();
    assert_eq!(Capture::read(&saved).unwrap().snapshot, capture.snapshot);
    _ = capture.program.recipe();
}

pub fn baseline(input: &[u8]) {
    let Ok(baseline) = clarify_report::Baseline::parse(&String::from_utf8_lossy(input)) else { return };
    assert_eq!(clarify_report::Baseline::parse(&baseline.to_string()).unwrap().count(), baseline.count());
}

#[cfg(test)]
mod tests {
    use clarify_binary::{BinaryKind, Files, Unit};

    use super::*;

    const MODULE: &[u8] = include_bytes!("../../crates/spirv/tests/passes/root.spv");

    /// The targets assert for themselves.
    fn cut_anywhere(target: fn(&[u8]), input: &[u8]) {
        (0..=input.len()).step_by(input.len() / 100 + 1).for_each(|length| target(&input[..length]));
    }

    #[test]
    fn inputs_that_were_cut_short_break_nothing() {
        let source = include_bytes!("../../bench/kernels/lbm.cl");
        let units = vec![Unit::new(source, b"-DA=1", Files::new())];
        cut_anywhere(preprocessor, b"#define S(x, ...) #x x##__VA_ARGS__\n#if 1 << 2\n#include S(a.h)\n#endif\n");
        cut_anywhere(parser, source);
        cut_anywhere(options, br#"-D A=1 -D "B(x)=x + 1" -I 'a b' -cl-std=CL2.0 -Werror"#);
        cut_anywhere(profile, PROFILE.to_toml().unwrap().as_bytes());
        cut_anywhere(binary, &Binary { kind: BinaryKind::Executable, units }.to_bytes());
        cut_anywhere(spirv, MODULE);
        cut_anywhere(baseline, b"clarify-baseline 1\ndata-race | a b.cl | sum | p[0] += 1;\n");
        cut_anywhere(capture, &include_bytes!("../../crates/cli/tests/stored/format-1.capture")[28..]);
    }

    #[test]
    fn no_word_of_a_module_breaks_its_reader() {
        assert!(Spirv::parse(MODULE).unwrap().check().is_ok());
        for (word, change) in (0..MODULE.len() / 4).flat_map(|word| [1, 0x10000, u32::MAX].map(|it| (word, it))) {
            let mut module = MODULE.to_vec();
            let bytes = &mut module.as_chunks_mut().0[word];
            *bytes = u32::from_le_bytes(*bytes).wrapping_add(change).to_le_bytes();
            spirv(&module);
        }
    }
}
