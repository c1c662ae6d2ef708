//! Spells the address of each unguarded access as an object's start, a 32-bit index and a constant.
//!
//! In a launch whose objects are small, the low 32 bits of an offset say all about an access that is right. Work-items
//! whose indices step evenly in those bits then access evenly spaced addresses, with no test for a wrap. Gathers take
//! twice as many lanes at once, and neighbouring accesses are seen to share their index.

use clarify_ir::analysis::Cfg;
use clarify_ir::{BinaryOp, Block, Builder, CastOp, Function, GangOp, Op, Space, Type, Value, ValueDef, Values};
use num_integer::gcd;
use rustc_hash::{FxHashMap, FxHashSet};

/// An offset, a constant and the span of a gang stay below 2^31 together.
pub const LARGEST_SMALL_OBJECT: u64 = 1 << 30;
const LARGEST_CONSTANT: i32 = 1 << 28;
/// How far an index is taken apart, and how many values are looked at to judge an address.
const DEEPEST: u32 = 8;
const MOST_VISITED: usize = 200;

pub fn narrow(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut narrower = Narrower { cfg: &cfg, offsets: FxHashMap::default(), pending: Vec::new() };
    function.rewrite(|builder, inst| {
        let data = &builder.function.insts[inst];
        if data.guard.is_none() && data.op.access().is_some_and(|access| access.space != Space::Private) {
            let pointer = data.args[0];
            builder.function.insts[inst].args[0] = narrower.address(builder, pointer).unwrap_or(pointer);
        }
        builder.keep(inst);
    });
    while let Some(param) = narrower.pending.pop() {
        narrower.pass_offsets(function, param);
    }
}

/// `index + constant`, in 32 bits.
#[derive(Clone, Copy, Default)]
struct Sum {
    index: Option<Value>,
    constant: i32,
}

impl Sum {
    fn of(index: Value) -> Sum {
        Sum { index: Some(index), constant: 0 }
    }

    fn plus(self, builder: &mut Builder, other: Sum, factor: i32) -> Sum {
        let scaled = other.index.map(|index| builder.binary_const(BinaryOp::Mul, index, factor as u64));
        let index = self.index.into_iter().chain(scaled).reduce(|a, b| builder.binary(BinaryOp::Add, a, b));
        Sum { index, constant: self.constant.wrapping_add(other.constant.wrapping_mul(factor)) }
    }

    fn whole(self, builder: &mut Builder) -> Value {
        let index = self.index.unwrap_or_else(|| builder.constant(Type::I32, 0));
        builder.binary_const(BinaryOp::Add, index, self.constant as u64)
    }
}

struct Narrower<'a> {
    cfg: &'a Cfg,
    /// For a parameter that is a pointer: the new one that holds its offset in bytes.
    offsets: FxHashMap<Value, Value>,
    /// Those whose offsets no edge passes yet, the latest last.
    pending: Vec<Value>,
}

impl Narrower<'_> {
    fn address(&mut self, builder: &mut Builder, pointer: Value) -> Option<Value> {
        let (base, mut steps) = builder.function.offset_chain(pointer);
        let is_to_shadow = |index| builder.function.defining_inst(index).is_some_and(|it| it.op == Op::ShadowOffset);
        let shadows: Values = steps.iter().map(|step| step.0).filter(|&index| is_to_shadow(index)).collect();
        steps.retain(|step| !shadows.contains(&step.0));
        let mut start = self.start_of(builder.function, base)?;
        if !self.gains(builder.function, steps.iter().map(|step| step.0).chain([base]).collect())? {
            return None;
        }
        let mut scale = u32::from(start != base);
        for &(_, own) in steps.iter().filter(|step| builder.function.as_const(step.0).is_none()) {
            scale = gcd(scale, own);
        }
        let (scale, mut sum) = (scale.max(1), Sum::default());
        if start != base {
            sum = self.offset_of(builder.function, base);
        }
        let mut constant = 0i32;
        for (index, own) in steps.into_iter().rev() {
            let part = split(builder, index, DEEPEST);
            constant = constant.wrapping_add(part.constant.wrapping_mul(own as i32));
            sum = sum.plus(builder, Sum { constant: 0, ..part }, (own / scale) as i32);
        }
        if constant.unsigned_abs() > LARGEST_CONSTANT as u32 {
            return None;
        }
        shadows.into_iter().for_each(|distance| start = builder.offset(start, distance, 1));
        if let Some(index) = sum.index {
            let index = builder.value(Op::Gang(GangOp::Index), &[index], Type::I64);
            start = builder.offset(start, index, scale);
        }
        Some(builder.offset_bytes(start, constant.into()))
    }

    fn sources(&self, function: &Function, block: Block, param: Value) -> Values {
        let at = function.blocks[block].params.iter().position(|&it| it == param).expect("it is the block's");
        let edges = self.cfg.predecessors(block).iter().flat_map(|&from| function.blocks[from].terminator.edges());
        edges.filter(|edge| edge.target == block).map(|edge| edge.args[at]).collect()
    }

    /// The one object's start that a pointer counts from, or the pointer itself if it is always the start of some object.
    fn start_of(&self, function: &Function, base: Value) -> Option<Value> {
        let (mut starts, mut is_moved) = (Values::new(), false);
        let (mut pending, mut seen) = (vec![base], FxHashSet::default());
        while let Some(pointer) = pending.pop() {
            let (base, steps) = function.offset_chain(pointer);
            is_moved |= !steps.is_empty();
            match (function.def(base), function.defining_inst(base).map(|inst| inst.op)) {
                _ if !seen.insert(base) => {}
                (ValueDef::GlobalAddress(_), _) | (_, Some(Op::Gang(GangOp::Argument(_)))) => starts.push(base),
                (ValueDef::Param(block), _) if block != function.entry && seen.len() < MOST_VISITED => {
                    pending.extend(self.sources(function, block, base));
                }
                _ => return None,
            }
        }
        if is_moved { (starts.len() == 1).then(|| starts[0]) } else { Some(base) }
    }

    /// Whether these parts of an address are made of anything but 64-bit sums of variables, which need no help. `None` if
    /// one may be the distance to another object.
    fn gains(&self, function: &Function, mut pending: Vec<Value>) -> Option<bool> {
        let (mut gains, mut seen) = (false, FxHashSet::default());
        while let Some(value) = pending.pop() {
            match function.def(value) {
                _ if !seen.insert(value) => {}
                _ if seen.len() > MOST_VISITED => return None,
                _ if function.ty(value).bits() <= 32 => gains = true,
                ValueDef::Param(block) if block != function.entry => {
                    pending.extend(self.sources(function, block, value))
                }
                ValueDef::Result(inst) => {
                    let inst = &function.insts[inst];
                    (inst.op.is_pure() && !matches!(inst.op, Op::Cast(CastOp::Bitcast) | Op::ShadowOffset))
                        .then_some(())?;
                    gains |= matches!(inst.op, Op::Binary(op) if !is_linear(op));
                    gains |= inst.op == Op::Binary(BinaryOp::Add) && function.as_const(inst.args[1]).is_some();
                    pending.extend(&inst.args);
                }
                ValueDef::Param(_) => return None,
                _ => {}
            }
        }
        Some(gains)
    }

    fn offset_of(&mut self, function: &mut Function, base: Value) -> Sum {
        match function.def(base) {
            ValueDef::Param(block) => Sum::of(*self.offsets.entry(base).or_insert_with(|| {
                self.pending.push(base);
                function.add_param(block, Type::I32)
            })),
            _ => Sum::default(),
        }
    }

    fn pass_offsets(&mut self, function: &mut Function, param: Value) {
        let ValueDef::Param(block) = function.def(param) else { unreachable!("only parameters are pending") };
        let place =
            |param| function.blocks[block].params.iter().position(|&it| it == param).expect("it is the block's");
        let (old, new) = (place(param), place(self.offsets[&param]));
        for &from in self.cfg.predecessors(block) {
            for side in 0..function.blocks[from].terminator.edges().len() {
                let edge = &function.blocks[from].terminator.edges()[side];
                if edge.target != block {
                    continue;
                }
                let (base, steps) = function.offset_chain(edge.args[old]);
                let mut sum = self.offset_of(function, base);
                let builder = &mut Builder::new(function, from);
                for (index, scale) in steps {
                    let part = split(builder, index, DEEPEST);
                    sum = sum.plus(builder, part, scale as i32);
                }
                let offset = sum.whole(builder);
                let (count, unset) = (function.blocks[block].params.len(), function.undef(Type::I32));
                let args = &mut function.blocks[from].terminator.edges_mut()[side].args;
                args.resize(count, unset);
                args[new] = offset;
            }
        }
    }
}

fn is_linear(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)
}

/// The low 32 bits of an integer.
fn split(builder: &mut Builder, value: Value, depth: u32) -> Sum {
    if let Some(constant) = builder.function.as_signed(value) {
        return Sum { index: None, constant: constant as i32 };
    }
    let is_wide = builder.function.ty(value) == Type::I64;
    let Some((op, args)) =
        builder.function.defining_inst(value).filter(|_| depth > 0).map(|it| (it.op, it.args.clone()))
    else {
        return Sum::of(builder.resize(value, Type::I32, false));
    };
    let second = args.get(1).and_then(|&arg| builder.function.as_signed(arg));
    let is_whole = args.first().is_some_and(|&arg| matches!(builder.function.ty(arg), Type::I32 | Type::I64));
    let mut part = |index: usize| split(builder, args[index], depth - 1);
    let (a, b, factor) = match (op, second) {
        (Op::Cast(CastOp::Sext | CastOp::Zext | CastOp::Trunc), _) if is_whole => return part(0),
        (Op::Cast(op @ (CastOp::Sext | CastOp::Zext)), _) => return Sum::of(builder.cast(op, args[0], Type::I32)),
        (Op::Binary(BinaryOp::Add), _) => (part(0), part(1), 1),
        (Op::Binary(BinaryOp::Sub), _) => (part(0), part(1), -1),
        (Op::Binary(BinaryOp::Mul), Some(factor)) => (Sum::default(), part(0), factor as i32),
        (Op::Binary(BinaryOp::Shl), Some(count @ 0..32)) => (Sum::default(), part(0), 1 << count),
        (Op::Binary(BinaryOp::Mul), None) if is_wide => {
            let [a, b] = [part(0), part(1)].map(|factor| factor.whole(builder));
            return Sum::of(builder.binary(BinaryOp::Mul, a, b));
        }
        _ => return Sum::of(builder.resize(value, Type::I32, false)),
    };
    a.plus(builder, b, factor)
}
