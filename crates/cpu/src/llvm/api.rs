//! The functions of LLVM's C interface that we use.

use std::ffi::{c_char, c_void};
use std::ops::Deref;
use std::sync::OnceLock;

use libloading::Library;
use parking_lot::{RwLock, RwLockReadGuard};

pub type Handle = *mut c_void;

macro_rules! functions {
    ($($name:ident($($param:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        impl Api {
            fn look_up(library: &Library) -> Result<Api, libloading::Error> {
                // SAFETY: these are the functions' types in LLVM 15 and later.
                unsafe { Ok(Api { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

functions! {
    LLVMDisposeMessage(Handle);
    LLVMGetErrorMessage(Handle) -> Handle;
    LLVMDisposeErrorMessage(Handle);
    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, *const c_char) -> Handle;
    LLVMGetBufferStart(Handle) -> *const u8;
    LLVMGetBufferSize(Handle) -> usize;
    LLVMDisposeMemoryBuffer(Handle);

    LLVMContextCreate() -> Handle;
    LLVMContextDispose(Handle);
    LLVMParseIRInContext(Handle, Handle, *mut Handle, *mut Handle) -> i32;
    LLVMVerifyModule(Handle, u32, *mut Handle) -> i32;
    LLVMSetTarget(Handle, Handle);
    LLVMSetModuleDataLayout(Handle, Handle);
    LLVMDisposeModule(Handle);
    LLVMCreatePassBuilderOptions() -> Handle;
    LLVMDisposePassBuilderOptions(Handle);
    LLVMRunPasses(Handle, *const c_char, Handle, Handle) -> Handle;

    LLVMGetDefaultTargetTriple() -> Handle;
    LLVMGetHostCPUName() -> Handle;
    LLVMGetHostCPUFeatures() -> Handle;
    LLVMGetTargetFromTriple(Handle, *mut Handle, *mut Handle) -> i32;
    LLVMCreateTargetMachine(Handle, Handle, Handle, Handle, u32, u32, u32) -> Handle;
    LLVMCreateTargetDataLayout(Handle) -> Handle;
    LLVMDisposeTargetData(Handle);
    LLVMTargetMachineEmitToMemoryBuffer(Handle, Handle, u32, *mut Handle, *mut Handle) -> i32;
    LLVMDisposeTargetMachine(Handle);

    LLVMOrcCreateLLJIT(*mut Handle, Handle) -> Handle;
    LLVMOrcLLJITGetMainJITDylib(Handle) -> Handle;
    LLVMOrcLLJITGetGlobalPrefix(Handle) -> c_char;
    LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(*mut Handle, c_char, *const c_void, *const c_void) -> Handle;
    LLVMOrcJITDylibAddGenerator(Handle, Handle);
    LLVMOrcLLJITAddObjectFile(Handle, Handle, Handle) -> Handle;
    LLVMOrcLLJITLookup(Handle, *mut u64, *const c_char) -> Handle;
    LLVMOrcDisposeLLJIT(Handle) -> Handle;
}

/// Whether LLVM may still be used. Each user holds it for reading, so that `exit` can wait for them before it runs
/// LLVM's destructors.
static USABLE: RwLock<bool> = RwLock::new(true);

pub struct Entered {
    api: &'static Api,
    _usable: RwLockReadGuard<'static, bool>,
}

impl Deref for Entered {
    type Target = Api;

    fn deref(&self) -> &Api {
        self.api
    }
}

pub fn enter() -> Result<Entered, String> {
    static API: OnceLock<Result<Api, String>> = OnceLock::new();
    let api = API.get_or_init(|| super::search::open(bind)).as_ref().map_err(String::clone)?;
    let usable = USABLE.read_recursive();
    if !*usable {
        return Err("a kernel cannot be compiled while the program is exiting".to_owned());
    }
    Ok(Entered { api, _usable: usable })
}

fn bind(library: Library) -> Result<Api, libloading::Error> {
    extern "C" fn retire() {
        // A forked child may hold the count of a reader that did not come with it.
        if let Some(mut usable) = USABLE.try_write_for(std::time::Duration::from_secs(10)) {
            *usable = false;
        }
    }
    let api = Api::look_up(&library)?;
    let target = if cfg!(target_arch = "aarch64") { "AArch64" } else { "X86" };
    // SAFETY: this function came with LLVM 15 and only its presence matters. The others take nothing, and may be
    // called again by whoever else uses the library.
    unsafe {
        library.get::<unsafe extern "C" fn()>(b"LLVMPointerTypeInContext")?;
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
            library.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{target}{part}").as_bytes())?();
        }
        libc::atexit(retire);
    }
    std::mem::forget(library);
    Ok(api)
}
