//! The arguments of one launch, with the memory that they point into.

use std::collections::BTreeMap;
use std::sync::Arc;

use clarify_api::call_site::CallSite;
use clarify_cpu::{Outcome, ProvideShadow};
use clarify_ir::Uses;
use clarify_launch::{Argument, HostCall, add_host_calls};
use clarify_report::journal;
use parking_lot::Mutex;

use crate::call_sites;
use crate::memory::{Memory, Shadow};

/// A note lists no more ranges than this.
const MOST_RANGES: usize = 4;

#[derive(Default)]
pub struct Arguments {
    values: Vec<Argument>,
    /// Each with the index of its value.
    objects: Vec<(usize, Arc<Memory>)>,
    /// How many of the values are for no parameter.
    indirect: usize,
    pub launched_at: Option<CallSite>,
    pub program_created_at: Option<CallSite>,
}

impl Arguments {
    pub fn push(&mut self, value: Argument, object: Option<Arc<Memory>>) {
        self.objects.extend(object.map(|object| (self.values.len(), object)));
        self.values.push(value);
    }

    /// Adds an SVM allocation that the kernel may reach through pointers in memory. These come last, by address.
    pub fn push_indirect(&mut self, allocation: Arc<Memory>) {
        let direct = &self.objects[..self.objects.len() - self.indirect];
        if !direct.iter().any(|(_, object)| Arc::ptr_eq(object, &allocation)) {
            self.push(allocation.argument(0), Some(allocation));
            self.indirect += 1;
        }
    }

    pub fn values(&self) -> &[Argument] {
        &self.values
    }

    pub fn objects(&self) -> impl Iterator<Item = &Memory> {
        self.objects.iter().map(|(_, object)| &**object)
    }

    /// Takes note of what a launch writes to objects that are shared with OpenGL. `uses` is asked only for those.
    pub fn note_writes(&self, uses: impl Fn(usize) -> Uses) {
        for (index, object) in &self.objects {
            object.mirror().filter(|_| !(uses(*index) - Uses::READ).is_empty()).inspect(|mirror| mirror.note_write());
        }
    }

    /// Runs `launch` with a shadow for each buffer or image that has unwritten bytes, and takes note of what it writes.
    pub fn with_shadows<E>(
        &mut self,
        kernel: &str,
        indirect_uses: impl FnOnce() -> Uses,
        launch: impl FnOnce(&[Argument], ProvideShadow) -> Result<Outcome, E>,
    ) -> Result<Outcome, E> {
        let (direct, indirect) = self.objects.split_at(self.objects.len() - self.indirect);
        let may_write = !indirect.is_empty() && !(indirect_uses() - Uses::READ).is_empty();
        if may_write && indirect.iter().filter(|(_, allocation)| allocation.forget_unwritten()).count() > 0 {
            journal::not_checked(format!("unwritten SVM that kernel `{kernel}` reaches through pointers in memory"));
        }
        let shadows: Vec<_> =
            direct.iter().filter_map(|(index, object)| Some((*index, object, object.shadow()?))).collect();
        shadows.iter().for_each(|(index, _, shadow)| self.values[*index].set_shadow(shadow.addresses));
        let lent = Mutex::new(BTreeMap::new());
        let provide = |wanted: usize| {
            let (_, object) = direct.iter().find(|(index, _)| *index == wanted)?;
            let lend =
                || Some((object, object.tagged_shadow(shadows.iter().find(|it| it.0 == wanted).map(|it| &it.2))?));
            Some(lent.lock().entry(wanted).or_insert_with(lend).as_ref()?.1.addresses)
        };
        let mut outcome = launch(&self.values, &provide)?;
        let tagged =
            shadows.iter().filter(|it| it.2.addresses.tags.is_some()).map(|(index, object, it)| (index, *object, it));
        let lent = lent.into_inner();
        let lent = lent.iter().filter_map(|(index, lent)| lent.as_ref().map(|(object, it)| (index, *object, it)));
        for (index, object, shadow) in tagged.chain(lent) {
            object.adopt(shadow, outcome.tagged.iter().filter(|it| it.0 == *index).map(|(_, store)| store));
        }
        for (index, object, shadow) in shadows {
            object.settle();
            for &(finding, _) in outcome.unwritten_sources.iter().filter(|&&(_, argument)| argument == index) {
                outcome.findings[finding].notes.extend(unwritten_notes(index, &shadow));
            }
        }
        let site_of = |call| match call {
            HostCall::Launch => self.launched_at.as_ref(),
            HostCall::Creation(index) => direct.iter().find(|it| it.0 == index)?.1.store().created_at.get(),
            HostCall::ProgramCreation => self.program_created_at.as_ref(),
        };
        outcome.findings.iter_mut().for_each(|it| add_host_calls(it, |call| call_sites::locate(site_of(call))));
        outcome.unwritten_stores.iter().for_each(|(finding, store)| store.set_finding(&outcome.findings[*finding]));
        Ok(outcome)
    }
}

/// Listing the ranges before each launch would cost a pass over the buffer, so only their start is known.
fn unwritten_notes(index: usize, shadow: &Shadow) -> Vec<String> {
    let Some(prefix) = shadow.written_prefix else {
        return vec![format!("no byte of argument {index} had been written before this launch")];
    };
    let mut ranges: Vec<_> = shadow.ranges().take(MOST_RANGES + 1).map(|range| format!("{range:?}")).collect();
    if let Some(last) = ranges.get_mut(MOST_RANGES) {
        "and more".clone_into(last);
    }
    let before = (prefix > 0).then(|| format!("before this launch, argument {index} was written up to byte {prefix}"));
    let after = (!ranges.is_empty())
        .then(|| format!("these bytes of argument {index} are still unwritten: {}", ranges.join(", ")));
    before.into_iter().chain(after).collect()
}
