//! What a built-in function or predefined macro is, and what it requires.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use clarify_front::builtins::overloads;
use clarify_front::types::{Type, Types};
use clarify_front::{Language, Need, Support, predefined_macro_needs};
use itertools::Itertools;
use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

use super::position::Lines;

/// More signatures than this in one group would push the other groups out of sight.
const MOST_SHOWN: usize = 10;

/// One signature of a function. The name is left out, since it may hold a width that is not the types'.
struct Form {
    /// Such as `float4 (float4, int)`.
    types: String,
    needs: Vec<Need>,
}

/// `languages` are those that the document is judged in.
pub fn hover(text: &str, position: Position, languages: &[Language]) -> Option<Hover> {
    let lines = Lines::of_buffer(text.as_bytes());
    let word = word_at(text.as_bytes(), lines.offset(position)?);
    let name = &text[word.clone()];
    // Names such as `length` and `step` are common for variables.
    let is_called = text[word.end..].trim_start().starts_with('(');
    let value = match predefined_macro_needs(name) {
        Some(needs) => format!("`{name}` is a predefined macro. {}", requirement(needs, languages)),
        None if is_called => function(name, languages)?,
        None => return None,
    };
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(lines.range(word)) })
}

fn word_at(text: &[u8], offset: usize) -> Range<usize> {
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let before = text[..offset].iter().rev().take_while(in_word).count();
    offset - before..offset + text[offset..].iter().take_while(in_word).count()
}

/// The signatures, in groups by what they need, the least demanding first.
fn function(name: &str, languages: &[Language]) -> Option<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for Form { types, needs } in join_widths(forms(name)) {
        groups.entry((needs.len(), needs)).or_default().push(types.replacen('(', &format!("{name}("), 1));
    }
    let section = |((_, needs), signatures): (&(_, Vec<_>), &Vec<String>)| {
        let rest = (signatures.len() > MOST_SHOWN).then(|| format!("// and {} more", signatures.len() - MOST_SHOWN));
        let shown = signatures.iter().take(MOST_SHOWN).chain(&rest).join("\n");
        format!("{}\n```opencl\n{shown}\n```", requirement(needs, languages))
    };
    (!groups.is_empty()).then(|| groups.iter().map(section).join("\n\n"))
}

fn forms(name: &str) -> Vec<Form> {
    // `size_t` is the type that changes with the size of an address.
    let (mut narrow, mut wide) = (Types::new(4), Types::new(8));
    let pairs = overloads(name, &mut narrow).into_iter().zip(overloads(name, &mut wide));
    let spell = |(&in_narrow, &in_wide): (&Type, &Type)| {
        Some(narrow.spell(in_narrow)).filter(|text| *text == wide.spell(in_wide)).unwrap_or_else(|| "size_t".into())
    };
    let forms = pairs.map(|(form, twin)| {
        let mut params = form.params.iter().zip(&twin.params).map(spell).chain(form.variadic.then(|| "...".into()));
        let types = format!("{} ({})", spell((&form.result, &twin.result)), params.join(", "));
        Form { types, needs: form.needs.into_iter().sorted().collect() }
    });
    forms.collect()
}

/// Writes the forms that exist for every width of vector once, with `n` for the width as the specification does.
fn join_widths(mut forms: Vec<Form>) -> Vec<Form> {
    let all: HashSet<String> = forms.iter().map(|form| form.types.clone()).collect();
    let mut covered = HashSet::new();
    for form in forms.iter_mut().filter(|form| form.types.contains("16")) {
        let narrower = ["2", "3", "4", "8"].map(|width| form.types.replace("16", width));
        if narrower.iter().all(|types| all.contains(types)) {
            covered.extend(narrower);
            form.types = form.types.replace("16", "n");
        }
    }
    forms.retain(|form| !covered.contains(&form.types));
    forms
}

fn requirement(needs: &[Need], languages: &[Language]) -> String {
    if needs.is_empty() {
        return "On every device.".to_owned();
    }
    let describe = |need: &Need| match need {
        Need::Version(version) => format!("OpenCL C {version}"),
        Need::Feature(feature) => format!("`{feature}`"),
        Need::Extension(extension) => format!("`{extension}`"),
    };
    let mut text = format!("Needs {}.", needs.iter().map(describe).join(", "));
    let pragma = |(language, &need): (&Language, &Need)| match language.support(need) {
        Support::NeedsPragma(extension) => Some(format!(" Enable `{extension}` first.")),
        _ => None,
    };
    text.extend(languages.iter().cartesian_product(needs).filter_map(pragma).unique());
    let lacks = |language: &&Language| !needs.iter().all(|&need| language.has(need));
    let name = |language: &Language| format!("`{}` as OpenCL C {}", language.profile().name, language.version());
    match languages.iter().filter(lacks).map(name).join(", ").as_str() {
        "" => text,
        lacking => format!("{text} **Not on** {lacking}."),
    }
}
