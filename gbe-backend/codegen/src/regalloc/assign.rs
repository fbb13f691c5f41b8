//! Gives each register its bytes, in the order in which their ranges start.

use super::{banks::Banks, ranges::Ranges};
use crate::machine::{Program, REGISTER_BYTES, VReg};
use gen_isa::REGISTER_COUNT;
use std::{iter::repeat_n, ops::Range};

/// The registers that scalars are dealt among, if the file has twice as many to spare.
const SCALAR_REGISTERS: u32 = 12;

/// One bit for each word of each register.
type Occupancy = [u16; REGISTER_COUNT];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// The next style, with scalars dealt among several registers too: an instruction waits for
    /// every write to a register of which it uses any part.
    Airy,
    /// Rotates through the file, so that a write seldom waits for an earlier read of its register,
    /// and keeps the factors of a `mad` in different banks.
    Spread,
    /// Packs from both ends, with natural alignment, to leave the fewest gaps.
    Tight,
}

/// Gives each register's byte in the file, or nothing if one finds no room.
pub fn run(program: &Program, tuples: &[Vec<VReg>], registers: Range<u32>) -> Option<Vec<u32>> {
    let ranges = Ranges::new(program);
    let vregs: Vec<VReg> = program.vregs().collect();
    let mut is_tied = vec![false; vregs.len()];
    tuples.iter().flatten().for_each(|member| is_tied[member.index()] = true);
    let mut pinned: Vec<_> = ranges.all().filter(|&(vreg, _)| program[vreg].pinned).collect();
    pinned.sort_by_key(|&(_, range)| range);
    let is_free = |vreg: VReg| !is_tied[vreg.index()] && !program[vreg].pinned;
    let singles = vregs.chunks(1).filter(|single| is_free(single[0]));
    let mut bundles: Vec<(u32, &[VReg])> = (singles.chain(tuples.iter().map(Vec::as_slice)))
        .filter_map(|bundle| {
            Some((bundle.iter().filter_map(|&v| ranges.extent(v)).min()?.0, bundle))
        })
        .collect();
    bundles.sort_by_key(|&(start, bundle)| (program[bundle[0]].fixed.is_none(), start));

    let used = ranges.peak_pressure(program).div_ceil(REGISTER_BYTES);
    let has_room = used + 2 * SCALAR_REGISTERS <= registers.len() as u32;
    let mut styles =
        has_room.then_some(Style::Airy).into_iter().chain([Style::Spread, Style::Tight]);
    styles.find_map(|style| {
        let places = program.storage.iter().map(|storage| storage.fixed).collect();
        let mut file = File {
            program,
            ranges: &ranges,
            banks: Banks::new(program, tuples),
            pinned: &pinned,
            style,
            registers: registers.clone(),
            places,
            live: Vec::new(),
            next: registers.start,
            scalars: 0,
        };
        bundles.iter().try_for_each(|&(start, bundle)| file.place(start, bundle))?;
        Some(file.places.into_iter().map(Option::unwrap_or_default).collect())
    })
}

struct File<'a> {
    program: &'a Program,
    ranges: &'a Ranges,
    banks: Banks,
    /// In order of time. They take turns, so their ends are in order too.
    pinned: &'a [(VReg, (u32, u32))],
    style: Style,
    registers: Range<u32>,
    places: Vec<Option<u32>>,
    /// The placed registers whose last range has not ended, with their first byte and that end.
    live: Vec<(VReg, u32, u32)>,
    /// Where the search starts in the spread style.
    next: u32,
    /// How many small values have been placed.
    scalars: u32,
}

/// The bits of a register that `bytes` from byte `place` cover, up to the register's end.
fn words(place: u32, bytes: u32) -> u16 {
    (((1u32 << (bytes.min(REGISTER_BYTES) / 2)) - 1) << (place % REGISTER_BYTES / 2)) as u16
}

fn registers(place: u32, bytes: u32) -> Range<usize> {
    (place / REGISTER_BYTES) as usize..(place + bytes).div_ceil(REGISTER_BYTES) as usize
}

impl File<'_> {
    fn place(&mut self, start: u32, bundle: &[VReg]) -> Option<()> {
        self.live.retain(|&(_, _, last)| last >= start);
        let storage = self.program[bundle[0]];
        let mut place = match storage.fixed {
            Some(place) => place,
            None if storage.bytes < REGISTER_BYTES => self.find_words(bundle[0])?,
            None => self.find_registers(bundle)? * REGISTER_BYTES,
        };
        for &member in bundle {
            self.places[member.index()] = Some(place);
            self.banks.settle(member, place);
            self.live.extend(self.ranges.extent(member).map(|(_, last)| (member, place, last)));
            place += self.program[member].bytes;
        }
        Some(())
    }

    fn occupancy(&self, vreg: VReg) -> Occupancy {
        let mut taken = [0; REGISTER_COUNT];
        let live = self.live.iter().filter(|live| self.ranges.overlap(vreg, live.0));
        let pinned = self.ranges.of(vreg).iter().flat_map(|&(first, last)| {
            let later = &self.pinned[self.pinned.partition_point(|other| other.1.1 < first)..];
            let met = later.iter().take_while(move |other| other.1.0 <= last);
            met.filter_map(|other| Some((other.0, self.program[other.0].fixed?)))
        });
        for (other, place) in live.map(|live| (live.0, live.1)).chain(pinned) {
            let bytes = self.program[other].bytes;
            taken[registers(place, bytes)].iter_mut().for_each(|bits| *bits |= words(place, bytes));
        }
        taken
    }

    /// Small values share registers, at the top of the file.
    fn find_words(&mut self, vreg: VReg) -> Option<u32> {
        let taken = self.occupancy(vreg);
        let storage = self.program[vreg];
        let gap_in = |register: u32| {
            let mut places = (0..REGISTER_BYTES).step_by(storage.align as usize);
            let gap =
                places.find(|&at| taken[register as usize] & words(at, storage.bytes) == 0)?;
            Some(register * REGISTER_BYTES + gap)
        };
        let downwards = || self.registers.clone().rev();
        let started = downwards().filter(|&register| taken[register as usize] != 0);
        let dealt = (self.scalars..self.scalars + SCALAR_REGISTERS)
            .filter(|_| self.style == Style::Airy)
            .map(|turn| self.registers.end - 1 - turn % SCALAR_REGISTERS);
        let place = dealt.chain(started).chain(downwards()).find_map(gap_in);
        self.scalars += 1;
        place
    }

    fn find_registers(&mut self, bundle: &[VReg]) -> Option<u32> {
        let sizes = || bundle.iter().map(|&member| self.program[member].bytes / REGISTER_BYTES);
        let size = sizes().min()?;
        let count: u32 = sizes().sum();
        let taken: Vec<Occupancy> = bundle.iter().map(|&member| self.occupancy(member)).collect();
        let fits = |&first: &u32| {
            let owners =
                taken.iter().zip(sizes()).flat_map(|(taken, size)| repeat_n(taken, size as usize));
            first + count <= self.registers.end
                && owners.zip(first as usize..).all(|(taken, register)| taken[register] == 0)
        };
        if self.style == Style::Tight {
            let mut aligned = self.registers.clone().filter(|first| first % size == 0);
            let is_ordinary = count * REGISTER_BYTES <= 4 * self.program.simd;
            return if is_ordinary { aligned.rfind(fits) } else { aligned.find(fits) };
        }
        let Range { start, end } = self.registers;
        let rotation = || (self.next..end).chain(start..self.next).filter(fits);
        let bank = self.banks.preferred(self.program, bundle);
        let first = rotation().find(|first| bank.is_none_or(|bank| first % 2 == bank));
        let first = first.or_else(|| rotation().next())?;
        self.next = first + count;
        Some(first)
    }
}
