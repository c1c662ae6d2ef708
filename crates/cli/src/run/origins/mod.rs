//! Leads from a program's text, as it was built, back to the file that its author wrote.
//!
//! OpenCL is given only the text. So the statement is looked for in the files on the stack of the calls, then beside them, and
//! then in the project. The match with the most agreeing context wins, and a tie is left alone.

mod matching;
mod search;
mod squeezed;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::rc::Rc;

use aho_corasick::AhoCorasick;
use clarify_report::journal::read_source;
use clarify_report::text::decode;
use clarify_report::{Finding, Location, library_of};
use itertools::Itertools;

use matching::{Match, Wanted};
use search::{Search, Source};
use squeezed::Squeezed;

/// A file that shares two statements of this length with a program may be its source.
const TELLING_STATEMENT: usize = 8;
const MOST_STATEMENTS: usize = 4096;
/// How many bytes must agree in a file of the stack, and in any other.
const LEAST_ON_STACK: usize = 6;
const LEAST_ELSEWHERE: usize = 40;

pub struct Origins {
    run: PathBuf,
    /// The command's words, some of which may be files.
    command: Vec<PathBuf>,
    search: Search,
    programs: HashMap<String, Program>,
    traced: HashMap<Location, Option<(Location, bool)>>,
}

struct Program {
    text: String,
    squeezed: Squeezed,
    /// Each with whether it is on the stack of a call.
    sources: Vec<(Rc<Source>, bool)>,
}

impl Origins {
    pub fn new(run: &Path, command: &[OsString]) -> Self {
        let command = command.iter().flat_map(path::absolute).filter(|path| path.is_file()).collect();
        Self { run: run.into(), command, search: Search::default(), programs: HashMap::new(), traced: HashMap::new() }
    }

    /// Moves the finding to the user's files. Where that leaves a doubt, it keeps the text that was built and who built it.
    pub fn trace_finding(&mut self, finding: &mut Finding) {
        let (built, calls) = (finding.locations.first().cloned().unwrap_or_default(), finding.locations.clone());
        let is_exact = self.trace(&built, &calls).map_or(!built.is_in_program(), |(_, is_exact)| is_exact);
        finding.locations.iter_mut().for_each(|place| *place = self.trace_place(place, &calls));
        let is_creation = |place: &Location| place.label.starts_with(Location::PROGRAM_CREATED);
        finding.locations.retain(|place| !is_exact || !is_creation(place));

        let Some(main) = finding.locations.first() else { return };
        let maker = if main.is_in_program() {
            calls.iter().find(|it| is_creation(it))
        } else {
            Some(main).filter(|it| it.line == 0)
        };
        let frames = maker.into_iter().flat_map(|call| call.through.iter().rev().chain([&call.file]));
        finding.library = frames.chain([&main.file]).find_map(|file| library_of(file)).map(str::to_owned);
        if !is_exact && !main.is_in_program() {
            finding.locations.insert(1, Location { label: "as it was built".to_owned(), ..built });
        }
    }

    /// `calls` are places of the host that have to do with it.
    pub fn trace_place(&mut self, place: &Location, calls: &[Location]) -> Location {
        self.trace(place, calls)
            .map_or_else(|| place.clone(), |(found, _)| Location { label: place.label.clone(), ..found })
    }

    /// Also says whether the file has the very line.
    fn trace(&mut self, place: &Location, calls: &[Location]) -> Option<(Location, bool)> {
        let key = place.is_in_program().then(|| Location { label: String::new(), ..place.clone() })?;
        if !self.programs.contains_key(&place.file) {
            let program = self.survey(decode(&read_source(place, &self.run)).into_owned(), calls);
            self.programs.insert(place.file.clone(), program);
        }
        self.traced.entry(key).or_insert_with(|| self.programs[&place.file].find(place)).clone()
    }

    fn survey(&mut self, text: String, calls: &[Location]) -> Program {
        let statements = text.split([';', '{', '}', '\n']).map(|it| Squeezed::new(it).bytes);
        let statements = statements.filter(|it| it.len() >= TELLING_STATEMENT).unique().collect_vec();
        let statements = statements.iter().step_by(statements.len() / MOST_STATEMENTS + 1).collect_vec();
        let finder = AhoCorasick::new(&statements).ok();

        let stack = files_of(calls);
        let folders = stack.iter().chain(&self.command).filter_map(|file| Some(file.parent()?.to_owned()));
        let folders = folders.chain(std::env::current_dir()).unique().collect_vec();
        let (mut sources, mut seen, mut is_found) = (Vec::new(), HashSet::new(), false);
        for stage in 0..3 {
            let paths = match stage {
                _ if is_found => break,
                0 => [&stack[..], &self.command].concat(),
                _ => self.search.around(&folders, stage == 2),
            };
            for source in
                paths.iter().filter_map(|path| self.search.read(path)).filter(|it| seen.insert(it.path.clone()))
            {
                let hits = finder.iter().flat_map(|finder| finder.find_overlapping_iter(&source.squeezed.bytes));
                let shared = hits.map(|hit| hit.pattern()).unique().count();
                is_found |= shared == statements.len();
                sources.extend((stage == 0 || shared >= statements.len().clamp(1, 2)).then_some((source, stage == 0)));
            }
        }
        Program { squeezed: Squeezed::new(&text), text, sources }
    }
}

/// The host's files that the calls name, their libraries' frames and their callers included.
fn files_of(calls: &[Location]) -> Vec<PathBuf> {
    let of_call = |call: &Location| {
        let caller =
            call.label.rsplit_once("(called from ").map(|(_, caller)| Path::new(&call.file).with_file_name(caller));
        let frames = call.through.iter().map(PathBuf::from).chain(caller);
        let files = frames.filter_map(|frame| Some(frame.to_str()?.rsplit_once(':')?.0.into()));
        files.chain([PathBuf::from(&call.file)]).collect_vec()
    };
    calls.iter().flat_map(of_call).flat_map(path::absolute).filter(|file| file.is_file()).unique().collect()
}

impl Program {
    fn find(&self, place: &Location) -> Option<(Location, bool)> {
        // After `#line` the number may be another line's.
        let numbered =
            self.text.lines().nth((place.line as usize).checked_sub(1)?).filter(|it| it.contains(&place.text));
        let line = numbered.or_else(|| self.text.lines().filter(|it| it.contains(&place.text)).exactly_one().ok())?;
        let start = line.as_ptr().addr() - self.text.as_ptr().addr() + line.find(&place.text)?;
        let squeezed = |bytes: std::ops::Range<usize>| self.squeezed.of(start + bytes.start..start + bytes.end);
        let (marked, statement) = (place.marked(&place.text), squeezed(place.statement()));
        let mark = Some(squeezed(marked.clone())).filter(|mark| !mark.is_empty()).unwrap_or(statement.clone());
        let lead = (*self.squeezed.offsets[mark.clone()].first()? as usize).saturating_sub(start + marked.start);
        let (line, marked) = (squeezed(0..place.text.len()), (&place.text[marked], lead));
        let wanted = Wanted { program: &self.squeezed, line, statement, mark, marked };

        let is_telling = |score, is_on_stack| {
            score >= if is_on_stack { LEAST_ON_STACK } else { LEAST_ELSEWHERE }.min(self.squeezed.bytes.len())
        };
        let literal = self.best(|source, is_on_stack| {
            wanted.literally_in(source).into_iter().filter(|found| is_telling(found.score, is_on_stack)).collect()
        });
        let best = if literal.is_empty() { self.best(|source, _| wanted.as_template_in(source)) } else { literal };
        best.into_iter().exactly_one().ok().map(|(source, found)| (found.location(source), found.is_exact))
    }

    fn best(&self, matches: impl Fn(&Source, bool) -> Vec<Match>) -> Vec<(&Source, Match)> {
        let all = self.sources.iter().flat_map(|(source, is_on_stack)| {
            matches(source, *is_on_stack).into_iter().map(move |found| (&**source, found, *is_on_stack))
        });
        let best = all.max_set_by_key(|(_, found, is_on_stack)| (found.score, *is_on_stack));
        best.into_iter().map(|(source, found, _)| (source, found)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUILT: &str =
        "kernel void k(global float *a, int n) {\n    size_t i = get_global_id(0);\n    a[i + 1] = a[i] % 16;\n}\n";

    /// Of `a[i + 1]`: the line, the marked text, and whether it is exact.
    fn origin(built: &str, host: &str) -> Option<(u32, String, bool)> {
        let source = Source { path: "host".into(), text: host.into(), squeezed: Squeezed::new(host) };
        let program =
            Program { text: built.into(), squeezed: Squeezed::new(built), sources: vec![(source.into(), true)] };
        let (number, line) = (1..).zip(built.lines()).find(|(_, line)| line.contains("a[i + 1]")).unwrap();
        let start = line.find("a[i + 1]").unwrap();
        let (found, is_exact) =
            program.find(&Location::of_bytes("<program 1>", number, line.as_bytes(), start..start + 8))?;
        Some((found.line, found.text[found.marked(&found.text)].to_owned(), is_exact))
    }

    #[test]
    fn a_statement_is_found_however_its_host_spells_strings() {
        let in_c = BUILT.lines().map(|line| format!("  \"{line}\\n\"\r\n")).join("");
        let formatted = BUILT.replace('{', "{{").replace('}', "}}").replace('%', "%%");
        let decoy = format!("a[i + 1] = a[i] % 16;\n{BUILT}");
        for (built, host, line) in
            [(BUILT, &in_c, 3), (BUILT, &formatted, 3), (&BUILT.replace('\n', " "), &in_c, 3), (BUILT, &decoy, 4)]
        {
            assert_eq!(origin(built, host), Some((line, "a[i + 1]".to_owned(), true)), "{host}");
        }
        assert_eq!(origin(BUILT, &BUILT.repeat(2)), None);
    }

    #[test]
    fn a_templates_line_is_found_if_only_one_fits() {
        for placeholder in ["${n}", "{{ n }}", "{n}", "%(n)d", "%d", "@N@", "$n"] {
            let template = BUILT.replace("16", placeholder);
            assert_eq!(origin(BUILT, &template), Some((3, format!("a[i + 1] = a[i] % {placeholder};"), false)));
            assert_eq!(origin(BUILT, &template.repeat(2)), None);
        }
        assert_eq!(origin(BUILT, "${target} = ${value};"), None);
    }
}
