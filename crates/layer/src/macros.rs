//! Asks a vendor's compiler what it predefines, so that we take the same side of each `#if`.
//!
//! Each question costs a build by the vendor. So a build asks only about names that its source tests, and answers are
//! kept for the process, whichever check asked.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use clarify_api::sys::*;
use clarify_api::{Result, error, on_large_stack};
use clarify_binary::Unit;
use clarify_front::{Language, MacroOption, Options, Profile, Switches, TextKind, predefined_macro_needs, preprocess};
use clarify_report::journal;
use itertools::Itertools;
use parking_lot::Mutex;

use crate::Beneath;
use crate::owned::Owned;

/// The room for each macro's name and value.
const LONGEST: usize = 256;

/// These change no macro.
const NOT_FOR_PROBES: Switches = Switches::WARNINGS_ARE_ERRORS.union(Switches::KERNEL_ARG_INFO).union(Switches::DEBUG);

/// The value of each name that has been asked about, if it is a macro.
type Answers = BTreeMap<String, Option<String>>;

/// Where no probe has ever worked, the failure stands, so that it is not paid for again.
type Knowledge = Result<Answers, String>;

/// By device and options.
static KNOWN: LazyLock<Mutex<HashMap<(usize, String), Knowledge>>> = LazyLock::new(Mutex::default);

/// The device's profile, under which our preprocessor treats this unit as the driver's does.
pub fn profile_for(beneath: &Beneath, context: cl_context, device: cl_device_id, unit: &Unit) -> Result<Profile> {
    let mut profile = beneath.profile(device)?;
    let is_builtin = beneath.device_info(device, CL_DEVICE_PROFILE_TOML_CLARIFY).is_ok();
    // Whoever compiles the unit reports faulty options.
    let Some((options, foreign)) = Options::parse_known(&unit.options).ok().filter(|_| !is_builtin && !unit.is_spirv())
    else {
        return Ok(profile);
    };
    let (for_probe, mut asked) = (probe_options(&options, foreign), BTreeSet::new());
    // An answer can lead to another header, which tests other names.
    while let Ok(language) = Language::new(profile.clone(), options.clone()) {
        let mut names = tested_in(unit, &language);
        names.retain(|name| asked.insert(name.clone()));
        let before = profile.clone();
        for (name, value) in answers(context, device, &for_probe, names)? {
            adopt(&mut profile, name, value);
        }
        if profile == before || !includes_headers(unit) {
            break;
        }
    }
    Ok(profile)
}

fn probe_options(options: &Options, foreign: Vec<String>) -> String {
    let kept = Options { switches: options.switches - NOT_FOR_PROBES, ..Options::default() };
    let version = options.std.map(|version| format!("-cl-std=CL{version}"));
    let foreign = foreign.into_iter().filter(|word| word.starts_with("-cl-"));
    kept.switch_words().map(str::to_owned).chain(version).chain(foreign).chain(["-w".into()]).unique().join(" ")
}

pub fn includes_headers(unit: &Unit) -> bool {
    unit.source.windows(b"include".len()).any(|word| word == b"include")
}

/// Without those that the options define, since the options have the last word.
fn tested_in(unit: &Unit, language: &Language) -> BTreeSet<String> {
    let mut names = tested_names(&unit.source);
    if includes_headers(unit) {
        let mut unit = unit.clone();
        let read = on_large_stack(|| {
            let (source, mut files) = unit.open();
            preprocess("program", source, language, &mut files).sources
        });
        let failure = |panic: &String| journal::failure(format!("the preprocessor failed inside Clarify: {panic}"));
        let sources = read.inspect_err(failure).unwrap_or_default();
        let headers = sources.files().iter().filter(|file| matches!(file.origin, TextKind::Included(_)));
        names.extend(headers.unique_by(|file| &file.name).flat_map(|file| tested_names(&file.bytes)));
    }
    for MacroOption::Define(text) | MacroOption::Undefine(text) in &language.options().macros {
        names.remove(text.split(['=', '(']).next().unwrap_or_default());
    }
    names
}

/// The names that conditionals could depend on: those in them, and the reserved ones in any other directive.
fn tested_names(source: &[u8]) -> BTreeSet<String> {
    let is_special = |name: &str| {
        ["__has_", "__is_", "__VA_"].iter().any(|start| name.starts_with(start))
            || ["defined", "_Pragma", "__LINE__", "__FILE__", "__COUNTER__", "__func__"].contains(&name)
            || ["__attribute__", "__asm__", "__inline__", "__restrict__", "__volatile__"].contains(&name)
    };
    let mut names = BTreeSet::new();
    let text = String::from_utf8_lossy(source).replace("\\\r\n", "").replace("\\\n", "");
    for directive in text.lines().filter_map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#'))
    {
        let mut words = words(directive);
        let is_conditional = words.next().is_some_and(|word| word.starts_with("if") || word.starts_with("elif"));
        let is_tested = |word: &&str| is_conditional || word.starts_with("__") && word.ends_with("__");
        names.extend(words.filter(|word| !is_number(word) && !is_special(word)).filter(is_tested).map(str::to_owned));
    }
    names
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

fn adopt(profile: &mut Profile, name: String, value: Option<String>) {
    match value {
        None => _ = profile.absent_macros.insert(name),
        Some(_) if predefined_macro_needs(&name).is_some() => {}
        Some(value) if words(&value).next().is_some() && words(&value).all(is_number) => {
            profile.macros.insert(name, value);
        }
        // Any other value would name the vendor's insides.
        Some(_) => _ = profile.macros.insert(name.clone(), name),
    }
}

fn answers(context: cl_context, device: cl_device_id, options: &str, names: BTreeSet<String>) -> Result<Answers> {
    let key = (device.addr(), options.to_owned());
    let (mut answers, mut unknown) = (Answers::new(), Vec::new());
    let known = KNOWN.lock();
    for name in &names {
        match known.get(&key).map(|known| known.as_ref().map(|known| known.get(name))) {
            Some(Err(reason)) => return Err(error!(CL_BUILD_PROGRAM_FAILURE, "{reason}")),
            Some(Ok(Some(value))) => _ = answers.insert(name.clone(), value.clone()),
            _ => unknown.push(name.as_str()),
        }
    }
    drop(known);
    if !unknown.is_empty() {
        let new = probe(context, device, options, &unknown).map_err(|failure| {
            let reason = format!("the driver would not tell which macros it defines: {}", failure.reason);
            KNOWN.lock().entry(key.clone()).or_insert_with(|| Err(reason.clone()));
            error!(failure.code, "{reason}")
        })?;
        if let Ok(known) = KNOWN.lock().entry(key).or_insert_with(|| Ok(Answers::new())) {
            known.extend(new.clone());
        }
        answers.extend(new);
    }
    Ok(answers)
}

fn probe(context: cl_context, device: cl_device_id, options: &str, names: &[&str]) -> Result<Answers> {
    let size = LONGEST * names.len();
    let lines =
        names.iter().map(|name| format!("#ifdef {name}\n\"{name}=\" CLARIFY_VALUE({name}) \"\\n\"\n#endif\n")).join("");
    let source = format!(
        "#define CLARIFY_QUOTE(text) #text\n#define CLARIFY_VALUE(name) CLARIFY_QUOTE(name)\n\
         constant char clarify_macros[] = \"\"\n{lines};\n\
         kernel void clarify_probe(global char *out) {{\n\
             for (uint i = 0; i < sizeof clarify_macros && i < {size}; i++) out[i] = clarify_macros[i];\n\
         }}\n"
    );
    let (kernel, queue) =
        (Owned::kernel(context, device, &source, options, "clarify_probe")?, Owned::queue(context, device)?);
    let out = Owned::zeroed_buffer(context, size)?;
    kernel.set_handle(0, out.handle())?;
    queue.run_once(&kernel)?;
    let text = queue.read(&out, size)?;
    let text = String::from_utf8_lossy(&text);
    let values: HashMap<_, _> = text.lines().filter_map(|line| line.split_once('=')).collect();
    Ok(names.iter().map(|&name| (name.to_owned(), values.get(name).map(|&value| value.to_owned()))).collect())
}
