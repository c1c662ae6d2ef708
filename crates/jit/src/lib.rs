//! Turns LLVM's textual IR into machine code that can be called.
//!
//! The library is opened privately at run time. Each compilation has a context of its own,
//! and no global option is touched, because the program may be using the same LLVM.
#![allow(unsafe_code)]

mod announce;
mod api;
mod exit;
mod library;
mod loader;
mod machine;
mod movmsk;
mod search;

use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;

use api::{Api, Handle};
use clarify_cache::Cache;
pub use exit::retire;
pub use loader::Loaded;
use machine::Machine;
pub use machine::{has_fma, vector_bits};
pub use search::{CARRIED_LLVM, carried_llvm};

/// The code arrives inlined, so few passes pay.
const TIDYING: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine,loop-mssa(licm,loop-rotate,licm),loop(indvars),\
early-cse<memssa>,correlated-propagation,instcombine,adce,simplifycfg";

/// What LLVM does before it selects instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Nothing, and its quickest selection too. That takes about a fifth of the time, for code a few times slower.
    Least,
    /// For code that is vectorised already.
    Tidy,
    /// For scalar code. It reorders no floating-point operations.
    Vectorise,
}

impl Effort {
    fn passes(self) -> String {
        let more = match self {
            Effort::Least => return "globaldce".into(),
            Effort::Tidy => "",
            Effort::Vectorise => ",jump-threading,loop-vectorize,slp-vectorizer,vector-combine,instcombine,simplifycfg",
        };
        format!("always-inline,function({TIDYING}{more}),globaldce")
    }
}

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

/// Opens LLVM and compiles a trifle, since the first compilation takes longer than a small kernel does.
pub fn warm_up() -> Result<(), String> {
    const TRIFLE: &str = "define void @trifle(ptr %at, i64 %count) {
  br label %round
round:
  %index = phi i64 [0, %0], [%next, %round]
  %place = getelementptr <8 x float>, ptr %at, i64 %index
  %old = load <8 x float>, ptr %place
  %new = fmul <8 x float> %old, %old
  store <8 x float> %new, ptr %place
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %round, label %done
done:
  ret void
}";
    let Some(api) = library::try_enter()? else { return Ok(()) };
    translate(&api, TRIFLE, Effort::Tidy).map(drop)
}

/// Compiles a module for this machine, and gives the object file.
pub fn compile(text: &str, effort: Effort) -> Result<Vec<u8>, String> {
    let api = library::enter()?;
    let Some(cache) = Cache::of_user("code") else { return translate(&api, text, effort) };
    cache.get_or_make(&[recipe(&api, effort).as_bytes(), text.as_bytes()], || translate(&api, text, effort))
}

/// Whether [`compile`] has the object file at hand.
pub fn is_cached(text: &str, effort: Effort) -> bool {
    let found =
        |(cache, api): (Cache, library::Entered)| cache.get(&[recipe(&api, effort).as_bytes(), text.as_bytes()]);
    Cache::of_user("code").zip(library::enter().ok()).and_then(found).is_some()
}

/// All that an object file depends on, besides the text.
fn recipe(api: &library::Entered, effort: Effort) -> String {
    format!("{} {} {:?} {}", env!("CARGO_PKG_VERSION"), api.identity(), Machine::host(api), effort.passes())
}

fn translate(api: &Api, text: &str, effort: Effort) -> Result<Vec<u8>, String> {
    let object_file = emit(api, text, effort, false)?;
    if movmsk::needs_shield(&object_file) { emit(api, text, effort, true) } else { Ok(object_file) }
}

fn emit(api: &Api, text: &str, effort: Effort, is_shielded: bool) -> Result<Vec<u8>, String> {
    let passes = CString::new(effort.passes()).expect("it has no zero byte");
    let machine = Machine::borrow_host(api, effort, is_shielded)?;
    // SAFETY: the calls follow LLVM's C interface. What LLVM does not take over is `Owned`.
    unsafe {
        let context = Owned((api.LLVMContextCreate)(), api.LLVMContextDispose);
        let buffer = (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(text.as_ptr(), text.len(), c"kernel".as_ptr());
        let (mut module, mut object, mut message) = (null_mut(), null_mut(), null_mut());
        let _buffer = (!api.parser.takes_buffer).then(|| Owned(buffer, api.LLVMDisposeMemoryBuffer));
        if (api.parser.parse)(context.0, buffer, &mut module, &mut message) != 0 {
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
        check(api, (api.LLVMRunPasses)(module.0, passes.as_ptr(), machine.0, options.0))?;
        if (api.LLVMTargetMachineEmitToMemoryBuffer)(machine.0, module.0, OBJECT_FILE, &mut message, &mut object) != 0 {
            return Err(take_message(api, message));
        }
        let object = Owned(object, api.LLVMDisposeMemoryBuffer);
        exit::retire_before_destructors();
        Ok(std::slice::from_raw_parts((api.LLVMGetBufferStart)(object.0), (api.LLVMGetBufferSize)(object.0)).to_vec())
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
