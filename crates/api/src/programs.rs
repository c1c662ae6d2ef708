//! The lists of headers and binaries that programs are made from.
#![allow(unsafe_code)]

use crate::sys::*;
use crate::{FromC, List, Result, ensure};

/// Each header of `clCompileProgram` with its name.
///
/// # Safety
/// `names` is null or has a string or null for each header.
pub unsafe fn named_headers<'a>(
    headers: List<'a, cl_program>,
    names: *const *const c_char,
) -> Result<Vec<(&'a [u8], cl_program)>> {
    // SAFETY: as the caller promises.
    let names = unsafe { List::new(headers.count, names) }.optional("list of header names")?;
    let pair = |(&name, &header): (&*const c_char, &cl_program)| {
        ensure!(!name.is_null(), CL_INVALID_VALUE, "a header's name is null");
        // SAFETY: it is a string.
        Ok((unsafe { FromC::from_c(name) }, header))
    };
    names.iter().zip(headers.optional("list of headers")?).map(pair).collect()
}

/// Each binary of `clCreateProgramWithBinary`, or why it is missing.
///
/// # Safety
/// Each list is null or has `count` entries, and each binary is null or has its length.
pub unsafe fn binaries<'a>(
    count: usize,
    lengths: *const usize,
    starts: *const *const u8,
) -> Result<Vec<Result<&'a [u8]>>> {
    // SAFETY: as the caller promises.
    let (lengths, starts) = unsafe { (List::new(count, lengths), List::new(count, starts)) };
    let given = lengths.required("list of lengths")?.iter().zip(starts.required("list of binaries")?);
    // SAFETY: likewise.
    Ok(given.map(|(&length, &start)| unsafe { List::new(length, start) }.required("binary")).collect())
}
