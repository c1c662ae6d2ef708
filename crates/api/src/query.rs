//! Where a `clGet*Info` call wants its answer.
#![allow(unsafe_code)]

use std::ptr;

use crate::sys::*;
use crate::{FromC, Out, Result, ensure, fail};

pub struct Query {
    room: usize,
    answer: *mut c_void,
    size: Out<usize>,
}

impl FromC<(usize, *mut c_void, *mut usize)> for Query {
    unsafe fn from_c((room, answer, size): (usize, *mut c_void, *mut usize)) -> Self {
        // SAFETY: passed on to our caller.
        Self { room, answer, size: unsafe { Out::from_c(size) } }
    }
}

impl Query {
    pub fn is_wanted(&self) -> bool {
        !self.answer.is_null() || self.size.is_wanted()
    }

    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.slice(&[value])
    }

    /// The bytes that the caller has room for, if it wants the answer.
    pub fn room(&self) -> Option<usize> {
        (!self.answer.is_null()).then_some(self.room)
    }

    pub fn flag(self, value: bool) -> Result<()> {
        self.value(cl_bool::from(value))
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.slice(&[text.as_ref(), b"\0"].concat())
    }

    pub fn slice<T: Copy>(self, values: &[T]) -> Result<()> {
        if let Some(answer) = self.reserve(size_of_val(values))? {
            // SAFETY: `reserve` has checked that the caller's room is enough.
            unsafe { ptr::copy_nonoverlapping(values.as_ptr().cast::<u8>(), answer.cast(), size_of_val(values)) };
        }
        Ok(())
    }

    /// Reports that the answer takes `size` bytes, and gives its place if the caller wants it.
    pub fn reserve(self, size: usize) -> Result<Option<*mut c_void>> {
        let (wanted, room) = (!self.answer.is_null(), self.room);
        ensure!(
            !wanted || room >= size,
            CL_INVALID_VALUE,
            "the answer takes {size} bytes, but there is room for {room}"
        );
        self.size.set(size);
        Ok(wanted.then_some(self.answer))
    }

    pub fn unknown(self, name: cl_uint) -> Result<()> {
        fail!(CL_INVALID_VALUE, "{name:#x} is not a supported query")
    }
}
