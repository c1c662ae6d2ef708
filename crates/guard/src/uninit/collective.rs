//! Passes shadows between work-items along with their values.

use clarify_ir::{BinaryOp, CastOp, Collective, CompareOp, Inst, InstData, Op, Type, Value};

use super::propagate::{Shadow, Shadower};

impl Shadower<'_> {
    pub fn collective(&mut self, inst: Inst, data: &InstData, collective: Collective) {
        self.builder.keep(inst);
        let Some(&result) = data.results.first() else { return };
        let ty = self.builder.function.ty(result).as_int();
        self.shadows[result] = match collective {
            Collective::Fold(team, extent, _) => self.any_in(&data.args).map(|own| {
                // No origin has the number 0, so one fold tells both whether and whence.
                let none = self.builder.constant(Type::I32, 0);
                let own = self.builder.select(own.bits, own.origin, none);
                let fold = Op::Collective(Collective::Fold(team, extent, BinaryOp::MaxU));
                let origin = self.builder.value(fold, &[own], Type::I32);
                let any = self.builder.compare_const(CompareOp::Ne, origin, 0);
                Shadow { bits: self.builder.cast(CastOp::Sext, any, ty), origin }
            }),
            _ => self.shuffled(data.args[0], data.args[1], ty),
        };
    }

    fn shuffled(&mut self, value: Value, id: Value, ty: Type) -> Option<Shadow> {
        let theirs = self.shadow(value).map(|own| {
            let [bits, origin] = [(own.bits, ty), (own.origin, Type::I32)]
                .map(|(part, ty)| self.builder.value(Op::Collective(Collective::Shuffle), &[part, id], ty));
            Shadow { bits, origin }
        });
        let Some(doubt) = self.any_in(&[id]) else { return theirs };
        let all = self.builder.cast(CastOp::Sext, doubt.bits, ty);
        Some(theirs.map_or(Shadow { bits: all, ..doubt }, |theirs| Shadow {
            bits: self.builder.binary(BinaryOp::Or, theirs.bits, all),
            origin: self.builder.select(doubt.bits, doubt.origin, theirs.origin),
        }))
    }
}
