//! A program's kernels as twins are made from them, for each device that it was built for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use clarify_api::sys::*;
use clarify_binary::{Lowered, Unit};
use clarify_emit::{Freedoms, Plan, Refusal};
use clarify_front::{Options, Profile, Switches, Version};
use clarify_report::Checks;
use itertools::Itertools;
use parking_lot::Mutex;

use super::kernel::{Checked, inside};
use crate::builds::{self, Built};
use crate::chain::beneath;
use crate::objects::Object;

/// The vendor's compiler gets no source of the program's, so these would only do harm.
const NOT_FOR_TWINS: Switches = Switches::SINGLE_PRECISION_CONSTANT
    .union(Switches::WARNINGS_ARE_ERRORS)
    .union(Switches::KERNEL_ARG_INFO)
    .union(Switches::DEBUG);

/// Kept with each build.
#[derive(Default)]
struct Translation {
    lowered: OnceLock<Result<Lowered, Refusal>>,
    kernels: Mutex<HashMap<String, Result<Arc<Checked>, Refusal>>>,
}

/// All kernel objects of one name share this.
pub fn kernel(kernel: &Object, queue: &Object) -> Result<Arc<Checked>, Refusal> {
    let (kernel, queue) = kernel.kernel().zip(queue.queue()).ok_or("is no kernel")?;
    let (built, name) = (builds::of(&kernel.program, queue.device())?, kernel.name.as_str());
    let translation = built.states.get::<Translation>();
    let plan = || {
        let Lowered { module, contracts } =
            translation.lowered.get_or_init(|| built.recipe.lower(Checks::BOUNDS)).as_ref()?;
        let kernel =
            module.kernels.iter().find(|kernel| kernel.name == name).ok_or("is not in the source as we read it")?;
        let svm = beneath().device_info(queue.device(), CL_DEVICE_SVM_CAPABILITIES).and_then(|info| info.value());
        let system_svm = svm.is_ok_and(|svm: cl_bitfield| svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0);
        let freedoms = Freedoms { contraction: *contracts, system_svm };
        Ok(Arc::new(Checked::new(inside(|| Plan::new(module, kernel, freedoms))?, options(&built)?)))
    };
    translation.kernels.lock().entry(name.to_owned()).or_insert_with(plan).clone()
}

/// With which to build a twin.
fn options(built: &Built) -> Result<String, Refusal> {
    let of_unit = |(unit, profile): &(Unit, Profile)| {
        let (given, foreign) = Options::parse_known(&unit.options).unwrap_or_default();
        let kept = Options { switches: given.switches - NOT_FOR_TWINS, ..Options::default() };
        // The log needs the atomics of OpenCL C 1.1.
        let latest = profile.languages.last().copied().filter(|_| unit.is_spirv());
        let version = latest.or(given.std).map(|version| format!("-cl-std=CL{}", version.max(Version::V1_1)));
        let foreign = foreign.into_iter().filter(|word| word.starts_with("-cl-"));
        kept.switch_words().map(str::to_owned).chain(version).chain(foreign).collect_vec()
    };
    let same = built.recipe.0.iter().map(of_unit).all_equal_value();
    let same = same.map_err(|_| "was linked from parts with different options")?;
    Ok(same
        .iter()
        .map(String::as_str)
        .chain(built.link_options.switch_words().map(|it| it as &str))
        .chain(["-w"])
        .join(" "))
}
