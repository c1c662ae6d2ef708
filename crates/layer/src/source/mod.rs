//! The source rules, on the text that a program builds.
//!
//! A source is judged before the driver sees it, so a build that fails or crashes is covered, and the call goes on
//! whatever the verdict. The driver is asked for the text, so nothing here follows a program's lifetime.
#![allow(unsafe_code)]

mod judge;

use clarify_api::sys::*;
use clarify_api::{FromC, List, Result, error, programs};
use clarify_binary::{Files, Specialisation, Unit};
use clarify_report::journal;
pub use judge::SourceRules;
use parking_lot::Mutex;

use crate::calls::{clBuildProgram, clCompileProgram, clCreateProgramWithBinary};
use crate::{Beneath, Call, Check, Info, Reply, builds, objects};

impl Check for SourceRules {
    fn clBuildProgram(&self, call: Call<'_, clBuildProgram>) -> Reply<clBuildProgram> {
        self.judge_build(call.beneath, Build::of_build(&call));
        call.forward()
    }

    fn clCompileProgram(&self, call: Call<'_, clCompileProgram>) -> Reply<clCompileProgram> {
        self.judge_build(call.beneath, Build::of_compile(&call));
        call.forward()
    }

    /// A binary is judged as it is loaded, since an object or library is never built.
    fn clCreateProgramWithBinary(&self, call: Call<'_, clCreateProgramWithBinary>) -> Reply<clCreateProgramWithBinary> {
        let program = call.forward()?;
        for (device, binary) in builds::binaries(&call) {
            match builds::units_of(binary) {
                Some(units) => {
                    units.into_iter().for_each(|it| self.judge(call.beneath, call.context, &[device], it, call.site))
                }
                None => journal::not_checked(format!(
                    "source rules: a program was made from a vendor's binary; {}",
                    builds::REBUILD
                )),
            }
        }
        Ok(program)
    }
}

/// What building and compiling have in common.
pub struct Build<'a> {
    program: cl_program,
    devices: List<'a, cl_device_id>,
    options: &'a [u8],
    headers: Result<Files>,
}

impl SourceRules {
    fn judge_build(&self, beneath: &Beneath, build: Build<'_>) {
        // Arguments that cannot be read are the driver's to refuse. A program without source was dealt with when made.
        let created = objects::find(build.program).map(|program| program.created).unwrap_or_default();
        if let Ok(context) = build.context(beneath)
            && let Ok((devices, unit)) = build.read(beneath)
            && !unit.source.is_empty()
        {
            self.judge(beneath, context, &devices, unit, created);
        }
    }
}

impl<'a> Build<'a> {
    pub fn of_build(call: &Call<'a, clBuildProgram>) -> Self {
        // SAFETY: they are the program's arguments.
        let (devices, options) = unsafe { (List::from_c((call.count, call.devices)), FromC::from_c(call.options)) };
        Build { program: call.program, devices, options, headers: Ok(Files::new()) }
    }

    pub fn of_compile(call: &Call<'a, clCompileProgram>) -> Self {
        // SAFETY: they are the program's arguments.
        let (devices, options, headers) = unsafe {
            let headers = programs::named_headers(List::from_c((call.header_count, call.headers)), call.header_names);
            (List::from_c((call.count, call.devices)), FromC::from_c(call.options), headers)
        };
        let headers = headers.and_then(|headers| read_headers(call.beneath, &headers));
        Build { program: call.program, devices, options, headers }
    }

    pub fn context(&self, beneath: &Beneath) -> Result<cl_context> {
        let context = beneath.program_info(self.program, CL_PROGRAM_CONTEXT)?.handles().pop();
        context.ok_or_else(|| error!(CL_INVALID_PROGRAM, "the program has no context"))
    }

    pub fn read(self, beneath: &Beneath) -> Result<(Vec<cl_device_id>, Unit)> {
        let all = beneath.program_info(self.program, CL_PROGRAM_DEVICES)?.handles();
        let named = self.devices.optional("device list")?;
        let devices = all.into_iter().filter(|device| named.is_empty() || named.contains(device)).collect();
        let source = beneath.program_info(self.program, CL_PROGRAM_SOURCE)?;
        let module = source.text().is_empty().then(|| beneath.program_info(self.program, CL_PROGRAM_IL).ok()).flatten();
        if let Some(module) = module.map(Info::into_bytes).filter(|module| !module.is_empty()) {
            let specialisation =
                objects::find(self.program).map(|it| it.state::<Mutex<Specialisation>>().lock().clone());
            return Ok((devices, Unit::of_spirv(&module, self.options, specialisation.unwrap_or_default())));
        }
        Ok((devices, Unit::new(source.text(), self.options, self.headers?)))
    }
}

fn read_headers(beneath: &Beneath, headers: &[(&[u8], cl_program)]) -> Result<Files> {
    let text = |header| beneath.program_info(header, CL_PROGRAM_SOURCE).map(|source| source.text().to_vec());
    // The first header of a name counts.
    headers.iter().rev().map(|&(name, header)| Ok((name.to_vec(), text(header)?))).collect()
}
