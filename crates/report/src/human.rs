//! Findings as a person reads them: the message, each source line with its carets, the notes and the mend.

use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet, Title};

use crate::fold::{Entry, Site, file};
use crate::text::{counted, printable, printable_lines, wording};
use crate::{Finding, Location, Severity, paths};

/// How many of the sites under a finding get a line.
const MOST_LISTED: usize = 5;
/// A finding with more locations than this shows only its first few.
const MOST_LOCATIONS: usize = 8;
const FEW_LOCATIONS: usize = 5;
/// Characters of source in the line of a listed site.
const QUOTED: usize = 80;

/// Plain text, as in a build log, with no line break at the end.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Renderer::plain().render(&[group(self, false)]))
    }
}

/// The same text with ANSI colours, and under the finding those that are alike.
pub fn write(entry: &Entry, shows_all: bool, out: &mut dyn Write) -> io::Result<()> {
    let notes = copies(&entry.shown).map(|copies| format!("the same line is at fault in {copies}"));
    let notes = notes.into_iter().chain(list(entry)).map(|note| Level::NOTE.message(note));
    writeln!(out, "{}\n", Renderer::styled().render(&[group(entry.shown.finding, shows_all).elements(notes)]))
}

pub fn in_a_line(finding: &Finding) -> String {
    format!("{}: {}", rule_and_place(finding), printable(&finding.message))
}

pub fn rule_and_place(finding: &Finding) -> String {
    let place = finding.locations.first().map(|main| match main.line {
        0 => format!(" at {}", path_of(main)),
        line => format!(" at {}:{line}", path_of(main)),
    });
    format!("{:?}[{}]", finding.severity, finding.rule).to_lowercase() + &place.unwrap_or_default()
}

fn path_of(place: &Location) -> String {
    printable(paths::from_here(&place.file))
}

fn copies(site: &Site) -> Option<String> {
    let files: HashSet<_> = site.copies.iter().map(|copy| file(copy)).collect();
    (!files.is_empty()).then(|| counted(files.len() as u64, "more file", "more files"))
}

/// Differently worded findings come before repeats, since they are the likeliest to have a cause of their own.
fn list(Entry { shown, listed }: &Entry) -> Option<String> {
    let (mut wordings, mut messages) = (HashSet::new(), HashSet::new());
    let mut is_repeat = |site: &Site| {
        let message = &site.finding.message;
        (!wordings.insert(wording(message)), !messages.insert(message.replace(char::is_numeric, "")))
    };
    is_repeat(shown);
    let mut ranked: Vec<_> = listed.iter().map(|site| (is_repeat(site), site)).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    let lines = ranked.iter().take(MOST_LISTED).map(|(_, site)| brief(site, shown.finding));
    let rest = (listed.len() > MOST_LISTED).then(|| format!("and {} more", listed.len() - MOST_LISTED));
    let heading = format!("also at {}:", counted(listed.len() as u64, "other place", "other places"));
    (!listed.is_empty()).then(|| [heading].into_iter().chain(lines).chain(rest).collect::<Vec<_>>().join("\n"))
}

/// The place, and its message or, where that would say nothing new, its text.
fn brief(site: &Site, shown: &Finding) -> String {
    let Some(main) = site.finding.locations.first() else { return printable(&site.finding.message) };
    let place = match main.line {
        0 => path_of(main),
        line if shown.locations.first().is_some_and(|it| (&it.file, it.line) == (&main.file, line)) => {
            format!("line {line}, column {}", main.column)
        }
        line if file(shown) == Some(&main.file) => format!("line {line}"),
        line => format!("{}:{line}", path_of(main)),
    };
    let what = if site.finding.message == shown.message && !main.text.is_empty() {
        let start = if main.text.trim().len() > QUOTED { main.marked(&main.text).start } else { 0 };
        main.text[start..].trim().chars().take(QUOTED).collect()
    } else {
        site.finding.message.clone()
    };
    let copies = copies(site).map(|copies| format!(" (and in {copies})")).unwrap_or_default();
    printable(&format!("{place}: {what}{copies}"))
}

fn title(finding: &Finding, text: &str) -> Title<'static> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    level.primary_title(printable(text)).id(<&str>::from(finding.rule))
}

fn group(finding: &Finding, shows_all: bool) -> Group<'static> {
    let is_cut = !shows_all && finding.locations.len() > MOST_LOCATIONS;
    let (shown, rest) = finding.locations.split_at(if is_cut { FEW_LOCATIONS } else { finding.locations.len() });
    let rest = is_cut.then(|| format!("{} more places take part; `--show-all` shows them", rest.len()));
    let lines =
        shown.chunk_by(|a, b| (&a.file, a.line, &a.text, a.text_column) == (&b.file, b.line, &b.text, b.text_column));
    Group::with_title(title(finding, &finding.message))
        .elements(lines.enumerate().flat_map(|(index, places)| line(places, index == 0)))
        .elements(rest.into_iter().chain(finding.all_notes()).map(|note| Level::NOTE.message(printable_lines(&note))))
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
    // Blanks stand for the start of a huge line, so that the column is right. They are not shown.
    let skipped = first.text_column.map_or(0, |column| column.saturating_sub(1) as usize);
    let marks = places.iter().zip(labels).enumerate().map(|(index, (place, label))| {
        let kind = if holds_main && index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let marked = place.marked(&text);
        kind.span(skipped + marked.start..skipped + marked.end).label(label)
    });
    let snippet = Snippet::source(" ".repeat(skipped) + &text).path(path_of(first)).line_start(first.line as usize);
    vec![snippet.annotations(marks).into()]
}

fn origin(place: &Location) -> Origin<'static> {
    let file = Origin::path(path_of(place));
    match (place.line as usize, place.column as usize) {
        (0, _) => file,
        (line, 0) => file.line(line),
        (line, column) => file.line(line).char_column(column),
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::Rule;

    fn at(line: u32, column: u32, length: u32, text: &str, label: &str) -> Location {
        Location {
            file: "a.cl".into(),
            line,
            column,
            length,
            text: text.into(),
            label: label.into(),
            ..Location::default()
        }
    }

    fn finding(locations: Vec<Location>) -> Finding {
        Finding {
            rule: Rule::OutOfBounds,
            severity: Severity::Error,
            message: "a write past the end".into(),
            count: 1,
            library: None,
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
    fn of_very_many_locations_the_first_few_are_shown() {
        let text = finding((1..=28).map(|line| at(line, 1, 1, "x", "")).collect()).to_string();
        assert!(text.contains("5 | x") && !text.contains("6 | x") && text.contains("23 more places"), "{text}");
    }

    #[test]
    fn part_of_a_huge_line_keeps_its_column() {
        let place = Location { text_column: Some(5000), ..at(1, 5005, 3, "0.5, 1.5, 2.5", "") };
        expect![[r#"
            error[out-of-bounds]: a write past the end
             --> a.cl:1:5005
              |
            1 | ...                   0.5, 1.5, 2.5
              |                            ^^^"#]]
        .assert_eq(&finding(vec![place]).to_string());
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
