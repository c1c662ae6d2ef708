//! The Python interpreter that the program may be, through its stable interface, which no new version changes.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};
use std::sync::LazyLock;
use std::{mem, slice};

type Pointer = *mut c_void;

const FILE_INPUT: c_int = 257;

macro_rules! functions {
    ($($name:ident($($param:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($name: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        /// Absent unless Python is in the process.
        static API: LazyLock<Option<Api>> = LazyLock::new(|| {
            // SAFETY: these are the functions' types since Python 3.8.
            unsafe {
                Some(Api { $($name: {
                    let address = libc::dlsym(libc::RTLD_DEFAULT, concat!(stringify!($name), "\0").as_ptr().cast());
                    mem::transmute::<NonNull<c_void>, unsafe extern "C" fn($($param),*) $(-> $result)?>(NonNull::new(address)?)
                },)* })
            }
        });
    };
}

functions! {
    Py_IsInitialized() -> c_int;
    PyGILState_GetThisThreadState() -> Pointer;
    PyGILState_Ensure() -> c_int;
    PyGILState_Release(c_int);
    PyErr_Fetch(*mut Pointer, *mut Pointer, *mut Pointer);
    PyErr_Restore(Pointer, Pointer, Pointer);
    PyErr_Clear();
    Py_IncRef(Pointer);
    Py_DecRef(Pointer);
    PyEval_GetFrame() -> Pointer;
    PyFrame_GetLineNumber(Pointer) -> c_int;
    PyObject_GetAttr(Pointer, Pointer) -> Pointer;
    PyUnicode_InternFromString(*const c_char) -> Pointer;
    PyUnicode_AsUTF8AndSize(Pointer, *mut isize) -> *const u8;
    Py_CompileString(*const c_char, *const c_char, c_int) -> Pointer;
    PyEval_EvalCode(Pointer, Pointer, Pointer) -> Pointer;
    PyEval_GetBuiltins() -> Pointer;
    PyDict_New() -> Pointer;
    PyDict_SetItemString(Pointer, *const c_char, Pointer) -> c_int;

    // These are public, though outside the stable interface.
    PyGILState_Check() -> c_int;
    PyInterpreterState_Main() -> Pointer;
    PyInterpreterState_ThreadHead(Pointer) -> Pointer;
    PyThreadState_Next(Pointer) -> Pointer;
}

/// An address in the interpreter's own code.
pub fn code_address() -> Option<usize> {
    API.as_ref().map(|api| api.Py_IsInitialized as usize)
}

/// The interpreter's lock. An exception that is on its way is put aside meanwhile.
pub struct Locked {
    api: &'static Api,
    state: c_int,
    exception: [Pointer; 3],
}

impl Locked {
    /// `None` on a thread that runs no Python, or if taking the lock could deadlock: where a binding has released it, another
    /// thread may hold it while waiting for a lock of the caller's. `is_safe` says that the caller has no such locks.
    pub fn take(is_safe: impl FnOnce() -> bool) -> Option<Self> {
        let api = API.as_ref()?;
        // SAFETY: until the lock is taken, only functions that need none are called, and only this thread's state is read.
        unsafe {
            let thread =
                NonNull::new(((api.Py_IsInitialized)() != 0).then(|| (api.PyGILState_GetThisThreadState)())?)?.as_ptr();
            let is_alone = || {
                (api.PyInterpreterState_ThreadHead)((api.PyInterpreterState_Main)()) == thread
                    && (api.PyThreadState_Next)(thread).is_null()
            };
            ((api.PyGILState_Check)() != 0 || is_alone() || is_safe()).then_some(())?;
            let mut locked = Self { api, state: (api.PyGILState_Ensure)(), exception: [null_mut(); 3] };
            let [kind, value, traceback] = locked.exception.each_mut();
            (api.PyErr_Fetch)(kind, value, traceback);
            Some(locked)
        }
    }

    /// `pointer` is a new reference, or null after an exception.
    fn own(&self, pointer: Pointer) -> Option<Object<'_>> {
        if pointer.is_null() {
            // SAFETY: the lock is held.
            unsafe { (self.api.PyErr_Clear)() };
        }
        Some(Object { api: self.api, pointer: NonNull::new(pointer)?, lock: PhantomData })
    }

    /// Shows `visit` the file and the line of each frame, from the innermost, until it returns false.
    pub fn walk(&self, mut visit: impl FnMut(&[u8], u32) -> bool) -> Option<()> {
        static NAMES: std::sync::OnceLock<[usize; 3]> = std::sync::OnceLock::new();
        let api = self.api;
        // SAFETY: the lock is held, each object is owned while it is used, and a string keeps its bytes. After the last frame
        // comes `None`, which has no code.
        unsafe {
            let intern = |name: &CStr| (api.PyUnicode_InternFromString)(name.as_ptr()).expose_provenance();
            let names = NAMES.get_or_init(|| [c"f_code", c"co_filename", c"f_back"].map(intern));
            let [code, file, back] = names.map(std::ptr::with_exposed_provenance_mut);
            let get = |object: &Object, name| self.own((api.PyObject_GetAttr)(object.pointer.as_ptr(), name));
            let innermost = (api.PyEval_GetFrame)();
            (api.Py_IncRef)(innermost);
            let mut frame = self.own(innermost)?;
            loop {
                let (name, mut length) = (get(&get(&frame, code)?, file)?, 0);
                let bytes = (api.PyUnicode_AsUTF8AndSize)(name.pointer.as_ptr(), &raw mut length);
                let line = (api.PyFrame_GetLineNumber)(frame.pointer.as_ptr()).try_into().unwrap_or(0);
                visit(slice::from_raw_parts(NonNull::new(bytes.cast_mut())?.as_ptr(), length as usize), line)
                    .then_some(())?;
                frame = get(&frame, back)?;
            }
        }
    }

    /// Runs a module's text in a namespace of its own. `None` if it raises an exception.
    pub fn run(&self, name: &CStr, source: &CStr) -> Option<()> {
        let api = self.api;
        // SAFETY: the lock is held, and the objects are owned.
        unsafe {
            let (code, names) = (
                self.own((api.Py_CompileString)(source.as_ptr(), name.as_ptr(), FILE_INPUT))?,
                self.own((api.PyDict_New)())?,
            );
            let names = names.pointer.as_ptr();
            (api.PyDict_SetItemString)(names, c"__builtins__".as_ptr(), (api.PyEval_GetBuiltins)());
            self.own((api.PyEval_EvalCode)(code.pointer.as_ptr(), names, names)).map(drop)
        }
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        let [kind, value, traceback] = self.exception;
        // SAFETY: these are what was fetched and taken. Restoring also clears any exception of ours.
        unsafe {
            (self.api.PyErr_Restore)(kind, value, traceback);
            (self.api.PyGILState_Release)(self.state);
        }
    }
}

/// One reference.
struct Object<'a> {
    api: &'static Api,
    pointer: NonNull<c_void>,
    lock: PhantomData<&'a Locked>,
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and the lock outlives it.
        unsafe { (self.api.Py_DecRef)(self.pointer.as_ptr()) };
    }
}
