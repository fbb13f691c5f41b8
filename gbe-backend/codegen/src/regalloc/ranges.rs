//! Where each register is live, along the blocks in layout order.
//!
//! A block's start and each of its instructions have a position. A position has two moments: the
//! even one reads and the odd one writes.

use crate::analysis::liveness::Liveness;
use crate::machine::{Inst, Program, VReg};
use smallvec::SmallVec;

/// The moments from `start` up to `end`, during which a register holds the result of one write.
pub struct Segment<'p> {
    pub vreg: VReg,
    pub start: u32,
    pub end: u32,
    pub source: Source<'p>,
}

pub enum Source<'p> {
    BlockStart,
    Write(&'p Inst),
    /// The whole block, for the sake of lanes that wait elsewhere.
    Parked,
}

/// Reports each register's segments in rising order. Those that are `kept_for_parked_lanes` follow
/// the thread's edges, and the others a lane's.
pub fn for_each_segment<'p>(
    program: &'p Program,
    liveness: &Liveness,
    kept_for_parked_lanes: impl Fn(VReg) -> bool,
    mut report: impl FnMut(Segment<'p>),
) {
    let mut ends: Vec<Option<u32>> = vec![None; program.storage.len()];
    let mut segments = Vec::new();
    let mut block_start = 0;
    let needs = program.flow.frontiers.needs_of_parked_lanes(liveness);
    for ((id, block), mut parked) in program.numbered_blocks().zip(needs) {
        let block_end = block_start + 2 * (block.len() as u32 + 1);
        parked.retain(|&number| kept_for_parked_lanes(VReg(number)));
        liveness.live_out(id).iter().for_each(|&number| ends[number as usize] = Some(block_end));
        for (index, inst) in block.iter().enumerate().rev() {
            let reading = block_start + 2 * (index as u32 + 1);
            for vreg in inst.dsts.iter().filter(|dst| !dst.merges).filter_map(|dst| dst.vreg) {
                let end = ends[vreg.index()].take().unwrap_or(reading + 2);
                segments.push(Segment {
                    vreg,
                    start: reading + 1,
                    end,
                    source: Source::Write(inst),
                });
            }
            // Its second half may read what its first half would have overwritten.
            for vreg in program.read_across_lanes(inst) {
                ends[vreg.index()].get_or_insert(reading + 2);
            }
            for vreg in inst.reads() {
                ends[vreg.index()].get_or_insert(reading + 1);
            }
        }
        for vreg in liveness.live_in(id).iter().map(|&number| VReg(number)) {
            let end = ends[vreg.index()].take().expect("what is live into a block is read");
            segments.push(Segment { vreg, start: block_start, end, source: Source::BlockStart });
        }
        let is_parked = |segment: &Segment<'_>| parked.binary_search(&segment.vreg.0).is_ok();
        segments.drain(..).rev().filter(|segment| !is_parked(segment)).for_each(&mut report);
        for vreg in parked.iter().map(|&number| VReg(number)) {
            report(Segment { vreg, start: block_start, end: block_end, source: Source::Parked });
        }
        block_start = block_end;
    }
}

/// The positions from the first to the last, both included.
pub type Range = (u32, u32);

/// The positions at which each register needs its bytes to itself. An instruction's results never
/// share with its sources, because its first half may write before its second half reads.
pub struct Ranges {
    of_vreg: Vec<SmallVec<[Range; 2]>>,
    pub liveness: Liveness,
}

impl Ranges {
    pub fn new(program: &Program) -> Ranges {
        let liveness = program.liveness();
        let mut of_vreg: Vec<SmallVec<[Range; 2]>> = vec![SmallVec::new(); program.storage.len()];
        let add = |segment: Segment<'_>| {
            let first = segment.start / 2;
            let last = (segment.end - 1) / 2;
            let ranges = &mut of_vreg[segment.vreg.index()];
            match ranges.last_mut() {
                Some(previous) if previous.1 + 1 >= first => previous.1 = last,
                _ => ranges.push((first, last)),
            }
        };
        for_each_segment(program, &liveness, |_| true, add);
        Ranges { of_vreg, liveness }
    }

    pub fn of(&self, vreg: VReg) -> &[Range] {
        &self.of_vreg[vreg.index()]
    }

    /// From the start of the first range to the end of the last, if the register is used.
    pub fn extent(&self, vreg: VReg) -> Option<Range> {
        Some((self.of(vreg).first()?.0, self.of(vreg).last()?.1))
    }

    pub fn all(&self) -> impl Iterator<Item = (VReg, Range)> + '_ {
        let vregs = (0..self.of_vreg.len() as u32).map(VReg);
        vregs.flat_map(|vreg| self.of(vreg).iter().map(move |&range| (vreg, range)))
    }

    pub fn overlap(&self, a: VReg, b: VReg) -> bool {
        let [a, b] = [a, b].map(|vreg| self.of(vreg));
        let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        few.iter().any(|&(first, last)| {
            many.get(many.partition_point(|range| range.1 < first)).is_some_and(|r| r.0 <= last)
        })
    }

    pub fn peak_pressure(&self, program: &Program) -> u32 {
        let positions = program.blocks.iter().map(|block| block.len() + 1).sum::<usize>();
        let mut changes = vec![0i64; positions + 1];
        for (vreg, (first, last)) in self.all() {
            changes[first as usize] += i64::from(program[vreg].bytes);
            changes[last as usize + 1] -= i64::from(program[vreg].bytes);
        }
        let levels = changes.iter().scan(0, |level, change| {
            *level += change;
            Some(*level as u32)
        });
        levels.max().unwrap_or(0)
    }
}

/// The most bytes that are live at once.
pub fn peak_pressure(program: &Program) -> u32 {
    Ranges::new(program).peak_pressure(program)
}
