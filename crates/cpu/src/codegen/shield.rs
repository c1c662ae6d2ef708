//! Keeps code away from a fault in LLVM 15 to 22.
//!
//! With AVX-512 it makes `(a & M) | (b & ~M)`, for a constant `M`, one `vpternlog`. If it also folds a load and a selection
//! into that, it may give the wrong truth table. It finds the pattern in too many spellings to foresee, so the machine code
//! is searched for such an instruction, and generated again with fences if there is one.

use clarify_ir::{BinaryOp, Op, Type};

use super::emitter::{Emitter, Operand};

/// Whether it has a `vpternlog` with a mask. Its load may have been hoisted out of it again, so any such counts. This looks
/// at every byte, and data that is taken for the instruction only costs time.
pub fn needs_shield(object_file: &[u8]) -> bool {
    const EVEX: u8 = 0x62;
    const VPTERNLOG: u8 = 0x25;
    object_file.array_windows().any(|&[escape, map, prefix, mask, opcode]| {
        (escape, map & 7, prefix & 3, opcode) == (EVEX, 3, 1, VPTERNLOG) && mask & 7 != 0
    })
}

impl Emitter<'_> {
    /// A fence after each operation that could be the merging one keeps selections out of it, and takes no instruction.
    pub fn shield(&mut self, op: Op, result: Operand) -> Operand {
        let may_merge = matches!(op, Op::Binary(BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add | BinaryOp::Sub));
        let is_at_risk = may_merge && result.ty.lanes.is_some() && matches!(result.ty.element, Type::I32 | Type::I64);
        if self.plan.is_shielded && is_at_risk { self.hidden(&result) } else { result }
    }

    /// The same `i32` or `i64` values, of which LLVM knows nothing.
    pub fn hidden(&mut self, result: &Operand) -> Operand {
        let hidden =
            self.convert("bitcast", result, if result.ty.element == Type::I32 { Type::F32 } else { Type::F64 });
        let hidden = self.intrinsic("arithmetic.fence", &[&hidden]);
        self.convert("bitcast", &hidden, result.ty.element)
    }
}
