//! `restrict-aliasing`: has the host see the accesses through arguments that share memory with a `restrict` one.

use clarify_ir::{Event, Module, Op};

use crate::bounds::Guards;
use crate::pointees::Pointees;
use crate::races::moved_bytes;
use crate::{Facts, Need, Needs, Object, Subject};

/// Each `restrict` argument with each other that shares its memory.
pub fn sharers(facts: &Facts) -> Vec<[u32; 2]> {
    let restricted = facts.pointers.iter().filter(|it| it.is_restrict);
    let pairs = restricted.flat_map(|a| facts.pointers.iter().map(move |b| [a.index, b.index]));
    pairs.filter(|&[a, b]| a != b && facts.first_sharing(a) == facts.first_sharing(b)).collect()
}

pub fn observe(module: &mut Module, subject: Subject, pointees: &Pointees, guards: &Guards, needs: &Needs) {
    let Subject { facts, objects, functions } = subject;
    let watched = facts.pointers.iter().filter(|it| needs.contains(&Need::Aliased(it.index)));
    let watched: Vec<u32> = watched.map(|it| objects.number(Object::Argument(it.index))).collect();
    for &id in functions.iter().filter(|_| !watched.is_empty()) {
        module.functions[id].rewrite(|builder, inst| {
            let data = builder.function.insts[inst].clone();
            if !pointees.is_unknown(id, inst) && pointees.of(id, inst).iter().any(|object| watched.contains(object)) {
                let events =
                    [(data.op.reads_memory(), Event::AliasedRead), (data.op.writes_memory(), Event::AliasedWrite)];
                for (_, event) in events.into_iter().filter(|&(happens, _)| happens) {
                    let bytes = moved_bytes(builder.function, &data);
                    let told = builder.inst(Op::Observe { event, bytes }, &data.args[..1], &[]);
                    builder.function.insts[told].guard = guards.get(&(id, inst)).copied();
                }
            }
            builder.keep(inst);
        });
    }
}
