//! What no call of the C API can bring about. A scheduler needs a GPU, so each test starts itself
//! again on the simulator.

use super::{Scheduler, Signal, Signals, Work};
use crate::core::callbacks::Callbacks;
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::device::Device;
use crate::os::span::Span;
use opencl_sys::*;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{env, thread};
use utests::stack::{self, DEFAULT_GPU, Target};

const INSIDE: &str = "CRULLER_TEST_INSIDE";
const PATIENCE: Duration = Duration::from_secs(60);

fn on_simulator(test: fn()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let installation = stack::build(&stack::profile_folder().unwrap()).unwrap();
    let target = Target::new(installation, "", Some(DEFAULT_GPU.into()));
    let mut command = target.command(env::current_exe().unwrap(), &[]);
    command.args(["--exact", thread::current().name().unwrap()]).env(INSIDE, "1");
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{output:?}");
}

#[test]
fn a_panic_fails_its_command_and_ends_every_wait() {
    on_simulator(|| {
        let node = drm_intel::Device::open(&Device::find().unwrap().adapter).unwrap();
        let engine = drm_intel::Engine::new(&node).unwrap();
        let (report, reports) = mpsc::channel();
        let on_error = Arc::new(move |message: &str| report.send(message.to_owned()).unwrap());
        let running =
            Scheduler::start(node, engine, Callbacks::new(Some(on_error)).unwrap()).unwrap();
        let scheduler = running.0.clone();
        let target = Span::owned(vec![0]);
        let copy = |bytes: &[u8], after: &[&Arc<Signal>]| {
            let source = Operand::host(Span::owned(bytes.into()));
            let work = Work::Cpu(Command::Copy { target: Operand::host(target.clone()), source });
            let mut session = scheduler.admit(&work).unwrap();
            let signal =
                session.add(work, Signals::from_iter(after.iter().copied().cloned()), None);
            session.end();
            signal
        };

        let gate = Signal::user();
        let too_long = copy(&[1, 2], &[&gate]);
        let follower = copy(&[3], &[&too_long]);
        let (finish, finished) = mpsc::channel();
        let waiter = running.0.clone();
        thread::spawn(move || {
            waiter.wait(&follower);
            finish.send(follower.status())
        });
        scheduler.finish_user_event(&gate, CL_COMPLETE).unwrap();

        let cancelled = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        assert_eq!(finished.recv_timeout(PATIENCE), Ok(cancelled));
        assert_eq!(too_long.status(), CL_OUT_OF_HOST_MEMORY);
        let reported = [(); 2].map(|()| reports.recv_timeout(PATIENCE).unwrap());
        assert_eq!(reported[0], "a command failed: a bug in the driver: an access left its span");
        assert!(reported[1].starts_with("a command did not run"));

        assert_eq!(copy(&[4], &[]).status(), CL_COMPLETE);
        assert_eq!(target.to_vec(), [4]);
    });
}
