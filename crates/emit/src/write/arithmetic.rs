//! The expressions for instructions that only compute.

use clarify_ir::{BinaryOp, CastOp, CompareOp, InstData, Op, Query, Type, UnaryOp};

use super::{Writer, c_type};

fn signed_type(ty: Type) -> &'static str {
    c_type(ty).trim_start_matches('u')
}

impl Writer<'_> {
    pub fn expression(&self, inst: &InstData) -> String {
        let args: Vec<String> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let result = self.function.ty(inst.results[0]);
        let ty = inst.args.first().map_or(result, |&arg| self.function.ty(arg));
        match (inst.op, &args[..]) {
            (Op::Unary(op), [a]) => unary(op, a, ty),
            (Op::Binary(op), [a, b]) => binary(op, a, b, ty),
            (Op::Compare(op), [a, b]) => compare(op, a, b, ty),
            (Op::Cast(op), [a]) => cast(op, a, ty, result),
            (Op::Select, [condition, a, b]) => format!("{condition} ? {a} : {b}"),
            (Op::Fma, [a, b, c]) => format!("fma({a}, {b}, {c})"),
            (Op::MulAdd, [a, b, c]) => format!("{a} * {b} + {c}"),
            (Op::Offset { scale }, [pointer, index]) => format!("{pointer} + {index} * {scale}ul"),
            (Op::Query(Query::WorkDim, _), _) => "get_work_dim()".to_owned(),
            (Op::Query(query, dimension), _) => format!("get_{query}({dimension})"),
            (op, _) => unreachable!("only the built-in device makes {op:?}"),
        }
    }
}

fn unary(op: UnaryOp, a: &str, ty: Type) -> String {
    let reversed = |unit: u32| {
        let (units, mask) = (ty.bits() / unit, (1 << unit) - 1);
        let moved = |at: u32| format!("((ulong){a} >> {} & {mask}) << {}", at * unit, (units - 1 - at) * unit);
        (0..units).map(moved).collect::<Vec<_>>().join(" | ")
    };
    match op {
        UnaryOp::Fneg => format!("-{a}"),
        UnaryOp::Ftrunc => format!("trunc({a})"),
        UnaryOp::ByteSwap => reversed(8),
        UnaryOp::BitReverse => reversed(1),
        named => format!("{named}({a})"),
    }
}

fn binary(op: BinaryOp, a: &str, b: &str, ty: Type) -> String {
    use BinaryOp::*;
    let (signed, unsigned) = (signed_type(ty), c_type(ty));
    let call = |name: &str, ty: &str| format!("{name}(({ty}){a}, ({ty}){b})");
    let count = format!("({b} & {})", ty.bits() - 1);
    // C would promote narrow operands to `int`, which can overflow.
    let wide = if ty.bits() < 32 { "uint" } else { unsigned };
    match op {
        Add | Fadd => format!("{a} + {b}"),
        Sub | Fsub => format!("{a} - {b}"),
        Mul => format!("({wide}){a} * {b}"),
        Fmul => format!("{a} * {b}"),
        DivU | Fdiv => format!("{a} / {b}"),
        RemU => format!("{a} % {b}"),
        DivS => format!("({signed}){a} / ({signed}){b}"),
        RemS => format!("({signed}){a} % ({signed}){b}"),
        And => format!("{a} & {b}"),
        Or => format!("{a} | {b}"),
        Xor => format!("{a} ^ {b}"),
        Shl => format!("({wide}){a} << {count}"),
        ShrS => format!("({signed}){a} >> {count}"),
        ShrU => format!("{a} >> {count}"),
        RotateLeft => call("rotate", unsigned),
        MulHiS => call("mul_hi", signed),
        MulHiU => call("mul_hi", unsigned),
        MinS => call("min", signed),
        MinU => call("min", unsigned),
        MaxS => call("max", signed),
        MaxU => call("max", unsigned),
        AddSatS => call("add_sat", signed),
        AddSatU => call("add_sat", unsigned),
        SubSatS => call("sub_sat", signed),
        SubSatU => call("sub_sat", unsigned),
        Fmin => call("fmin", unsigned),
        Fmax => call("fmax", unsigned),
        CopySign => call("copysign", unsigned),
    }
}

fn compare(op: CompareOp, a: &str, b: &str, ty: Type) -> String {
    use CompareOp::*;
    let signed = signed_type(ty);
    match op {
        Eq | Feq => format!("{a} == {b}"),
        Ne | Fne => format!("{a} != {b}"),
        LtU | Flt => format!("{a} < {b}"),
        LeU | Fle => format!("{a} <= {b}"),
        LtS => format!("({signed}){a} < ({signed}){b}"),
        LeS => format!("({signed}){a} <= ({signed}){b}"),
        Unordered => format!("isunordered({a}, {b})"),
    }
}

/// The assignment converts to the result's type.
fn cast(op: CastOp, a: &str, from: Type, to: Type) -> String {
    match op {
        CastOp::Sext if from == Type::Bool => format!("{a} ? -1 : 0"),
        CastOp::Sext | CastOp::SignedToFloat => format!("({}){a}", signed_type(from)),
        CastOp::FloatToSigned => format!("({}){a}", signed_type(to)),
        CastOp::Bitcast => format!("as_{}({a})", c_type(to)),
        CastOp::Trunc | CastOp::Zext | CastOp::FloatResize | CastOp::UnsignedToFloat | CastOp::FloatToUnsigned => {
            format!("({}){a}", c_type(to))
        }
    }
}
