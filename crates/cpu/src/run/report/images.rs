//! The words for an image that is both read and written in a way that is undefined.

use clarify_ir::{ImageAccess, ParamKind};
use clarify_launch::Argument;
use clarify_report::{Checks, Finding, Location, Rule, Severity};

use super::Wording;
use super::races::place;
use crate::run::Execution;

pub fn own_pixel(launch: &Execution, object: usize, offset: u64, written: u32) -> Wording {
    Wording {
        rule: Rule::ImageMisuse,
        deed: format!("reads {}, after writing it itself with no fence between", place(launch, object, offset)),
        label: "this may give the pixel's old value".to_owned(),
        help:
            "keep the value in a variable, or call `atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, \
               memory_scope_work_item)` between the two"
                .to_owned(),
        others: vec![(launch.variant.sites[written as usize].loc, "it writes the pixel here".to_owned())],
    }
}

/// Finds an image that the launch is given both to read and to write.
pub fn read_and_written(launch: &Execution) -> Option<Finding> {
    let linked = &launch.variant.linked;
    let params = &linked.kernel.params;
    let given_as = |wanted: ImageAccess| {
        params.iter().zip(launch.arguments).enumerate().filter_map(move |(index, pair)| match (pair.0.kind, pair.1) {
            (ParamKind::Image(_, access), Argument::Image(image)) if access == wanted => Some((index, image)),
            _ => None,
        })
    };
    let (read, written) =
        given_as(ImageAccess::WriteOnly).filter(|_| launch.variant.checks.contains(Checks::BOUNDS)).find_map(
            |(written, image)| Some((given_as(ImageAccess::ReadOnly).find(|other| other.1 == image)?.0, written)),
        )?;
    let at = |(index, label): (usize, &str)| {
        linked.module.locate(params[index].loc).map(|place| Location { label: label.to_owned(), ..place })
    };
    Some(Finding {
        rule: Rule::ImageMisuse,
        severity: Severity::Error,
        message: format!(
            "kernel `{}` is given one image as both {} and {}",
            linked.kernel.name,
            clarify_launch::name_argument(read, &params[read].name),
            clarify_launch::name_argument(written, &params[written].name)
        ),
        count: 1,
        library: None,
        profiles: Vec::new(),
        locations: [(written, "written through this"), (read, "and read through this")]
            .into_iter()
            .filter_map(at)
            .collect(),
        notes: vec!["what the kernel reads is then undefined".to_owned()],
        help: Some("write to a second image, and swap the two between launches".to_owned()),
    })
}
