//! Stores of unwritten values to global memory. How grave one is depends on what becomes of the bytes.
//!
//! Each has a tag, which those bytes carry through copies and later kernels. So whoever uses them finds the first
//! origin, and adds to its finding rather than making another.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use clarify_guard::STORE_TAGS;
use clarify_report::{Finding, Location, Severity, journal};
use parking_lot::Mutex;

/// By tag. A tag is free again once no buffer holds on to its store.
static STORES: Mutex<[Weak<UnwrittenStore>; 256]> = Mutex::new([const { Weak::new() }; 256]);

#[derive(Debug)]
pub struct UnwrittenStore {
    tag: u8,
    kernel: String,
    origin: Option<Location>,
    finding: OnceLock<Finding>,
    is_used: AtomicBool,
}

/// Something that depends on the bytes.
#[derive(Debug)]
pub struct Use {
    pub note: String,
    pub location: Option<Location>,
}

impl Use {
    pub fn by_host() -> Use {
        Use { note: "later, the host reads that value".to_owned(), location: None }
    }
}

impl UnwrittenStore {
    /// The same for each launch of a kernel, and each place that its value comes from. `None` if no tag is free.
    pub(crate) fn of(kernel: &str, origin: Option<Location>) -> Option<Arc<UnwrittenStore>> {
        let mut stores = STORES.lock();
        let is_same = |store: &Arc<UnwrittenStore>| store.kernel == kernel && store.origin == origin;
        stores.iter().filter_map(Weak::upgrade).find(is_same).or_else(|| {
            let tag = STORE_TAGS.into_iter().find(|&tag| stores[usize::from(tag)].strong_count() == 0)?;
            let (kernel, finding, is_used) = (kernel.to_owned(), OnceLock::new(), AtomicBool::new(false));
            let store = Arc::new(UnwrittenStore { tag, kernel, origin, finding, is_used });
            stores[usize::from(tag)] = Arc::downgrade(&store);
            Some(store)
        })
    }

    pub(crate) fn tagged(tag: u8) -> Option<Arc<UnwrittenStore>> {
        STORES.lock()[usize::from(tag)].upgrade()
    }

    pub fn tag(&self) -> u8 {
        self.tag
    }

    /// Keeps the first finding about it.
    pub fn set_finding(&self, finding: &Finding) {
        self.finding.get_or_init(|| finding.clone());
    }

    /// Whether a use would make its finding an error.
    pub fn awaits_use(&self) -> bool {
        !self.is_used.load(Ordering::Relaxed) && self.finding.get().is_some_and(|it| it.severity == Severity::Warning)
    }

    pub fn report_use(&self, Use { note, location }: Use) {
        if let Some(finding) = self.finding.get().filter(|_| self.awaits_use()) {
            self.is_used.store(true, Ordering::Relaxed);
            let mut finding = Finding { severity: Severity::Error, ..finding.clone() };
            finding.locations.extend(location);
            finding.notes.retain(|it| it != UNUSED);
            finding.notes.push(note);
            journal::finding_in(finding, std::slice::from_ref(&self.kernel), &[]);
        }
    }
}

/// The note on a finding that is only a warning.
pub(crate) const UNUSED: &str =
    "this is only a warning, since neither the host nor a later branch or address took the value";
