//! Gives each barrier a signature on which all work-items must agree: its flags, and the round of each loop around it.
//!
//! Every function that reaches a barrier has been inlined, so the barrier itself stands for the calls that led there.
//! A collective function of the work-group is a barrier without flags.

use clarify_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clarify_ir::{BinaryOp, Builder, Function, Op, Type, Var, variables};
use rustc_hash::FxHashMap;

/// The flags are the low bits of a signature.
const FLAG_BITS: u64 = 3;
/// Odd, and large enough that no two likely lists of rounds give one signature.
const MIXER: u64 = 0x1_0003;

pub fn sign(function: &mut Function) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let mut counters = FxHashMap::<Loop, Var>::default();
    for &block in &cfg.order {
        let mut builder = Builder::new(function, block);
        for inst in std::mem::take(&mut builder.function.blocks[block].insts) {
            let op = builder.function.insts[inst].op;
            if op.waits_for_group() {
                let mut rounds = builder.constant(Type::I32, 0);
                for around in loops.around(block) {
                    let counter = *counters.entry(around).or_insert_with(|| builder.function.vars.push(Type::I32));
                    let (round, inner) =
                        (builder.read_var(counter), builder.binary_const(BinaryOp::Mul, rounds, MIXER));
                    rounds = builder.binary(BinaryOp::Add, inner, round);
                }
                let mut signature = builder.binary_const(BinaryOp::Shl, rounds, FLAG_BITS);
                if op == Op::Barrier {
                    signature = builder.binary(BinaryOp::Add, signature, builder.function.insts[inst].args[0]);
                }
                builder.function.insts[inst].args.push(signature);
            }
            builder.keep(inst);
        }
    }
    for (header, counter) in loops.all.iter().filter_map(|(id, data)| Some((data.header, *counters.get(&id)?))) {
        let mut builder = Builder::new(function, dominators.parent(header).expect("no loop holds the entry"));
        let zero = builder.constant(Type::I32, 0);
        builder.write_var(counter, zero);
        builder.block = header;
        let rest = std::mem::take(&mut builder.function.blocks[header].insts);
        let round = builder.read_var(counter);
        let next = builder.binary_const(BinaryOp::Add, round, 1);
        builder.write_var(counter, next);
        builder.function.blocks[header].insts.extend(rest);
    }
    variables::promote(function);
}
