//! Picks the frame of a stack that its user would call their own, and finds its source line.

use std::path::{Path, PathBuf};
use std::{fs, ptr};

use clarify_api::on_large_stack;
use clarify_report::{Location, is_library_file, library_of};
use itertools::Itertools;

use super::library::Library;
use super::{Stack, python};

/// The starts of the names of functions that wrap calls for the program.
const WRAPPER_NAMES: &[&str] =
    &["cl::", "sycl::", "boost::compute::", "std::", "cl3::", "opencl3::", "ocl::", "ocl_core::"];

/// Folders of headers that only wrap.
const WRAPPER_LIBRARIES: [&str; 2] = ["CL", "c++"];

pub struct Resolved {
    /// Its label names the next place of the program's own, since the call may be in a helper that many places share.
    pub location: Location,
    pub libraries: Vec<String>,
}

/// One call in a stack. Inlining gives an address several.
struct Frame {
    library: Library,
    address: usize,
    function: Option<String>,
    line: Option<(PathBuf, u32, u32)>,
}

impl Resolved {
    pub fn new(stack: &Stack) -> Self {
        let is_native = |library: &Library| stack.python.is_empty() || !python::is_in(library);
        // The debug information of the C library and of Python takes long to read, and names no line of the user's.
        let is_wanted = |address: &&usize| Library::at(**address).is_none_or(|it| is_native(&it) && !is_c_library(&it));
        let returns = stack.returns.iter().take(stack.returns.iter().take_while(is_wanted).count().max(1));
        let frames = on_large_stack(|| returns.flat_map(|&address| Frame::all_at(address)).collect());
        let frames: Vec<Frame> = frames.unwrap_or_default();

        let mut own = frames.iter().enumerate().filter(|(_, frame)| !frame.is_wrapper()).peekable();
        let innermost = own.peek().map(|&(_, frame)| frame).or(frames.first());
        let mut lines = own.filter(|(_, frame)| is_native(&frame.library)).filter_map(|(index, frame)| {
            // Python's line is of more use than one of an extension whose source is not at hand.
            frame.line.as_ref().filter(|(file, ..)| stack.python.is_empty() || file.exists()).map(|line| (index, line))
        });
        let python = stack.python.iter().enumerate().rev().max_by_key(|(_, line)| line.author);
        let (depth, inner, location, caller) = match (lines.next(), python) {
            (Some((index, (file, line, column))), _) => {
                let caller = lines.next().map(|(_, (file, line, _))| (file.clone(), *line));
                (index + 1, 0, source_location(file, *line, *column), caller)
            }
            (None, Some((index, line))) => {
                let caller = stack.python.get(index + 1).filter(|next| next.author == python::Author::User);
                (
                    frames.len(),
                    index,
                    source_location(&line.file(), line.number, 0),
                    caller.map(|it| (it.file(), it.number)),
                )
            }
            (None, None) => {
                let file = innermost.map_or("<unknown>".into(), |frame| frame.describe(&frame.library.name()));
                (frames.len(), 0, Location { file, ..Location::default() }, None)
            }
        };
        let name = |file: &Path| file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let label = caller.map(|(file, line)| format!("(called from {}:{line})", name(&file))).unwrap_or_default();
        let in_python =
            stack.python[..inner].iter().rev().map(|line| format!("{}:{}", line.file().display(), line.number));
        let through = in_python.chain(frames[..depth].iter().rev().filter_map(Frame::in_library)).collect();
        Self {
            location: Location { label, through, ..location },
            libraries: frames[..depth].iter().map(|frame| frame.library.name()).unique().collect(),
        }
    }
}

impl Frame {
    fn all_at(address: usize) -> Vec<Self> {
        let Some(library) = Library::at(address) else { return Vec::new() };
        // A return address is just after its call.
        let frame = |function, line| Self { library: library.clone(), address: address - 1, function, line };
        let mut frames = Vec::new();
        backtrace::resolve(ptr::without_provenance_mut(address), |symbol| {
            let place = symbol.filename().zip(symbol.lineno());
            let line = place.map(|(file, line)| (file.to_owned(), line, symbol.colno().unwrap_or(0)));
            frames.push(frame(symbol.name().map(|name| format!("{name:#}")), line));
        });
        if frames.is_empty() { vec![frame(None, None)] } else { frames }
    }

    fn is_wrapper(&self) -> bool {
        let file = self.line.as_ref().map(|(file, ..)| file.to_string_lossy()).unwrap_or_default();
        // The name of a template's instance starts with the type that it returns.
        let name = self.function.as_deref().and_then(|name| name.split(['<', '(']).next()?.rsplit(' ').next());
        is_library_file(&file) || WRAPPER_NAMES.iter().any(|start| name.is_some_and(|name| name.starts_with(start)))
    }

    /// Its description, if it is the work of a library and no mere wrapper.
    fn in_library(&self) -> Option<String> {
        match &self.line {
            Some((file, line, _)) if self.is_wrapper() => {
                let place = format!("{}:{line}", file.display());
                let is_crate = place.contains("/.cargo/");
                library_of(&place).is_some_and(|name| !is_crate && !WRAPPER_LIBRARIES.contains(&name)).then_some(place)
            }
            Some((file, ..)) if file.exists() => None,
            _ if self.library.is_executable || python::is_binding(&self.library) || python::is_in(&self.library) => {
                None
            }
            _ => Some(self.describe(&self.library.path.to_string_lossy())),
        }
    }

    /// A place without debug information, in the terms that `addr2line` takes.
    fn describe(&self, file: &str) -> String {
        let function = self.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        format!("{file}+{:#x}{function}", self.address - self.library.base)
    }
}

fn is_c_library(library: &Library) -> bool {
    ["libc.so", "libpthread.so", "ld-linux"].iter().any(|name| library.name().starts_with(name))
}

fn source_location(file: &Path, line: u32, column: u32) -> Location {
    let source = if file.is_file() { fs::read(file).unwrap_or_default() } else { Vec::new() };
    let text = source.split(|&byte| byte == b'\n').nth((line as usize).wrapping_sub(1)).unwrap_or_default();
    Location::at_point(&file.to_string_lossy(), line, column, text.trim_ascii_end())
}
