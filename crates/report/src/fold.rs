//! Decides which findings the human report shows in full, and which it only lists under one that is alike.
//!
//! One habit can break a rule on every line of a program, and one template in every program that is made from it.

use indexmap::IndexMap;

use crate::{Finding, Rule, Severity};

/// A finding, and those of its rule at the same text in other files.
pub struct Site<'a> {
    pub finding: &'a Finding,
    pub copies: Vec<&'a Finding>,
    /// Its index in the report.
    position: usize,
}

/// A site that is shown in full, and those that are listed under it.
pub struct Entry<'a> {
    pub shown: Site<'a>,
    pub listed: Vec<Site<'a>>,
}

impl<'a> Entry<'a> {
    pub fn alone(finding: &'a Finding) -> Self {
        Self::of(Site { finding, copies: Vec::new(), position: 0 })
    }

    pub fn findings(&self) -> impl Iterator<Item = &'a Finding> {
        let sites = [&self.shown].into_iter().chain(&self.listed);
        sites.flat_map(|site| [site.finding].into_iter().chain(site.copies.iter().copied()))
    }

    fn of(shown: Site<'a>) -> Self {
        Self { shown, listed: Vec::new() }
    }
}

/// What the findings that may be folded together share. A library's do not hide the user's own.
pub type Kind = (Rule, Severity, bool);

pub fn kind(finding: &Finding) -> Kind {
    (finding.rule, finding.severity, finding.library.is_some())
}

/// How many entries one kind may have.
pub fn most_entries((_, severity, _): Kind) -> usize {
    match severity {
        Severity::Error => 3,
        Severity::Warning => 1,
    }
}

/// Every finding is in one entry. They keep their order.
pub fn fold<'a>(findings: &[&'a Finding]) -> Vec<Entry<'a>> {
    let mut by_rule: IndexMap<_, Vec<_>> = IndexMap::new();
    for site in sites(findings) {
        by_rule.entry(kind(site.finding)).or_default().push(site);
    }
    let of_rule = |(kind, sites)| entries_of_rule(sites, most_entries(kind));
    let mut entries: Vec<_> = by_rule.into_iter().flat_map(of_rule).collect();
    entries.sort_by_key(|entry| entry.shown.position);
    entries
}

fn sites<'a>(findings: &[&'a Finding]) -> Vec<Site<'a>> {
    let mut sites: Vec<Site> = Vec::new();
    let mut by_text = IndexMap::new();
    for (position, &finding) in findings.iter().enumerate() {
        let key = finding.locations.first().filter(|main| !main.text.is_empty()).map(|main| {
            let from_mark = &main.text[main.marked(&main.text).start..];
            (finding.rule, finding.severity, &finding.profiles, main.text.trim(), from_mark.trim_end())
        });
        match key.map(|key| *by_text.entry(key).or_insert(sites.len())).and_then(|index| sites.get_mut(index)) {
            Some(site) if file(site.finding) != file(finding) => site.copies.push(finding),
            _ => sites.push(Site { finding, copies: Vec::new(), position }),
        }
    }
    sites
}

/// Where there are too many sites, each of the first files gets one entry, and the last entry takes the other files.
fn entries_of_rule(sites: Vec<Site<'_>>, most: usize) -> Vec<Entry<'_>> {
    if sites.len() <= most {
        return sites.into_iter().map(Entry::of).collect();
    }
    let mut by_file: IndexMap<_, Entry> = IndexMap::new();
    for site in sites {
        let index = by_file.get_index_of(&file(site.finding)).or((by_file.len() == most).then_some(most - 1));
        match index {
            Some(index) => by_file[index].listed.push(site),
            None => _ = by_file.insert(file(site.finding), Entry::of(site)),
        }
    }
    by_file.into_values().collect()
}

pub fn file(finding: &Finding) -> Option<&str> {
    finding.locations.first().map(|main| main.file.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Location;

    /// Of findings at these files and texts: for each entry, its file and its numbers of copies and listed sites.
    fn folded(severity: Severity, places: &[(&str, &str)]) -> String {
        let finding = |(&(file, text), line): (&(&str, &str), u32)| Finding {
            rule: Rule::DataRace,
            severity,
            message: String::new(),
            count: 1,
            library: None,
            profiles: vec![],
            locations: vec![Location { file: file.into(), line, column: 1, text: text.into(), ..Location::default() }],
            notes: vec![],
            help: None,
        };
        let findings: Vec<_> = places.iter().zip(1..).map(finding).collect();
        let describe = |Entry { shown, listed }: &Entry| {
            format!("{} {} {}; ", file(shown.finding).unwrap(), shown.copies.len(), listed.len())
        };
        fold(&findings.iter().collect::<Vec<_>>()).iter().map(describe).collect()
    }

    #[test]
    fn a_few_errors_are_each_shown_and_warnings_once() {
        let places = [("a", "x"), ("a", "x"), ("b", "y")];
        assert_eq!(folded(Severity::Error, &places), "a 0 0; a 0 0; b 0 0; ");
        assert_eq!(folded(Severity::Warning, &places), "a 0 2; ");
    }

    #[test]
    fn many_errors_get_an_entry_for_each_of_the_first_files() {
        let places = [("a", "1"), ("b", "2"), ("a", "3"), ("c", "4"), ("d", "5"), ("e", "6")];
        assert_eq!(folded(Severity::Error, &places), "a 0 1; b 0 0; c 0 2; ");
    }

    #[test]
    fn a_line_of_a_template_is_one_site_unless_its_text_is_unknown() {
        assert_eq!(folded(Severity::Error, &[("a", "x"), ("b", "x"), ("c", "x"), ("c", "y")]), "a 2 0; c 0 0; ");
        assert_eq!(folded(Severity::Error, &[("a", ""), ("b", "")]), "a 0 0; b 0 0; ");
    }
}
