//! Code for a debugger: a place for each instruction, and a view of each work-item's variables.
//!
//! Optimised values are not described where they happen to be. Each assignment is copied to the view, and `%view` points at that of
//! the gang's first busy work-item.

mod metadata;
mod plan;

use std::fmt::Write;

use clarify_ir::{Event, InlinedCall, InstData, Loc, Op, Type, source_name};
use clarify_library::SHARED_END;
use rustc_hash::FxHashMap;

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};
use crate::layout::memory_map::{PRIVATE_START, TRAP};
pub use metadata::Metadata;
use metadata::{Node, quoted};
pub use plan::DebugPlan;

/// Of one function.
#[derive(Default)]
pub struct Scopes {
    /// By the inlined call that they are in, and the number of a block in the source.
    nodes: FxHashMap<(Option<InlinedCall>, Option<u32>), Node>,
    locations: FxHashMap<Loc, Node>,
    /// What ends each instruction that is written now.
    pub suffix: String,
}

impl Scopes {
    /// What follows the function's attributes.
    pub fn attachment(&self) -> String {
        self.nodes.get(&(None, None)).map(|subprogram| format!(" !dbg !{subprogram}")).unwrap_or_default()
    }
}

impl Emitter<'_> {
    pub fn begin_debugging(&mut self) {
        if self.plan.debug.is_some() {
            self.prologue += "  %view = alloca ptr\n  %beat = alloca i8\n";
            let first = self.define_once(format!("getelementptr i8, ptr %frame, i64 {}", self.plan.frame.views));
            _ = writeln!(self.prologue, "  store ptr {first}, ptr %view");
        }
    }

    /// Pure instructions are moved about, so they count as part of whatever came last.
    pub fn move_to(&mut self, inst: &InstData) {
        let is_placed = !inst.op.is_pure() && !inst.op.is_onlooker() && !matches!(inst.op, Op::Gang(_));
        if let Some(plan) = self.plan.debug.filter(|_| is_placed) {
            self.place_at(plan, inst.loc);
        }
    }

    fn place_at(&mut self, plan: &DebugPlan, loc: Loc) {
        if let Some(location) = self.location(plan, loc) {
            self.scopes.suffix = format!(", !dbg !{location}");
        }
    }

    fn location(&mut self, plan: &DebugPlan, loc: Loc) -> Option<Node> {
        if let Some(&known) = self.scopes.locations.get(&loc) {
            return Some(known);
        }
        let (place, number) =
            (plan.places.get(&loc.position)?, plan.source(loc.position).map_or(0, |(it, at)| it.scopes[at]));
        let call = loc.inlined_at().and_then(|call| self.location(plan, self.function.inlined[call].loc));
        let inlined = call.map(|call| format!(", inlinedAt: !{call}")).unwrap_or_default();
        let scope = self.scope(plan, loc, number, &inlined);
        let (metadata, line) = (&mut self.shared.metadata, place.line);
        let file = metadata.file(place);
        let scope = format!("!DILexicalBlockFile(scope: !{scope}, file: !{file}, discriminator: 0)");
        let node = metadata.add(format!("distinct !DILocation(line: {line}, scope: {scope}{inlined})"));
        Some(*self.scopes.locations.entry(loc).or_insert(node))
    }

    /// `loc` is some place inside it.
    fn scope(&mut self, plan: &DebugPlan, loc: Loc, number: u32, inlined: &str) -> Node {
        let source = plan.source(loc.position).map(|(info, _)| info);
        let parent = source.and_then(|info| info.parents.get(&number));
        let key = (loc.inlined_at(), parent.map(|_| number));
        if let Some(&known) = self.scopes.nodes.get(&key) {
            return known;
        }
        let place = &plan.places[&loc.position];
        let node = match parent {
            Some(&parent) => {
                let (parent, file) = (self.scope(plan, loc, parent, inlined), self.shared.metadata.file(place));
                self.shared
                    .metadata
                    .add(format!("distinct !DILexicalBlock(scope: !{parent}, file: !{file}, line: {})", place.line))
            }
            None => {
                let own = if self.function.loc == Loc::NONE {
                    &plan.linked.kernel.name
                } else {
                    source_name(&self.function.name)
                };
                let name = loc.inlined_at().map_or(own, |call| &self.function.inlined[call].callee);
                self.shared.metadata.subprogram(name, place)
            }
        };
        self.scopes.nodes.insert(key, node);
        let at = format!("!DILocation(line: {}, scope: !{node}{inlined})", place.line);
        for (&position, shown) in &plan.shown {
            let Some(((info, index), (_, variable))) = plan.source(position).zip(plan.variable(position)) else {
                continue;
            };
            if source.is_some_and(|own| std::ptr::eq(own, info)) && info.scopes[index] == number {
                let (name, ty) = (quoted(&variable.name), self.shared.metadata.ty(info, variable.ty));
                let path = format!(
                    "DW_OP_plus_uconst, {}{}",
                    shown.offset,
                    if shown.is_address { ", DW_OP_deref" } else { "" }
                );
                self.declare(
                    &format!("name: {name}, arg: {}, scope: !{node}, type: !{ty}", variable.parameter),
                    &path,
                    &at,
                );
            }
        }
        if parent.is_none() {
            let ids = self.shared.metadata.ids();
            self.declare(&format!("name: \"work_item\", scope: !{node}, type: !{ids}"), "DW_OP_plus_uconst, 0", &at);
        }
        node
    }

    /// `path` leads from a view to the variable.
    fn declare(&mut self, variable: &str, path: &str, at: &str) {
        self.shared.declarations.insert("void @llvm.dbg.declare(metadata, metadata, metadata)".to_owned());
        let [variable, at] =
            [format!("!DILocalVariable({variable})"), at.to_owned()].map(|it| self.shared.metadata.add(it));
        _ = writeln!(
            self.prologue,
            "  call void @llvm.dbg.declare(metadata ptr %view, metadata !{variable}, metadata !DIExpression(DW_OP_deref, {path})), !dbg !{at}"
        );
    }

    pub fn tell_debugger(&mut self, inst: &InstData, event: Event, bytes: u32) {
        let plan = self.plan.debug.expect("only code for a debugger tells one");
        let offset = match event {
            Event::Statement => {
                if self.width > 1 {
                    let lanes = self.lanes_of(inst);
                    let lanes = self.bits_of(&lanes);
                    self.view_first_of(plan, &lanes);
                }
                self.place_at(plan, inst.loc);
                return self.beat();
            }
            Event::ShowId => Some(0),
            _ => plan.shown.get(&inst.loc.position).map(|shown| shown.offset),
        };
        let Some(offset) = offset.map(|offset| offset + u64::from(bytes)) else { return };
        if self.width == 1 {
            let (value, place) = (self.scalar(inst.args[0]), self.in_view(plan, &Operand::count(0), offset));
            let value = self.as_the_host_sees(value);
            return self.store(&value, &place, None, Alias::Frame);
        }
        let (values, lanes) = (self.vector(inst.args[0]), self.lanes_of(inst));
        self.for_each_lane(&lanes, |emitter, lane| {
            let value = Operand::number(values.ty.element, value!(emitter, "extractelement {values}, {lane}"));
            let place = emitter.in_view(plan, lane, offset);
            emitter.store(&value, &place, None, Alias::Frame);
        });
    }

    /// An instruction for a line to begin or go on with.
    fn beat(&mut self) {
        effect!(self, "store volatile i8 0, ptr %beat");
    }

    fn in_view(&mut self, plan: &DebugPlan, lane: &Operand, offset: u64) -> Operand {
        let view = self.moved(&Operand::number(Type::Ptr, "%frame"), lane, plan.view_bytes as u32);
        self.moved_by(&view, (self.plan.frame.views + offset) as i64)
    }

    fn view_first_of(&mut self, plan: &DebugPlan, lanes: &Operand) {
        let lane = self.intrinsic("cttz", &[lanes, &Operand::number(Type::Bool, true)]);
        let view = self.in_view(plan, &lane, 0);
        effect!(self, "store {view}, ptr %view");
    }

    /// A private address is an offset, which a debugger could not follow.
    fn as_the_host_sees(&mut self, value: Operand) -> Operand {
        if value.ty.element != Type::Ptr {
            return value;
        }
        let number = self.convert("ptrtoint", &value, Type::I64);
        let offset = self.binary_const("sub", &number, PRIVATE_START - self.plan.frame.private);
        let real = self.moved(&Operand::number(Type::Ptr, "%frame"), &offset, 1);
        let is_shared = self.compare_const("icmp ult", &number, SHARED_END);
        self.select(&is_shared, &value, &real)
    }

    /// After a call of the host, which may have found what `--stop` is to stop at.
    pub fn trap_if_asked(&mut self) {
        let Some(plan) = self.plan.debug else { return };
        let counter = self.counter(TRAP);
        let lanes = self.load(Ty::scalar(Type::I64), &counter, None, Alias::Frame);
        let goes_on = self.compare_const("icmp eq", &lanes, 0);
        let trap = |emitter: &mut Self| {
            emitter.store(&Operand::count(0), &counter, None, Alias::Frame);
            emitter.view_first_of(plan, &lanes);
            let call = emitter.call_of("debugtrap", "void", &[]);
            emitter.line(&call);
            emitter.beat();
            Vec::new()
        };
        self.usually(Some(goes_on), |_| Vec::new(), trap);
    }
}
