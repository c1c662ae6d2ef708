//! Puts the faults of a launch into words.

use clarify_ir::{Fault as Check, Loc, ParamKind};
use clarify_report::{Finding, Location, Rule, Severity};

use super::Launch;
use super::faults::{Fault, Faults, Tally, Touch};
use crate::memory_map::Record;
use crate::objects::{KnownObject, Memory};
use crate::{Argument, Image};

struct Wording {
    rule: Rule,
    /// What the work-item does.
    deed: String,
    label: String,
    help: String,
    declared: Loc,
}

/// One finding for each rule and place, however many copies of that place the compiler made.
pub fn findings(launch: &Launch, faults: Faults) -> Vec<Finding> {
    // `a[i] += 1` is a read and a write, but one fault: they are counted apart, and the larger count is given.
    let mut merged: Vec<(Finding, [u64; 2])> = Vec::new();
    for (site, tally) in faults.into_sorted() {
        let finding = finding(launch, launch.variant.sites[site as usize].loc, &tally);
        let place = |f: &Finding| f.locations.first().map(|at| (at.file.clone(), at.line, at.column));
        let same = merged.iter().position(|(known, _)| known.rule == finding.rule && place(known) == place(&finding));
        let index = same.unwrap_or_else(|| {
            merged.push((finding, [0; 2]));
            merged.len() - 1
        });
        let writes = matches!(tally.fault, Fault::Outside(touch) | Fault::Misaligned { touch, .. } if touch.usage == Record::WritableSize);
        merged[index].1[usize::from(writes)] += tally.count;
    }
    merged.into_iter().map(|(finding, [reads, writes])| Finding { count: reads.max(writes), ..finding }).collect()
}

fn finding(launch: &Launch, loc: Loc, tally: &Tally) -> Finding {
    let linked = &launch.variant.linked;
    let wording = match tally.fault {
        Fault::Outside(touch) => outside(launch, touch),
        Fault::Forbidden { touch, reads } => forbidden(launch, touch, reads),
        Fault::Misaligned { touch, align, address } => misaligned(launch, touch, align, address),
        Fault::Failed { fault, details } => failed(launch, fault, details),
    };
    let at = |loc: Loc, label: String| linked.module.locate(loc).map(|place| Location { label, ..place });
    let main = at(loc, wording.label.clone()).or_else(|| at(linked.kernel.loc, wording.label));
    let dimensions = launch.range.dimensions as usize;
    let local = launch.range.local.map(|local| format!(", in work-groups of {}", joined(&local[..dimensions], " x ")));
    Finding {
        rule: wording.rule,
        severity: if wording.rule == Rule::DivisionByZero { Severity::Warning } else { Severity::Error },
        message: format!(
            "in kernel `{}`, work-item {} {}",
            linked.kernel.name,
            tuple(&tally.item[..dimensions]),
            wording.deed
        ),
        count: tally.count,
        profiles: Vec::new(),
        locations: main.into_iter().chain(at(wording.declared, "declared here".to_owned())).collect(),
        notes: vec![format!(
            "the launch has {} work-items{}",
            joined(&launch.range.global[..dimensions], " x "),
            local.unwrap_or_default()
        )],
        help: Some(wording.help),
    }
}

fn joined(numbers: &[impl ToString], separator: &str) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

fn tuple(numbers: &[impl ToString]) -> String {
    if let [only] = numbers { only.to_string() } else { format!("({})", joined(numbers, ", ")) }
}

fn bytes(count: impl Into<u64>) -> String {
    match count.into() {
        1 => "1 byte".to_owned(),
        count => format!("{count} bytes"),
    }
}

fn verb(touch: Touch) -> &'static str {
    match touch.usage {
        Record::ReadableSize => "reads",
        Record::WritableSize => "writes",
        _ => "updates",
    }
}

fn object_name(launch: &Launch, object: &KnownObject, size: u64) -> String {
    let (name, size) = (&object.name, bytes(size));
    let variable = |space: &dyn std::fmt::Display| match name.as_str() {
        "" => format!("an unnamed {space} object of {size}"),
        _ => format!("the {space} variable `{name}`, which has {size}"),
    };
    match object.memory {
        Memory::None | Memory::Unknown => "a null pointer".to_owned(),
        Memory::Argument(index) => match launch.arguments[index] {
            Argument::Buffer(_) => format!("argument {index} (`{name}`), a buffer of {size}"),
            Argument::Local(_) => format!("argument {index} (`{name}`), which has {size} of local memory"),
            _ => format!("argument {index} (`{name}`), which is null"),
        },
        Memory::Static { space, .. } => variable(&space),
        Memory::Local { .. } => variable(&"local"),
        Memory::Private { .. } => variable(&"private"),
    }
}

fn about(launch: &Launch, touch: Touch, rule: Rule, label: String, help: &str) -> Wording {
    let object = &launch.variant.objects[touch.object];
    let target = match object.memory {
        Memory::Unknown => format!("address {:#x}, which is in none of the kernel's objects", touch.offset),
        _ => format!("offset {} of {}", touch.offset, object_name(launch, object, touch.object_size)),
    };
    let deed = format!("{} {} at {target}", verb(touch), bytes(touch.bytes));
    Wording { rule, deed, label, help: help.to_owned(), declared: object.declared }
}

fn outside(launch: &Launch, touch: Touch) -> Wording {
    let (size, memory) = (i64::from(touch.bytes), launch.variant.objects[touch.object].memory);
    let (label, help) = match memory {
        Memory::Unknown => ("this pointer is wild".to_owned(), "check how the pointer was computed and stored"),
        _ if touch.object_size == 0 => ("this pointer is null".to_owned(), "pass a buffer, or test the pointer first"),
        _ => {
            let label = if touch.offset % size == 0 && touch.object_size.is_multiple_of(size as u64) {
                format!("this is element {}, but there are {}", touch.offset / size, touch.object_size / size as u64)
            } else if touch.offset < 0 {
                format!("this begins {} before the start", bytes(touch.offset.unsigned_abs()))
            } else {
                format!("this ends {} past the end", bytes(touch.offset as u64 + size as u64 - touch.object_size))
            };
            let help = match memory {
                _ if touch.offset < 0 => "test the index before the access, or clamp it",
                Memory::Argument(_) => "test the index before the access, or have the host pass more memory",
                _ => "test the index before the access, or declare the variable larger",
            };
            (label, help)
        }
    };
    about(launch, touch, Rule::OutOfBounds, label, help)
}

fn forbidden(launch: &Launch, touch: Touch, reads: bool) -> Wording {
    let flag = if reads { "CL_MEM_WRITE_ONLY" } else { "CL_MEM_READ_ONLY" };
    let label = format!("this {} the buffer", if reads { "reads" } else { "writes" });
    let mut wording =
        about(launch, touch, Rule::BufferFlagViolation, label, "create the buffer with CL_MEM_READ_WRITE");
    wording.deed += &format!(" created {flag}");
    wording
}

fn misaligned(launch: &Launch, touch: Touch, align: u32, address: u64) -> Wording {
    let label = format!("the address is {} past a multiple of {align}", bytes(address % u64::from(align)));
    let help = match touch.offset % i64::from(align) {
        0 if matches!(launch.variant.objects[touch.object].memory, Memory::Argument(_)) => {
            "the buffer itself is misaligned: align the host memory that it uses"
        }
        0 => "declare the variable with `__attribute__((aligned(N)))`",
        _ => "use `vloadn` or `vstoren`, which need only the element's alignment, or a packed struct",
    };
    let mut wording = about(launch, touch, Rule::MisalignedAccess, label, help);
    wording.deed += &format!(", but its type must be aligned to {align}");
    wording
}

fn failed(launch: &Launch, fault: Check, details: [u64; 4]) -> Wording {
    let image = launch.arguments.iter().enumerate().find_map(|(index, argument)| match argument {
        Argument::Image(image) if std::ptr::from_ref(image) as u64 == details[0] => Some((index, image)),
        _ => None,
    });
    let param = image.map(|(index, _)| &launch.variant.linked.kernel.params[index]);
    let named = image.zip(param).map(|((index, _), param)| format!("argument {index} (`{}`)", param.name));
    let named = named.unwrap_or_default();
    let pixel = |verb: &str| match (image, param.map(|param| param.kind)) {
        (Some((_, image)), Some(ParamKind::Image(kind, _))) => {
            let sizes = image_sizes(image, kind);
            let at: Vec<i32> = details[1..=sizes.len()].iter().map(|&bits| bits as i32).collect();
            format!("{verb} pixel {} of {named}, an image of {} pixels", tuple(&at), joined(&sizes, " x "))
        }
        _ => format!("{verb} outside an image"),
    };
    let (rule, deed, label, help) = match fault {
        Check::DivisionByZero => (
            Rule::DivisionByZero,
            "divides an integer by zero".to_owned(),
            "the result differs from device to device",
            "test the divisor first",
        ),
        Check::DivisionOverflow => (
            Rule::DivisionByZero,
            "divides the least value of its type by -1".to_owned(),
            "the result differs from device to device",
            "divide in a wider type, or test for -1 first",
        ),
        Check::ImageReadOutside => (
            Rule::OutOfBounds,
            pixel("reads"),
            "this is outside the image",
            "test the coordinates, or use a sampler with CLK_ADDRESS_CLAMP or CLK_ADDRESS_CLAMP_TO_EDGE",
        ),
        Check::ImageWriteOutside => {
            (Rule::OutOfBounds, pixel("writes"), "this is outside the image", "test the coordinates before the write")
        }
        Check::ImageChannelType => (
            Rule::ImageMisuse,
            format!("uses a function that does not suit the channel type of {named}"),
            "the image holds another type of number",
            "use the `f` functions for normalized and floating-point channels, `i` for signed and `ui` for unsigned ones",
        ),
        Check::ImageLinearInteger => (
            Rule::ImageMisuse,
            format!("reads integers from {named} with a linear filter"),
            "integers cannot be interpolated",
            "use a sampler with CLK_FILTER_NEAREST",
        ),
        Check::ImageRepeatUnnormalized => (
            Rule::ImageMisuse,
            format!("reads {named} with a repeating sampler whose coordinates are not normalized"),
            "only normalized coordinates can repeat",
            "use a sampler with CLK_NORMALIZED_COORDS_TRUE, or one that clamps",
        ),
    };
    Wording { rule, deed, label: label.to_owned(), help: help.to_owned(), declared: param.map_or(Loc::NONE, |p| p.loc) }
}

/// One for each coordinate.
fn image_sizes(image: &Image, kind: clarify_ir::ImageKind) -> Vec<u32> {
    use clarify_ir::ImageKind::*;
    match kind {
        Line | Buffer => vec![image.width],
        LineArray => vec![image.width, image.layers],
        Plane | Depth => vec![image.width, image.height],
        PlaneArray | DepthArray => vec![image.width, image.height, image.layers],
        Volume => vec![image.width, image.height, image.depth],
    }
}
