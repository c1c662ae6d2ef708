//! The front end, fed with text.

mod advice;
mod builtins;
mod cases;
mod devices;
mod directives;
mod extensions;
mod features;
mod limits;
mod macros;
mod options;
mod profiles;
mod reports;
mod sizes;
mod tree;

use std::io;
use std::path::Path;

use clarify_front::{Language, NoIncludes, Options, Preprocessed, Profile, Unit, compile, preprocess};

fn language(profile: &str, options: &str) -> Language {
    Language::new(Profile::named(profile).unwrap(), Options::parse(options).unwrap()).unwrap()
}

fn compile_for(profile: &str, options: &str, source: impl AsRef<[u8]>) -> Unit {
    let (options, profile) = (Options::parse(options).unwrap(), Profile::named(profile).unwrap());
    compile("main.cl", source.as_ref(), &options, &profile, &mut NoIncludes)
}

fn run_with(language: &Language, source: impl AsRef<[u8]>, files: &[(&str, &str)]) -> Preprocessed {
    let mut resolver = |path: &Path| {
        let file = files.iter().find(|(name, _)| Path::new(name) == path);
        file.map(|(_, text)| text.as_bytes().to_vec()).ok_or(io::Error::from(io::ErrorKind::NotFound))
    };
    preprocess("main.cl", source.as_ref(), language, &mut resolver)
}

fn run(source: impl AsRef<[u8]>) -> Preprocessed {
    run_with(&language("cl3.0-max", "-cl-std=CL3.0"), source, &[])
}

/// The tokens of a source without faults, with a space between each two.
#[track_caller]
fn text(output: Preprocessed) -> String {
    assert_eq!(output.diagnostics, []);
    let spellings: Vec<_> = output.tokens.iter().map(|token| token.spelling(&output.symbols)).collect();
    spellings.join(" ").trim().to_owned()
}

#[track_caller]
fn expands(source: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(text(run(source)), expected);
}

#[track_caller]
fn fails(source: impl AsRef<[u8]>, line: u32, message: &str) {
    let output = run(source);
    let [diagnostic] = &output.diagnostics[..] else { panic!("expected one error: {:?}", output.diagnostics) };
    assert!(diagnostic.stops_build && diagnostic.message.contains(message), "{diagnostic:?}");
    assert_eq!(output.sources.locate(diagnostic.span).line, line);
}
