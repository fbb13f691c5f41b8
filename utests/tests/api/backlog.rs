//! Deep queues of slow launches, on a simulator whose slowed clock brings i915's limits near.

use crate::support::*;
use libc::{fstat, ioctl, major};
use std::thread;

const CHURN: &str = "kernel void churn(global uint *x, uint turns) {
    uint value = x[get_global_id(0)];
    for (uint turn = 0; turn < turns; turn++) value = value * value + 1;
    x[get_global_id(0)] = value;
}";

fn churned(turns: u32) -> u32 {
    (0..turns).fold(2, |value: u32, _| value.wrapping_mul(value).wrapping_add(1))
}

/// A context of its own, with a kernel whose time follows its argument.
struct Churn {
    device: Device,
    kernel: Kernel,
    memory: Buffer<u32>,
}

impl Churn {
    fn new() -> Churn {
        let device = Device::open().unwrap();
        let kernel = device.build(CHURN, "").unwrap().kernel("churn").unwrap();
        Churn { memory: device.buffer(&[2; 16]).unwrap(), kernel, device }
    }

    fn enqueue(&self, launches: u32, turns: u32) {
        set_step(self.kernel.raw(), self.memory.raw(), turns);
        for _ in 0..launches {
            assert_eq!(launch_unobserved(self.device.queue(), self.kernel.raw(), 16), CL_SUCCESS);
        }
    }

    fn expect(&self, turns: u32) {
        assert_eq!(read(&self.memory), [churned(turns); 16]);
    }
}

/// Runs the test on a clock at which its last launch takes this long, and checks that it does.
fn run_slowed(test: &Isolated, gpu: &str, milliseconds: u64) {
    let report = tempfile::NamedTempFile::new().unwrap();
    let flags = ["--gpu", gpu, "--timing", "--report", report.path().to_str().unwrap()];
    let megahertz: u64 = test.run(&flags).trim().parse().unwrap();
    let cycles = stack::Report::read(report.path()).unwrap().launches.last().unwrap().cycles;
    let slowdown = (milliseconds * 1000 * megahertz / cycles.unwrap()).to_string();
    test.run(&[&flags[..], &["--slow-clock", &slowdown]].concat());
}

fn print_clock() {
    let megahertz: cl_uint = query!(clGetDeviceInfo(device().id(), CL_DEVICE_MAX_CLOCK_FREQUENCY));
    println!("{megahertz}");
}

#[test]
fn three_hundred_launches_of_35_ms_complete() {
    let test = isolated(|| {
        let churn = Churn::new();
        churn.enqueue(300, 1);
        churn.expect(300);
        print_clock();
    });
    thread::scope(|scope| {
        for gpu in ["hsw", "bdw", "skl"] {
            let test = &test;
            scope.spawn(move || run_slowed(test, gpu, 35));
        }
    });
}

#[test]
fn a_quick_kernel_that_an_argument_makes_slow_is_not_trusted() {
    let test = isolated(|| {
        let churn = Churn::new();
        churn.enqueue(20, 0);
        churn.expect(0);
        churn.enqueue(20, 5000);
        churn.expect(100_000);
        print_clock();
    });
    run_slowed(&test, "hsw", 200);
}

#[test]
fn contexts_share_one_budget() {
    let test = isolated(|| {
        let churns = [(); 5].map(|()| Churn::new());
        churns.iter().for_each(|churn| churn.enqueue(1, 1));
        churns.iter().for_each(|churn| churn.expect(1));
        churns.iter().for_each(|churn| churn.enqueue(4, 1));
        churns.iter().for_each(|churn| churn.expect(5));
        print_clock();
    });
    run_slowed(&test, "hsw", 200);
}

#[test]
fn a_reset_fails_the_launches_that_were_held_back() {
    let test = isolated(|| {
        let churn = Churn::new();
        let gate = user_event();
        let queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let kernel = step_kernel();
        let memory = buffer(&[1u32]);
        set_step(kernel.raw(), memory.raw(), 0);
        let events = [(); 9].map(|()| launch(queue, kernel.raw(), 1, &[gate]).unwrap());
        check!(clSetUserEventStatus(gate, CL_COMPLETE));
        check!(clFinish(queue), CL_OUT_OF_RESOURCES);
        assert_eq!(events.map(status_of), [CL_OUT_OF_RESOURCES; 9]);
        churn.enqueue(9, 1);
        churn.expect(9);
    });
    assert_eq!(test.run(&["--fault", "reset@1"]), "");
}

#[test]
fn work_does_not_outlive_its_process_where_linux_can_cancel_it() {
    const DRM_MAJOR: u32 = 226;
    const CONTEXT_GETPARAM: libc::c_ulong = 0xc018_6474;
    const PERSISTENCE: u64 = 0xb;
    let test = isolated(|| {
        step_once();
        for entry in std::fs::read_dir("/proc/self/fd").unwrap().flatten() {
            let file = entry.file_name().to_str().unwrap().parse().unwrap();
            // SAFETY: zeroes are a valid status.
            let mut status = unsafe { std::mem::zeroed() };
            let is_node =
                call!(fstat(file, &mut status)) == 0 && major(status.st_rdev) == DRM_MAJOR;
            let mut first_context = [1, PERSISTENCE, u64::MAX];
            if is_node && call!(ioctl(file, CONTEXT_GETPARAM, &raw mut first_context)) == 0 {
                println!("persistent: {}", first_context[2]);
            }
        }
    });
    assert_eq!(test.run(&["--gpu", "skl"]), "persistent: 0\n");
    assert_eq!(test.run(&["--gpu", "bdw"]), "persistent: 1\n");
}
