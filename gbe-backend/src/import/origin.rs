//! Traces each pointer to the memory that it points into.

use crate::llvm::{AddressSpace, Block, Opcode, Value};
use gbe_codegen::MAX_SURFACES;
use gbe_codegen::ir::{Space, Surface};
use gen_binary::controls::Controls;
use gen_binary::{ArgumentKind, Kernel};
use rustc_hash::FxHashMap;

const PRINTF_BUFFER: &str = "gen.printf_buffer";
pub const BLOCK_START: &str = "gen.block_start";
/// For constants, private memory, `printf` and addresses that have no surface of their own.
const OWN_SURFACES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    /// Null, undefined, or not reached yet.
    Nothing,
    In(Space),
    /// Only the address's tag tells.
    Anything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Origin {
    target: Target,
    /// A null constant may have been chosen instead, and its offset means nothing.
    may_be_null: bool,
    /// Nothing writes the memory while the kernel runs.
    read_only: bool,
}

impl Origin {
    const UNREACHED: Origin =
        Origin { target: Target::Nothing, may_be_null: false, read_only: true };

    fn of_space(space: Space) -> Origin {
        Origin { target: Target::In(space), may_be_null: false, read_only: false }
    }

    /// All that a pointer's type tells.
    fn of_type(pointer: Value) -> Origin {
        let space = pointer.ty().space();
        let target = match space {
            AddressSpace::Private => Target::In(Space::Private),
            AddressSpace::Local => Target::In(Space::Local),
            AddressSpace::Global | AddressSpace::Constant => Target::In(Space::Flat),
            AddressSpace::Generic => Target::Anything,
        };
        Origin { target, may_be_null: true, read_only: space == AddressSpace::Constant }
    }

    fn either(self, other: Origin) -> Origin {
        let target = match (self.target, other.target) {
            (Target::Nothing, only) | (only, Target::Nothing) => only,
            (a, b) if a == b => a,
            (Target::In(a), Target::In(b)) if a.alias_class() == b.alias_class() => {
                Target::In(Space::Flat)
            }
            _ => Target::Anything,
        };
        let may_be_null = self.may_be_null || other.may_be_null;
        Origin { target, may_be_null, read_only: self.read_only && other.read_only }
    }
}

/// Each buffer has a surface of its own, while the binding table has room.
fn of_arguments(kernel: &Kernel, controls: &Controls) -> impl Iterator<Item = Origin> {
    let images = kernel.arguments.iter().filter(|it| matches!(it.kind, ArgumentKind::Image { .. }));
    let mut surfaces = OWN_SURFACES + images.count();
    (0..).zip(&kernel.arguments).map(move |(index, argument)| {
        let says = |qualifier| argument.type_qualifiers.contains(qualifier);
        let read_only = match argument.kind {
            ArgumentKind::Global => says("const") && says("restrict"),
            ArgumentKind::Constant => true,
            ArgumentKind::Pipe(_) => false,
            ArgumentKind::Queue => return Origin::of_space(Space::Flat),
            ArgumentKind::Local { .. } => return Origin::of_space(Space::Local),
            _ => return Origin::of_space(Space::Private),
        };
        surfaces += 1;
        let space = if controls.stateless || surfaces > MAX_SURFACES as usize {
            Space::Flat
        } else {
            Space::Surface(Surface::Argument(index))
        };
        Origin { read_only, ..Origin::of_space(space) }
    })
}

pub struct Origins<'m>(FxHashMap<Value<'m>, Origin>);

impl<'m> Origins<'m> {
    /// `orders` holds the blocks of each subroutine, and last those of `function`, the kernel.
    pub fn trace(
        function: Value<'m>,
        kernel: &Kernel,
        orders: &[Vec<Block<'m>>],
        controls: &Controls,
    ) -> Origins<'m> {
        let mut origins =
            Origins(function.parameters().zip(of_arguments(kernel, controls)).collect());
        let instructions = orders.iter().rev().flatten().flat_map(|block| block.instructions());
        // Each pointer, with the argument that it stands for if it is a subroutine's parameter.
        let mut pointers: Vec<(Value<'m>, Option<Value<'m>>)> = Vec::new();
        for instruction in instructions {
            pointers.extend(instruction.ty().is_pointer().then_some((instruction, None)));
            let Some(callee) = instruction.callee().filter(|f| !f.is_declaration()) else {
                continue;
            };
            for (index, argument) in (0..).zip(instruction.arguments()) {
                if callee.by_value_type(index).is_some() {
                    origins.0.insert(callee.parameter(index), Origin::of_space(Space::Private));
                } else if argument.ty().is_pointer() {
                    pointers.push((callee.parameter(index), Some(argument)));
                }
            }
        }
        let mut changed = true;
        while changed {
            changed = false;
            for &(pointer, argument) in &pointers {
                let found = argument.map_or_else(|| origins.derive(pointer), |a| origins.get(a));
                // Origins only ever get vaguer, so this ends.
                let origin = found.either(origins.get(pointer));
                changed |= origins.0.insert(pointer, origin) != Some(origin);
            }
        }
        origins
    }

    fn get(&self, pointer: Value<'m>) -> Origin {
        if pointer.is_constant() {
            return self.derive(pointer);
        }
        self.0.get(&pointer).copied().unwrap_or(Origin::UNREACHED)
    }

    fn derive(&self, pointer: Value<'m>) -> Origin {
        use Opcode::*;
        let is_nothing =
            |value: Value| value.is_constant() && (value.is_undefined() || value.is_zero());
        let any_of = |skipped| {
            let choices = pointer.operands().skip(skipped).map(|choice| self.get(choice));
            choices.fold(Origin::UNREACHED, Origin::either)
        };
        match pointer.opcode() {
            _ if is_nothing(pointer) => Origin { may_be_null: true, ..Origin::UNREACHED },
            None if !pointer.is_variable() => Origin::of_type(pointer),
            None if pointer.ty().space() == AddressSpace::Local => Origin::of_space(Space::Local),
            None => Origin {
                read_only: pointer.is_read_only(),
                ..Origin::of_space(Space::Surface(Surface::Constants))
            },
            Some(LLVMAlloca) => Origin::of_space(Space::Private),
            // Null plus an integer is that integer as an address.
            Some(LLVMGetElementPtr) if is_nothing(pointer.operand(0)) => Origin::of_type(pointer),
            Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze) => {
                self.get(pointer.operand(0))
            }
            Some(LLVMPHI) => any_of(0),
            Some(LLVMSelect) => any_of(1),
            _ if pointer.callee().is_some_and(|callee| callee.name() == PRINTF_BUFFER) => {
                Origin::of_space(Space::Surface(Surface::Printf))
            }
            _ if pointer.callee().is_some_and(|callee| callee.name() == BLOCK_START) => {
                self.get(pointer.operand(0))
            }
            _ => Origin::of_type(pointer),
        }
    }

    /// `None` for a generic pointer that may be in any space.
    pub fn space(&self, pointer: Value<'m>) -> Option<Space> {
        match [self.get(pointer).target, Origin::of_type(pointer).target] {
            [Target::In(space), _] | [_, Target::In(space)] => Some(space),
            _ => None,
        }
    }

    pub fn is_read_only(&self, pointer: Value<'m>) -> bool {
        self.get(pointer).read_only
    }

    /// Whether the value is a pointer that is used through a 32-bit offset.
    pub fn has_offset(&self, value: Value<'m>) -> bool {
        value.ty().is_pointer() && self.space(value).is_some_and(|space| space != Space::Flat)
    }

    /// Whether two pointers are equal just when their offsets are.
    pub fn share_base(&self, a: Value<'m>, b: Value<'m>) -> bool {
        self.has_offset(a)
            && self.space(a) == self.space(b)
            && !(self.get(a).may_be_null || self.get(b).may_be_null)
    }
}
