//! Passes shadows between work-items along with their values.

use clarify_ir::{BinaryOp, CastOp, Collective, CompareOp, Inst, InstData, Op, Query, Type, Value};

use super::{Origin, Shadow, Shadower};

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
            _ => Some(self.shuffled(data.args[0], data.args[1], ty)),
        };
    }

    fn shuffled(&mut self, value: Value, id: Value, ty: Type) -> Shadow {
        let theirs = self.shadow(value).map(|own| {
            let [bits, origin] = [(own.bits, ty), (own.origin, Type::I32)]
                .map(|(part, ty)| self.builder.value(Op::Collective(Collective::Shuffle), &[part, id], ty));
            Shadow { bits, origin }
        });
        let causes = [Some(self.absence(id)), self.shadow(id)];
        let doubt = self.any_of(causes.into_iter().flatten()).expect("there is one");
        let all = self.builder.cast(CastOp::Sext, doubt.bits, ty);
        theirs.map_or(Shadow { bits: all, ..doubt }, |theirs| Shadow {
            bits: self.builder.binary(BinaryOp::Or, theirs.bits, all),
            origin: self.builder.select(doubt.bits, doubt.origin, theirs.origin),
        })
    }

    /// Whether the source of a shuffle is outside the sub-group or has not come. Each who has come tells its own id,
    /// plus one, which a shuffle that wraps around or finds nobody does not give back.
    fn absence(&mut self, id: Value) -> Shadow {
        let builder = &mut self.builder;
        let own = builder.value(Op::Query(Query::SubGroupLocalId, 0), &[], Type::I64);
        let own = builder.resize(own, Type::I32, false);
        let told = builder.binary_const(BinaryOp::Add, own, 1);
        let heard = builder.value(Op::Collective(Collective::Shuffle), &[told, id], Type::I32);
        let is_absent = builder.compare(CompareOp::LeU, heard, id);
        Shadow { bits: is_absent, origin: self.origin(Origin::Shuffle(self.builder.loc.in_source())) }
    }
}
