//! What an instruction needs from an EU: its pipe, for how long, and the registers it waits for.

use std::ops::Range;

use gen_device::Family;
use gen_isa::{
    Arf, AwaitedTokens, Decoded, Instruction, LONGEST_DISTANCE, MathFunction, Opcode, Operand,
    Options, Place, REGISTER_BYTES, REGISTER_COUNT, TOKEN_COUNT, Type,
};

use super::parameters::*;
use crate::base::lanes_of;
use crate::base::memory::LINE_BYTES;

/// Scoreboard entries after those of the general registers.
const FLAGS: u8 = REGISTER_COUNT as u8;
const ACCUMULATOR: u8 = FLAGS + 4;
const ADDRESS: u8 = ACCUMULATOR + 1;
/// Never written, so always ready.
const NOTHING: u8 = ADDRESS + 1;
/// Written, and never read.
const NOWHERE: u8 = NOTHING + 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    EitherPipe,
    /// Where the other does only math.
    FirstPipe,
    /// Only the second pipe does math and 64-bit types.
    SecondPipe,
    Send,
    Branch,
    Wait,
}

/// When each register's pending write lands.
pub struct Scoreboard {
    entries: [u64; 256],
    /// When each token's owner has read its sources, and when it has finished.
    tokens: [(u64, u64); TOKEN_COUNT],
    /// When the in-order instruction at each distance has finished. Distance 0 is always ready.
    pipe: [u64; LONGEST_DISTANCE as usize + 1],
}

impl Default for Scoreboard {
    fn default() -> Self {
        Self { entries: [0; _], tokens: [(0, 0); _], pipe: [0; _] }
    }
}

impl Scoreboard {
    #[inline]
    pub fn ready(&self, cost: &Cost) -> u64 {
        let time = |entry: u8| self.entries[usize::from(entry)];
        let short = cost.waits.into_iter().map(time).max().unwrap_or(0);
        match (&cost.annotated, cost.unit) {
            (Some(annotated), _) => short.max(self.awaited(annotated)),
            (None, Unit::Send) => {
                cost.message.iter().cloned().flatten().map(time).fold(short, u64::max)
            }
            _ => short,
        }
    }

    fn awaited(&self, Annotated { distance, awaited, .. }: &Annotated) -> u64 {
        let sources = lanes_of(awaited.sources.into()).map(|token| self.tokens[token].0);
        let results = lanes_of(awaited.results.into()).map(|token| self.tokens[token].1);
        sources.chain(results).fold(self.pipe[usize::from(*distance)], u64::max)
    }

    #[inline]
    pub fn record(&mut self, cost: &Cost, start: u64) {
        for (entry, latency) in cost.writes {
            self.entries[usize::from(entry)] = start + u64::from(latency);
        }
        let Some(annotated) = &cost.annotated else { return };
        let finish = start + u64::from(annotated.latency);
        if let Some(token) = annotated.own_token {
            let read = if cost.unit == Unit::Send { finish } else { start + cost.issue };
            self.tokens[usize::from(token)] = (read, finish);
        } else if annotated.is_in_order {
            self.pipe.copy_within(1..LONGEST_DISTANCE.into(), 2);
            self.pipe[1] = self.pipe[2].max(finish);
        }
    }

    pub fn record_response(&mut self, cost: &Cost, registers: u8, arrival: u64) {
        let first = usize::from(cost.message[2].start);
        if !cost.message[2].is_empty() {
            self.entries[first..first + usize::from(registers)].fill(arrival);
            if let Some(Annotated { own_token: Some(token), .. }) = cost.annotated {
                self.tokens[usize::from(token)].1 = arrival;
            }
        }
    }
}

/// With a software scoreboard, an instruction waits for what it names, whatever its registers.
struct Annotated {
    distance: u8,
    awaited: AwaitedTokens,
    own_token: Option<u8>,
    is_in_order: bool,
    /// Until it has finished, or a send has read its payload.
    latency: u8,
}

pub struct Cost {
    pub unit: Unit,
    /// How long it holds its pipe, and its thread.
    pub issue: u64,
    /// Its line of the instruction cache.
    pub line: u32,
    waits: [u8; 10],
    writes: [(u8, u8); 4],
    /// A send's two payloads and its response.
    message: [Range<u8>; 3],
    annotated: Option<Annotated>,
}

/// The first and last scoreboard entry of an operand.
fn entries(operand: Operand, lanes: u8) -> [u8; 2] {
    match operand.place {
        Place::Grf(_) => operand.grf_span(lanes).map_or([NOTHING; 2], |span| {
            [span.start, span.end - 1].map(|offset| (offset / REGISTER_BYTES) as u8)
        }),
        Place::Arf(Arf::Flag0, offset) => [FLAGS + offset / 2 % 2; 2],
        Place::Arf(Arf::Flag1, offset) => [FLAGS + 2 + offset / 2 % 2; 2],
        Place::Arf(Arf::Acc0 | Arf::Acc1, _) => [ACCUMULATOR; 2],
        Place::Arf(Arf::Address, _) | Place::Indirect { .. } => [ADDRESS; 2],
        _ => [NOTHING; 2],
    }
}

/// The pipe, the cycles on it, and the latency.
fn arithmetic(instruction: &Instruction, pipes: &Pipes) -> (Unit, u64, u64) {
    let Instruction { opcode, src, dst, .. } = *instruction;
    let lanes = u64::from(instruction.lanes);
    let execution = instruction.execution_type();
    if let Some(function) = instruction.function {
        let (cycles, latency) = match function {
            MathFunction::Pow | MathFunction::Fdiv => MATH_POWER,
            _ if function.is_integer() => MATH_INTEGER_DIVIDE,
            _ => pipes.math,
        };
        return (Unit::SecondPipe, cycles * lanes.div_ceil(8), latency);
    }
    let mut bytes = execution.bytes().max(dst.ty.bytes()) as u64;
    let is_scalar = |source: &Operand| !source.is_immediate() && source.lane_offset(1) == 0;
    if execution == Type::Hf
        && matches!(opcode, Opcode::Add | Opcode::Mul)
        && instruction.sources().iter().any(is_scalar)
    {
        // These lose the doubled rate of halves, which `mad` keeps.
        bytes = 4;
    }
    let mut cycles = (lanes * bytes).div_ceil(pipes.bytes).max(pipes.least_issue);
    if bytes == 4 && instruction.multiplies_dwords() {
        cycles *= 2;
    }
    if opcode.is_three_source() {
        // Two registers of one bank cannot be read in the same cycle.
        let [first, second, third] = src.map(|source| entries(source, 1)[0]);
        if third != NOTHING
            && second % 2 == third % 2
            && second != third
            && first != second
            && first != third
        {
            cycles += cycles / 2;
        }
    }
    if bytes == 8 {
        return (Unit::SecondPipe, cycles, WIDE_LATENCY);
    }
    (Unit::EitherPipe, cycles, pipes.latency)
}

impl Cost {
    /// `entry` is the offset at which the kernel starts.
    pub fn new(decoded: &Decoded, entry: u32, family: &Family) -> Self {
        let pipes = if family.alu.has_one_pipe { &ONE_PIPE } else { &TWO_PIPES };
        let instruction = &decoded.instruction;
        let Instruction { opcode, lanes, .. } = *instruction;
        let flag = FLAGS + (instruction.flag as u8 + instruction.first_lane / 16) % 4;
        let mut cost = Self {
            unit: Unit::Branch,
            issue: BRANCH_ISSUE,
            line: (decoded.offset as u32).wrapping_sub(entry) / LINE_BYTES as u32,
            waits: [NOTHING; 10],
            writes: [(NOWHERE, 0); 4],
            message: [0..0, 0..0, 0..0],
            annotated: None,
        };
        if instruction.predicate.is_some() {
            cost.waits[8] = flag;
        }
        let mut latency = 0;
        if opcode.is_send() {
            let descriptor = instruction.message();
            let lengths = descriptor
                .map_or([1; 3], |known| [known.payload, known.split_payload, known.response]);
            for (index, operand) in
                [instruction.src[0], instruction.src[1], instruction.dst].into_iter().enumerate()
            {
                let [first, _] = entries(operand, 1);
                cost.message[index] =
                    first..first + if operand.is_null() { 0 } else { lengths[index] };
            }
            cost.waits[9] = if descriptor.is_none() { ADDRESS } else { NOTHING };
            cost.unit = Unit::Send;
            latency = PAYLOAD_LATENCY + u64::from(lengths[0] + lengths[1]);
            cost.issue = pipes.least_issue;
        } else if opcode.is_arithmetic() {
            latency = cost.fill_arithmetic(instruction, flag, pipes);
            for (slots, &operand) in
                cost.waits.chunks_mut(2).zip([instruction.dst].iter().chain(instruction.sources()))
            {
                slots.copy_from_slice(&entries(operand, lanes));
            }
        } else if !opcode.is_branch() {
            cost.unit = if opcode == Opcode::Wait { Unit::Wait } else { Unit::Branch };
            cost.issue = pipes.least_issue;
        }
        if family.alu.has_one_pipe && cost.unit == Unit::EitherPipe {
            cost.unit = Unit::FirstPipe;
        }
        if family.has_software_scoreboard {
            cost.waits = cost.waits.map(|entry| if entry < FLAGS { NOTHING } else { entry });
            cost.annotated = Some(Annotated {
                distance: instruction.annotation.distance,
                awaited: instruction.awaited_tokens(),
                own_token: instruction.own_token().map(|token| token as u8),
                is_in_order: instruction.is_in_order(),
                latency: latency as u8,
            });
        }
        cost
    }

    /// Gives the cycles until a result in general registers is whole.
    fn fill_arithmetic(&mut self, instruction: &Instruction, flag: u8, pipes: &Pipes) -> u64 {
        let latency;
        (self.unit, self.issue, latency) = arithmetic(instruction, pipes);
        // The last of the result leaves the pipe this much after the first.
        let tail = self.issue - pipes.least_issue;
        let latency_of = |entry: u8| {
            let latency = match entry {
                ACCUMULATOR => pipes.accumulator_latency,
                FLAGS.. => pipes.flag_latency.max(latency),
                _ => latency,
            };
            (if entry == NOTHING { NOWHERE } else { entry }, (latency + tail) as u8)
        };
        let [first, last] = entries(instruction.dst, instruction.lanes);
        let flag = if instruction.writes_flag() { flag } else { NOTHING };
        let accumulator =
            if instruction.has(Options::ACCUMULATOR_WRITE) { ACCUMULATOR } else { NOTHING };
        self.writes = [first, last, flag, accumulator].map(latency_of);
        if instruction.reads_accumulator() {
            self.waits[9] = ACCUMULATOR;
        }
        latency + tail
    }
}
