//! One step of an instruction, with the function that carries it out.

use super::input::Input;
use crate::gpu::eu::gate::Gate;
use crate::gpu::thread::Thread;

/// Returns `false`, with only temporaries changed, if the instruction needs a slower way after all.
pub type Function = unsafe fn(&Micro, &mut Thread) -> bool;

/// A type that stands for a [`Function`], so that each can be compiled for each host.
pub trait Routine {
    fn run(micro: &Micro, thread: &mut Thread) -> bool;
}

/// The copy of a routine that uses the host's widest vectors.
#[derive(Clone, Copy)]
pub struct Compiled(Function);

impl Compiled {
    pub fn of<R: Routine>() -> Self {
        #[cfg(target_arch = "x86_64")]
        if crate::gpu::eu::host::has_avx2() {
            #[target_feature(enable = "avx2,fma,popcnt")]
            fn with_avx2<R: Routine>(micro: &Micro, thread: &mut Thread) -> bool {
                R::run(micro, thread)
            }
            return Self(with_avx2::<R>);
        }
        Self(R::run)
    }
}

/// A condition, as its answers for less, equal, greater and unordered: all ones or none.
#[derive(Clone, Copy, Default)]
pub struct Test {
    pub answers: [u32; 4],
    /// What to flip in integers so that a signed comparison serves.
    pub bias: u32,
}

#[derive(Clone, Copy)]
pub struct Micro {
    /// Absent for an instruction that has no fast way.
    pub(super) routine: Option<Compiled>,
    /// The instruction's place in its block.
    pub step: u32,
    pub(super) output: u16,
    pub gate: Gate,
    pub(super) test: Test,
    pub(super) inputs: [Input; 3],
}

impl Micro {
    /// One that leaves its instruction to the slower ways.
    pub fn declining(step: usize, gate: Gate) -> Self {
        let inputs = Default::default();
        Self { routine: None, step: step as u32, output: 0, gate, test: Test::default(), inputs }
    }

    /// Tells whether it has done its work.
    #[inline(always)]
    pub fn run(&self, thread: &mut Thread) -> bool {
        // SAFETY: `Compiled::of` has found the features that the function is compiled for.
        self.routine.is_some_and(|Compiled(function)| unsafe { function(self, thread) })
    }
}
