//! Where the program made its calls, as a layer tells it.

use clarify_api::Object;
use clarify_api::call_site::CallSite;
use clarify_api::sys::c_void;
use clarify_report::Location;

use crate::kernel::Kernel;
use crate::memory::{Memory, svm};
use crate::program::Program;

pub extern "C" fn set(object: *mut c_void, site: CallSite) {
    if let Ok(kernel) = Kernel::lookup(object) {
        *kernel.launched_at.lock() = Some(site);
    } else if let Some(memory) = svm::around(object.addr()).or_else(|| Memory::lookup(object).ok()) {
        memory.created_at.get_or_init(|| site);
    } else if let Ok(program) = Program::lookup(object) {
        program.created_at.get_or_init(|| site);
    }
}

pub fn locate(site: Option<&CallSite>) -> Option<Location> {
    Location::from_json(&site?.description())
}
