//! How each value differs from one lane of a gang to the next.

use clarify_ir::analysis::Cfg;
use clarify_ir::{
    BinaryOp, Block, CastOp, Collective, Extent, Function, GangOp, InstData, Op, Space, Type, Value, ValueDef,
};
use cranelift_entity::SecondaryMap;

use super::GangPosition;

/// The widest gang spans less than 2^28 with it.
const LONGEST_INDEX_STRIDE: i64 = 1 << 22;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// Nothing that matters has reached it.
    #[default]
    Unknown,
    /// Each lane holds this much more than the one before, modulo the type's width.
    Stride(i64),
    /// Expected to have this stride, which code must test before relying on it.
    Likely(i64),
    Varying,
}

impl Shape {
    pub const UNIFORM: Shape = Shape::Stride(0);

    pub fn meet(self, other: Shape) -> Shape {
        match (self, other) {
            (Shape::Unknown, shape) | (shape, Shape::Unknown) => shape,
            _ if self == other => self,
            _ if self.stride() == other.stride() => self.doubted(),
            _ => Shape::Varying,
        }
    }

    pub fn is_uniform(self) -> bool {
        matches!(self, Shape::UNIFORM | Shape::Unknown)
    }

    /// Whether the first lane's value says what the others hold, so that it is all that needs keeping.
    pub fn is_scalar(self) -> bool {
        matches!(self, Shape::Stride(_) | Shape::Unknown)
    }

    /// The certain or expected stride.
    pub fn stride(self) -> Option<i64> {
        match self {
            Shape::Unknown => Some(0),
            Shape::Stride(stride) | Shape::Likely(stride) => Some(stride),
            Shape::Varying => None,
        }
    }

    fn doubted(self) -> Shape {
        self.stride().map_or(Shape::Varying, Shape::Likely)
    }

    /// The shape of `self + other * factor`.
    fn plus(self, other: Shape, factor: i64, ty: Type) -> Shape {
        let Some((a, b)) = self.stride().zip(other.stride()) else { return Shape::Varying };
        let stride = ty.signed(a.wrapping_add(b.wrapping_mul(factor)) as u64);
        if self.is_scalar() && other.is_scalar() { Shape::Stride(stride) } else { Shape::Likely(stride) }
    }
}

/// The shapes of what comes into a function.
pub struct Inputs<'a> {
    pub params: &'a [Shape],
    pub cells: &'a [Cell],
    pub lanes: Lanes,
}

/// What the lanes hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    WorkItems,
    /// A gang is one work-item, so that all is uniform.
    One,
    /// Only what is the same in all gangs of a work-group counts as uniform.
    Gangs,
}

pub struct Shapes(SecondaryMap<Value, Shape>);

impl Shapes {
    /// For a function in which the whole gang takes each branch.
    pub fn new(function: &Function, inputs: &Inputs) -> Shapes {
        let cfg = Cfg::new(function);
        let mut shapes = Shapes::of_params(function, inputs);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                shapes.infer_results(function, block, inputs);
                for edge in function.blocks[block].terminator.edges() {
                    let backwards = cfg.position(edge.target) <= cfg.position(block);
                    for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                        changed |= shapes.widen(param, shapes.raw(function, arg)) && backwards;
                    }
                }
            }
        }
        shapes
    }

    pub(super) fn of_params(function: &Function, inputs: &Inputs) -> Shapes {
        let mut shapes = SecondaryMap::with_capacity(function.value_count());
        for (&param, &shape) in function.params().iter().zip(inputs.params) {
            shapes[param] = shape;
        }
        Shapes(shapes)
    }

    /// Never [`Shape::Unknown`].
    pub fn of(&self, value: Value) -> Shape {
        if self.0[value] == Shape::Unknown { Shape::UNIFORM } else { self.0[value] }
    }

    /// For passing on: a value that never matters takes the shape of those that it meets.
    pub(super) fn raw(&self, function: &Function, value: Value) -> Shape {
        match function.def(value) {
            ValueDef::Undef | ValueDef::Param(_) => self.0[value],
            _ => self.of(value),
        }
    }

    /// Says whether the shape changed.
    pub(super) fn widen(&mut self, value: Value, with: Shape) -> bool {
        let shape = self.0[value].meet(with);
        std::mem::replace(&mut self.0[value], shape) != shape
    }

    pub(super) fn infer_results(&mut self, function: &Function, block: Block, inputs: &Inputs) {
        for inst in function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]) {
            if let Some(&first) = inst.results.first() {
                let shape = self.of_result(function, inst, function.ty(first), inputs);
                inst.results.iter().for_each(|&result| self.0[result] = shape);
            }
        }
    }

    fn of_result(&self, function: &Function, inst: &InstData, ty: Type, inputs: &Inputs) -> Shape {
        let uniform_operands = inst.args.iter().chain(&inst.guard).all(|&operand| self.of(operand).is_uniform());
        match inst.op {
            _ if inputs.lanes == Lanes::One => Shape::UNIFORM,
            op if inputs.lanes == Lanes::Gangs => {
                if uniform_operands && !tells_gangs_apart(op) {
                    Shape::UNIFORM
                } else {
                    Shape::Varying
                }
            }
            Op::Gang(GangOp::Lane) => Shape::Stride(1),
            Op::Gang(GangOp::Any) => Shape::UNIFORM,
            Op::Gang(GangOp::Restore(cell)) => inputs.cells[cell as usize].shape,
            Op::Gang(GangOp::Entered) | Op::Atomic(..) | Op::Call(_) | Op::Observe { .. } => Shape::Varying,
            Op::Collective(Collective::Shuffle) if self.of(inst.args[1]).is_uniform() => Shape::UNIFORM,
            Op::Collective(Collective::Fold(_, Extent::All, _)) => Shape::UNIFORM,
            Op::Collective(_) => Shape::Varying,
            Op::Load(access) if access.space == Space::Private => Shape::Varying,
            _ if uniform_operands => Shape::UNIFORM,
            _ if ty.is_int() || ty == Type::Ptr => self.of_arithmetic(function, inst, ty),
            _ => Shape::Varying,
        }
    }

    fn of_arithmetic(&self, function: &Function, inst: &InstData, ty: Type) -> Shape {
        let arg = |index: usize| self.of(inst.args[index]);
        let constant = || function.as_signed(inst.args[1]);
        match inst.op {
            Op::Offset { scale } => arg(0).plus(arg(1), scale.into(), ty),
            Op::Cast(CastOp::Trunc | CastOp::Bitcast) => Shape::UNIFORM.plus(arg(0), 1, ty),
            Op::Gang(GangOp::Index) if arg(0).stride().is_some_and(|stride| stride.abs() <= LONGEST_INDEX_STRIDE) => {
                arg(0)
            }
            // The narrow value may wrap between two lanes.
            Op::Cast(CastOp::Sext | CastOp::Zext) => arg(0).doubted(),
            Op::Select if arg(0).is_uniform() => arg(1).meet(arg(2)),
            Op::Select => match (arg(1).stride(), arg(2).stride()) {
                (Some(a), Some(b)) if a != 0 && (a == b || b == 0) => Shape::Likely(a),
                (Some(0), Some(b)) if b != 0 => Shape::Likely(b),
                _ => Shape::Varying,
            },
            Op::Binary(op) => match (op, constant()) {
                (BinaryOp::Add, _) => arg(0).plus(arg(1), 1, ty),
                (BinaryOp::Sub, _) => arg(0).plus(arg(1), -1, ty),
                (BinaryOp::Mul, Some(factor)) => Shape::UNIFORM.plus(arg(0), factor, ty),
                (BinaryOp::Shl, Some(count)) => Shape::UNIFORM.plus(arg(0), 1 << (count as u32 % ty.bits()), ty),
                (_, constant) => guess(op, arg(0), arg(1), constant),
            },
            _ => Shape::Varying,
        }
    }
}

fn tells_gangs_apart(op: Op) -> bool {
    match op {
        Op::Gang(GangOp::Position(index)) => index >= GangPosition::First.index(0),
        Op::Gang(GangOp::Lane | GangOp::Entered) => true,
        Op::Load(access) => access.space != Space::Constant,
        op => !op.is_pure(),
    }
}

/// The ways in which programs clamp, wrap and split an index keep it regular except at the edges.
fn guess(op: BinaryOp, a: Shape, b: Shape, constant: Option<i64>) -> Shape {
    use BinaryOp::*;
    /// With a shorter period than this, most gangs would hold an edge.
    const LEAST_PERIOD: i64 = 16;
    let Some((a, b)) = a.stride().zip(b.stride()) else { return Shape::Varying };
    let long = |period: fn(i64) -> i64| constant.is_none_or(|c| period(c) / LEAST_PERIOD >= a.saturating_abs());
    match op {
        _ if a == 0 && b == 0 => Shape::Likely(0),
        MinS | MinU | MaxS | MaxU | Or if a == 0 || b == 0 => Shape::Likely(a | b),
        RemS | RemU if b == 0 && long(|divisor| divisor) => Shape::Likely(a),
        DivS | DivU if b == 0 && long(|divisor| divisor) => Shape::Likely(0),
        ShrS | ShrU if b == 0 && long(|count| 1 << (count & 31)) => Shape::Likely(0),
        And if b == 0 && long(|mask| 1 << mask.trailing_ones().min(32)) => Shape::Likely(a),
        And if b == 0 && long(|mask| 1 << mask.trailing_zeros().min(32)) => Shape::Likely(0),
        _ => Shape::Varying,
    }
}

/// Keeps a value across a barrier.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub ty: Type,
    pub shape: Shape,
    /// It is the same in all gangs of the group, and so is kept once instead of in each frame.
    pub is_common: bool,
}
