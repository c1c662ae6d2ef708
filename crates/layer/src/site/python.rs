//! The line of Python that this thread is running.
//!
//! Bindings often release the interpreter's lock around a call, and taking it could deadlock. But a thread's own frames
//! cannot change while it is in our code, so they are read in place, as Python's fault handler reads them. That needs a
//! few offsets for each version, and functions that neither allocate nor count references.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem;
use std::path::PathBuf;
use std::sync::LazyLock;

use indexmap::IndexMap;
use parking_lot::RwLock;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::library::Library;

const MOST_FRAMES: usize = 48;
/// Where an object keeps its type.
const TYPE: usize = 8;

type Pointer = *const c_void;

static INTERPRETER: LazyLock<Option<Interpreter>> = LazyLock::new(Interpreter::find);
/// The name of each file that a frame has been in.
static FILES: LazyLock<RwLock<IndexMap<Vec<u32>, Author, FxBuildHasher>>> = LazyLock::new(RwLock::default);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Line {
    file: usize,
    pub number: u32,
}

/// Whose a file is. The greater is the better one to point at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Author {
    Binding,
    Package,
    User,
}

/// Offsets in the interpreter's structures.
struct Layout {
    /// The pointers to follow from a thread's state to its innermost frame.
    to_frame: &'static [usize],
    previous: usize,
    code: usize,
    file_name: usize,
    line: LineSource,
}

enum LineSource {
    Frame(unsafe extern "C" fn(Pointer) -> c_int),
    /// From the frame's instruction pointer and the start of the code's instructions.
    Instruction {
        pointer: usize,
        start: usize,
        line_at: unsafe extern "C" fn(Pointer, c_int) -> c_int,
    },
}

struct Interpreter {
    layout: Layout,
    code_type: usize,
    is_initialized: unsafe extern "C" fn() -> c_int,
    this_thread: unsafe extern "C" fn() -> Pointer,
    length: unsafe extern "C" fn(Pointer) -> isize,
    copy_text: unsafe extern "C" fn(Pointer, *mut u32, isize, c_int) -> *mut u32,
}

pub fn current_line() -> Option<Line> {
    INTERPRETER.as_ref()?.current_line()
}

/// Whether this is the interpreter's own code.
pub fn is_in(library: &Library) -> bool {
    INTERPRETER.as_ref().is_some_and(|interpreter| library.code.contains(&(interpreter.this_thread as usize)))
}

impl Line {
    pub fn file(self) -> PathBuf {
        FILES.read().get_index(self.file).map(|(name, _)| text(name)).unwrap_or_default().into()
    }
}

fn text(characters: &[u32]) -> String {
    characters.iter().map(|&code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

impl Author {
    fn of(file: &str) -> Self {
        let is_generated = file.starts_with('<') && !["<string>", "<stdin>"].contains(&file);
        if is_generated || ["-packages/pyopencl/", "-packages/pytools/"].iter().any(|part| file.contains(part)) {
            Self::Binding
        } else if ["-packages/", "/lib/python3", "/lib64/python3"].iter().any(|part| file.contains(part)) {
            Self::Package
        } else {
            Self::User
        }
    }
}

/// # Safety
/// `T` is the symbol's address, or a pointer to a function of its type.
unsafe fn symbol<T>(name: &CStr) -> Option<T> {
    // SAFETY: the name is a C string, and the caller vouches for the type.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (!address.is_null()).then(|| mem::transmute_copy(&address))
    }
}

/// # Safety
/// `base` is null or has a pointer at this offset.
unsafe fn follow(base: Pointer, offset: usize) -> Pointer {
    // SAFETY: as the caller promises.
    if base.is_null() { base } else { unsafe { base.byte_add(offset).cast::<Pointer>().read() } }
}

impl Layout {
    fn of(version: &str) -> Option<Self> {
        // SAFETY: both functions take a frame and give its line.
        let from = |name| unsafe { symbol(name) }.map(LineSource::Frame);
        let (old, new) = (c"PyFrame_GetLineNumber", c"PyUnstable_InterpreterFrame_GetLine");
        Some(match version.strip_prefix("3.")?.split('.').next()? {
            "8" | "9" | "10" => Self { to_frame: &[24], previous: 24, code: 32, file_name: 104, line: from(old)? },
            "11" => {
                // SAFETY: that is its type.
                let line_at = unsafe { symbol(c"PyCode_Addr2Line") }?;
                let line = LineSource::Instruction { pointer: 56, start: 184, line_at };
                Self { to_frame: &[56, 8], previous: 48, code: 32, file_name: 112, line }
            }
            "12" => Self { to_frame: &[56, 0], previous: 8, code: 0, file_name: 112, line: from(new)? },
            "13" => Self { to_frame: &[72], previous: 8, code: 0, file_name: 112, line: from(new)? },
            _ => return None,
        })
    }
}

impl Interpreter {
    fn find() -> Option<Self> {
        // SAFETY: the fields have the types that Python's headers give, and the version is a static string.
        unsafe {
            let version = symbol::<unsafe extern "C" fn() -> *const c_char>(c"Py_GetVersion")?;
            Some(Self {
                layout: Layout::of(CStr::from_ptr(version()).to_str().ok()?)?,
                code_type: symbol(c"PyCode_Type")?,
                is_initialized: symbol(c"Py_IsInitialized")?,
                this_thread: symbol(c"PyGILState_GetThisThreadState")?,
                length: symbol(c"PyUnicode_GetLength")?,
                copy_text: symbol(c"PyUnicode_AsUCS4")?,
            })
        }
    }

    fn current_line(&self) -> Option<Line> {
        let Layout { to_frame, previous, code, file_name, .. } = self.layout;
        // SAFETY: the offsets are this version's, the frames are this thread's, and each keeps its code alive. A frame
        // that marks an entry from C holds some other object, and so does any frame of a build with another layout.
        unsafe {
            let thread = ((self.is_initialized)() != 0).then(|| (self.this_thread)())?;
            let innermost = to_frame.iter().fold(thread, |base, &offset| follow(base, offset));
            let frames = std::iter::successors(Some(innermost), |&frame| Some(follow(frame, previous)));
            let mut best = None;
            for frame in frames.take_while(|frame| !frame.is_null()).take(MOST_FRAMES) {
                let code = follow(frame, code);
                if follow(code, TYPE).addr() != self.code_type {
                    continue;
                }
                let (file, author) = self.file(follow(code, file_name));
                if best.is_none_or(|(_, _, best)| author > best) {
                    best = Some((frame, file, author));
                }
                if author == Author::User {
                    break;
                }
            }
            best.map(|(frame, file, _)| Line { file, number: self.line(frame).try_into().unwrap_or(0) })
        }
    }

    /// # Safety
    /// `name` is a live string.
    unsafe fn file(&self, name: Pointer) -> (usize, Author) {
        // SAFETY: as the caller promises, and there is room for each character.
        let characters = unsafe {
            let length = (self.length)(name);
            let mut characters = SmallVec::<[u32; 256]>::from_elem(0, length as usize);
            (self.copy_text)(name, characters.as_mut_ptr(), length, 0);
            characters
        };
        let known = FILES.read().get_full(characters.as_slice()).map(|(index, _, &author)| (index, author));
        known.unwrap_or_else(|| {
            let author = Author::of(&text(&characters));
            (FILES.write().insert_full(characters.to_vec(), author).0, author)
        })
    }

    /// # Safety
    /// `frame` is a frame of this thread that runs code.
    unsafe fn line(&self, frame: Pointer) -> c_int {
        // SAFETY: as the caller promises.
        unsafe {
            match self.layout.line {
                LineSource::Frame(line_of) => line_of(frame),
                LineSource::Instruction { pointer, start, line_at } => {
                    let code = follow(frame, self.layout.code);
                    line_at(code, follow(frame, pointer).addr().wrapping_sub(code.addr() + start) as c_int)
                }
            }
        }
    }
}
