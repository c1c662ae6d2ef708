//! Turns LLVM's textual IR into machine code that can be called.
//!
//! The library is opened privately at run time. Each compilation has a context and a JIT of its own,
//! and no global option is touched, because the program may be using the same LLVM.
#![allow(unsafe_code)]

mod api;
mod cache;
mod exit;
mod library;
mod machine;
mod search;

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use api::{Api, Handle};
use cache::Cache;
pub use cache::make_room;
pub use exit::retire;
use machine::Machine;
pub use machine::vector_bits;

/// The code arrives inlined and vectorised, so few passes pay.
const PASSES: &CStr = c"always-inline,function(sroa,early-cse<memssa>,simplifycfg,instcombine,\
loop-mssa(licm,loop-rotate,licm),loop(indvars),early-cse<memssa>,correlated-propagation,instcombine,adce,simplifycfg),\
globaldce";

const OBJECT_FILE: u32 = 1;

/// Disposes of an LLVM object.
struct Owned(Handle, unsafe extern "C" fn(Handle));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and is paired with the function that frees its kind.
        unsafe { (self.1)(self.0) }
    }
}

/// The version and path of the LLVM that compiles, or why there is none.
pub fn llvm_in_use() -> Result<String, String> {
    library::enter().map(|api| api.description().to_owned())
}

/// Compiles a module for this machine, and gives the object file.
pub fn compile(text: &str) -> Result<Vec<u8>, String> {
    let api = library::enter()?;
    let machine = Machine::host(&api);
    let Some(cache) = Cache::of_user() else { return translate(&api, text) };
    let inputs = [env!("CARGO_PKG_VERSION"), &api.identity(), &format!("{machine:?} {PASSES:?}"), text];
    cache.get_or_make(&inputs, || translate(&api, text))
}

fn translate(api: &Api, text: &str) -> Result<Vec<u8>, String> {
    let machine = Machine::borrow_host(api)?;
    // SAFETY: the calls follow LLVM's C interface. The parser takes the buffer over, and the rest is `Owned`.
    unsafe {
        let context = Owned((api.LLVMContextCreate)(), api.LLVMContextDispose);
        let buffer = (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(text.as_ptr(), text.len(), c"kernel".as_ptr());
        let (mut module, mut object, mut message) = (null_mut(), null_mut(), null_mut());
        if (api.LLVMParseIRInContext)(context.0, buffer, &mut module, &mut message) != 0 {
            return Err(take_message(api, message));
        }
        let module = Owned(module, api.LLVMDisposeModule);
        // LLVM would abort the process on a malformed module.
        if (api.LLVMVerifyModule)(module.0, 2, &mut message) != 0 {
            return Err(take_message(api, message));
        }
        (api.LLVMDisposeMessage)(message);
        let triple = Owned((api.LLVMGetDefaultTargetTriple)(), api.LLVMDisposeMessage);
        let layout = Owned((api.LLVMCreateTargetDataLayout)(machine.0), api.LLVMDisposeTargetData);
        (api.LLVMSetTarget)(module.0, triple.0);
        (api.LLVMSetModuleDataLayout)(module.0, layout.0);
        let options = Owned((api.LLVMCreatePassBuilderOptions)(), api.LLVMDisposePassBuilderOptions);
        check(api, (api.LLVMRunPasses)(module.0, PASSES.as_ptr(), machine.0, options.0))?;
        if (api.LLVMTargetMachineEmitToMemoryBuffer)(machine.0, module.0, OBJECT_FILE, &mut message, &mut object) != 0 {
            return Err(take_message(api, message));
        }
        let object = Owned(object, api.LLVMDisposeMemoryBuffer);
        Ok(std::slice::from_raw_parts((api.LLVMGetBufferStart)(object.0), (api.LLVMGetBufferSize)(object.0)).to_vec())
    }
}

/// An object file, loaded. The address is that of one of its functions, and is valid while this lives.
pub struct Loaded {
    jit: usize,
    pub address: usize,
}

impl Loaded {
    pub fn new(object: &[u8], symbol: &CStr) -> Result<Loaded, String> {
        let api = library::enter()?;
        // SAFETY: the calls follow LLVM's C interface. The JIT takes the machine, builders, generator and buffer over.
        unsafe {
            let (mut jit, mut process, mut address) = (null_mut(), null_mut(), 0);
            // It compiles nothing, so it need not examine the processor.
            let target = (api.LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine)(Machine::create_plain(&api)?);
            let builder = (api.LLVMOrcCreateLLJITBuilder)();
            (api.LLVMOrcLLJITBuilderSetJITTargetMachineBuilder)(builder, target);
            (api.LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator)(builder, create_linker, &raw const *api);
            check(&api, (api.LLVMOrcCreateLLJIT)(&mut jit, builder))?;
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
            exit::retire_before_destructors();
            Ok(loaded)
        }
    }
}

/// The default linker of some versions looks for LLVM's own symbols in the process, where a private library has none.
unsafe extern "C" fn create_linker(api: *const Api, session: Handle, _triple: *const c_char) -> Handle {
    // SAFETY: LLVM hands back the pointer that it was given, to functions that are never unloaded.
    unsafe { ((*api).LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager)(session) }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Ok(Some(api)) = library::try_enter() {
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
