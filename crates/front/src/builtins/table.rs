//! Reads `table.txt`, whose head describes its notation. This knows text only, and nothing of types.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(super) static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| read(include_str!("table.txt")));

pub(super) struct Row {
    names: Vec<&'static str>,
    pub(super) forms: &'static str,
    /// Those of its section, and its own.
    pub(super) needs: [&'static str; 2],
    axes: Vec<Axis>,
}

/// Variables that are chosen together.
struct Axis {
    /// Such as `T/U`.
    variables: &'static str,
    values: Vec<&'static str>,
}

/// The value of each capital letter that has one.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice([Option<&'static str>; 26]);

impl Choice {
    fn get(&self, letter: u8) -> Option<&'static str> {
        *self.0.get(usize::from(letter.wrapping_sub(b'A')))?
    }

    fn with(mut self, axis: &Axis, value: &'static str) -> Self {
        for (variable, column) in axis.variables.bytes().step_by(2).zip(value.split('/')) {
            self.0[usize::from(variable - b'A')] = Some(if column == "-" { "" } else { column });
        }
        self
    }

    pub(super) fn fill(&self, template: &str) -> String {
        let mut text = String::with_capacity(2 * template.len() + 16);
        for byte in template.bytes() {
            match self.get(byte) {
                Some(value) => text.push_str(value),
                None => text.push(byte.into()),
            }
        }
        text
    }
}

impl Row {
    /// Every choice of the variables under which the row declares `name`.
    pub(super) fn choices(&self, name: &str) -> Vec<Choice> {
        let could_match =
            |pattern: &&&str| pattern.as_bytes()[0] < b'a' || name.as_bytes().first() == pattern.as_bytes().first();
        let named =
            self.names.iter().filter(could_match).find_map(|pattern| self.matching(pattern, name, &Choice::default()));
        named.map(|choice| self.complete(choice, |_| true)).unwrap_or_default()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        self.names.iter().flat_map(|pattern| {
            let occurs = |axis: &Axis| axis.variables.split('/').any(|variable| pattern.contains(variable));
            self.complete(Choice::default(), occurs).into_iter().map(|choice| choice.fill(pattern))
        })
    }

    fn matching(&self, pattern: &str, name: &str, choice: &Choice) -> Option<Choice> {
        let same = pattern.bytes().zip(name.bytes()).take_while(|(a, b)| a == b && !a.is_ascii_uppercase()).count();
        let (pattern, name) = (&pattern[same..], &name[same..]);
        let Some((next, rest)) = pattern.split_at_checked(1) else { return name.is_empty().then_some(*choice) };
        let letter = next.as_bytes()[0];
        if !letter.is_ascii_uppercase() {
            return None;
        }
        let go_on =
            |choice: &Choice| self.matching(rest, name.strip_prefix(choice.get(letter).unwrap_or(next))?, choice);
        match self.axes.iter().find(|axis| axis.variables.contains(next) && choice.get(letter).is_none()) {
            Some(axis) => axis.values.iter().find_map(|value| go_on(&choice.with(axis, value))),
            None => go_on(choice),
        }
    }

    /// Extends a choice in every way along the wanted axes that it leaves open.
    fn complete(&self, choice: Choice, wanted: impl Fn(&Axis) -> bool) -> Vec<Choice> {
        let open = self.axes.iter().filter(|axis| wanted(axis) && choice.get(axis.variables.as_bytes()[0]).is_none());
        open.fold(vec![choice], |choices, axis| {
            choices.iter().flat_map(|choice| axis.values.iter().map(|value| choice.with(axis, value))).collect()
        })
    }
}

type Sets = FxHashMap<&'static str, Vec<&'static str>>;

fn read(mut text: &'static str) -> Vec<Row> {
    let mut sets = Sets::default();
    let mut section = "";
    let mut rows = Vec::new();
    while !text.is_empty() {
        let end = text.match_indices('\n').map(|(at, _)| at + 1).find(|&next| !text[next..].starts_with(' '));
        let entry;
        (entry, text) = text.split_at(end.unwrap_or(text.len()));
        match entry.as_bytes()[0] {
            b'#' => {}
            b'[' => section = entry.trim().trim_matches(['[', ']']),
            b'@' => sets.extend(entry.split_once(" = ").map(|(name, list)| (name, values(list, &sets)))),
            _ => rows.extend(read_row(entry, section, &sets)),
        }
    }
    rows
}

fn read_row(entry: &'static str, section: &'static str, sets: &Sets) -> Option<Row> {
    let (names, rest) = entry.split_once(':')?;
    let mut parts = rest.split(';');
    let names = names.split_ascii_whitespace().collect();
    let mut row = Row { names, forms: parts.next()?, needs: [section, ""], axes: Vec::new() };
    for part in parts {
        match part.trim().split_once('=')? {
            ("needs", needs) => row.needs[1] = needs,
            (variables, list) => row.axes.push(Axis { variables, values: values(list, sets) }),
        }
    }
    Some(row)
}

fn values(list: &'static str, sets: &Sets) -> Vec<&'static str> {
    list.split_ascii_whitespace().flat_map(|word| sets.get(word).cloned().unwrap_or_else(|| vec![word])).collect()
}
