//! The layer over a vendor's driver: as a loader's layer (`cl_loader_layers`), or in front of a loader that has none.

use std::cell::Cell;
use std::ffi::{CStr, OsStr};
use std::mem::{self, MaybeUninit};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{fs, ptr};

use clarify_api::sys::*;
use clarify_api::{Dispatch, EMPTY_TABLE, FromC, Query, Returned, ensure, entry_points, guarded};
use clarify_layer::{Beneath, MARK};
use clarify_report::journal::{self, Settings};
use libloading::os::unix::{Library, RTLD_LAZY};

const CL_LAYER_API_VERSION: cl_uint = 0x4240;
const CL_LAYER_NAME: cl_uint = 0x4241;
const CL_LAYER_API_VERSION_100: cl_uint = 100;

static OWN_PATH: LazyLock<PathBuf> = LazyLock::new(|| file_at((&raw const OWN_PATH).cast()).unwrap_or_default());

/// The real loader, if `clarify run` has put a link to one beside this library.
pub static LOADER: LazyLock<Option<Dispatch>> = LazyLock::new(|| {
    let path = fs::read_link(OWN_PATH.with_file_name(Settings::LOADER_LINK)).ok()?;
    // SAFETY: the program asked for this library, and got ours in its place.
    let opened = unsafe { Library::new(&path) };
    let library = opened.inspect_err(|error| journal::failure(format!("cannot open the OpenCL loader: {error}")));
    Some(library.map_or(EMPTY_TABLE, exports))
});

/// Whether this copy of the library belongs to the current run. Any other, such as one that the user has named in
/// `OPENCL_LAYERS`, leaves the checks to it.
pub fn is_of_this_run() -> bool {
    let real = |path: &Path| fs::canonicalize(path).ok();
    Settings::folder().as_deref().and_then(real).zip(real(&OWN_PATH)).is_some_and(|(run, own)| own.starts_with(run))
}

/// Where the exported symbols lead, if this library stands in front of a real loader.
pub fn in_front_of_loader() -> Option<&'static Dispatch> {
    static ENTRANCE: OnceLock<&Dispatch> = OnceLock::new();
    thread_local!(static IS_STARTING_LOADER: Cell<bool> = const { Cell::new(false) });

    let loader = LOADER.as_ref()?;
    // Drivers and layers may call the exported symbols while the loader starts them.
    if ENTRANCE.get().is_none() && !IS_STARTING_LOADER.replace(true) {
        // SAFETY: the name is a string.
        let is_marked = |find: unsafe extern "C" fn(_) -> *mut c_void| unsafe { !find(MARK.as_ptr()).is_null() };
        let has_layer = clarify_layer::inside_driver(|| loader.clGetExtensionFunctionAddress.is_some_and(is_marked));
        ENTRANCE.get_or_init(|| if has_layer { loader } else { stack_on(*loader).unwrap_or(loader) });
    }
    Some(ENTRANCE.get().copied().unwrap_or(loader))
}

/// A process may hold several loaders. The first lies beneath the layer, and serves the handles of all.
fn stack_on(table: Dispatch) -> Option<&'static Dispatch> {
    static STACKED: OnceLock<Option<&Dispatch>> = OnceLock::new();
    *STACKED.get_or_init(|| {
        let settings = match Settings::folder() {
            Some(_) => Settings::current().filter(|_| is_of_this_run())?,
            None => journal::stand_alone(),
        };
        journal::attach();
        table.clGetPlatformIDs.inspect(|&entry| keep_loaded(entry as *const c_void));
        // SAFETY: a loader's table is as the specification says, and its library now stays.
        Some(clarify_layer::stack(clarify_layer::chain_over_vendor(settings), unsafe { Beneath::new(table) }))
    })
}

fn file_at(address: *const c_void) -> Option<PathBuf> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: a success fills the description, whose name lasts as long as the library.
    let name = unsafe {
        (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| CStr::from_ptr(info.assume_init().dli_fname))?
    };
    Some(OsStr::from_bytes(name.to_bytes()).into())
}

/// A program may close its loader and open it again, and the layer outlives that.
fn keep_loaded(address: *const c_void) {
    // SAFETY: the library is loaded already, so none of its code runs.
    mem::forget(file_at(address).map(|path| unsafe { Library::open(Some(path), RTLD_LAZY | libc::RTLD_NOLOAD) }));
}

fn exports(loader: Library) -> Dispatch {
    macro_rules! look_up {
        (($table:ident) $($mark:tt $version:literal $name:ident $parameters:tt $status:tt -> $returned:ty;)*) => {$(
            // SAFETY: a loader's symbol has the type of the entry of its name, and the library is never closed.
            $table.$name = unsafe { loader.get(stringify!($name).as_bytes()) }.ok().map(|symbol| *symbol);
        )*};
    }
    // An older loader lacks some, which then fail as they would with a driver that lacks them.
    let mut table = EMPTY_TABLE;
    entry_points!(look_up, table);
    mem::forget(loader);
    table
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(name: cl_uint, room: usize, answer: *mut c_void, size: *mut usize) -> cl_int {
    // SAFETY: the loader passes places as for any query.
    let query = unsafe { Query::from_c((room, answer, size)) };
    let outcome = match name {
        CL_LAYER_API_VERSION => query.value(CL_LAYER_API_VERSION_100),
        CL_LAYER_NAME => query.text("Clarify"),
        _ => query.unknown(name),
    };
    // SAFETY: there is no place for a status.
    unsafe { cl_int::from_outcome(outcome, &[]) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    entries: cl_uint,
    target: *const Dispatch,
    own_entries: *mut cl_uint,
    own: *mut *const Dispatch,
) -> cl_int {
    static PASSES_ALL: Dispatch = EMPTY_TABLE;
    let outcome = guarded(
        "clInitLayer",
        |message| journal::failure(message),
        || {
            ensure!(!target.is_null() && !own_entries.is_null() && !own.is_null(), CL_INVALID_VALUE, "a place is null");
            let (mut table, entries) = (EMPTY_TABLE, Dispatch::SHARED_ENTRIES.min(entries as usize));
            // SAFETY: the loader's table has this many entries, and it has given places for the answers.
            unsafe {
                ptr::copy_nonoverlapping(target.cast::<usize>(), (&raw mut table).cast(), entries);
                own.write(stack_on(table).unwrap_or(&PASSES_ALL));
                own_entries.write(entries as cl_uint);
            }
            Ok(())
        },
    );
    // SAFETY: there is no place for a status.
    unsafe { cl_int::from_outcome(outcome, &[]) }
}

/// The specification defines no properties.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    entries: cl_uint,
    target: *const Dispatch,
    own_entries: *mut cl_uint,
    own: *mut *const Dispatch,
    _properties: *const cl_properties,
) -> cl_int {
    // SAFETY: the two calls take the same arguments.
    unsafe { clInitLayer(entries, target, own_entries, own) }
}
