//! Reads debug information: `OpLine`, `OpenCL.DebugInfo.100`, and the non-semantic sets. It is never a reason to refuse.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::index::Index;
use crate::stream::{Id, Instruction};

const GLOBAL_VARIABLE: u32 = 18;
const FUNCTION: u32 = 20;
const LEXICAL_BLOCK: u32 = 21;
const DISCRIMINATOR: u32 = 22;
const SCOPE: u32 = 23;
const NO_SCOPE: u32 = 24;
const INLINED_AT: u32 = 25;
const LOCAL_VARIABLE: u32 = 26;
const DECLARE: u32 = 28;
const VALUE: u32 = 29;
const SOURCE: u32 = 35;
const FUNCTION_DEFINITION: u32 = 101;
const LINE: u32 = 103;
const NO_LINE: u32 = 104;
const IS_OPTIMISED: u32 = 1 << 13;
/// A chain of inlined calls may be a circle.
const DEEPEST_INLINING: usize = 256;

/// A place in a source file, which is named by the id of its path. A column of 0 is not known.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Line {
    pub file: Id,
    pub line: u32,
    pub column: u32,
}

/// What the debug instructions so far say of the next instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    pub line: Option<Line>,
    inlined_at: Id,
}

pub struct Variable {
    pub name: String,
    pub declared: Option<Line>,
    pub is_parameter: bool,
}

pub struct Subprogram {
    pub name: String,
    pub declared: Option<Line>,
    pub is_optimised: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    /// Its numbers are literals. Those of the others are constants.
    OpenCl,
    Shader100,
    Shader200,
    /// Any other set without semantics.
    Foreign,
}

/// One debug instruction.
#[derive(Clone, Copy)]
struct Entry<'m> {
    dialect: Dialect,
    kind: u32,
    operands: &'m [u32],
}

pub struct Debug<'i, 'm> {
    index: &'i Index<'m>,
    sets: FxHashMap<Id, Dialect>,
    /// The entries of functions and of variables outside them, by the ids of what they describe.
    described: FxHashMap<Id, Entry<'m>>,
}

impl<'i, 'm> Debug<'i, 'm> {
    pub fn new(index: &'i Index<'m>) -> Self {
        let dialect = |inst: &&Instruction| match &*inst.text(0) {
            "OpenCL.DebugInfo.100" | "SPIRV.debug" => Some((inst.id, Dialect::OpenCl)),
            "NonSemantic.Shader.DebugInfo.100" => Some((inst.id, Dialect::Shader100)),
            "NonSemantic.Shader.DebugInfo.200" => Some((inst.id, Dialect::Shader200)),
            other => (other.starts_with("NonSemantic.") || other == "DebugInfo").then_some((inst.id, Dialect::Foreign)),
        };
        let sets = index.preamble.iter().filter(|inst| inst.op == Op::ExtInstImport).filter_map(dialect).collect();
        let mut debug = Debug { index, sets, described: FxHashMap::default() };
        let everything = index.preamble.iter().copied().chain(index.functions.values().copied().flatten());
        let subject = |entry: Entry<'m>| match entry.kind {
            GLOBAL_VARIABLE => Some((*entry.operands.get(7)?, entry)),
            FUNCTION if entry.dialect == Dialect::OpenCl => Some((*entry.operands.get(9)?, entry)),
            FUNCTION_DEFINITION => Some((*entry.operands.get(1)?, debug.entry_at(entry.operands[0])?)),
            _ => None,
        };
        debug.described = everything.filter_map(|inst| debug.entry(inst)).filter_map(subject).collect();
        debug
    }

    /// Whether the instruction does nothing when it runs.
    pub fn owns(&self, inst: &Instruction) -> bool {
        matches!(inst.op, Op::Line | Op::NoLine) || self.dialect(inst).is_some()
    }

    fn dialect(&self, inst: &Instruction) -> Option<Dialect> {
        let is_extended = matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
        self.sets.get(inst.operands.first().filter(|_| is_extended)?).copied()
    }

    fn entry(&self, inst: &'m Instruction) -> Option<Entry<'m>> {
        let dialect = self.dialect(inst).filter(|&dialect| dialect != Dialect::Foreign)?;
        Some(Entry { dialect, kind: *inst.operands.get(1)?, operands: inst.after(2) })
    }

    fn entry_at(&self, id: Id) -> Option<Entry<'m>> {
        self.entry(self.index.definition(id).ok()?)
    }

    fn number(&self, entry: Entry, at: usize) -> Option<u32> {
        let word = *entry.operands.get(at)?;
        if entry.dialect == Dialect::OpenCl { Some(word) } else { self.index.definition(word).ok()?.at(0).ok() }
    }

    pub fn string(&self, id: Id) -> Option<String> {
        self.index.definition(id).ok().filter(|inst| inst.op == Op::String).map(|inst| inst.text(0))
    }

    /// Some compilers name a path where a source is due.
    fn file(&self, source: Id) -> Option<Id> {
        self.entry_at(source)
            .filter(|entry| entry.kind == SOURCE)
            .map_or(Some(source), |it| it.operands.first().copied())
    }

    /// From a source, a line and a column that start at this operand.
    fn line(&self, entry: Entry, at: usize) -> Option<Line> {
        let (line, column) = (self.number(entry, at + 1).filter(|&line| line != 0)?, self.number(entry, at + 2)?);
        Some(Line { file: self.file(entry.operands[at])?, line, column })
    }

    pub fn advance(&self, cursor: &mut Cursor, inst: &'m Instruction) {
        match (inst.op, &*inst.operands, self.entry(inst)) {
            (Op::Line, &[file, line, column], _) => cursor.line = (line != 0).then_some(Line { file, line, column }),
            (Op::NoLine, ..) | (_, _, Some(Entry { kind: NO_LINE, .. })) => cursor.line = None,
            (_, _, Some(entry @ Entry { kind: LINE, .. })) => {
                cursor.line =
                    self.line(entry, 0).map(|line| Line { column: self.number(entry, 3).unwrap_or(0), ..line });
            }
            (_, _, Some(Entry { kind: SCOPE | NO_SCOPE, operands, .. })) => {
                cursor.inlined_at = operands.get(1).copied().unwrap_or(0);
            }
            _ => {}
        }
    }

    /// The line, and then that of each call that the compiler inlined on the way to it.
    pub fn frames(&self, cursor: Cursor) -> impl Iterator<Item = Line> {
        let call = |id| {
            let entry = self.entry_at(id).filter(|entry| entry.kind == INLINED_AT)?;
            let has_column = entry.dialect == Dialect::Shader200;
            let rest = entry.operands.get(1 + usize::from(has_column)..)?;
            let scope = self.entry_at(*rest.first()?)?;
            let source = match scope.kind {
                FUNCTION => 2,
                LEXICAL_BLOCK | DISCRIMINATOR => 0,
                _ => return None,
            };
            let (line, column) = (self.number(entry, 0)?, if has_column { self.number(entry, 1)? } else { 0 });
            Some((Line { file: self.file(*scope.operands.get(source)?)?, line, column }, rest.get(1).copied()))
        };
        let calls = std::iter::successors(call(cursor.inlined_at), move |&(_, outer)| call(outer?));
        cursor.line.into_iter().chain(calls.take(DEEPEST_INLINING).map(|(line, _)| line).filter(|it| it.line != 0))
    }

    pub fn subprogram(&self, function: Id) -> Option<Subprogram> {
        let entry = *self.described.get(&function).filter(|entry| entry.kind == FUNCTION)?;
        let is_optimised = self.number(entry, 7)? & IS_OPTIMISED != 0;
        Some(Subprogram { name: self.string(entry.operands[0])?, declared: self.line(entry, 2), is_optimised })
    }

    pub fn global(&self, variable: Id) -> Option<Variable> {
        self.variable(*self.described.get(&variable)?)
    }

    /// The variable that an instruction names a value or an address after, and whether this is its declaration.
    pub fn binding(&self, inst: &'m Instruction) -> Option<(Id, Variable, bool)> {
        let Entry { kind: kind @ (DECLARE | VALUE), operands: &[variable, subject, ..], .. } = self.entry(inst)? else {
            return None;
        };
        Some((subject, self.variable(self.entry_at(variable)?)?, kind == DECLARE))
    }

    fn variable(&self, entry: Entry) -> Option<Variable> {
        let name =
            self.string(*entry.operands.first().filter(|_| matches!(entry.kind, LOCAL_VARIABLE | GLOBAL_VARIABLE))?)?;
        let is_parameter = entry.kind == LOCAL_VARIABLE && entry.operands.len() > 7;
        Some(Variable { name, declared: self.line(entry, 2), is_parameter })
    }
}
