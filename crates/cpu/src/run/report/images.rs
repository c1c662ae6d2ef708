//! Finds an image that one launch is given both to read and to write.

use clarify_ir::{ImageAccess, ParamKind};
use clarify_report::{Checks, Finding, Location, Rule, Severity};

use crate::Argument;
use crate::run::Launch;

pub fn read_and_written(launch: &Launch) -> Option<Finding> {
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
            "kernel `{}` is given one image as both argument {read} (`{}`) and argument {written} (`{}`)",
            linked.kernel.name, params[read].name, params[written].name
        ),
        count: 1,
        profiles: Vec::new(),
        locations: [(written, "written through this"), (read, "and read through this")]
            .into_iter()
            .filter_map(at)
            .collect(),
        notes: vec!["what the kernel reads is then undefined".to_owned()],
        help: Some("write to a second image, and swap the two between launches".to_owned()),
    })
}
