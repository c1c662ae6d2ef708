//! The functions of LLVM's C interface that we use.

use std::ffi::{c_char, c_void};

use libloading::Library;

pub type Handle = *mut c_void;

macro_rules! functions {
    ($($name:ident($($param:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        impl Api {
            pub fn look_up(library: &Library) -> Result<Api, libloading::Error> {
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
}
