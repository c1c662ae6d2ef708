//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.
//!
//! An option string is not a shell command: white space separates words, double quotes keep a word together, `\"` is
//! a quote, and every other character stands for itself, so `-D C='x'` and Windows paths arrive whole.

use std::path::PathBuf;

use crate::Version;

bitflags::bitflags! {
    /// The options that take no value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Switches: u32 {
        const SINGLE_PRECISION_CONSTANT = 1;
        const DENORMS_ARE_ZERO = 1 << 1;
        const CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 2;
        const OPT_DISABLE = 1 << 3;
        const STRICT_ALIASING = 1 << 4;
        const UNIFORM_WORK_GROUP_SIZE = 1 << 5;
        const NO_SUBGROUP_IFP = 1 << 6;
        const MAD_ENABLE = 1 << 7;
        const NO_SIGNED_ZEROS = 1 << 8;
        const UNSAFE_MATH = 1 << 9 | Self::MAD_ENABLE.bits() | Self::NO_SIGNED_ZEROS.bits();
        const FINITE_MATH_ONLY = 1 << 10;
        const FAST_RELAXED_MATH = 1 << 11 | Self::UNSAFE_MATH.bits() | Self::FINITE_MATH_ONLY.bits();
        const NO_WARNINGS = 1 << 12;
        const WARNINGS_ARE_ERRORS = 1 << 13;
        const KERNEL_ARG_INFO = 1 << 14;
        const DEBUG = 1 << 15;
        const CREATE_LIBRARY = 1 << 16;
        const ENABLE_LINK_OPTIONS = 1 << 17;
    }
}

const COMPILE_SWITCHES: &[(&str, Switches)] = &[
    ("-cl-single-precision-constant", Switches::SINGLE_PRECISION_CONSTANT),
    ("-cl-fp32-correctly-rounded-divide-sqrt", Switches::CORRECTLY_ROUNDED_DIVIDE_SQRT),
    ("-cl-opt-disable", Switches::OPT_DISABLE),
    ("-cl-strict-aliasing", Switches::STRICT_ALIASING),
    ("-cl-uniform-work-group-size", Switches::UNIFORM_WORK_GROUP_SIZE),
    ("-cl-mad-enable", Switches::MAD_ENABLE),
    ("-w", Switches::NO_WARNINGS),
    ("-Werror", Switches::WARNINGS_ARE_ERRORS),
    ("-cl-kernel-arg-info", Switches::KERNEL_ARG_INFO),
    ("-g", Switches::DEBUG),
];

const SHARED_SWITCHES: &[(&str, Switches)] = &[
    ("-cl-denorms-are-zero", Switches::DENORMS_ARE_ZERO),
    ("-cl-no-signed-zeros", Switches::NO_SIGNED_ZEROS),
    // Older specifications spell the link option so.
    ("-cl-no-signed-zeroes", Switches::NO_SIGNED_ZEROS),
    ("-cl-unsafe-math-optimizations", Switches::UNSAFE_MATH),
    ("-cl-finite-math-only", Switches::FINITE_MATH_ONLY),
    ("-cl-fast-relaxed-math", Switches::FAST_RELAXED_MATH),
    ("-cl-no-subgroup-ifp", Switches::NO_SUBGROUP_IFP),
];

const LINK_SWITCHES: &[(&str, Switches)] =
    &[("-create-library", Switches::CREATE_LIBRARY), ("-enable-link-options", Switches::ENABLE_LINK_OPTIONS)];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MacroOption {
    /// What follows `-D`: `NAME`, `NAME=BODY` or `NAME(PARAMETERS)=BODY`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// In the order given.
    pub macros: Vec<MacroOption>,
    pub include_dirs: Vec<PathBuf>,
    /// `-cl-std`.
    pub std: Option<Version>,
    pub switches: Switches,
}

/// Why the options are invalid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionsError {
    #[error("unknown option `{0}`")]
    Unknown(String),
    #[error("`{0}` needs a value")]
    MissingValue(String),
    #[error("a double quote in the options is never closed")]
    UnclosedQuote,
    #[error("`{0}` names no version of OpenCL C")]
    UnknownVersion(String),
    #[error("`{device}` does not have OpenCL C {version}")]
    UnsupportedVersion { version: Version, device: String },
    #[error("`-enable-link-options` needs `-create-library`")]
    LinkOptionsWithoutLibrary,
}

impl Options {
    /// Reads the options for building or compiling.
    pub fn parse(text: &str) -> Result<Self, OptionsError> {
        let (options, unknown) = Self::parse_known(text)?;
        unknown.into_iter().next().map_or(Ok(options), |word| Err(OptionsError::Unknown(word)))
    }

    /// Reads options that are meant for a vendor's compiler. Also returns the words that are not standard.
    pub fn parse_known(text: &str) -> Result<(Self, Vec<String>), OptionsError> {
        let mut options = Self::default();
        let mut unknown = Vec::new();
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            if let Some((flag @ ("-D" | "-U" | "-I"), attached)) = word.split_at_checked(2) {
                let value = if attached.is_empty() { words.next() } else { Some(attached.to_owned()) };
                let value = value.ok_or_else(|| OptionsError::MissingValue(flag.to_owned()))?;
                match flag {
                    "-D" => options.macros.push(MacroOption::Define(value)),
                    "-U" => options.macros.push(MacroOption::Undefine(value)),
                    _ => options.include_dirs.push(value.into()),
                }
            } else if let Some(name) = word.strip_prefix("-cl-std=") {
                options.std = Some(language_named(name).ok_or(OptionsError::UnknownVersion(word))?);
            } else if let Some(switch) = find_switch(COMPILE_SWITCHES, &word) {
                options.switches |= switch;
            } else {
                unknown.push(word);
            }
        }
        Ok((options, unknown))
    }

    /// Reads the options for linking.
    pub fn parse_link(text: &str) -> Result<Self, OptionsError> {
        let switch = |word: String| find_switch(LINK_SWITCHES, &word).ok_or(OptionsError::Unknown(word));
        let switches: Switches = split(text)?.into_iter().map(switch).collect::<Result<_, _>>()?;
        if switches.contains(Switches::ENABLE_LINK_OPTIONS) && !switches.contains(Switches::CREATE_LIBRARY) {
            return Err(OptionsError::LinkOptionsWithoutLibrary);
        }
        Ok(Self { switches, ..Self::default() })
    }

    /// The switches, spelt out again.
    pub fn switch_words(&self) -> impl Iterator<Item = &'static str> {
        let is_alias = |name: &str| name.ends_with("zeroes");
        let all = COMPILE_SWITCHES.iter().chain(SHARED_SWITCHES);
        all.filter(move |(name, switch)| self.has(*switch) && !is_alias(name)).map(|&(name, _)| name)
    }

    pub fn has(&self, switch: Switches) -> bool {
        self.switches.contains(switch)
    }
}

fn find_switch(own: &[(&str, Switches)], word: &str) -> Option<Switches> {
    own.iter().chain(SHARED_SWITCHES).find(|(name, _)| *name == word).map(|&(_, switch)| switch)
}

fn language_named(name: &str) -> Option<Version> {
    let number = name.strip_prefix("CL").or_else(|| name.strip_prefix("cl"))?;
    number.parse().ok().filter(|version| Version::LANGUAGES.contains(version))
}

fn split(text: &str) -> Result<Vec<String>, OptionsError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character.is_ascii_whitespace() && !quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match character {
            '"' => quoted = !quoted,
            '\\' => word.push(characters.next_if_eq(&'"').unwrap_or('\\')),
            _ => word.push(character),
        }
    }
    words.extend(word);
    if quoted { Err(OptionsError::UnclosedQuote) } else { Ok(words) }
}
