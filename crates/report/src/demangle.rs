//! The names of C++ in messages, as their authors would know them.

use cpp_demangle::Symbol;

use crate::Finding;

/// Those of library kernels run to pages.
const LONGEST: usize = 160;

impl Finding {
    pub(crate) fn demangle(&mut self) {
        let labels = self.locations.iter_mut().map(|location| &mut location.label);
        labels.chain([&mut self.message]).chain(&mut self.notes).chain(&mut self.help).for_each(demangle_quoted);
    }
}

/// Rewrites each mangled name between backticks.
pub fn demangle_quoted(text: &mut String) {
    if text.contains("`_Z") {
        let parts: Vec<_> = text.split('`').map(|part| demangled(part).unwrap_or_else(|| part.to_owned())).collect();
        *text = parts.join("`");
    }
}

/// A SYCL kernel has the name of a type, which is often that of a lambda inside another.
fn demangled(name: &str) -> Option<String> {
    let full = Symbol::new(name.strip_prefix("_Z").and(Some(name))?).ok()?.demangle().ok()?;
    let mut rest = full.trim_start_matches("typeinfo name for ");
    let mut short = String::new();
    while let Some((outer, inner)) =
        rest.split_once("::operator()(").and_then(|(it, call)| Some((it, call.split_once(") const::")?.1)))
    {
        (short, rest) = (short + outer + "::", inner);
    }
    let short = (short + rest).replace("sycl::_V1::", "sycl::");
    let mut forms = (0..4).rev().map(|depth| elided(short.trim_start_matches("auto void "), depth));
    let cut = || format!("{}...", &short[..short.floor_char_boundary(LONGEST)]);
    Some(if short.len() > LONGEST { forms.find(|form| form.len() <= LONGEST).unwrap_or_else(cut) } else { short })
}

/// Without what lies within more than `most` brackets.
fn elided(name: &str, most: usize) -> String {
    let (mut short, mut depth) = (String::new(), 0usize);
    for character in name.chars() {
        depth = depth.saturating_sub(">)".contains(character).into());
        short.extend((depth <= most).then_some(character));
        if "<(".contains(character) {
            short += if depth == most { "..." } else { "" };
            depth += 1;
        }
    }
    short
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lambda_kernel_is_named_by_where_it_stands() {
        let mut text =
            "in `_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_EUlNS0_7nd_itemILi1EEEE_`, not `_Zebra`".to_owned();
        super::demangle_quoted(&mut text);
        assert_eq!(text, "in `main::{lambda(sycl::handler&)#1}::{lambda(sycl::nd_item<1>)#1}`, not `_Zebra`");
    }

    #[test]
    fn a_long_name_loses_its_innermost_arguments() {
        assert_eq!(super::elided("wrap<sum<int, pair<a, b>>, c>::run(d)", 1), "wrap<sum<...>, c>::run(d)");
    }
}
