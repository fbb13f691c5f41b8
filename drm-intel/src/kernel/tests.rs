//! Stands in for libc's `ioctl`, as a preloaded library does, and watches what arrives.

use super::dma_buf::DmaBuf;
use super::file::DrmFile;
use super::uapi::{Execbuffer2, GemUserptr, Param};
use nix::errno::Errno;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{c_int, c_ulong, c_void};
use std::os::fd::AsFd;
use std::path::Path;

thread_local! {
    static CODES: RefCell<Vec<u32>> = RefCell::default();
    static FAILURES: RefCell<VecDeque<Errno>> = RefCell::default();
}

/// Fails with each of this thread's `FAILURES` in turn, and then succeeds.
#[unsafe(no_mangle)]
extern "C" fn ioctl(_file: c_int, code: c_ulong, _argument: *mut c_void) -> c_int {
    CODES.with_borrow_mut(|codes| codes.push(code as u32));
    let Some(errno) = FAILURES.with_borrow_mut(VecDeque::pop_front) else { return 0 };
    errno.set();
    -1
}

/// The codes of the requests that reach libc during `calls`.
fn codes_of(failures: &[Errno], calls: impl FnOnce(&DrmFile)) -> Vec<u32> {
    FAILURES.set(failures.iter().copied().collect());
    calls(&DrmFile::open(Path::new("/dev/null")).unwrap());
    CODES.take()
}

#[test]
fn the_drm_crates_call_through_libc() {
    let codes = codes_of(&[], |file| {
        file.close(1);
        file.import(file.as_fd()).ok();
        file.driver_name().ok();
    });
    assert!(!codes.is_empty(), "rustix lacks its feature use-libc, so nothing can be preloaded");
    // The version is asked for twice: for its strings' lengths, and then for the strings.
    assert_eq!(codes, [0x4008_6409, 0xc00c_642e, 0xc040_6400, 0xc040_6400]);
}

#[test]
fn request_codes_are_the_kernels() {
    let codes = codes_of(&[], |file| {
        file.parameter(Param::ChipsetId).unwrap();
        // SAFETY: the list of objects is empty.
        unsafe { file.request_unchecked(Execbuffer2::default()) }.unwrap();
        let no_pages = GemUserptr { address: 0, size: 0, flags: 0, handle: 0 };
        // SAFETY: the range of pages is empty.
        unsafe { file.request_unchecked(no_pages) }.unwrap();
        DmaBuf::duplicate(file.as_fd()).unwrap().end_cpu_access().unwrap();
    });
    assert_eq!(codes, [0xc010_6446, 0xc040_6469, 0xc018_6473, 0x4008_6200]);
}

#[test]
fn only_interrupted_and_postponed_requests_are_repeated() {
    let failures = [Errno::EINTR, Errno::EAGAIN, Errno::ENOMEM];
    let creations = codes_of(&failures, |file| {
        let error = file.create(4096).unwrap_err();
        assert!(error.is_out_of_memory() && error.to_string().starts_with("GEM_CREATE failed"));
    });
    assert_eq!(creations.len(), 3);

    let failures = [Errno::EAGAIN, Errno::EINTR, Errno::EBADF];
    let imports = codes_of(&failures, |file| {
        assert!(file.import(file.as_fd()).unwrap_err().is_bad_descriptor());
    });
    assert_eq!(imports.len(), 3);
}
