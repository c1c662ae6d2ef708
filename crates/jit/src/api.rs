//! The functions of LLVM's C interface that we use.

use std::ffi::{c_char, c_void};

use libloading::Library;

pub type Handle = *mut c_void;

/// LLVM 22 deprecated its parser for one that leaves the buffer with the caller.
pub struct Parser {
    pub parse: unsafe extern "C" fn(Handle, Handle, *mut Handle, *mut Handle) -> i32,
    pub takes_buffer: bool,
}

impl Parser {
    fn look_up(library: &Library) -> Result<Parser, libloading::Error> {
        // SAFETY: both functions have this type.
        let get = |name: &[u8], takes_buffer| Ok(Parser { parse: *unsafe { library.get(name) }?, takes_buffer });
        get(b"LLVMParseIRInContext2", false).or_else(|_| get(b"LLVMParseIRInContext", true))
    }
}

macro_rules! functions {
    ($($name:ident($($param:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
            pub parser: Parser,
        }

        impl Api {
            pub fn look_up(library: &Library) -> Result<Api, libloading::Error> {
                // SAFETY: these are the functions' types in LLVM 15 and later.
                unsafe { Ok(Api { $($name: *library.get(stringify!($name).as_bytes())?,)* parser: Parser::look_up(library)? }) }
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
