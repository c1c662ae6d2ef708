//! The words for a data race.

use clarify_guard::shadow::{Kind, Witness};
use clarify_guard::wording::{TargetKind, tuple};
use clarify_ir::{ParamKind, Space};
use clarify_report::Rule;

use super::{Wording, declared, target};
use crate::Argument;
use crate::run::Launch;

fn verb(kind: Kind) -> &'static str {
    match kind {
        Kind::Write => "writes",
        Kind::Read => "reads",
        Kind::AtomicWrite => "atomically updates",
        Kind::AtomicRead => "atomically reads",
    }
}

pub fn wording(launch: &Launch, object: usize, offset: u64, own: Witness, other: Witness) -> Wording {
    let object = &launch.object(object);
    let [own_item, other_item] = [own, other].map(|witness| launch.range.work_item(launch.id_of(witness)));
    let target = target(launch, object);
    let is_local = matches!(target.kind, TargetKind::LocalArgument(_) | TargetKind::Variable(Space::Local));
    let pixel = pixel(launch, target.kind, offset);
    // A kernel that does not see its groups is run in groups of our own choosing.
    let linked = &launch.variant.linked;
    let same_group = own.group == other.group && linked.sees_groups;
    let (barrier, flag) = match pixel {
        Some(_) => ("work_group_barrier", "CLK_IMAGE_MEM_FENCE"),
        None => ("barrier", if is_local { "CLK_LOCAL_MEM_FENCE" } else { "CLK_GLOBAL_MEM_FENCE" }),
    };
    let help = if pixel.is_some() && (own.site == other.site || !same_group) {
        "give each work-item pixels of its own, write to a second image, or make two launches".to_owned()
    } else if own.kind.is_atomic() && other.kind.is_atomic() {
        format!("give both atomics `memory_scope_{}`", if is_local { "work_group" } else { "device" })
    } else if other.kind.is_atomic() && !same_group {
        "make this access atomic too, or move it to a launch of its own".to_owned()
    } else if own.site == other.site {
        "give each work-item an element of its own, let only one of them write, or use an atomic such as `atomic_add`"
            .to_owned()
    } else if same_group
        && linked.sees_sub_groups
        && own.item / linked.sub_group_size == other.item / linked.sub_group_size
    {
        format!("a sub-group need not run in step: put `sub_group_barrier({flag})` between the two accesses")
    } else if same_group && !is_local && !launch.variant.barriers.is_empty() {
        format!("put `{barrier}({flag})` between the two accesses, or add that flag to the barrier that is there")
    } else if same_group {
        format!("put `{barrier}({flag})` between the two accesses")
    } else {
        "no barrier orders work-groups: write to a second buffer, use an atomic such as `atomic_add`, or make two launches".to_owned()
    };
    let place = pixel.map_or(format!("offset {offset}"), |pixel| format!("pixel {}", tuple(&pixel)));
    let deed = format!(
        "{} {place} of {target}, and {other_item} {} it, with nothing to order them",
        verb(own.kind),
        if other.kind == Kind::Write { "writes another value to" } else { verb(other.kind) }
    );
    let other_access =
        (launch.variant.sites[other.site as usize].loc, format!("{other_item} {} here", verb(other.kind)));
    let others = [other_access].into_iter().chain(declared(object.declared)).collect();
    Wording { rule: Rule::DataRace, deed, label: format!("{own_item} {} here", verb(own.kind)), help, others }
}

/// The coordinates of the pixel at an offset, if the target is an image.
fn pixel(launch: &Launch, target: TargetKind, offset: u64) -> Option<Vec<u64>> {
    let TargetKind::Image(index) = target else { return None };
    match (&launch.arguments[index], launch.variant.linked.kernel.params[index].kind) {
        (Argument::Image(image), ParamKind::Image(kind, _)) => Some(image.pixel_at(kind, offset)),
        _ => None,
    }
}
