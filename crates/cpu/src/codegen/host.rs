//! Calls from compiled code to the host, for faults, printing and whatever else is too rare to write out in line.
//!
//! Operands and results pass through the rows of scratch memory, one vector in each.

use clarify_ir::{Access, Check, Event, FuncRef, InstData, Loc, Op, Type, Value};

use super::alias::Alias;
use super::bounds::use_of;
use super::emitter::{Emitter, Operand, list, position};
use crate::gang::GangPosition;
use crate::layout::memory_map::{Field, ROW_BYTES, Record};

/// A place in the code that may call the host.
#[derive(Clone, Debug)]
pub struct Site {
    pub kind: SiteKind,
    /// The type in each row.
    pub rows: Vec<Type>,
    pub loc: Loc,
}

impl Site {
    /// Whether it tells the race detector of something.
    pub fn is_watched(&self) -> bool {
        matches!(self.kind, SiteKind::Observe { event, .. } if event.is_for_race_detector())
    }

    pub fn is_wait(&self) -> bool {
        matches!(self.kind, SiteKind::Observe { event: Event::Spin, .. })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum SiteKind {
    /// Rows: address, object, then any components to load or store. The call gives the lanes that may go on.
    Access { access: Access, size: Record, guarded: bool },
    /// Rows: the fault's details.
    Check(Check),
    /// Rows: the event's operands, then any object. A result comes back in the first.
    Observe { event: Event, bytes: u32 },
    /// The gangs of the group have not all come to one barrier. Their frames say where they are.
    Divergence,
    /// Rows: the arguments. The call gives the lanes for which it failed.
    Print(FuncRef),
    /// No call: the code only leaves the number of this site, plus one, at [`Field::Whereabouts`].
    Loop,
}

/// Keeps the host's address out of the registers of hot code.
pub fn trampoline() -> String {
    let params = "i32 %site, i64 %lanes, i64 %group, i64 %x, i64 %y, i64 %z";
    let (function, state) = (Field::HostFunction.offset(0), Field::HostState.offset(0));
    format!(
        "define internal i64 @host(ptr %launch, {params}) noinline #0 {{
  %function.at = getelementptr i8, ptr %launch, i64 {function}
  %state.at = getelementptr i8, ptr %launch, i64 {state}
  %function = load ptr, ptr %function.at
  %state = load ptr, ptr %state.at
  %answer = call i64 %function(ptr %state, {params})
  ret i64 %answer
}}
"
    )
}

impl Emitter<'_> {
    pub fn row(&mut self, index: usize) -> Operand {
        self.shared.rows = self.shared.rows.max(index + 1);
        let scratch = self.launch_word(Type::Ptr, Field::Scratch.offset(0));
        Operand::number(Type::Ptr, self.define_once(format!("getelementptr i8, {scratch}, i64 {}", index * ROW_BYTES)))
    }

    pub fn fill_rows(&mut self, first: usize, values: Vec<Value>) -> Vec<Operand> {
        let fill = |(index, value)| {
            let (mut vector, row) = (self.vector(value), self.row(index));
            if vector.ty.element == Type::Bool {
                vector = self.convert("zext", &vector, Type::I8);
            }
            self.store(&vector, &row, None, Alias::Frame);
            row
        };
        (first..).zip(values).map(fill).collect()
    }

    /// Gives the host's answer as a mask.
    pub fn call_host(&mut self, site: Site, lanes: &Operand) -> Operand {
        let number = self.shared.sites.len();
        self.shared.sites.push(Site { loc: site.loc.in_source(), ..site });
        let lanes = self.bits_of(lanes);
        let gang = [GangPosition::Group.index(0)].into_iter().chain((0..3).map(|d| GangPosition::First.index(d)));
        let mut bits = value!(self, "call i64 @host(ptr %launch, i32 {number}, {lanes}, {})", list(gang.map(position)));
        self.trap_if_asked();
        let (width, ty) = (self.width, self.wide(Type::Bool));
        if width < 64 {
            bits = value!(self, "trunc i64 {bits} to i{width}");
        }
        Operand::new(ty, value!(self, "bitcast i{width} {bits} to {ty}"))
    }

    fn ask_about_access(&mut self, inst: &InstData, access: Access, components: &[Value]) -> Operand {
        self.fill_rows(0, inst.args[..1].iter().chain(&inst.guard).copied().collect());
        let kind = SiteKind::Access { access, size: use_of(inst.op), guarded: inst.guard.is_some() };
        let rows = [&[Type::Ptr, Type::I32], &self.function.types(components)[..]].concat();
        let lanes = self.lanes_of(inst);
        self.call_host(Site { kind, rows, loc: inst.loc }, &lanes)
    }

    pub fn probe_on_host(&mut self, inst: &InstData, access: Access) -> Operand {
        self.ask_about_access(inst, access, &[])
    }

    /// The host makes the whole load or store. If the first lane is idle, it is given what a busy one loaded.
    pub fn access_on_host(&mut self, inst: &InstData, access: Access) -> Vec<Operand> {
        self.fill_rows(2, inst.args[1..].to_vec());
        let components = if matches!(inst.op, Op::Store(_)) { &inst.args[1..] } else { &inst.results[..] };
        self.ask_about_access(inst, access, components);
        let fetch = |(index, &result)| {
            let row = self.row(index);
            self.load(self.held_type(result), &row, None, Alias::Frame)
        };
        (2..).zip(&inst.results).map(fetch).collect()
    }

    pub fn check(&mut self, inst: &InstData, check: Check) {
        let (failed, mask) = (self.vector(inst.args[0]), self.lanes_of(inst));
        let faulty = self.binary("and", &failed, &mask);
        let uniform = self.shapes.of(inst.args[0]).is_uniform();
        let any = if uniform { self.scalar(inst.args[0]) } else { self.any(&faulty) };
        let passed = self.binary_const("xor", &any, 1);
        let report = |emitter: &mut Self| {
            emitter.fill_rows(0, inst.args[1..].to_vec());
            let rows = emitter.function.types(&inst.args[1..]).to_vec();
            emitter.call_host(Site { kind: SiteKind::Check(check), rows, loc: inst.loc }, &faulty);
            Vec::new()
        };
        self.usually(Some(passed), |_| Vec::new(), report);
    }

    pub fn note_loop(&mut self, loc: Loc) {
        self.shared.sites.push(Site { kind: SiteKind::Loop, rows: Vec::new(), loc: loc.in_source() });
        let (word, number) = (self.launch_word(Type::Ptr, Field::Whereabouts.offset(0)), self.shared.sites.len());
        effect!(self, "store volatile i64 {number}, {word}{}", Alias::Frame);
    }

    pub fn print(&mut self, inst: &InstData, printf: FuncRef) -> Vec<Operand> {
        self.fill_rows(0, inst.args.to_vec());
        let site =
            Site { kind: SiteKind::Print(printf), rows: self.function.types(&inst.args).to_vec(), loc: inst.loc };
        let lanes = self.lanes_of(inst);
        let failed = self.call_host(site, &lanes);
        vec![self.convert("sext", &failed, Type::I32)]
    }
}
