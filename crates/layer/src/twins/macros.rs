//! Asks a vendor's compiler what it predefines, so that we take the same side of each `#if`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use clarify_api::Result;
use clarify_api::sys::*;
use clarify_front::{MacroOption, SourceMap, predefined_macro_needs};
use itertools::Itertools;
use parking_lot::Mutex;

use super::owned::Owned;

/// The room for each macro's name and value.
const LONGEST: usize = 256;

/// The value of each name that has been asked about, if it is a macro.
type Answers = BTreeMap<String, Option<String>>;

/// By device and options.
static KNOWN: LazyLock<Mutex<HashMap<(usize, String), Answers>>> = LazyLock::new(Mutex::default);

/// The names that conditionals could depend on: those in them, and the reserved ones in any other directive.
pub fn tested_names(sources: &SourceMap) -> BTreeSet<String> {
    let is_special = |name: &str| {
        ["__has_", "__is_", "__VA_"].iter().any(|start| name.starts_with(start))
            || ["defined", "_Pragma", "__LINE__", "__FILE__", "__COUNTER__", "__func__"].contains(&name)
    };
    let mut names = BTreeSet::new();
    for file in sources.files().iter().filter(|file| file.origin != clarify_front::Origin::Generated) {
        let text = String::from_utf8_lossy(&file.bytes).replace("\\\r\n", "").replace("\\\n", "");
        for directive in
            text.lines().filter_map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#'))
        {
            let mut words =
                directive.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
            let is_conditional = words.next().is_some_and(|word| word.starts_with("if") || word.starts_with("elif"));
            let is_tested = |word: &&str| is_conditional || word.starts_with("__") && word.ends_with("__");
            let words = words.filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()) && !is_special(word));
            names.extend(words.filter(is_tested).map(str::to_owned));
        }
    }
    names
}

/// The options that make our preprocessor agree with the vendor's on these names.
pub fn as_predefined(
    context: cl_context,
    device: cl_device_id,
    options: &str,
    names: &BTreeSet<String>,
) -> Result<Vec<MacroOption>> {
    let key = (device.addr(), options.to_owned());
    let mut answers = KNOWN.lock().get(&key).cloned().unwrap_or_default();
    let unknown: Vec<&str> = names.iter().map(String::as_str).filter(|name| !answers.contains_key(*name)).collect();
    if !unknown.is_empty() {
        answers.extend(probe(context, device, options, &unknown)?);
        KNOWN.lock().entry(key).or_default().extend(answers.clone());
    }
    let define = |name: &String| {
        let undefine = MacroOption::Undefine(name.clone());
        match &answers[name] {
            None => vec![undefine],
            Some(_) if predefined_macro_needs(name).is_some() => Vec::new(),
            // Any other value would name the vendor's insides.
            Some(value) => {
                let value = if value.starts_with(|c: char| c.is_ascii_digit()) { value } else { name };
                vec![undefine, MacroOption::Define(format!("{name}={value}"))]
            }
        }
    };
    Ok(names.iter().flat_map(define).collect())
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
