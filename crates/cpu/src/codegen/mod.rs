//! Writes gang code as LLVM's textual IR, in a form that LLVM 15 to 22 all read.
//!
//! A value with a certain stride is one scalar, and any other a vector. Memory accesses take the cheapest form that
//! their address allows; whatever is rare, a fault included, is left to the host (see [`Site`]). No name from the
//! program is written, except for a debugger: everything is numbered.

/// Writes an instruction that has a result, and gives the result's name.
macro_rules! value {
    ($emitter:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $emitter.define(&text)
    }};
}

/// Writes an instruction that has no result.
macro_rules! effect {
    ($emitter:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $emitter.line(&text)
    }};
}

mod alias;
mod arithmetic;
mod atomics;
mod bounds;
mod caches;
mod collectives;
mod debug;
mod division;
mod driver;
mod emitter;
mod frame;
mod frame_layout;
mod function;
mod host;
mod lanes;
mod loops;
mod memory;
mod observe;
mod shield;
mod transfer;
mod values;

use std::collections::BTreeSet;

use clarify_guard::Objects;
use clarify_report::Checks;

use crate::gang::GangCode;
use crate::layout::memory_map::{ArgumentLayout, Record};
use crate::layout::objects::KnownObject;
use crate::layout::partition::Arrangement;

pub use debug::DebugPlan;
pub use frame_layout::FrameLayout;
pub use host::{Site, SiteKind};
pub use shield::needs_shield;

/// `fn(launch block, first group in x, end group in x, group in y, group in z)`
pub const ENTRY_SYMBOL: &std::ffi::CStr = c"run_groups";

/// Everything that the text depends on.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub code: &'a GangCode,
    pub objects: &'a Objects,
    pub arguments: &'a ArgumentLayout,
    /// In the order of `objects`, and then any shadows.
    pub known: &'a [KnownObject],
    pub frame: &'a FrameLayout,
    pub arrangement: &'a Arrangement,
    pub checks: Checks,
    /// The offsets of the arguments whose stores bypass the caches.
    pub streamed: &'a [u32],
    /// See [`needs_shield`].
    pub is_shielded: bool,
    pub debug: Option<&'a DebugPlan>,
}

impl Plan<'_> {
    pub fn launch_block_bytes(&self) -> u32 {
        self.arguments.end + self.known.len() as u32 * Record::BYTES
    }
}

/// What the functions of one module share.
#[derive(Default)]
struct Shared {
    declarations: BTreeSet<String>,
    sites: Vec<Site>,
    rows: usize,
    metadata: debug::Metadata,
}

pub struct Generated {
    pub text: String,
    pub sites: Vec<Site>,
    /// The rows of scratch memory that the code uses.
    pub rows: usize,
}

const TRAILER: &str = r#"
attributes #0 = { nounwind "min-legal-vector-width"="512" "prefer-vector-width"="512" "instcombine-no-verify-fixpoint" }
!0 = !{}
!1 = !{!"branch_weights", i32 2000, i32 1}
!2 = !{!"memory"}
!3 = !{!"global", !2}
!4 = !{!"local", !2}
!5 = !{!"frame", !2}
!6 = !{!3, !3, i64 0}
!7 = !{!4, !4, i64 0}
!8 = !{!5, !5, i64 0}
!9 = !{i32 1}
"#;
const LIKELY: &str = ", !prof !1";
const UNLIKELY: &str = ", !prof !{!\"branch_weights\", i32 1, i32 2000}";

pub fn generate(plan: Plan) -> Generated {
    let mut shared = Shared::default();
    let mut text = String::new();
    for callee in &plan.code.callees {
        text += &function::callee(plan, &mut shared, callee);
    }
    for (index, region) in plan.code.regions.iter().enumerate() {
        text += &function::region(plan, &mut shared, region, index);
    }
    text += &driver::run_groups(plan, &mut shared);
    text += &host::trampoline();
    text.extend(shared.declarations.iter().map(|declaration| format!("declare {declaration}\n")));
    Generated { text: text + TRAILER + &shared.metadata.text(), sites: shared.sites, rows: shared.rows }
}
