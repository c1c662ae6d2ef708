//! Which bytes count as never written. A picture has `#` for each written cell of a buffer, and `.` for the others.

use clarify_api::call_site::{self, CallSite, Description};
use clarify_report::{Checks, Severity};

use crate::images::{describe, image};
use crate::process::{checked, recorded};
use crate::support::*;
use crate::svm::{allocate, list};

const CELL: usize = 32;
const SIZE: usize = 8 * CELL;
const DATA: [u8; SIZE] = [1; SIZE];

struct Probe {
    s: Setup,
    reader: cl_kernel,
}

fn probing(body: impl FnOnce(Setup, Probe)) {
    checked(Checks::UNINIT, None, |s| {
        let reader = s.kernel("kernel void k(global uchar *p, global uchar *out) { *out = p[get_global_id(0)]; }");
        assert_eq!(set(reader, 1, s.buffer(&[0u8])), CL_SUCCESS);
        body(s, Probe { s, reader });
    });
}

impl Probe {
    fn buffer(&self) -> cl_mem {
        create!(clCreateBuffer(self.s.context, 0, SIZE, null_mut())).unwrap()
    }

    fn write(&self, buffer: cl_mem, cells: std::ops::Range<usize>) {
        let (offset, size) = (cells.start * CELL, cells.len() * CELL);
        assert_eq!(enqueue!(clEnqueueWriteBuffer(self.s.queue, buffer, CL_TRUE, offset, size, raw(&DATA))), CL_SUCCESS);
    }

    fn picture(&self, buffer: cl_mem) -> String {
        assert_eq!(set(self.reader, 0, buffer), CL_SUCCESS);
        self.read_cells(info!(usize, clGetMemObjectInfo(buffer, CL_MEM_SIZE))[0])
    }

    fn svm_picture(&self, svm: *mut c_void) -> String {
        ok!(clSetKernelArgSVMPointer(self.reader, 0, svm));
        self.read_cells(SIZE)
    }

    fn read_cells(&self, size: usize) -> String {
        let faults = || recorded(&self.s).findings().map(|finding| finding.count).sum::<u64>();
        let read = |offset: usize| {
            let before = faults();
            assert_eq!(enqueue!(clEnqueueNDRangeKernel(self.s.queue, self.reader, 1, &offset, &1, null())), CL_SUCCESS);
            if faults() == before { '#' } else { '.' }
        };
        (0..size).step_by(CELL).map(read).collect()
    }
}

fn second_half(buffer: cl_mem) -> cl_mem {
    let region = cl_buffer_region { origin: SIZE / 2, size: SIZE / 2 };
    create!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, raw(&region))).unwrap()
}

#[test]
fn writes_fills_maps_and_kernels_write() {
    probing(|s, probe| {
        let buffer = probe.buffer();
        assert_eq!(probe.picture(buffer), "........");
        probe.write(buffer, 1..2);
        assert_eq!(enqueue!(clEnqueueFillBuffer(s.queue, buffer, raw(&0), 4, 3 * CELL, CELL)), CL_SUCCESS);
        for (flags, cell) in [(CL_MAP_READ, 4), (CL_MAP_WRITE, 5)] {
            let mapped =
                create!(clEnqueueMapBuffer(s.queue, buffer, 1, flags, cell * CELL, CELL, 0, null(), null_mut()));
            assert_eq!(enqueue!(clEnqueueUnmapMemObject(s.queue, buffer, mapped.unwrap())), CL_SUCCESS);
        }
        assert_eq!(probe.picture(buffer), ".#.#.#..");

        let writer = s.kernel("kernel void k(global uchar *p) { p[get_global_id(0)] = 1; }");
        assert_eq!([set(writer, 0, second_half(buffer)), s.launch(writer, CELL)], [CL_SUCCESS; 2]);
        assert_eq!([probe.picture(buffer), probe.picture(second_half(buffer))], [".#.###..", "##.."]);
        assert_eq!([set(writer, 0, buffer), s.launch(writer, SIZE)], [CL_SUCCESS; 2]);
        assert_eq!(probe.picture(buffer), "########");
    });
}

#[test]
fn the_state_follows_copies_until_a_migration_discards_it() {
    probing(|s, probe| {
        let (source, target) = (probe.buffer(), s.buffer(&DATA));
        let copy = |from, to, cells: usize| enqueue!(clEnqueueCopyBuffer(s.queue, from, to, 0, 0, cells * CELL));
        assert_eq!(copy(source, second_half(target), 1), CL_SUCCESS);
        assert_eq!(probe.picture(target), "####.###");
        probe.write(source, 1..2);
        assert_eq!(copy(source, target, 3), CL_SUCCESS);
        assert_eq!(probe.picture(target), ".#.#.###");

        let (origin, region) = ([0usize; 3].as_ptr(), [CELL, 2, 1]);
        let (q, region) = (s.queue, region.as_ptr());
        assert_eq!(
            enqueue!(clEnqueueCopyBufferRect(q, source, target, origin, origin, region, CELL, 0, 4 * CELL, 0)),
            0
        );
        assert_eq!(probe.picture(target), ".#.#####");

        let migrate = |buffer, flags| enqueue!(clEnqueueMigrateMemObjects(s.queue, 1, &buffer, flags));
        assert_eq!([migrate(target, 0), migrate(second_half(target), CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)], [0; 2]);
        assert_eq!(probe.picture(target), ".#.#....");
    });
}

#[test]
fn an_image_is_followed_like_the_buffer_behind_it() {
    probing(|s, probe| {
        let (behind_image, from_image) = (probe.buffer(), probe.buffer());
        probe.write(behind_image, 0..1);
        let line = cl_image_desc { buffer: behind_image, ..describe(CL_MEM_OBJECT_IMAGE1D_BUFFER, [SIZE, 1, 1]) };
        let line = image(&s, (CL_R, CL_UNSIGNED_INT8), line, &[]).unwrap();
        let painter =
            s.kernel("kernel void k(write_only image1d_buffer_t i) { write_imageui(i, get_global_id(0), 1); }");
        assert_eq!(set(painter, 0, line), CL_SUCCESS);
        assert_eq!(enqueue!(clEnqueueNDRangeKernel(s.queue, painter, 1, &(2 * CELL), &CELL, null())), CL_SUCCESS);
        let (origin, region) = ([4 * CELL, 0, 0], [CELL, 1, 1]);
        assert_eq!(enqueue!(clEnqueueFillImage(s.queue, line, raw(&[1u32; 4]), &origin[0], &region[0])), CL_SUCCESS);
        let (origin, region) = ([0; 3], [SIZE, 1, 1]);
        assert_eq!(enqueue!(clEnqueueCopyImageToBuffer(s.queue, line, from_image, &origin[0], &region[0], 0)), 0);
        assert_eq!([behind_image, from_image].map(|buffer| probe.picture(buffer)), ["#.#.#..."; 2]);
    });
}

#[test]
fn what_cannot_be_followed_counts_as_written() {
    unsafe extern "C" fn nothing(_: *mut c_void) {}
    probing(|s, probe| {
        let mut own = [0u128; SIZE / 16];
        let over_host = create!(clCreateBuffer(s.context, CL_MEM_USE_HOST_PTR, SIZE, raw_mut(&mut own))).unwrap();
        let native = probe.buffer();
        let (block, mut place) = (raw(&native), raw(&native).cast_const());
        assert_eq!(enqueue!(clEnqueueNativeKernel(s.queue, Some(nothing), block, 8, 1, &native, &mut place)), 0);
        assert_eq!([over_host, native].map(|buffer| probe.picture(buffer)), ["########"; 2]);
        assert_eq!(probe.svm_picture(allocate(&s, CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE / 4)), "########");

        let (kernel, indirect) =
            (s.kernel("kernel void k(ulong at) { *(global int *)at = 1; }"), allocate(&s, 0, SIZE / 4));
        assert_eq!([set(kernel, 0, indirect), list(kernel, &[indirect]), s.launch(kernel, 1)], [CL_SUCCESS; 3]);
        assert_eq!(probe.svm_picture(indirect), "########");
        assert!(recorded(&s).not_checked.keys().any(|reason| reason.starts_with("unwritten SVM")));
    });
}

#[test]
fn svm_shares_its_state_with_the_buffers_over_it() {
    probing(|s, probe| {
        let svm = allocate(&s, 0, SIZE / 4);
        let cell = |index: usize| svm.wrapping_add(index * CELL);
        let over = create!(clCreateBuffer(s.context, CL_MEM_USE_HOST_PTR, SIZE / 2, cell(4))).unwrap();
        probe.write(over, 3..4);
        assert_eq!(enqueue!(clEnqueueSVMMemFill(s.queue, svm, raw(&0), 4, CELL)), CL_SUCCESS);
        assert_eq!(enqueue!(clEnqueueSVMMemcpy(s.queue, CL_TRUE, cell(4), svm, 2 * CELL)), CL_SUCCESS);
        assert_eq!(enqueue!(clEnqueueReadBuffer(s.queue, s.buffer(&DATA), CL_TRUE, 0, CELL, cell(2))), CL_SUCCESS);
        assert_eq!(enqueue!(clEnqueueSVMMap(s.queue, CL_TRUE, CL_MAP_WRITE, cell(6), CELL)), CL_SUCCESS);
        assert_eq!(enqueue!(clEnqueueSVMUnmap(s.queue, cell(6))), CL_SUCCESS);
        assert_eq!([probe.svm_picture(svm), probe.picture(over)], ["#.#.#.##", "#.##"]);
    });
}

#[test]
fn a_finding_says_which_bytes_are_unwritten_and_where_they_come_from() {
    extern "C" fn describe(place: u32, room: &mut Description) -> usize {
        let location = clarify_report::Location::at_point("app.c", place, 0, b"");
        std::io::Write::write(&mut room.as_mut_slice(), &location.to_json()).unwrap()
    }
    probing(|s, probe| {
        let buffer = probe.buffer();
        probe.write(buffer, 0..1);
        probe.write(buffer, 3..4);
        assert_eq!(probe.picture(buffer), "#..#....");
        let adder = s.kernel("kernel void k(global int *sum) { *sum += 1; }");
        let address_of = |name: &std::ffi::CStr| cl!(clGetExtensionFunctionAddress(name.as_ptr()));
        // SAFETY: the runtime itself answers.
        let (set_call_site, sums) = (unsafe { call_site::find(address_of) }.unwrap(), probe.buffer());
        set_call_site(sums, CallSite { place: 7, describe });
        assert_eq!([set(adder, 0, second_half(sums)), s.launch(adder, 1)], [CL_SUCCESS; 2]);
        let outcome = recorded(&s);
        let notes: Vec<_> = outcome.findings().flat_map(|finding| &finding.notes[2..]).collect();
        let expected = [
            "before this launch, argument 0 was written up to byte 32",
            "these bytes of argument 0 are still unwritten: 32..96, 128..256",
            "no byte of argument 0 had been written before this launch",
        ];
        assert_eq!(notes, expected);
        let created = outcome.findings().last().and_then(|finding| finding.locations.last()).unwrap();
        assert_eq!((&*created.file, created.line, &*created.label), ("app.c", 7, "argument 0 was created here"));
    });
}

/// A kernel leaves the last of each four bytes unwritten in a buffer that was written before. Gives the severity and
/// the last note of the one finding that there is once `then` has had the buffer.
fn after_unwritten_alpha(then: impl FnOnce(&Setup, cl_mem), check: impl FnOnce(Severity, &str)) {
    checked(Checks::UNINIT, None, |s| {
        let painter = s.kernel("kernel void k(global uchar4 *p) { uchar4 c; c.xyz = 1; p[get_global_id(0)] = c; }");
        let picture = s.buffer(&DATA);
        assert_eq!([set(painter, 0, picture), s.launch(painter, SIZE / 4), s.launch(painter, SIZE / 4)], [0; 3]);
        then(&s, picture);
        let outcome = recorded(&s);
        let [finding] = outcome.findings().collect::<Vec<_>>()[..] else { panic!("{outcome:#?}") };
        assert!(finding.message.ends_with("from `c`") && finding.count == SIZE as u64 / 2, "{finding:#?}");
        check(finding.severity, finding.notes.last().unwrap());
    });
}

fn read(s: &Setup, buffer: cl_mem, bytes: usize) {
    assert_eq!(enqueue!(clEnqueueReadBuffer(s.queue, buffer, CL_TRUE, 0, bytes, raw_mut(&mut [0u8; SIZE]))), 0);
}

/// Runs a body over the pixels `p`, and gives the new buffer `out`.
fn process(s: &Setup, picture: cl_mem, body: &str) -> cl_mem {
    let kernel = s
        .kernel(&format!("kernel void k(global uchar4 *p, global uchar4 *out) {{ int i = get_global_id(0); {body} }}"));
    let out = create!(clCreateBuffer(s.context, 0, SIZE, null_mut())).unwrap();
    assert_eq!([set(kernel, 0, picture), set(kernel, 1, out), s.launch(kernel, SIZE / 4)], [CL_SUCCESS; 3]);
    out
}

#[test]
fn a_stored_value_that_nothing_takes_stays_a_warning() {
    let harmless = |s: &Setup, picture| {
        read(s, picture, 3);
        process(s, picture, "out[i] = p[i];");
        read(s, process(s, picture, "if (p[i].x) out[i] = p[i].xyzz;"), SIZE);
        process(s, picture, "p[i].w = 0;");
        read(s, picture, SIZE);
    };
    after_unwritten_alpha(harmless, |severity, _| assert_eq!(severity, Severity::Warning));
}

#[test]
fn a_stored_value_is_an_error_once_the_host_reads_it_through_kernels_and_copies() {
    let taken = |s: &Setup, picture| {
        let (out, copy) =
            (process(s, picture, "uchar4 a[2]; a[i % 2] = p[i]; out[i] = a[i & p[i].x];"), s.buffer(&DATA));
        assert_eq!(enqueue!(clEnqueueCopyBuffer(s.queue, out, copy, 0, 0, 4)), CL_SUCCESS);
        read(s, copy, 4);
    };
    after_unwritten_alpha(taken, |severity, note| {
        assert_eq!((severity, note), (Severity::Error, "later, the host reads that value"))
    });
}

#[test]
fn a_stored_value_is_an_error_once_a_later_kernel_branches_on_it() {
    let expected = (Severity::Error, "later, kernel `k` branches on that value");
    let taken = |s: &Setup, picture| _ = process(s, picture, "if (p[i].w) out[i] = 1;");
    after_unwritten_alpha(taken, |severity, note| assert_eq!((severity, note), expected));
}

#[test]
fn pieces_are_joined_and_copied_before_any_kernel_looks() {
    probing(|s, probe| {
        let [pieces, copy, whole] = [(); 3].map(|()| probe.buffer());
        [5..6, 0..1, 2..3, 1..2].into_iter().for_each(|cells| probe.write(pieces, cells));
        for (from, to, cells) in [(0, 0, 1), (3, 1, 1), (2, 3, 5)] {
            let [from, to, size] = [from, to, cells].map(|cells| cells * CELL);
            assert_eq!(enqueue!(clEnqueueCopyBuffer(s.queue, pieces, copy, from, to, size)), CL_SUCCESS);
        }
        [4..8, 0..5].into_iter().for_each(|cells| probe.write(whole, cells));
        assert_eq!([pieces, copy, whole].map(|it| probe.picture(it)), ["###..#..", "#..#..#.", "########"]);
    });
}

#[test]
fn writing_the_ends_of_a_huge_buffer_takes_no_memory() {
    const HUGE: usize = 512 << 20;
    probing(|s, probe| {
        let buffer = create!(clCreateBuffer(s.context, 0, HUGE, null_mut())).unwrap();
        [0..1, HUGE / CELL - 1..HUGE / CELL].into_iter().for_each(|cells| probe.write(buffer, cells));
        let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
        let resident: usize = pages.split(' ').nth(1).unwrap().parse().unwrap();
        assert!(resident * 4096 < HUGE / 2, "{pages}");
    });
}
