//! Chooses whether the CPU or the GPU does a transfer, and by way of what memory.
//!
//! The CPU moves linear bytes as fast as the GPU, but must first wait for the launches that use
//! them. It is slower with tiles, and has other things to do.

use super::kinds::Command;
use super::mover::Mover;
use super::operand::Operand;
use super::transfer::{Source, Transfer};
use crate::core::device::CACHE_LINE_BYTES;
use crate::core::memory::view::View;
use crate::os::span::Span;
use drm_intel::{Layout, Tiling};
use std::sync::Arc;

/// From this size on, a transfer outlasts a round trip to the GPU.
const LARGE_BYTES: usize = 256 << 10;
/// Up to this size a second copy costs less than a wait. From it on, pinning pages pays.
const STAGED_BYTES: usize = 1 << 20;
const WAIT_NANOSECONDS: u64 = 100_000;
const BYTES_PER_NANOSECOND: u64 = 4;

/// What the queue knows of a transfer's place in it.
#[derive(Clone, Copy)]
pub struct Circumstances {
    /// The CPU could not start on it at once.
    pub is_held_up: bool,
    /// It may become several commands.
    pub may_split: bool,
    /// It may go through a buffer of the driver's, and a write may read its source at once.
    pub may_stage: bool,
}

/// Commands to run in place of a transfer, in order.
pub enum Route {
    Steps(Vec<Command>),
    /// The GPU uses the application's memory, so no other command may run beside these.
    InPlace(Vec<Command>),
}

/// Gives nothing if the CPU is to do it as it stands.
pub fn choose(transfer: &Transfer, circumstances: Circumstances, mover: &Mover) -> Option<Route> {
    let Circumstances { is_held_up, may_split, may_stage } = circumstances;
    let bytes = transfer.bytes();
    let saved = bytes as u64 / BYTES_PER_NANOSECOND + u64::from(is_held_up) * WAIT_NANOSECONDS;
    let steps = match transfer.operands().filter(|operand| operand.is_on_host()).count() {
        0 if (is_held_up || bytes >= LARGE_BYTES) && mover.pays(saved) => {
            vec![Command::Launch(mover.launch(transfer)?)]
        }
        1 if bytes > STAGED_BYTES && transfer.is_tiled() && may_split && mover.pays(saved) => {
            return in_place(transfer, mover).map(Route::InPlace);
        }
        1 if bytes <= STAGED_BYTES && is_held_up && may_stage && mover.pays(WAIT_NANOSECONDS) => {
            staged(transfer, mover)?
        }
        _ => return None,
    };
    Some(Route::Steps(steps))
}

fn staged(transfer: &Transfer, mover: &Mover) -> Option<Vec<Command>> {
    let Transfer { target, source: Source::Memory(source), region } = transfer else { return None };
    let region = *region;
    let buffer = mover.gpu.allocate_staging(transfer.bytes())?;
    let row_pitch = transfer.row_bytes();
    let slice_pitch = row_pitch * region[1];
    let layout = Layout { row_pitch, slice_pitch, tiling: Tiling::Linear, ..target.place.layout };
    let staging = Operand::own(&buffer, View::new(Span::of(&buffer), layout, [0; 3]));
    if source.is_on_host() {
        let launch = mover.launch(&Transfer::copy(target.clone(), staging.clone(), region))?;
        staging.place.copy_from(&source.place, region);
        return Some(vec![Command::Launch(launch)]);
    }
    let launch = mover.launch(&Transfer::copy(staging.clone(), source.clone(), region))?;
    let rest = Command::CopyPixels { target: target.clone(), source: staging, region };
    Some(vec![Command::Launch(launch), rest])
}

/// The last step is the CPU's, so the GPU has let go of the pages before anything else starts.
fn in_place(transfer: &Transfer, mover: &Mover) -> Option<Vec<Command>> {
    let Transfer { target, source: Source::Memory(source), region } = transfer else { return None };
    let import = |host: &Operand<View>| {
        let buffer = Arc::new(host.place.span.import(&mover.gpu.node)?);
        Some(Operand::own(&buffer, host.place.clone()))
    };
    let nothing = || Operand::host(Span::owned(Vec::new()));
    let wait = Command::Copy { target: nothing(), source: nothing() };
    if source.is_on_host() {
        let launch = mover.launch(&Transfer::copy(target.clone(), import(source)?, *region))?;
        return Some(vec![Command::Launch(launch), wait]);
    }
    // The GPU writes back whole cache lines, so it must share none with other data.
    let Layout { row_pitch, slice_pitch, .. } = target.place.layout;
    let row_bytes = transfer.row_bytes();
    let edges = target.place.address() | row_bytes | row_pitch | slice_pitch;
    if edges.is_multiple_of(CACHE_LINE_BYTES) {
        let launch = mover.launch(&Transfer::copy(import(target)?, source.clone(), *region))?;
        return Some(vec![Command::Launch(launch), wait]);
    }
    let &[width, height, 1] = region else { return None };
    if height < 3 || row_pitch != row_bytes || row_bytes < CACHE_LINE_BYTES {
        return None;
    }
    let rows = |target: &Operand<View>, first: usize, count: usize| {
        let [target, source] = [target, source].map(|it| it.with(it.place.starting_at_row(first)));
        Transfer::copy(target, source, [width, count, 1])
    };
    let inner = Command::Launch(mover.launch(&rows(&import(target)?, 1, height - 2))?);
    let mut steps = vec![inner];
    for edge in [0, height - 1] {
        steps.extend(staged(&rows(target, edge, 1), mover)?);
    }
    steps.sort_by_key(|step| !matches!(step, Command::Launch(_)));
    Some(steps)
}
