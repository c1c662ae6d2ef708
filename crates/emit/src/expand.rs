//! Turns the built-ins that take pointers into accesses that can be checked, and the work-item functions into queries.
//!
//! All other built-ins stay the vendor's. So do those that compute something and also take a pointer: they are given a
//! private temporary, and the program's memory is read before the call or written after it.

use clarify_ir::analysis::Cfg;
use clarify_ir::opt::{self, Stage};
use clarify_ir::{
    Access, AtomicOp, BinaryOp, Builder, Builtin, CompareOp, FuncRef, Function, Inst, Linkage, Loc, Module, Number, Op,
    SlotData, SourceType, Space, Type, Value, ValueDef, Values,
};
use rustc_hash::FxHashMap;

use crate::Refusal;
use crate::write::{TAG_SHIFT, tag};

const LOCAL_FENCE: u64 = 1;
const GLOBAL_FENCE: u64 = 2;

/// Gives the built-in behind each atomic instruction, whose operands stay those of the call.
pub fn expand(module: &mut Module, root: FuncRef) -> Result<FxHashMap<Inst, Builtin>, Refusal> {
    let mut barrier = Function::new("barrier", Linkage::Imported, &[Type::I32], &[]);
    let params = vec![SourceType::Numbers(Number::Uint, 1)];
    barrier.builtin = Some(Builtin { name: barrier.name.clone(), params, result: SourceType::Void });
    let barrier = module.functions.push(barrier);

    let mut function = module.functions[root].clone();
    let mut atomics = FxHashMap::default();
    for block in Cfg::new(&function).order {
        let (insts, terminator) =
            (std::mem::take(&mut function.blocks[block].insts), function.blocks[block].terminator.clone());
        let mut b = Builder::new(&mut function, block);
        for inst in insts {
            let call = b.function.insts[inst].clone();
            let Op::Call(callee) = call.op else {
                b.keep(inst);
                continue;
            };
            let builtin = module.functions[callee].builtin.as_ref().expect("all other functions are inlined");
            b.loc = call.loc;
            let results = Call { b: &mut b, builtin, callee, args: call.args, barrier, atomics: &mut atomics }.expand();
            let results =
                results.ok_or_else(|| format!("calls `{}`, whose accesses Clarify cannot check", builtin.name))?;
            call.results.iter().zip(results).for_each(|(&old, new)| b.function.replace(old, new));
        }
        b.function.blocks[b.block].terminator = terminator;
    }
    function.resolve_aliases();
    opt::simplify(&mut function, &module.globals, Stage::Faithful);
    module.functions[root] = function;
    Ok(atomics)
}

struct Call<'a, 'f> {
    b: &'a mut Builder<'f>,
    builtin: &'a Builtin,
    callee: FuncRef,
    args: Values,
    barrier: FuncRef,
    atomics: &'a mut FxHashMap<Inst, Builtin>,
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
        let (builtin, name) = (self.builtin, self.builtin.name.as_str());
        if let Some(answer) = self.b.work_item_function(name, &self.args) {
            return Some([self.b.resize(answer, builtin.result.numbers()?.0.ty(), false)][..].into());
        }
        if let Some(limited) = self.limit_integer() {
            return Some([limited][..].into());
        }
        let is_opaque = |ty: &SourceType| matches!(ty, SourceType::Pointer(..) | SourceType::Event);
        match name {
            _ if name == "printf" || !builtin.params.iter().chain([&builtin.result]).any(is_opaque) => {
                Some(self.call())
            }
            "prefetch" => Some(Values::new()),
            "async_work_group_copy" | "async_work_group_strided_copy" => {
                self.b.copy_share(builtin, &self.args).map(|[.., event]| [event][..].into())
            }
            "wait_group_events" => {
                let flags = self.b.constant(Type::I32, LOCAL_FENCE | GLOBAL_FENCE);
                Some(self.b.values(Op::Call(self.barrier), &[flags], &[]))
            }
            "get_fence" | "to_global" | "to_local" | "to_private" => Some([self.ask_space()][..].into()),
            "fract" | "modf" | "sincos" | "frexp" | "lgamma_r" | "remquo" => {
                let (last, target) = (builtin.params.len() - 1, *self.args.last()?);
                let (number, count) = builtin.params[last].numbers()?;
                let temporary = self.stand_in(self.args.len() - 1, builtin.pointee_access(last)?, number.ty(), count);
                let results = self.call();
                temporary.drain(self.b, target);
                Some(results)
            }
            _ if name.starts_with("vload") || name.starts_with("vstore") => self.move_vector(),
            _ if name.starts_with("atom") => self.atomic(),
            _ => None,
        }
    }

    /// Programs keep indices in range with these, so the proofs must see into them. They are written back as calls.
    fn limit_integer(&mut self) -> Option<Value> {
        let SourceType::Numbers(number, 1) = self.builtin.result else { return None };
        let [least, greatest] = match number {
            Number::Int | Number::Long => [BinaryOp::MinS, BinaryOp::MaxS],
            Number::Uint | Number::Ulong => [BinaryOp::MinU, BinaryOp::MaxU],
            _ => return None,
        };
        Some(match (self.builtin.name.as_str(), &self.args[..]) {
            ("min", &[a, b]) => self.b.binary(least, a, b),
            ("max", &[a, b]) => self.b.binary(greatest, a, b),
            ("clamp", &[value, low, high]) => {
                let raised = self.b.binary(greatest, value, low);
                self.b.binary(least, raised, high)
            }
            _ => return None,
        })
    }

    fn call(&mut self) -> Values {
        self.b.values(Op::Call(self.callee), &self.args, &self.builtin.result.flatten())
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

    fn move_vector(&mut self) -> Option<Values> {
        let (access, address) = self.b.vector_place(self.builtin, &self.args)?;
        let (ty, offset) = (self.builtin.params.last()?.numbers()?.0.ty(), self.args.len() - 2);
        let (count, stores) = (access.size / ty.bytes(), offset > 0);
        if !self.builtin.name.contains("_half") {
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
        let builtin = self.builtin;
        let op = match builtin.result {
            SourceType::Void => AtomicOp::Store,
            _ if builtin.name.starts_with("atomic_load") => AtomicOp::Load,
            _ => AtomicOp::Exchange,
        };
        let expected = builtin.pointee_access(1).zip(builtin.params[0].numbers());
        let expected = expected.map(|(access, (number, _))| (self.args[1], self.stand_in(1, access, number.ty(), 1)));
        expected.iter().for_each(|(given, temporary)| temporary.fill(self.b, *given));
        let inst = self.b.inst(Op::Atomic(op, builtin.pointee_access(0)?), &self.args, &builtin.result.flatten());
        self.atomics.insert(inst, builtin.clone());
        let results = self.b.function.insts[inst].results.clone();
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
        let is_there = match self.builtin.name.as_str() {
            "get_fence" => {
                let [if_local, otherwise] = [LOCAL_FENCE, GLOBAL_FENCE].map(|flag| b.constant(Type::I32, flag));
                return b.select(local, if_local, otherwise);
            }
            "to_local" => local,
            "to_private" => private,
            _ => {
                let elsewhere = b.binary(BinaryOp::Or, local, private);
                b.not(elsewhere)
            }
        };
        let null = b.constant(Type::Ptr, 0);
        b.select(is_there, pointer, null)
    }
}
