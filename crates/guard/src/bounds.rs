//! Takes the guard from each access that is proved to lie, aligned, inside its object.

use clarify_ir::analysis::Cfg;
use clarify_ir::{FuncRef, Function, Inst, Module, Op, Value, ValueDef};
use rustc_hash::FxHashMap;

use crate::ranges::Ranges;
use crate::{Alignments, Need, Needs, Subject};
use clarify_solver::interval::Interval;

/// The guard that each of the program's own accesses had, which still names its object.
pub type Guards = FxHashMap<(FuncRef, Inst), Value>;

/// The distances from a pointer to the start and the end of the variable that it points into, at their least favourable.
type Room = Interval;

/// The room around each parameter of a function, at all the calls seen so far.
type Parameters = Vec<Option<Room>>;

/// An access whose alignment is proved is left demanding none.
pub fn prove(module: &mut Module, subject: Subject, proofs: bool, needs: &Needs) -> Guards {
    let alignments = Alignments::new(module, subject.functions, subject.facts);
    let (mut guards, mut passed) = (Guards::default(), FxHashMap::<FuncRef, Parameters>::default());
    for &id in subject.functions.iter().rev() {
        let function = &module.functions[id];
        let cfg = Cfg::new(function);
        let ranges = Ranges::new(function, &cfg, subject.facts);
        let parameters = passed.remove(&id).unwrap_or_default();
        let room = |pointer| room_around(module, function, &ranges, &parameters, pointer);
        for call in cfg.insts(function).map(|inst| &function.insts[inst]) {
            if let Op::Call(callee) = call.op {
                let rooms = call.args.iter().map(|&arg| room(arg));
                let known = passed.entry(callee).or_insert_with(|| rooms.clone().collect());
                known.iter_mut().zip(rooms).for_each(|(known, room)| *known = known.and_then(|it| it.within(room?)));
            }
        }
        let judge = |inst: Inst| {
            let data = &function.insts[inst];
            let (access, guard, pointer) = (data.op.access()?, data.guard?, data.args[0]);
            guards.insert((id, inst), guard);
            if access.trusted {
                return Some((inst, true));
            }
            let inside = id == subject.root() && !needs.contains(&Need::Bounds(inst))
                || room(pointer).is_some_and(|room| Interval::new(0, access.size.into()).is_within(room));
            (proofs && alignments.is_aligned(id, pointer, access.align)).then_some((inst, inside))
        };
        for (inst, inside) in cfg.insts(function).filter_map(judge).collect::<Vec<_>>() {
            let data = &mut module.functions[id].insts[inst];
            data.op.access_mut().expect("it is an access").align = 1;
            data.guard = data.guard.filter(|_| !inside);
        }
    }
    guards
}

fn room_around(
    module: &Module,
    function: &Function,
    ranges: &Ranges,
    parameters: &Parameters,
    pointer: Value,
) -> Option<Room> {
    let (pointer, steps) = function.offset_chain(pointer);
    let distance = |(index, scale): (Value, u32)| ranges.of(function, index).times(Interval::exactly(scale.into()));
    let offsets = steps.into_iter().map(distance).fold(Interval::exactly(0), Interval::plus);
    let base = match function.def(pointer) {
        ValueDef::SlotAddress(slot) => Room::new(0, function.slots[slot].size.into()),
        ValueDef::GlobalAddress(global) => Room::new(0, module.globals[global].size.into()),
        ValueDef::Param(_) => (*parameters.get(function.params().iter().position(|&param| param == pointer)?)?)?,
        _ => return None,
    };
    Some(Room::new(base.low - offsets.low, base.high - offsets.high))
}
