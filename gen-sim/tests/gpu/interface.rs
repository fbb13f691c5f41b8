//! The i915 interface: placement, waiting, sharing, resets and faults on demand.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use gen_sim::{Errno, Fault, KernelVersion, MapRequest, Rule, Settings};

use crate::bench::*;
use crate::node::*;

fn faulty(faults: &[&str]) -> Settings {
    Settings { faults: faults.iter().map(|fault| fault.parse().unwrap()).collect(), ..skylake() }
}

fn store_seven() -> Bench {
    Bench::new(&format!("mov (16|M0) r10.0<1>:d 7:w\n{STORE}"))
}

/// A batch that waits until the data's first dword is 1.
fn blocked() -> Bench {
    store_seven().with(|bench| bench.batch = Some(vec![0x0e00_c002, 1, DATA, 0]))
}

fn map(node: &Node, fd: &OwnedFd, offset: u64) -> &'static AtomicU32 {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    let request = MapRequest {
        address: std::ptr::null_mut(),
        length: 4096,
        protection,
        flags: libc::MAP_SHARED,
        offset,
    };
    // SAFETY: the mapping is new, and is never removed.
    unsafe { AtomicU32::from_ptr(node.device.map(fd.as_raw_fd(), request).unwrap().cast()) }
}

fn adopt(fd: u64) -> OwnedFd {
    // SAFETY: the device has just handed the descriptor over.
    unsafe { OwnedFd::from_raw_fd(fd as i32) }
}

#[test]
fn relocations_are_patched_and_written_back() {
    let node = Node::open(skylake());
    let data = node.create(4096, &[]);
    let batch = node.create(4096, &[0x1000_0002, 0, 0, 42, BATCH_END]);
    let mut relocation = [pair(data, 8), 4, 0, 0];
    let mut objects =
        [listed(data, 0, 0), [pair(batch, 1), pointer(&mut relocation), 0, 0, 0, 0, 0]];
    node.submit(0, &mut objects).unwrap();
    assert_eq!(node.read(data, 3), [0, 0, 42]);
    assert!(objects[0][3] != 0 && objects[0][3] == relocation[2]);
}

#[test]
fn batches_run_on_another_thread_and_signal_their_fences() {
    const FENCE_OUT_AND_ARRAY: u64 = 1 << 17 | 1 << 19;
    let node = Node::open(skylake());
    let mut objects = blocked().objects(&node);
    let syncobj = node.ioctl(0xbf, [0]).unwrap()[0] as u32;
    let wait = |deadline: i64| {
        node.ioctl(0xc3, [pointer(&mut [syncobj]), deadline as u64, 1, 0]).map(drop)
    };
    assert_eq!(wait(0), Err(Errno::EINVAL), "it has no fence yet");

    let mut fences = [syncobj, 2];
    let request =
        [pointer(&mut objects), 5, 0, pair(0, 1), pointer(&mut fences), FENCE_OUT_AND_ARRAY, 0, 0];
    let sync_file = adopt(node.ioctl(EXECBUFFER, request).unwrap()[7] >> 32);
    // SAFETY: the pointer is to one entry, as the count says, which lives through the call.
    let polls = || unsafe {
        libc::poll(
            &mut libc::pollfd { fd: sync_file.as_raw_fd(), events: libc::POLLIN, revents: 0 },
            1,
            0,
        )
    };
    assert_eq!((wait(0), polls()), (Err(Errno::ETIME), 0));
    assert_eq!(node.ioctl(GEM_WAIT, [objects[0][0], 1000]), Err(Errno::ETIME));

    let offset = node.ioctl(0x64, [objects[0][0], 0, 2]).unwrap()[1];
    map(&node, &node.fd, offset).store(1, SeqCst);
    assert_eq!((wait(i64::MAX), polls()), (Ok(()), 1));
}

#[test]
fn a_dma_buf_outlives_its_handle_and_imports_once() {
    let node = Node::open(skylake());
    let handle = node.create(8192, &[5]);
    let buffer = adopt(node.ioctl(0x2d, [pair(handle, libc::O_RDWR as u32), 0]).unwrap()[1]);
    node.ioctl(0x09, [handle.into()]).unwrap();
    assert_eq!(map(&node, &buffer, 0).fetch_add(1, SeqCst), 5);
    let import = || node.ioctl(0x2e, [0, buffer.as_raw_fd() as u64]).unwrap()[0] as u32;
    assert_eq!((node.read(import(), 1), import()), (vec![6], import()));
    assert_eq!(std::fs::File::from(buffer).metadata().unwrap().len(), 8192);
}

#[test]
fn a_bad_user_pointer_fails_at_its_first_use() {
    let node = Node::open(skylake());
    let handle = node.ioctl(0x73, [0x1000, 4096, 0]).unwrap()[2] >> 32;
    assert_eq!(node.ioctl(0x5f, [handle, 0]), Err(Errno::EFAULT));
}

#[test]
fn a_reset_skips_the_batch_and_bans_an_unrecoverable_context() {
    let node = Node::open(faulty(&["reset@1"]));
    let context = node.ioctl(0x6d, [0]).unwrap()[0];
    node.ioctl(0x75, [context, 8, 0]).unwrap();
    let mut objects = store_seven().objects(&node);
    node.submit(context, &mut objects).unwrap();
    assert_eq!((node.read(objects[0][0] as u32, 1), node.resets(context)), (vec![0], 1));
    assert_eq!(node.submit(context, &mut objects), Err(Errno::EIO));
    node.submit(0, &mut objects).unwrap();
    assert_eq!((node.read(objects[0][0] as u32, 1), node.resets(0)), (vec![7], 0));
    assert_eq!(node.report().violations, []);
}

#[test]
fn calls_fail_when_asked_to() {
    assert_eq!(Node::try_open(faulty(&["open:EACCES"]), Vec::new()).err(), Some(Errno::EACCES));
    let node = Node::open(faulty(&["gem_create:EINTR@2", "any:ENOMEM@5+"]));
    let errors =
        [(); 5].map(|()| node.ioctl(GEM_CREATE, [1, 0]).err().map_or(0, |errno| errno as i32));
    assert_eq!(errors, [0, libc::EINTR, 0, libc::ENOMEM, libc::ENOMEM]);
    for text in ["", "open", "opne:EIO", "open:EWHAT", "open:EIO@0", "reset@x"] {
        assert!(text.parse::<Fault>().is_err(), "{text}");
    }
}

#[test]
fn a_foreign_gpu_must_not_be_sent_i915_requests() {
    let node = Node::open(faulty(&["foreign"]));
    let mut name = [0u8; 6];
    node.ioctl(0x00, [0, 0, 6, pointer(&mut name), 0, 0, 0, 0]).unwrap();
    assert_eq!((&name, node.report().violations.len()), (b"amdgpu", 0));
    assert!(node.ioctl(GEM_CREATE, [1, 0]).is_err());
    assert_eq!(node.report().violations[0].rule, Rule::NotSimulated);
}

#[test]
fn older_kernels_lack_newer_requests() {
    let offers = |major, minor| {
        let node = Node::open(Settings { kernel: KernelVersion(major, minor), ..skylake() });
        let mut mmap_version = [0u32];
        node.ioctl(0x46, [40, pointer(&mut mmap_version)]).unwrap();
        (node.ioctl(0x79, [0, 0]).is_ok(), mmap_version[0], node.ioctl(0x7c, [1, 0, 0]).is_ok())
    };
    assert_eq!(
        [offers(4, 14), offers(5, 4), offers(6, 1)],
        [(false, 1, false), (true, 1, false), (true, 4, true)]
    );
}

#[test]
fn without_execution_batches_still_complete() {
    let bench = store_seven().then(|_| vec![0x1000_0002, DATA + 4, 0, 9]);
    let finished = bench.with(|bench| bench.settings.no_exec = true).run();
    assert_eq!((&finished.data[..2], finished.report.launches[0].instructions), (&[0, 9][..], 0));
}

#[test]
fn the_streamer_computes_predicates_and_indirect_sizes() {
    let bench = Bench::new("(W) mov (1|M0) r4.0<1>:d 0:w\n (W) send (1|M0) null r4 0xC 0x02009500")
        .with(|bench| {
            let registers = [0x1100_0007, 0x2600, 2, 0x2608, 3, 0x2504, 1, 0x2508, 1];
            let sum_to_x = [
                0x0d00_0003,
                0x0800_8000,
                0x0800_8401,
                0x1000_0000,
                0x1800_0831,
                0x1500_0001,
                0x2610,
                0x2500,
            ];
            let set = 0x0600_0080;
            let clear = 0x0600_0081;
            bench.walker[0] |= 1 << 10 | 1 << 8;
            bench.batch = Some(
                [
                    &bench.set_up()[..],
                    &registers,
                    &sum_to_x,
                    &[set],
                    &bench.launch(),
                    &[clear],
                    &bench.launch(),
                ]
                .concat(),
            );
        });
    assert_eq!(bench.results()[0], 5);
}

#[test]
fn traces_and_dumps_describe_what_ran() {
    let folder = tempfile::tempdir().unwrap();
    let [trace, dump] = ["trace", "dump"].map(|name| folder.path().join(name));
    store_seven()
        .with(|bench| {
            bench.settings.trace = Some(trace.clone());
            bench.settings.dump = Some(dump.clone());
        })
        .results();
    let [trace, dump] = [trace, dump].map(|path| std::fs::read_to_string(path).unwrap());
    assert!(
        trace.contains("+0: mov (16|M0) r10.0<1>:d 7:w => 7 7 7") && trace.lines().count() == 7,
        "{trace}"
    );
    for part in [
        "object at 0x1000000: ",
        "GPGPU_WALKER descriptor = 0x0,",
        "simd = SIMD16,",
        "7105000d 00000000",
        "1024 bytes of SLM",
        "kind = BUFFER, format = RAW,",
        "surface 0: Buffer at 0x1000000",
    ] {
        assert!(dump.contains(part), "{dump}");
    }
}

#[test]
fn after_tiger_lake_there_is_neither_pread_nor_pwrite() {
    for (gpu, expected) in [("tgl", Ok(())), ("rkl", Err(Errno::EOPNOTSUPP))] {
        let node = Node::try_open(settings(gpu), Vec::new()).unwrap();
        let handle = node.ioctl(GEM_CREATE, [4096, 0]).unwrap()[1];
        for request in [0x5c, 0x5d] {
            let outcome = node.ioctl(request, [handle, 0, 4, pointer(&mut [0u32])]);
            assert_eq!(outcome.map(drop), expected, "{gpu}");
        }
    }
}
