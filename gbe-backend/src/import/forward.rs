//! Finds the buffer arguments that need no offset into their surface.
//!
//! An argument may point into the middle of an allocation. Its surface then starts with the
//! allocation, and every access adds the pointer's offset. But if the kernel only looks forward
//! from the pointer, and by whole dwords, the surface can start at the pointer itself.

use super::origin::{BLOCK_START, Origins};
use super::pointer::displacement;
use crate::llvm::{Block, Layout, Opcode, Value};
use gbe_codegen::ir::{Space, Surface};
use gen_binary::SURFACE_ALIGNMENT;
use rustc_hash::FxHashSet;

const ATOMIC_PREFIX: &str = "gen.atomic";
/// A step with no more bits than an address cannot wrap around, and so lead backwards.
const MAX_STEP_BITS: u32 = 48;
/// How far below an index its bound is looked for.
const MAX_DEPTH: u32 = 4;

/// The indices of the other buffer arguments. `orders` holds the blocks of every function.
pub fn arguments_with_offsets<'m>(
    layout: Layout<'m>,
    origins: &Origins<'m>,
    orders: &[Vec<Block<'m>>],
) -> FxHashSet<u16> {
    let mut indices = FxHashSet::default();
    for instruction in orders.iter().flatten().flat_map(|block| block.instructions()) {
        for pointer in instruction.operands().filter(|operand| operand.ty().is_pointer()) {
            if !pointer.is_constant()
                && let Some(Space::Surface(Surface::Argument(index))) = origins.space(pointer)
                && !keeps_to_later_dwords(layout, instruction)
            {
                indices.insert(index);
            }
        }
    }
    indices
}

/// If all uses of a pointer do, then any access that runs also shows that the pointer is aligned.
fn keeps_to_later_dwords<'m>(layout: Layout<'m>, instruction: Value<'m>) -> bool {
    use Opcode::*;
    let is_whole = |bytes: u64| bytes.is_multiple_of(SURFACE_ALIGNMENT.into());
    match instruction.opcode() {
        Some(LLVMLoad | LLVMStore) => instruction.alignment() >= SURFACE_ALIGNMENT,
        Some(LLVMGetElementPtr) if !instruction.ty().is_vector() => {
            let (constant, scaled) = displacement(layout, instruction);
            let is_forward = |&(index, stride): &(Value, u64)| {
                let bits = significant_bits(index, MAX_DEPTH);
                bits < index.ty().bits() && bits + bit_length(stride) <= MAX_STEP_BITS
            };
            is_whole(constant)
                && bit_length(constant) <= MAX_STEP_BITS
                && scaled.iter().all(|term| is_whole(term.1) && is_forward(term))
        }
        Some(LLVMCall) => instruction.callee().is_some_and(keeps_its_pointers),
        Some(LLVMPHI | LLVMSelect | LLVMAddrSpaceCast | LLVMFreeze | LLVMICmp | LLVMPtrToInt) => {
            true
        }
        _ => false,
    }
}

/// A subroutine's own instructions are looked at too, but its caller copies the structs it takes.
fn keeps_its_pointers(callee: Value) -> bool {
    if callee.is_declaration() {
        let name = callee.name();
        return name == BLOCK_START || name.starts_with(ATOMIC_PREFIX);
    }
    (0..).zip(callee.parameters()).all(|(index, _)| callee.by_value_type(index).is_none())
}

fn bit_length(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

/// How many of an integer's low bits may be set.
fn significant_bits(value: Value, depth: u32) -> u32 {
    use Opcode::*;
    let width = value.ty().bits();
    if width > u64::BITS || depth == 0 {
        return width;
    }
    if let Some(number) = value.as_integer() {
        return bit_length(number);
    }
    let of = |operand| significant_bits(value.operand(operand), depth - 1);
    let count = || value.operand(1).as_integer().map_or(width, |it| it.min(width.into()) as u32);
    let bits = match value.opcode() {
        Some(LLVMZExt | LLVMLShr | LLVMUDiv | LLVMFreeze) => of(0),
        Some(LLVMAnd | LLVMURem) => of(0).min(of(1)),
        Some(LLVMOr | LLVMXor) => of(0).max(of(1)),
        Some(LLVMAdd) => of(0).max(of(1)) + 1,
        Some(LLVMMul) => of(0) + of(1),
        Some(LLVMShl) => of(0) + count(),
        _ => width,
    };
    bits.min(width)
}
