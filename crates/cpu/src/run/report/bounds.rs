//! The words for the faults of the `bounds` checks.

use clarify_ir::{Fault as Check, Loc, ParamKind};
use clarify_report::Rule;

use super::{Wording, bytes, declared, joined, object_name, tuple};
use crate::memory_map::Record;
use crate::objects::Memory;
use crate::run::Launch;
use crate::run::faults::Touch;
use crate::{Argument, Image};

fn verb(touch: Touch) -> &'static str {
    match touch.usage {
        Record::ReadableSize => "reads",
        Record::WritableSize => "writes",
        _ => "updates",
    }
}

fn about(launch: &Launch, touch: Touch, rule: Rule, label: String, help: &str) -> Wording {
    let object = &launch.object(touch.object);
    let target = match object.memory {
        Memory::Unknown => format!("address {:#x}, which is in none of the kernel's objects", touch.offset),
        _ => format!("offset {} of {}", touch.offset, object_name(launch, object, touch.object_size)),
    };
    let deed = format!("{} {} at {target}", verb(touch), bytes(touch.bytes));
    Wording { rule, deed, label, help: help.to_owned(), others: declared(object.declared) }
}

pub fn outside(launch: &Launch, touch: Touch) -> Wording {
    let (size, memory) = (i64::from(touch.bytes), launch.object(touch.object).memory);
    let (label, help) = match memory {
        Memory::Unknown => (
            "this pointer is wild".to_owned(),
            "check how the pointer was computed and stored; if it points to SVM, pass it to `clSetKernelExecInfo`",
        ),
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

pub fn forbidden(launch: &Launch, touch: Touch, reads: bool) -> Wording {
    let flag = if reads { "CL_MEM_WRITE_ONLY" } else { "CL_MEM_READ_ONLY" };
    let label = format!("this {} the buffer", if reads { "reads" } else { "writes" });
    let mut wording =
        about(launch, touch, Rule::BufferFlagViolation, label, "create the buffer with CL_MEM_READ_WRITE");
    wording.deed += &format!(" created {flag}");
    wording
}

pub fn misaligned(launch: &Launch, touch: Touch, align: u32, address: u64) -> Wording {
    let label = format!("the address is {} past a multiple of {align}", bytes(address % u64::from(align)));
    let help = match touch.offset % i64::from(align) {
        0 if matches!(launch.object(touch.object).memory, Memory::Argument(_)) => {
            "the buffer itself is misaligned: align the host memory that it uses"
        }
        0 => "declare the variable with `__attribute__((aligned(N)))`",
        _ => "use `vloadn` or `vstoren`, which need only the element's alignment, or a packed struct",
    };
    let mut wording = about(launch, touch, Rule::MisalignedAccess, label, help);
    wording.deed += &format!(", but its type must be aligned to {align}");
    wording
}

pub fn failed(launch: &Launch, loc: Loc, fault: Check, details: [u64; 4]) -> Wording {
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
        Check::UnwrittenBranch | Check::UnwrittenAddress | Check::UnwrittenStored => {
            return super::uninit::wording(launch, fault, details[0] as u32);
        }
        Check::SubGroupIncomplete | Check::SubGroupFlags => {
            return super::groups::sub_group_divergence(launch, loc, fault, details[0]);
        }
        Check::ImageRepeatUnnormalized => (
            Rule::ImageMisuse,
            format!("reads {named} with a repeating sampler whose coordinates are not normalized"),
            "only normalized coordinates can repeat",
            "use a sampler with CLK_NORMALIZED_COORDS_TRUE, or one that clamps",
        ),
    };
    Wording {
        rule,
        deed,
        label: label.to_owned(),
        help: help.to_owned(),
        others: declared(param.map_or(Loc::NONE, |p| p.loc)),
    }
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
