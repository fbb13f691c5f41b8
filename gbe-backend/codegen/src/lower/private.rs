//! Places private memory in one surface. Each thread slot has a stretch of it, in which the lanes'
//! dwords alternate, so that lanes using one offset touch one cache line. Large
//! variables have a stretch for each work-item instead.

use crate::ir::Sign::Unsigned;
use crate::ir::{Alu, Function, Input, Op, Operand, Space, Surface, Type};
use crate::opt::builder::{Builder, rewrite_blocks};

/// Above this, a stretch for each of 512 thread slots would come to over 256 MiB at SIMD16.
const MOST_INTERLEAVED_BYTES: u32 = 32 << 10;

/// The bytes of private variables that each work-item has. One of the two is 0.
#[derive(Clone, Copy, Default)]
pub struct Variables {
    pub interleaved_bytes: u32,
    pub large_bytes: u32,
}

impl Variables {
    pub fn of(functions: &[Function]) -> Variables {
        match most_private_bytes(functions) {
            bytes @ ..=MOST_INTERLEAVED_BYTES => {
                Variables { interleaved_bytes: bytes.next_multiple_of(4), large_bytes: 0 }
            }
            bytes => Variables { interleaved_bytes: 0, large_bytes: bytes.next_multiple_of(64) },
        }
    }
}

fn most_private_bytes(functions: &[Function]) -> u32 {
    functions.iter().map(|function| function.private_bytes).max().unwrap_or(0)
}

/// A kernel and its subroutines must agree on the size of a thread's stretch.
pub fn share_private_memory(functions: &mut [Function]) {
    let bytes = most_private_bytes(functions);
    functions.iter_mut().for_each(|function| function.private_bytes = bytes);
}

/// Moves large variables to where the work-item's ids say, so that their memory follows the size
/// of a walker and not that of the GPU.
pub fn place_by_work_item(function: &mut Function, item_bytes: u32) {
    function.private_bytes = 0;
    rewrite_blocks(function, |b, insts| {
        // The entry block comes first, and the others share what it computes.
        let start = work_items_start(b, item_bytes);
        for mut inst in insts {
            b.update(&mut inst);
            if let Op::Load(access) | Op::Store(access) = &mut inst.op
                && access.space == Space::Private
            {
                inst.args[0] = b.binary(Alu::Add, start, inst.args[0]);
                access.space = Space::Surface(Surface::Private);
            }
            b.keep(inst);
        }
    });
}

fn work_items_start(b: &mut Builder<'_>, item_bytes: u32) -> Operand {
    let mut group_start = b.build(Op::Input(Input::PrivateStart), Type::I32, &[]);
    let mut item = Operand::i32(0);
    for axis in (0..3).rev() {
        let [group, stride, size] = [
            Op::GroupId(axis),
            Op::Input(Input::PrivateStride(axis)),
            Op::Input(Input::LocalSize(axis)),
        ]
        .map(|op| b.build(op, Type::I32, &[]));
        let skipped = b.binary(Alu::Mul, group, stride);
        group_start = b.binary(Alu::Add, group_start, skipped);
        let id = b.build(Op::LocalId(axis), Type::I16, &[]);
        let id = b.resize(id, Type::I32, Unsigned);
        let rows = b.binary(Alu::Mul, item, size);
        item = b.binary(Alu::Add, rows, id);
    }
    let within = b.immediate(Alu::Mul, item, item_bytes);
    b.binary(Alu::Add, group_start, within)
}

/// No access may cross a dword boundary, which merging has seen to. Each lane gets `more` bytes
/// after its variables.
pub fn interleave_private_memory(function: &mut Function, simd: u32, more: u32) {
    if !function.insts().any(|inst| inst.op.space() == Some(Space::Private)) {
        function.private_bytes = more;
        return;
    }
    function.private_bytes = function.private_bytes.next_multiple_of(4).max(4) + more;
    let thread_bytes = u64::from(function.private_bytes) * u64::from(simd);
    rewrite_blocks(function, |b, insts| {
        // The entry block comes first, and the others share what it computes.
        let slot = b.build(Op::ThreadSlot, Type::I32, &[]);
        let thread_start = b.immediate(Alu::Mul, slot, thread_bytes);
        let lane = b.build(Op::LaneId, Type::I16, &[]);
        let lane = b.resize(lane, Type::I32, Unsigned);
        let lane_offset = b.immediate(Alu::Mul, lane, 4u32);
        let start = b.binary(Alu::Add, thread_start, lane_offset);
        for mut inst in insts {
            b.update(&mut inst);
            if let Op::Load(access) | Op::Store(access) = &mut inst.op
                && access.space == Space::Private
            {
                inst.args[0] = spread(b, start, inst.args[0], access.align, simd);
                access.space = Space::Surface(Surface::Private);
            }
            b.keep(inst);
        }
    });
}

/// The address of the lane's byte `offset`, given that of its first.
fn spread(b: &mut Builder<'_>, start: Operand, offset: Operand, align: u32, simd: u32) -> Operand {
    // A constant term stays outermost, so that neighbouring elements share the rest.
    let terms = b
        .arguments(offset, Alu::Add)
        .filter(|terms| terms.1.bits().is_some_and(|constant| constant % 4 == 0));
    let terms = terms.map_or(vec![offset], |(rest, constant)| vec![rest, constant]);
    terms.into_iter().fold(start, |address, term| {
        let byte = b.immediate(Alu::And, term, if align >= 4 { 0u32 } else { 3 });
        let dword = b.binary(Alu::Xor, term, byte);
        let row = b.immediate(Alu::Mul, dword, simd);
        let place = b.binary(Alu::Or, row, byte);
        b.binary(Alu::Add, address, place)
    })
}
