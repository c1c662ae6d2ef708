//! One run of a snapshot.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use clarify_binary::Recipe;
use clarify_capture::{Argument, Snapshot, StoredProgram};
use clarify_cpu::{Outcome, Portion};
use clarify_front::{Limits, Version};
use clarify_ir::analysis::CallGraph;
use clarify_ir::{Kernel, Module, Param, ParamKind, Space};
use clarify_launch::{Launch, Range};
use clarify_report::Checks;
use rustc_hash::FxHashMap;

use crate::ledger::Unwritten;
use crate::memory::Memory;
use crate::sensitivity::Sensitivity;

pub struct Program {
    pub stored: StoredProgram,
    pub recipe: Recipe,
    pub module: Module,
    checks: Checks,
    /// By the kernel's index and the size of its sub-groups.
    code: RefCell<FxHashMap<(usize, u32), Rc<clarify_cpu::Program>>>,
}

/// The choices that a driver makes for a launch.
#[derive(Clone, Copy, PartialEq)]
pub struct Sizes {
    pub sub_group: u32,
    pub local: Option<[u64; 3]>,
}

impl Sizes {
    pub fn of(snapshot: &Snapshot) -> Sizes {
        let runs = clarify_cpu::is_gang_width(snapshot.sub_group_size);
        Sizes {
            sub_group: if runs { snapshot.sub_group_size } else { Limits::DEFAULT_SUB_GROUP_SIZE },
            local: snapshot.range.local,
        }
    }
}

impl Program {
    /// Each failure in this file completes the sentence "the kernel ...".
    pub fn new(stored: StoredProgram, recipe: Recipe, checks: Checks) -> Result<Program, String> {
        Ok(Program { module: recipe.lower(checks)?.module, stored, recipe, checks, code: RefCell::default() })
    }

    pub fn kernel(&self, snapshot: &Snapshot) -> Result<(usize, &Kernel), String> {
        let found = self.module.kernels.iter().enumerate().find(|(_, kernel)| kernel.name == snapshot.kernel);
        let (index, kernel) = found.ok_or("is not in the source as we read it")?;
        let is_suited =
            kernel.params.len() == snapshot.arguments.len() && kernel.params.iter().zip(&snapshot.arguments).all(takes);
        let local = snapshot.range.local.or(kernel.required_size);
        if !is_suited || kernel.required_size.is_some_and(|required| local != Some(required)) {
            return Err("has arguments or sizes that do not suit it".into());
        } else if local.is_some_and(is_too_large) && Sensitivity::of(self, kernel).sees_groups.is_some() {
            return Err("has larger work-groups than the built-in device".into());
        }
        Ok((index, kernel))
    }

    /// With only this kernel, since another may call what the built-in device lacks.
    fn code(&self, kernel: usize, sub_group_size: u32) -> Result<Rc<clarify_cpu::Program>, String> {
        if let Some(known) = self.code.borrow().get(&(kernel, sub_group_size)) {
            return Ok(Rc::clone(known));
        }
        let kernel_data = &self.module.kernels[kernel];
        let mut module = self.module.part(&CallGraph::new(&self.module, kernel_data.function).order);
        module.kernels.push(kernel_data.clone());
        let equal_scopes = self.recipe.0[0].1.version < Version::V3_1;
        let settings = clarify_cpu::Settings { equal_scopes, ..clarify_cpu::Settings::new(self.checks) };
        let code = clarify_cpu::Program::new(module, settings).map_err(cannot_run)?.with_sub_group_size(sub_group_size);
        Ok(Rc::clone(self.code.borrow_mut().entry((kernel, sub_group_size)).or_insert(Rc::new(code))))
    }

    /// `memory` was made for the snapshot, with these unwritten bytes.
    #[allow(unsafe_code)]
    pub fn run(
        &self,
        snapshot: &Snapshot,
        (memory, unwritten): (&mut Memory, &[Unwritten]),
        sizes: Sizes,
        time: Option<Duration>,
    ) -> Result<Outcome, String> {
        let (index, kernel) = self.kernel(snapshot)?;
        let arguments = snapshot.arguments.iter().map(|it| memory.argument(it, unwritten));
        let launch = Launch {
            range: Range {
                local: sizes.local.or(kernel.required_size).filter(|&it| !is_too_large(it)),
                ..snapshot.range
            },
            arguments: arguments.collect::<Result<Vec<_>, _>>()?.into(),
        };
        let (code, portion) = (self.code(index, sizes.sub_group)?, Portion { windows: &snapshot.windows, time });
        // SAFETY: each argument suits its parameter, and the memory is ours alone until the launch has ended.
        unsafe { code.launch_portion(0, launch, portion, false, &|index| memory.provide_shadow(index)) }
            .map_err(cannot_run)
    }
}

fn is_too_large(group: [u64; 3]) -> bool {
    group.into_iter().fold(1, u64::saturating_mul) > clarify_cpu::MAX_GROUP_SIZE
}

pub fn cannot_run(error: impl std::fmt::Display) -> String {
    format!("cannot run on the built-in device: {error}")
}

fn takes((param, argument): (&Param, &Argument)) -> bool {
    match (param.kind, argument) {
        (ParamKind::Numbers { size, .. } | ParamKind::Aggregate { size, .. }, Argument::Bytes(bytes)) => {
            bytes.len() == size as usize
        }
        (ParamKind::Pointer { space, .. }, Argument::Local(_)) => space == Space::Local,
        (ParamKind::Pointer { space, .. }, Argument::Buffer(..) | Argument::Null) => space != Space::Local,
        (ParamKind::Image(kind, _), Argument::Image(_, shape)) => shape.kind == clarify_binary::image_type(kind),
        (ParamKind::Sampler, Argument::Sampler(_)) => true,
        _ => false,
    }
}
