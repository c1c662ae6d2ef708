//! Builds into a kernel what a specialisation fixes.

use clarify_guard::{Facts, add_entry};
use clarify_ir::{Builder, FuncRef, Function, Module, Op, Query, Space, Type, pass};
use clarify_launch::Contents;
use smallvec::SmallVec;

use crate::MAX_GROUP_SIZE;
use crate::compile::Linked;
use crate::layout::partition::Arrangement;

/// The facts of a launch that machine code is made for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    pub arrangement: Arrangement,
    /// The format of each image and the flags of each sampler, in the order of the arguments.
    pub modes: SmallVec<[u32; 4]>,
    /// Every pointer argument is a multiple of this.
    pub pointer_align: u32,
    /// No argument is null, or larger than [`crate::gang::LARGEST_SMALL_OBJECT`].
    pub has_small_buffers: bool,
    /// As in [`clarify_guard::Facts`].
    pub aliases: Vec<(u32, u32)>,
    pub footprint: bool,
}

/// Gives the function that a launch starts in.
pub fn add(module: &mut Module, linked: &Linked, fixed: &Specialisation, contents: &[Contents]) -> (FuncRef, Facts) {
    let mut modes = fixed.modes.iter().map(|&mode| u64::from(mode));
    let mode = |builder: &mut Builder, _| builder.constant(Type::I32, modes.next().expect("each has a mode"));
    let (root, mut facts) = add_entry(module, &linked.kernel, &linked.arguments.offsets, fixed.pointer_align, mode);
    for memory in facts.pointers.iter_mut().chain(&mut facts.images) {
        memory.contents = contents[memory.index as usize];
    }
    for function in module.functions.values_mut() {
        pass::on_function("compile.sizes", function, |it| fix_sizes(it, fixed.arrangement.size, linked.sub_group_size));
        pass::on_function("compile.volatile", function, ignore_private_volatile);
    }
    let local_size = fixed.arrangement.size.unwrap_or([MAX_GROUP_SIZE; 3]);
    (root, Facts { local_size, aliases: fixed.aliases.clone(), ..facts })
}

/// Kernels use it to steer vendors' compilers. Nothing else can see private memory, and no pass here changes a rounding.
fn ignore_private_volatile(function: &mut Function) {
    let accesses = function.insts.values_mut().filter_map(|inst| inst.op.access_mut());
    accesses.for_each(|access| access.volatile &= access.space != Space::Private);
}

fn fix_sizes(function: &mut Function, size: Option<[u64; 3]>, sub_group_size: u32) {
    function.rewrite(|builder, inst| {
        let known = match (builder.function.insts[inst].op, size) {
            (Op::Query(Query::LocalSize | Query::EnqueuedLocalSize, d), Some(size)) => size[usize::from(d)],
            (Op::Query(Query::LocalId, d), Some(size)) if size[usize::from(d)] == 1 => 0,
            (Op::Query(Query::MaxSubGroupSize, _), _) => sub_group_size.into(),
            _ => return builder.keep(inst),
        };
        let known = builder.constant(Type::I64, known);
        builder.function.replace(builder.function.insts[inst].results[0], known);
    });
}
