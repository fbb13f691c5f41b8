//! The micro-operations that move lanes between temporaries and operands that are not packed.

use std::marker::PhantomData;

use super::input::{Lane, chosen, lanes};
use super::micro::{Micro, Routine};
use crate::gpu::eu::float::{fixed_modes, selectable_modes};
use crate::gpu::thread::{FILE_BYTES, Thread};

/// Reads an element of `Step` for each lane, of which the input's type may be only the start.
pub struct Gather<Step, T, const N: usize>(PhantomData<(Step, T)>);

impl<Step: Lane, T: Lane, const N: usize> Routine for Gather<Step, T, N> {
    #[inline(always)]
    fn run(micro: &Micro, Thread { registers, .. }: &mut Thread) -> bool {
        let input = &micro.inputs[0];
        let elements: [Step; N] = Lane::load(registers, input.offset % FILE_BYTES as u16);
        let values =
            lanes(|lane| T::narrowed(elements[lane].widened()).adjusted(&input.adjustment));
        T::store::<N>(registers, micro.output, values);
        true
    }
}

/// Writes the low `BYTES` of each enabled lane's dword into the start of an element of `Step`.
pub struct Scatter<Step, const BYTES: usize, const N: usize>(PhantomData<Step>);

impl<Step: Lane, const BYTES: usize, const N: usize> Routine for Scatter<Step, BYTES, N> {
    #[inline(always)]
    fn run(micro: &Micro, thread: &mut Thread) -> bool {
        let (mask, _) = micro.gate.evaluate_by_lane(thread);
        let registers = &mut thread.registers;
        let output = micro.output % FILE_BYTES as u16;
        let values: [u32; N] = Lane::load(registers, micro.inputs[0].offset);
        let old: [Step; N] = Lane::load(registers, output);
        let own = u64::MAX >> (64 - 8 * BYTES);
        let merged = lanes(|lane| {
            let new = Step::narrowed(u64::from(values[lane]) & own | old[lane].widened() & !own);
            chosen(mask, lane, new, old[lane])
        });
        Step::store::<N>(registers, output, merged);
        true
    }
}

/// The input's offset is the number of the first element.
pub struct ReadAccumulator<const N: usize>;

impl<const N: usize> Routine for ReadAccumulator<N> {
    #[inline(always)]
    fn run(micro: &Micro, thread: &mut Thread) -> bool {
        let (mask, _) = micro.gate.evaluate_by_lane(thread);
        let input = &micro.inputs[0];
        let first = usize::from(input.offset).min(thread.accumulator.len() - N);
        let values =
            lanes(|lane| (thread.accumulator[first + lane] as u32).adjusted(&input.adjustment));
        u32::store::<N>(&mut thread.registers, micro.output, values);
        mask & !(thread.accumulator_defined >> first) == 0
    }
}

/// For floats. The output is the number of the first element.
pub struct WriteAccumulator<const N: usize>;

impl<const N: usize> Routine for WriteAccumulator<N> {
    #[inline(always)]
    fn run(micro: &Micro, thread: &mut Thread) -> bool {
        let (mask, _) = micro.gate.evaluate_by_lane(thread);
        let values: [u32; N] = Lane::load(&thread.registers, micro.inputs[0].offset);
        let first = usize::from(micro.output).min(thread.accumulator.len() - N);
        let elements: &mut [i64; N] =
            thread.accumulator[first..].first_chunk_mut().expect("it is within");
        *elements = lanes(|lane| {
            chosen::<u64>(mask, lane, values[lane].into(), elements[lane] as u64) as i64
        });
        thread.accumulator_defined |= mask << first;
        true
    }
}

/// The `or` into cr0.0 with which most kernels start.
pub struct AddModes;

impl Routine for AddModes {
    #[inline(always)]
    fn run(micro: &Micro, thread: &mut Thread) -> bool {
        let added = 0u32.adjusted(&micro.inputs[0].adjustment);
        let is_allowed = added & !selectable_modes(thread.family) == 0;
        if is_allowed {
            thread.control |= added | fixed_modes(thread.family);
        }
        is_allowed
    }
}

/// The `mov` into n0.0 before a barrier's message.
pub struct SetNotifications;

impl Routine for SetNotifications {
    #[inline(always)]
    fn run(micro: &Micro, thread: &mut Thread) -> bool {
        thread.notifications = 0u32.adjusted(&micro.inputs[0].adjustment);
        true
    }
}

/// The `mov` from a flag register to nowhere before a thread's end. The input's offset is its first bit.
pub struct TouchFlags;

impl Routine for TouchFlags {
    #[inline(always)]
    fn run(micro: &Micro, thread: &mut Thread) -> bool {
        thread.flags.read(micro.inputs[0].offset as u8);
        true
    }
}
