//! Safe forms of the pointers that programs pass. They are valid until the call returns.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::slice;

use crate::conditions::{ImageRegion, RectPair, WorkSizes};
use crate::sys::*;
use crate::{Result, ensure, fail};

/// A parameter of an implementation, made from the C parameters `C`.
pub trait FromC<C> {
    /// # Safety
    /// Each pointer is null or points to what `Self` describes, for as long as the result is used.
    unsafe fn from_c(raw: C) -> Self;
}

impl<T> FromC<T> for T {
    unsafe fn from_c(raw: T) -> T {
        raw
    }
}

impl FromC<cl_bool> for bool {
    unsafe fn from_c(raw: cl_bool) -> bool {
        raw != CL_FALSE
    }
}

/// Reads a value of the type that the implementation asks for, such as the three numbers behind a `size_t *`.
impl<C, T: Copy> FromC<*const C> for Option<T> {
    unsafe fn from_c(raw: *const C) -> Self {
        // SAFETY: not null, so it points to a `T`.
        (!raw.is_null()).then(|| unsafe { raw.cast::<T>().read_unaligned() })
    }
}

/// The bytes of a string, which are absent if the pointer is null.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub Option<&'a [u8]>);

impl FromC<*const c_char> for Text<'_> {
    unsafe fn from_c(raw: *const c_char) -> Self {
        // SAFETY: not null, so it points to a string.
        Self((!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }.to_bytes()))
    }
}

/// A string for which null means the same as empty.
impl FromC<*const c_char> for &[u8] {
    unsafe fn from_c(raw: *const c_char) -> Self {
        // SAFETY: passed on to our caller.
        unsafe { Text::from_c(raw) }.0.unwrap_or_default()
    }
}

/// A pointer that we only hand back to the program.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: we never read through it, and the specification lets callbacks run on any thread.
unsafe impl Send for UserData {}
// SAFETY: likewise.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn pointer(self) -> *mut c_void {
        self.0
    }
}

impl FromC<*mut c_void> for UserData {
    unsafe fn from_c(raw: *mut c_void) -> Self {
        Self(raw)
    }
}

/// An optional place for results.
pub struct Out<T> {
    start: *mut T,
    capacity: usize,
}

impl<T> FromC<*mut T> for Out<T> {
    unsafe fn from_c(start: *mut T) -> Self {
        Self { start, capacity: 1 }
    }
}

impl<T> FromC<(cl_uint, *mut T)> for Out<T> {
    unsafe fn from_c((capacity, start): (cl_uint, *mut T)) -> Self {
        Self { start, capacity: capacity as usize }
    }
}

impl<T> FromC<(*mut T, *mut T)> for [Out<T>; 2] {
    unsafe fn from_c((first, second): (*mut T, *mut T)) -> Self {
        [first, second].map(|start| Out { start, capacity: 1 })
    }
}

impl<T> Out<T> {
    pub const NONE: Self = Self { start: std::ptr::null_mut(), capacity: 0 };

    /// How many results fit, if the program wants any.
    pub fn capacity(&self) -> Option<usize> {
        self.is_wanted().then_some(self.capacity)
    }

    /// # Safety
    /// The program has given room for this many.
    pub unsafe fn with_capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    pub fn is_wanted(&self) -> bool {
        !self.start.is_null()
    }

    pub fn set(&self, value: T) {
        self.fill([value]);
    }

    /// Draws from `values` only as many as are wanted.
    pub fn fill(&self, values: impl IntoIterator<Item = T>) {
        for (index, value) in values.into_iter().take(self.capacity().unwrap_or(0)).enumerate() {
            // SAFETY: the index is within the capacity that the program gave.
            unsafe { self.start.add(index).write_unaligned(value) };
        }
    }
}

/// A count and a pointer, which may disagree.
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    pub count: usize,
    /// Absent if the pointer is null.
    pub items: Option<&'a [T]>,
}

impl<'a, T> List<'a, T> {
    pub const EMPTY: Self = Self { count: 0, items: None };

    /// # Safety
    /// `start` is null or points to `count` items.
    pub unsafe fn new(count: usize, start: *const T) -> Self {
        // No array is this long, so the count is wrong and the call will be refused.
        let readable = !start.is_null() && start.is_aligned() && count <= isize::MAX as usize / size_of::<T>();
        // SAFETY: as the caller promises.
        Self { count, items: readable.then(|| unsafe { slice::from_raw_parts(start, count) }) }
    }

    /// The items of a list that may be left out.
    pub fn optional(self, what: &str) -> Result<&'a [T]> {
        match (self.count, self.items) {
            (0, None) => Ok(&[]),
            (0, Some(_)) => fail!(CL_INVALID_VALUE, "the {what} is not null, but its length is 0"),
            (count, None) => fail!(CL_INVALID_VALUE, "the {what} is null, but its length is {count}"),
            (_, Some(items)) => Ok(items),
        }
    }

    pub fn required(self, what: &str) -> Result<&'a [T]> {
        ensure!(self.count > 0, CL_INVALID_VALUE, "the {what} is empty");
        self.optional(what)
    }
}

macro_rules! list_from_c {
    ($(<$($generic:ident)?> ($first:ident: $First:ty, $second:ident: $Second:ty) => $count:ident $start:ident $Item:ty;)*) => {$(
        impl<$($generic)?> FromC<($First, $Second)> for List<'_, $Item> {
            unsafe fn from_c(($first, $second): ($First, $Second)) -> Self {
                // SAFETY: passed on to our caller.
                unsafe { Self::new($count as usize, $start as *const $Item) }
            }
        }
    )*};
}

list_from_c! {
    <T> (count: cl_uint, start: *const T) => count start T;
    <T> (count: cl_uint, start: *mut T) => count start T;
    <> (size: usize, start: *const c_void) => size start u8;
    <> (start: *const c_void, size: usize) => size start u8;
    <> (start: *mut c_void, size: usize) => size start u8;
}

/// What a command waits for, and where its own event goes.
pub struct Events<'a> {
    pub wait_list: List<'a, cl_event>,
    pub event: Out<cl_event>,
}

impl FromC<(cl_uint, *const cl_event, *mut cl_event)> for Events<'_> {
    unsafe fn from_c((count, wait_list, event): (cl_uint, *const cl_event, *mut cl_event)) -> Self {
        // SAFETY: passed on to our caller.
        unsafe { Self { wait_list: List::from_c((count, wait_list)), event: Out::from_c(event) } }
    }
}

/// Names and values with the zero that ends them, or nothing if the pointer was null.
#[derive(Clone, Default)]
pub struct Properties<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> FromC<*const T> for Properties<T> {
    unsafe fn from_c(start: *const T) -> Self {
        let mut words = Vec::new();
        while !start.is_null() && (words.len() % 2 == 0 || words.last() != Some(&T::default())) {
            // SAFETY: the list goes on until a name is zero.
            words.push(unsafe { start.add(words.len()).read_unaligned() });
        }
        Self(words)
    }
}

impl<T: Copy + PartialEq + std::fmt::LowerHex> Properties<T> {
    pub fn as_given(&self) -> &[T] {
        &self.0
    }

    /// The value of each of `names`. Any other name, or one given twice, is an error with this `code`.
    pub fn values<const N: usize>(&self, names: [T; N], code: cl_int) -> Result<[Option<T>; N]> {
        let mut values = [None; N];
        for &[name, value] in self.0.as_chunks().0 {
            let Some(index) = names.iter().position(|&known| known == name) else {
                fail!(code, "{name:#x} is not a supported property");
            };
            ensure!(values[index].replace(value).is_none(), code, "the property {name:#x} is given twice");
        }
        Ok(values)
    }
}

type Sizes = *const usize;

impl FromC<(Sizes, Sizes)> for ImageRegion {
    unsafe fn from_c((origin, region): (Sizes, Sizes)) -> Self {
        // SAFETY: passed on to our caller.
        unsafe { Self { origin: FromC::from_c(origin), region: FromC::from_c(region) } }
    }
}

impl FromC<(Sizes, Sizes, Sizes, usize, usize, usize, usize)> for RectPair {
    unsafe fn from_c(raw: (Sizes, Sizes, Sizes, usize, usize, usize, usize)) -> Self {
        // SAFETY: passed on to our caller.
        let [first, second, region] = [raw.0, raw.1, raw.2].map(|sizes| unsafe { FromC::from_c(sizes) });
        Self { origins: [first, second], region, pitches: [(raw.3, raw.4), (raw.5, raw.6)] }
    }
}

impl FromC<(cl_uint, Sizes, Sizes, Sizes)> for WorkSizes<'_> {
    unsafe fn from_c((dimensions, offset, global, local): (cl_uint, Sizes, Sizes, Sizes)) -> Self {
        // SAFETY: each has a number for each dimension. More than three are refused without being read.
        let [offset, global, local] =
            [offset, global, local].map(|sizes| unsafe { List::new(dimensions.min(3) as usize, sizes) }.items);
        Self { dimensions, offset, global, local }
    }
}

impl FromC<(cl_uint, Sizes, Sizes)> for WorkSizes<'_> {
    unsafe fn from_c((dimensions, offset, global): (cl_uint, Sizes, Sizes)) -> Self {
        // SAFETY: passed on to our caller.
        unsafe { Self::from_c((dimensions, offset, global, std::ptr::null())) }
    }
}
