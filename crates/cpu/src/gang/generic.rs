//! Tells private from other memory for accesses through generic pointers.
//!
//! Private addresses are numbers that no real memory has, and only they need an access of a different kind.
//! Afterwards `Generic` means local or global.

use clarify_ir::{Block, Builder, CompareOp, Edge, Function, InstData, Op, Space, Value, ValueDef};
use clarify_library::SHARED_END;

use super::argument_behind;

pub fn split_accesses(function: &mut Function) {
    function.rewrite(|builder, inst| {
        let data = &builder.function.insts[inst];
        if data.op.access().is_none_or(|access| access.space != Space::Generic) {
            builder.keep(inst);
        } else if let Some(space) = evident_space(builder.function, data.args[0]) {
            set_space(&mut builder.function.insts[inst].op, space);
            builder.keep(inst);
        } else {
            let data = data.clone();
            dispatch(builder, &data);
        }
    });
}

fn set_space(op: &mut Op, space: Space) {
    op.access_mut().expect("it is an access").space = space;
}

fn evident_space(function: &Function, pointer: Value) -> Option<Space> {
    match function.def(function.offset_chain(pointer).0) {
        ValueDef::Const(address) if address >= SHARED_END => Some(Space::Private),
        ValueDef::GlobalAddress(_) => Some(Space::Generic),
        _ => argument_behind(function, pointer).map(|_| Space::Generic),
    }
}

fn dispatch(builder: &mut Builder, access: &InstData) {
    let [private, shared, join]: [Block; 3] = std::array::from_fn(|_| builder.function.add_block());
    let is_shared = builder.compare_const(CompareOp::LtU, access.args[0], SHARED_END);
    builder.branch(is_shared, shared, private);
    let types = builder.function.types(&access.results);
    for (block, space) in [(private, Space::Private), (shared, Space::Generic)] {
        builder.block = block;
        let copy = builder.inst(access.op, &access.args, &types);
        let copy = &mut builder.function.insts[copy];
        copy.guard = access.guard;
        set_space(&mut copy.op, space);
        let args = copy.results.clone();
        builder.jump(Edge { target: join, args });
    }
    for (&result, &ty) in access.results.iter().zip(&types) {
        let param = builder.function.add_param(join, ty);
        builder.function.replace(result, param);
    }
    builder.block = join;
}
