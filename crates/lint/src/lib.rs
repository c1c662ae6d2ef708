//! Says on which devices a source builds, why not, and how to mend it.
//!
//! The source is compiled once for each profile. The front end's diagnostics are joined by those of the rules that
//! need the whole tree, and what the profiles have in common becomes one finding. No file is read or written here.

mod calls;
mod citation;
mod fix;
mod judge;
mod merge;
mod needs;
mod rules;
mod suppress;
mod verdict;
mod walk;

pub use fix::{Edit, Fix, Mended, apply_fixes, mend};
pub use judge::{Judged, Judgement, Request, judge};
pub use needs::Needs;
pub use verdict::Verdict;
