//! The executable or shared library that holds an address.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{env, ptr, slice};

use framehop::ExplicitModuleSectionInfo;

/// The start of an `.eh_frame_hdr` of version 1 that gives `.eh_frame` as a 32-bit distance, as all linkers write it.
const USUAL_HEADER: [u8; 2] = [1, 0x1b];

#[derive(Clone)]
pub struct Library {
    pub path: PathBuf,
    /// What the loader added to the addresses in the file.
    pub base: usize,
    pub code: Range<usize>,
    pub is_executable: bool,
    /// Where `.eh_frame_hdr` is, and the segment that holds it.
    unwind_header: Option<(Range<usize>, Range<usize>)>,
}

impl Library {
    pub fn at(address: usize) -> Option<Self> {
        type Search = (usize, Option<Library>);

        unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
            // SAFETY: the C library describes a loaded file, and passes on our own data.
            unsafe {
                let (address, found) = &mut *search.cast::<Search>();
                *found = Library::new(&*info, *address);
                found.is_some().into()
            }
        }

        let mut search: Search = (address, None);
        // SAFETY: `visit` takes this data.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }

    /// # Safety
    /// `info` comes from `dl_iterate_phdr`.
    unsafe fn new(info: &libc::dl_phdr_info, address: usize) -> Option<Self> {
        // SAFETY: as the caller promises.
        let (headers, name) =
            unsafe { (slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()), CStr::from_ptr(info.dlpi_name)) };
        let base = info.dlpi_addr as usize;
        let segments = |kind| {
            let headers = headers.iter().filter(move |header| header.p_type == kind);
            headers.map(|header| base + header.p_vaddr as usize..base + (header.p_vaddr + header.p_memsz) as usize)
        };
        let loaded_at = |address| segments(libc::PT_LOAD).find(|segment| segment.contains(&address));
        let code = loaded_at(address)?;
        let unwind_header =
            segments(libc::PT_GNU_EH_FRAME).next().and_then(|header| Some((header.clone(), loaded_at(header.start)?)));
        let path = match name.to_bytes() {
            b"" => env::current_exe().unwrap_or_default(),
            name => OsStr::from_bytes(name).into(),
        };
        Some(Self { path, base, code, is_executable: name.is_empty(), unwind_header })
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A copy of the tables for unwinding, since the library may be unloaded later.
    ///
    /// # Safety
    /// It is still loaded.
    pub unsafe fn unwind_tables(&self) -> Option<ExplicitModuleSectionInfo<Vec<u8>>> {
        let copy = |bytes: &Range<usize>| {
            // SAFETY: the bytes are in a loaded segment.
            unsafe { slice::from_raw_parts(ptr::with_exposed_provenance::<u8>(bytes.start), bytes.len()) }.to_vec()
        };
        let stated = |bytes: &Range<usize>| Some((bytes.start - self.base) as u64..(bytes.end - self.base) as u64);
        let (header, segment) = self.unwind_header.as_ref()?;
        let index = copy(header);
        let distance = i32::from_ne_bytes(*index.strip_prefix(&USUAL_HEADER)?.get(2..)?.first_chunk()?);
        let start = (header.start + 4).checked_add_signed(distance as isize).filter(|start| segment.contains(start))?;
        let frames = start..segment.end;
        Some(ExplicitModuleSectionInfo {
            eh_frame_hdr_svma: stated(header),
            eh_frame_hdr: Some(index),
            eh_frame_svma: stated(&frames),
            eh_frame: Some(copy(&frames)),
            text_svma: stated(&self.code),
            ..ExplicitModuleSectionInfo::default()
        })
    }
}
