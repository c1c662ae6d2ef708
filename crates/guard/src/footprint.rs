//! Has a launch note every byte of global memory that it touches, images included.

use clarify_ir::{Event, Function, Op, Space};

pub fn observe(function: &mut Function) {
    function.rewrite(|builder, inst| {
        let data = &builder.function.insts[inst];
        let event = match data.op {
            Op::Atomic(..) if data.op.writes_memory() => Event::TouchAtomic,
            Op::Store(_) => Event::TouchWrite,
            _ => Event::TouchRead,
        };
        // The library's own tables are the only trusted constant memory.
        let counts = data.op.access().filter(|access| match access.space {
            Space::Global | Space::Generic => true,
            Space::Constant => !access.trusted,
            Space::Local | Space::Private => false,
        });
        if let Some(access) = counts {
            let pointer = data.args[0];
            builder.inst(Op::Observe { event, bytes: access.size }, &[pointer], &[]);
        }
        builder.keep(inst);
    });
}
