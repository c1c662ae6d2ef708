//! Findings as a person reads them: the message, each source line with its carets, the notes and the mend.

use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet, Title};
use indexmap::IndexMap;

use crate::text::{counted, printable, printable_lines};
use crate::{Finding, Location, Severity};

/// How many findings of a source rule are shown in full.
const SHOWN: usize = 5;

/// Plain text, as in a build log, with no line break at the end.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Renderer::plain().render(&[group(self)]))
    }
}

/// The same text with ANSI colours. One habit can break a source rule on every line, so only the first few findings of
/// such a rule are shown.
pub fn write(findings: &[&Finding], out: &mut dyn Write) -> io::Result<()> {
    let mut show = |group| writeln!(out, "{}\n", Renderer::styled().render(&[group]));
    let mut by_rule: IndexMap<_, Vec<_>> = IndexMap::new();
    for &finding in findings {
        if !finding.profiles.is_empty() {
            let alike = by_rule.entry((finding.rule, finding.severity)).or_default();
            alike.push(finding);
            if alike.len() > SHOWN {
                continue;
            }
        }
        show(group(finding))?;
    }
    by_rule.values().filter(|alike| alike.len() > SHOWN).try_for_each(|alike| show(tally(&alike[SHOWN..])))
}

fn tally(rest: &[&Finding]) -> Group<'static> {
    let files: HashSet<_> = rest.iter().map(|finding| finding.locations.first().map(|main| &main.file)).collect();
    let files = counted(files.len() as u64, "file", "files");
    Group::with_title(title(rest[0], &format!("{} more in {files}; `--format json` lists them all", rest.len())))
}

fn title(finding: &Finding, text: &str) -> Title<'static> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    level.primary_title(printable(text)).id(<&str>::from(finding.rule))
}

fn group(finding: &Finding) -> Group<'static> {
    let lines = finding.locations.chunk_by(|a, b| (&a.file, a.line, &a.text) == (&b.file, b.line, &b.text));
    Group::with_title(title(finding, &finding.message))
        .elements(lines.enumerate().flat_map(|(index, places)| line(places, index == 0)))
        .elements(finding.all_notes().map(|note| Level::NOTE.message(printable_lines(&note))))
        .elements(finding.help.iter().map(|help| Level::HELP.message(printable_lines(help))))
}

/// Shows places that share a line.
fn line(places: &[Location], holds_main: bool) -> Vec<Element<'static>> {
    let first = &places[0];
    let labels = places.iter().map(|place| (!place.label.is_empty()).then(|| printable(&place.label)));
    if first.text.is_empty() {
        let notes = labels.flatten().map(|label| Level::NOTE.message(label).into());
        return [origin(first).into()].into_iter().chain(notes).collect();
    }
    let text = printable(first.text.trim_end_matches(['\r', '\n']));
    let marks = places.iter().zip(labels).enumerate().map(|(index, (place, label))| {
        let kind = if holds_main && index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(bytes(&text, place)).label(label)
    });
    let snippet = Snippet::source(text.clone()).path(printable(&first.file)).line_start(first.line as usize);
    vec![snippet.annotations(marks).into()]
}

fn origin(place: &Location) -> Origin<'static> {
    let file = Origin::path(printable(&place.file));
    match (place.line as usize, place.column as usize) {
        (0, _) => file,
        (line, 0) => file.line(line),
        (line, column) => file.line(line).char_column(column),
    }
}

/// The bytes of `text` that `place` means, cut off at the end of the line.
fn bytes(text: &str, place: &Location) -> Range<usize> {
    let offset = |characters: usize| text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset);
    let start = place.column.saturating_sub(1) as usize;
    offset(start)..offset(start + place.length as usize)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::Rule;

    fn at(line: u32, column: u32, length: u32, text: &str, label: &str) -> Location {
        Location { file: "a.cl".into(), line, column, length, text: text.into(), label: label.into() }
    }

    fn finding(locations: Vec<Location>) -> Finding {
        Finding {
            rule: Rule::OutOfBounds,
            severity: Severity::Error,
            message: "a write past the end".into(),
            count: 1,
            profiles: vec![],
            locations,
            notes: vec![],
            help: None,
        }
    }

    #[test]
    fn every_part_is_shown() {
        let line = "\t/* é */ out[i] = in[i];\r";
        let places = vec![at(12, 10, 6, line, "here"), at(12, 19, 2, line, "from this"), at(3, 0, 0, "", "made here")];
        let notes = vec!["two\nlines".into()];
        let full = Finding { count: 7, notes, help: Some("test `i`".into()), ..finding(places) };
        expect![[r#"
            error[out-of-bounds]: a write past the end
              --> a.cl:12:10
               |
            12 |     /* é */ out[i] = in[i];
               |             ^^^^^^   -- from this
               |             |
               |             here
              ::: a.cl:3
               = note: made here
               = note: on cl1.2-min
               = note: two
                       lines
               = note: happened 7 times; this is one of them
               = help: test `i`"#]]
        .assert_eq(&Finding { profiles: vec!["cl1.2-min".into()], ..full }.to_string());
    }

    #[test]
    fn users_text_cannot_steer_the_terminal() {
        let hostile = "\x1b[2J\u{9b}\x07\r\u{202e}";
        let place = Location { file: format!("{hostile}\n"), ..at(1, 9, 1, &format!("{hostile}x"), hostile) };
        let notes = vec![hostile.into()];
        let finding = Finding { message: hostile.into(), notes, help: Some(hostile.into()), ..finding(vec![place]) };
        expect![[r#"
            error[out-of-bounds]: ␛[2J�␇␍�
             --> ␛[2J�␇␍�␊:1:9
              |
            1 | ␛[2J�␇␍�x
              |         ^ ␛[2J�␇␍�
              |
              = note: ␛[2J�␇␍�
              = help: ␛[2J�␇␍�"#]]
        .assert_eq(&finding.to_string());
    }

    #[test]
    fn a_place_beyond_its_line_is_shown_at_the_end() {
        expect![[r#"
            error[out-of-bounds]: a write past the end
             --> a.cl:1:6
              |
            1 | int x
              |      ^"#]]
        .assert_eq(&finding(vec![at(1, 40, u32::MAX, "int x", "")]).to_string());
    }
}
