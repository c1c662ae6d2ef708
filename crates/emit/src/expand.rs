//! Turns the built-ins that take pointers into accesses that can be checked, and the work-item functions into queries.
//!
//! All other built-ins stay the vendor's. So do those that compute something and also take a pointer: they are given a
//! private temporary, and the program's memory is read before the call or written after it.

use clarify_ir::ordering::{GLOBAL_FENCE, LOCAL_FENCE};
use clarify_ir::{
    Access, AtomicOp, BinaryOp, Builder, Builtin, CompareOp, FuncRef, Function, Loc, Module, Number, Op, Overload,
    Packing, SlotData, SourceType, Space, Type, Uses, Value, ValueDef, Values, pass,
};
use clarify_opt as opt;
use clarify_opt::Stage;

use crate::Refusal;
use crate::addresses::{TAG_SHIFT, tag};

pub fn expand(module: &mut Module, root: FuncRef) -> Result<(), Refusal> {
    let barrier = Overload::new("barrier", vec![SourceType::Numbers(Number::Uint, 1)], SourceType::Void);
    let barrier = module.functions.push(Function::import(barrier));
    pass::on_module("emit.expand", module, root, |module| {
        let (mut function, mut expanded) = (module.functions[root].clone(), Ok(()));
        function.rewrite(|b, inst| {
            let call = b.function.insts[inst].clone();
            let Op::Call(callee) = call.op else { return b.keep(inst) };
            let overload = module.functions[callee].overload.as_ref().expect("all other functions are inlined");
            match (Call { b, overload, callee, args: call.args, barrier }).expand() {
                Some(results) => call.results.iter().zip(results).for_each(|(&old, new)| b.function.replace(old, new)),
                None => expanded = Err(format!("calls `{}`, whose accesses Clarify cannot check", overload.name)),
            }
        });
        expanded.inspect(|()| module.functions[root] = function)
    })?;
    opt::simplify(&mut module.functions[root], &module.globals, Stage::Faithful);
    Ok(())
}

struct Call<'a, 'f> {
    b: &'a mut Builder<'f>,
    overload: &'a Overload,
    callee: FuncRef,
    args: Values,
    barrier: FuncRef,
}

/// A private stand-in for some of the program's memory.
struct Temporary {
    pointer: Value,
    access: Access,
    ty: Type,
    count: usize,
}

impl Temporary {
    fn own_access(&self) -> Access {
        Access { space: Space::Private, trusted: true, ..self.access }
    }

    fn fill(&self, b: &mut Builder, from: Value) {
        let values = b.load(self.access, from, self.ty, self.count);
        b.store(self.own_access(), self.pointer, &values);
    }

    fn drain(&self, b: &mut Builder, to: Value) {
        let values = b.load(self.own_access(), self.pointer, self.ty, self.count);
        b.store(self.access, to, &values);
    }
}

impl Call<'_, '_> {
    fn expand(mut self) -> Option<Values> {
        let (overload, builtin) = (self.overload, self.overload.builtin);
        if let Some(answer) = self.b.work_item_function(builtin, &self.args) {
            return Some([self.b.resize(answer, overload.result.numbers()?.0.ty(), false)][..].into());
        }
        if let Some(limited) = self.limit_integer() {
            return Some([limited][..].into());
        }
        let is_opaque = |ty: &SourceType| matches!(ty, SourceType::Pointer(..) | SourceType::Event);
        match builtin {
            _ if builtin == Builtin::Printf || !overload.params.iter().chain([&overload.result]).any(is_opaque) => {
                Some(self.call())
            }
            Builtin::Prefetch => Some(Values::new()),
            Builtin::AsyncWorkGroupCopy | Builtin::AsyncWorkGroupStridedCopy => {
                self.b.copy_share(overload, &self.args).map(|[.., event]| [event][..].into())
            }
            Builtin::WaitGroupEvents => {
                let flags = self.b.constant(Type::I32, (LOCAL_FENCE | GLOBAL_FENCE).into());
                Some(self.b.values(Op::Call(self.barrier), &[flags], &[]))
            }
            Builtin::GetFence | Builtin::ToGlobal | Builtin::ToLocal | Builtin::ToPrivate => {
                Some([self.ask_space()][..].into())
            }
            Builtin::Fract | Builtin::Modf | Builtin::Sincos | Builtin::Frexp | Builtin::LgammaR | Builtin::Remquo => {
                let (last, target) = (overload.params.len() - 1, *self.args.last()?);
                let (number, count) = overload.params[last].numbers()?;
                let temporary = self.stand_in(self.args.len() - 1, overload.pointee_access(last)?, number.ty(), count);
                let results = self.call();
                temporary.drain(self.b, target);
                Some(results)
            }
            Builtin::Vload(packing) | Builtin::Vstore(packing, _) => self.move_vector(packing),
            Builtin::Atomic(..) => self.atomic(),
            _ => None,
        }
    }

    /// Programs keep indices in range with these, so the proofs must see into them. They are written back as calls.
    fn limit_integer(&mut self) -> Option<Value> {
        let SourceType::Numbers(number, 1) = self.overload.result else { return None };
        let [least, greatest] = match number {
            Number::Int | Number::Long => [BinaryOp::MinS, BinaryOp::MaxS],
            Number::Uint | Number::Ulong => [BinaryOp::MinU, BinaryOp::MaxU],
            _ => return None,
        };
        Some(match (self.overload.builtin, &self.args[..]) {
            (Builtin::Min, &[a, b]) => self.b.binary(least, a, b),
            (Builtin::Max, &[a, b]) => self.b.binary(greatest, a, b),
            (Builtin::Clamp, &[value, low, high]) => {
                let raised = self.b.binary(greatest, value, low);
                self.b.binary(least, raised, high)
            }
            _ => return None,
        })
    }

    fn call(&mut self) -> Values {
        self.b.values(Op::Call(self.callee), &self.args, &self.overload.result.flatten())
    }

    /// Puts a temporary in the place of an argument.
    fn stand_in(&mut self, argument: usize, access: Access, ty: Type, count: u8) -> Temporary {
        let size = access.size.next_power_of_two();
        let slot = self.b.function.slots.push(SlotData {
            name: String::new(),
            size: size.into(),
            align: size,
            loc: Loc::NONE,
        });
        self.args[argument] = self.b.function.fixed(Type::Ptr, ValueDef::SlotAddress(slot));
        Temporary { pointer: self.args[argument], access, ty, count: count.into() }
    }

    fn move_vector(&mut self, packing: Packing) -> Option<Values> {
        let (access, address) = self.b.vector_place(self.overload, &self.args)?;
        let (ty, offset) = (self.overload.params.last()?.numbers()?.0.ty(), self.args.len() - 2);
        let (count, stores) = (access.size / ty.bytes(), offset > 0);
        if packing == Packing::Plain {
            return Some(match stores {
                true => self.b.values(Op::Store(access), &[&[address], &self.args[..offset]].concat(), &[]),
                false => self.b.load(access, address, ty, count as usize),
            });
        }
        self.args[offset] = self.b.constant(Type::I64, 0);
        let temporary = self.stand_in(offset + 1, access, Type::I16, count as u8);
        if !stores {
            temporary.fill(self.b, address);
        }
        let results = self.call();
        if stores {
            temporary.drain(self.b, address);
        }
        Some(results)
    }

    /// Of an atomic's operation, the checks need only whether it reads and whether it writes.
    fn atomic(&mut self) -> Option<Values> {
        let overload = self.overload;
        let op = match overload.builtin.row().first {
            Uses::READ => AtomicOp::Load,
            Uses::WRITE => AtomicOp::Store,
            _ => AtomicOp::Exchange,
        };
        let expected = overload.pointee_access(1).zip(overload.params[0].numbers());
        let expected = expected.map(|(access, (number, _))| (self.args[1], self.stand_in(1, access, number.ty(), 1)));
        expected.iter().for_each(|(given, temporary)| temporary.fill(self.b, *given));
        let call = Op::AtomicCall(self.callee, op, overload.pointee_access(0)?);
        let results = self.b.values(call, &self.args, &overload.result.flatten());
        if let Some((given, temporary)) = expected {
            let [failed, done] = [(); 2].map(|()| self.b.function.add_block());
            self.b.branch(results[0], done, failed);
            self.b.block = failed;
            temporary.drain(self.b, given);
            self.b.jump(done);
            self.b.block = done;
        }
        Some(results)
    }

    fn ask_space(&mut self) -> Value {
        let (b, pointer) = (&mut *self.b, self.args[0]);
        let address = b.cast(clarify_ir::CastOp::Bitcast, pointer, Type::I64);
        let own = b.binary_const(BinaryOp::ShrU, address, TAG_SHIFT.into());
        let [local, private] =
            [Space::Local, Space::Private].map(|space| b.compare_const(CompareOp::Eq, own, tag(space)));
        let is_there = match self.overload.builtin {
            Builtin::GetFence => {
                let [if_local, otherwise] = [LOCAL_FENCE, GLOBAL_FENCE].map(|flag| b.constant(Type::I32, flag.into()));
                return b.select(local, if_local, otherwise);
            }
            Builtin::ToLocal => local,
            Builtin::ToPrivate => private,
            _ => {
                let elsewhere = b.binary(BinaryOp::Or, local, private);
                b.not(elsewhere)
            }
        };
        let null = b.constant(Type::Ptr, 0);
        b.select(is_there, pointer, null)
    }
}
