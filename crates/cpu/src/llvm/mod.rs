//! Turns LLVM's textual IR into machine code that can be called.
//!
//! The library is opened privately at run time. Each compilation has a context, a target machine and a JIT of its
//! own, and no global option is touched, because the program may be using the same LLVM.
#![allow(unsafe_code)]

mod api;
mod search;

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use api::{Api, Handle};

/// The code arrives inlined and vectorised, so few passes pay.
const PASSES: &CStr = c"always-inline,function(early-cse<memssa>,simplifycfg,instcombine,\
loop-mssa(licm,loop-rotate,licm),loop(indvars),early-cse<memssa>,correlated-propagation,instcombine,adce,simplifycfg),\
globaldce";

const OPTIMISE_CODE: u32 = 2;
const POSITION_INDEPENDENT: u32 = 2;
const SMALL_CODE_MODEL: u32 = 3;
const OBJECT_FILE: u32 = 1;

/// Disposes of an LLVM object.
struct Owned(Handle, unsafe extern "C" fn(Handle));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and is paired with the function that frees its kind.
        unsafe { (self.1)(self.0) }
    }
}

/// Compiles a module for this machine, and gives the object file.
pub fn compile(text: &str) -> Result<Vec<u8>, String> {
    let api = api::enter()?;
    // SAFETY: the calls follow LLVM's C interface. The parser takes the buffer over, and the rest is `Owned`.
    unsafe {
        let machine = host_machine(&api)?;
        let context = Owned((api.LLVMContextCreate)(), api.LLVMContextDispose);
        let buffer = (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(text.as_ptr(), text.len(), c"kernel".as_ptr());
        let (mut module, mut object, mut message) = (null_mut(), null_mut(), null_mut());
        if (api.LLVMParseIRInContext)(context.0, buffer, &mut module, &mut message) != 0 {
            return Err(take_message(&api, message));
        }
        let module = Owned(module, api.LLVMDisposeModule);
        // LLVM would abort the process on a malformed module.
        if (api.LLVMVerifyModule)(module.0, 2, &mut message) != 0 {
            return Err(take_message(&api, message));
        }
        (api.LLVMDisposeMessage)(message);
        let triple = Owned((api.LLVMGetDefaultTargetTriple)(), api.LLVMDisposeMessage);
        let layout = Owned((api.LLVMCreateTargetDataLayout)(machine.0), api.LLVMDisposeTargetData);
        (api.LLVMSetTarget)(module.0, triple.0);
        (api.LLVMSetModuleDataLayout)(module.0, layout.0);
        let options = Owned((api.LLVMCreatePassBuilderOptions)(), api.LLVMDisposePassBuilderOptions);
        check(&api, (api.LLVMRunPasses)(module.0, PASSES.as_ptr(), machine.0, options.0))?;
        if (api.LLVMTargetMachineEmitToMemoryBuffer)(machine.0, module.0, OBJECT_FILE, &mut message, &mut object) != 0 {
            return Err(take_message(&api, message));
        }
        let object = Owned(object, api.LLVMDisposeMemoryBuffer);
        Ok(std::slice::from_raw_parts((api.LLVMGetBufferStart)(object.0), (api.LLVMGetBufferSize)(object.0)).to_vec())
    }
}

fn host_machine(api: &Api) -> Result<Owned, String> {
    // SAFETY: LLVM copies the strings that it is given.
    unsafe {
        let [triple, cpu, features] =
            [api.LLVMGetDefaultTargetTriple, api.LLVMGetHostCPUName, api.LLVMGetHostCPUFeatures]
                .map(|get| Owned(get(), api.LLVMDisposeMessage));
        let (mut target, mut message) = (null_mut(), null_mut());
        if (api.LLVMGetTargetFromTriple)(triple.0, &mut target, &mut message) != 0 {
            return Err(take_message(api, message));
        }
        let mut features = CStr::from_ptr(features.0.cast()).to_bytes().to_vec();
        if cfg!(target_arch = "x86_64") {
            // Otherwise a masked gather becomes a branch for each lane.
            features.extend(b",+fast-gather");
        }
        features.push(0);
        let features = features.as_mut_ptr().cast();
        let (level, relocation, model) = (OPTIMISE_CODE, POSITION_INDEPENDENT, SMALL_CODE_MODEL);
        let machine = (api.LLVMCreateTargetMachine)(target, triple.0, cpu.0, features, level, relocation, model);
        Ok(Owned(machine, api.LLVMDisposeTargetMachine))
    }
}

/// An object file, loaded. The address is that of one of its functions, and is valid while this lives.
pub struct Loaded {
    jit: usize,
    pub address: usize,
}

impl Loaded {
    pub fn new(object: &[u8], symbol: &CStr) -> Result<Loaded, String> {
        let api = api::enter()?;
        // SAFETY: the calls follow LLVM's C interface. The JIT takes the generator and the buffer over.
        unsafe {
            let (mut jit, mut process, mut address) = (null_mut(), null_mut(), 0);
            check(&api, (api.LLVMOrcCreateLLJIT)(&mut jit, null_mut()))?;
            let mut loaded = Loaded { jit: jit as usize, address: 0 };
            let library = (api.LLVMOrcLLJITGetMainJITDylib)(jit);
            // Machines without an instruction for `fma` or `floor` need the C library's.
            let generator = api.LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess;
            check(&api, generator(&mut process, (api.LLVMOrcLLJITGetGlobalPrefix)(jit), null(), null()))?;
            (api.LLVMOrcJITDylibAddGenerator)(library, process);
            let copy = (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(object.as_ptr(), object.len(), symbol.as_ptr());
            check(&api, (api.LLVMOrcLLJITAddObjectFile)(jit, library, copy))?;
            check(&api, (api.LLVMOrcLLJITLookup)(jit, &mut address, symbol.as_ptr()))?;
            loaded.address = address as usize;
            Ok(loaded)
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Ok(api) = api::enter() {
            // SAFETY: the JIT is ours, and whoever runs its code holds `self`.
            _ = unsafe { check(&api, (api.LLVMOrcDisposeLLJIT)(self.jit as Handle)) };
        }
    }
}

/// # Safety
/// `message` is a string that LLVM allocated for us.
unsafe fn take_message(api: &Api, message: Handle) -> String {
    let message = Owned(message, api.LLVMDisposeMessage);
    // SAFETY: as the caller promises.
    format!("LLVM: {}", unsafe { CStr::from_ptr(message.0.cast::<c_char>()) }.to_string_lossy())
}

/// # Safety
/// `error` is null, or an error that LLVM returned.
unsafe fn check(api: &Api, error: Handle) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: getting the message consumes the error.
    unsafe {
        let message = Owned((api.LLVMGetErrorMessage)(error), api.LLVMDisposeErrorMessage);
        Err(format!("LLVM: {}", CStr::from_ptr(message.0.cast::<c_char>()).to_string_lossy()))
    }
}
