//! Which kinds of object the program may have that the table does not, and whether it may have commands that we do not.
//!
//! An extension's functions are called through their addresses, so the layer does not see what they make. But it sees
//! the program call them, and their names say what they can make.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Kind, Standing};

/// Objects of these kinds can come into being unseen, also under the handle of a released one.
static MADE: [AtomicBool; Kind::COUNT] = [const { AtomicBool::new(false) }; Kind::COUNT];
/// For these kinds, a handle that the table lacks may be good.
static MISSING: [AtomicBool; Kind::COUNT] = [const { AtomicBool::new(false) }; Kind::COUNT];

static COMMANDS: OnceLock<String> = OnceLock::new();

/// The first sign of commands that do not pass through a layer. They may order, flush or write anything.
pub fn commands() -> Option<&'static str> {
    COMMANDS.get().map(String::as_str)
}

pub fn expect_commands(sign: &str) {
    COMMANDS.get_or_init(|| sign.to_owned());
}

/// Whether a call of this function changes what may be unseen.
pub fn matters(function: &str) -> bool {
    may_order(function) || !made_by(function).is_empty()
}

pub fn expect_from_extension(function: &str) {
    if may_order(function) {
        expect_commands(function);
    }
    made_by(function).iter().copied().for_each(expect_made);
}

fn may_order(function: &str) -> bool {
    function.contains("Enqueue") || function.contains("Blocking")
}

fn made_by(function: &str) -> &'static [Kind] {
    let has = |words: &[&str]| words.iter().any(|word| function.contains(word));
    match () {
        () if has(&["Enqueue"]) => &[Kind::Event],
        () if has(&["Alloc"]) => &[Kind::Svm],
        () if !has(&["Create", "Import", "Clone"]) || has(&["CommandBuffer", "Semaphore", "SubDevices"]) => &[],
        () if has(&["Event"]) => &[Kind::Event],
        () if has(&["Queue"]) => &[Kind::Queue],
        () if has(&["Program"]) => &[Kind::Program],
        () if has(&["Buffer", "Image", "Mem", "Pipe", "Texture", "Surface", "From"]) => &[Kind::Memory],
        () => &[Kind::Context, Kind::Queue, Kind::Memory, Kind::Sampler, Kind::Program, Kind::Kernel, Kind::Event],
    }
}

pub fn expect_made(kind: Kind) {
    MADE[kind as usize].store(true, Ordering::Relaxed);
}

pub(crate) fn expect_missing(kind: Kind) {
    MISSING[kind as usize].store(true, Ordering::Relaxed);
}

/// Whether a handle that the table does not accept as this kind may be good all the same.
pub fn may_have_made(kind: Kind, standing: &Standing) -> bool {
    let is_set = |flags: &[AtomicBool; Kind::COUNT]| flags[kind as usize].load(Ordering::Relaxed);
    match standing {
        Standing::Usable(object) if object.references() > 0 && !object.is_adopted() => false,
        Standing::Released(released) if released.id.kind == kind => is_set(&MADE),
        Standing::Usable(object) if object.kind() == kind => is_set(&MADE),
        _ => is_set(&MADE) || is_set(&MISSING),
    }
}
