//! From an optimised LLVM kernel to Gen IR.
//!
//! Each LLVM value becomes a list of scalar *parts*: the lanes of a vector, the members of an
//! aggregate, or the 64-bit limbs of a wide integer. An integer of an odd width lives in the next
//! larger type, with zeros above it.

// Layer: Gen IR for scalars and strings of bits
mod bits;
mod emit;
mod integer;
mod long_rows;
mod wide;

// Layer: pointers, and the memory that they reach
mod data;
mod forward;
mod memory;
mod origin;
mod pointer;

// Layer: the other instructions and values of LLVM
mod call;
mod float;
mod image;
mod probe;
mod subroutine;
mod texel;
mod variable;
mod vector;

pub use data::Data;

use crate::calls::{Bindings, callees_first};
use crate::describe::Tables;
use crate::error::{Error, Result, Unsupported};
use crate::llvm::{Block, Layout, Module, Opcode, Value, ValueKind};
use emit::{Emitter, Parts, Sign, part_types};
use gbe_codegen::ir::{self, BlockId, Edge, Location, Operand, Terminator};
use gen_binary::controls::Controls;
use gen_binary::{Description, Kernel};
use gen_device::Family;
use origin::Origins;
use rustc_hash::{FxHashMap, FxHashSet};
use subroutine::Subroutine;

struct Importer<'m> {
    emit: Emitter,
    family: &'m Family,
    layout: Layout<'m>,
    data: &'m Data<'m>,
    origins: Origins<'m>,
    /// The buffer arguments whose surfaces may start before them.
    arguments_with_offsets: FxHashSet<u16>,
    kernel: &'m Kernel,
    /// The index of each of the kernel's parameters.
    argument_indices: FxHashMap<Value<'m>, u16>,
    has_spare_sampler: bool,
    /// A fence or barrier that may have `CLK_IMAGE_MEM_FENCE`.
    image_fence: Option<Value<'m>>,
    bindings: Bindings<'m>,
    /// Those imported so far.
    subroutines: FxHashMap<Value<'m>, Subroutine>,
    /// Where the structs lie that subroutines take by value, by parameter.
    copies: FxHashMap<Value<'m>, u32>,
    /// The block through which a subroutine returns.
    exit: Option<BlockId>,
    /// The names that locations refer to.
    files: Vec<String>,
    description: Description,
    blocks: FxHashMap<Block<'m>, BlockId>,
    parts: FxHashMap<Value<'m>, Parts>,
    /// Beside its address, the 32-bit offset of a pointer into a known surface or space.
    offsets: FxHashMap<Value<'m>, Operand>,
    /// Pointers into structs that are read straight from the arguments: which, and how far in.
    argument_fields: FxHashMap<Value<'m>, (u16, u32)>,
    local_variables: FxHashMap<Value<'m>, u32>,
    /// What is being imported, for errors.
    place: Value<'m>,
}

pub struct Imported {
    /// The subroutines, and then the kernel.
    pub functions: Vec<ir::Function>,
    /// The names that their locations refer to.
    pub files: Vec<String>,
    pub description: Description,
}

pub fn kernel(
    module: &Module,
    source: Value,
    kernel: &Kernel,
    data: &Data,
    family: &Family,
    controls: &Controls,
) -> Result<Imported> {
    let sources = callees_first(source);
    let orders: Vec<Vec<Block>> = sources.iter().map(|&source| reverse_postorder(source)).collect();
    let origins = Origins::trace(source, kernel, &orders, controls);
    let arguments_with_offsets = if gen_binary::takes_inner_pointers(family) {
        forward::arguments_with_offsets(module.layout(), &origins, &orders)
    } else {
        FxHashSet::default()
    };
    let Tables { files, description } = Tables::of(source);
    let mut importer = Importer {
        emit: Emitter::new(&kernel.name, family),
        family,
        layout: module.layout(),
        data,
        origins,
        arguments_with_offsets,
        kernel,
        argument_indices: source.parameters().zip(0..).collect(),
        has_spare_sampler: image::has_spare_sampler(kernel, &sources),
        image_fence: None,
        bindings: Bindings::under(source),
        subroutines: FxHashMap::default(),
        copies: FxHashMap::default(),
        exit: None,
        files,
        description,
        blocks: FxHashMap::default(),
        parts: FxHashMap::default(),
        offsets: FxHashMap::default(),
        argument_fields: FxHashMap::default(),
        local_variables: FxHashMap::default(),
        place: source,
    };
    let mut functions = Vec::new();
    for (&function, order) in sources.iter().zip(&orders) {
        importer.function(function, order)?;
        debug_assert_eq!(importer.emit.function.verify(), Ok(()));
        let mut next = Emitter::new(&kernel.name, family);
        next.function.local_bytes = importer.emit.function.local_bytes;
        let private_end = importer.emit.function.private_bytes;
        importer.subroutines.insert(function, Subroutine { index: functions.len(), private_end });
        functions.push(std::mem::replace(&mut importer.emit, next).function);
    }
    importer.check_image_fence(&functions)?;
    Ok(Imported { functions, files: importer.files, description: importer.description })
}

/// An order in which definitions come before their uses.
fn reverse_postorder(function: Value) -> Vec<Block> {
    let entry = function.blocks().next();
    entry.map_or(Vec::new(), |entry| gbe_codegen::walk::reverse_postorder(entry, Block::successors))
}

impl<'m> Importer<'m> {
    fn unsupported<T>(&self, what: Unsupported) -> Result<T> {
        Err(Error::at(self.place, what))
    }

    fn function(&mut self, source: Value<'m>, order: &[Block<'m>]) -> Result<()> {
        self.place = source;
        self.offsets.clear();
        self.emit.function.private_bytes = self.private_start(source);
        self.exit = (!source.is_kernel()).then(|| self.exit_block(source));
        if source.is_kernel() {
            self.arguments(source)?;
        } else {
            self.parameters(source)?;
            self.emit.function.is_subroutine = true;
            self.emit.function.name = source.name();
        }
        self.blocks.insert(order[0], BlockId::ENTRY);
        order[1..].iter().for_each(|&block| self.declare_block(block));
        order.iter().try_for_each(|&block| self.block(block))
    }

    /// Gives the instructions from `first` on the line of the one being imported.
    fn note_line(&mut self, first: usize) {
        let line = self.place.line();
        if line != 0 {
            let name = self.place.file();
            let file = self.files.iter().position(|known| *known == name).unwrap_or_else(|| {
                self.files.push(name);
                self.files.len() - 1
            });
            let location = u16::try_from(file).map(|file| Location { file, line });
            for inst in &mut self.emit.function[self.emit.block].insts[first..] {
                inst.location = location.unwrap_or_default();
            }
        }
    }

    fn declare_block(&mut self, block: Block<'m>) {
        let id = self.emit.function.add_block();
        self.blocks.insert(block, id);
        for phi in block.phis() {
            let mut parameter = |ty| Operand::from(self.emit.function.add_param(id, ty));
            self.parts.insert(phi, part_types(phi.ty()).into_iter().map(&mut parameter).collect());
            if self.origins.has_offset(phi) {
                self.offsets.insert(phi, parameter(ir::Type::I32));
            }
        }
    }

    fn block(&mut self, block: Block<'m>) -> Result<()> {
        self.emit.block = self.blocks[&block];
        let last = block.terminator();
        for instruction in block.instructions().skip_while(|phi| phi.is(Opcode::LLVMPHI)) {
            self.place = instruction;
            if instruction == last {
                let terminator = self.terminator(block)?;
                self.emit.function[self.emit.block].terminator = terminator;
            } else if !self.argument_fields.contains_key(&instruction) {
                let start = self.emit.block;
                let first = self.emit.function[start].insts.len();
                let parts = self.operation(instruction)?;
                self.parts.insert(instruction, parts);
                self.note_line(if self.emit.block == start { first } else { 0 });
            }
        }
        Ok(())
    }

    fn terminator(&mut self, block: Block<'m>) -> Result<Terminator> {
        let last = block.terminator();
        Ok(match block.successors().collect::<Vec<_>>()[..] {
            [] => self.exit.map_or(Ok(Terminator::Return), |exit| self.leave(last, exit))?,
            [target] if last.is(Opcode::LLVMBr) => Terminator::Jump(self.edge(block, target)?),
            [yes, no] if last.is(Opcode::LLVMBr) => {
                let condition = self.scalar(last.operand(0))?;
                Terminator::Branch(condition, [self.edge(block, yes)?, self.edge(block, no)?])
            }
            _ => return self.unsupported(Unsupported::ComputedJump),
        })
    }

    fn edge(&mut self, from: Block<'m>, to: Block<'m>) -> Result<Edge> {
        let mut edge = Edge::to(self.blocks[&to]);
        for phi in to.phis() {
            let (_, value) =
                phi.incoming().find(|choice| choice.0 == from).expect("a phi is complete");
            edge.args.extend(self.parts(value)?);
            if self.origins.has_offset(phi) {
                edge.args.push(self.pointer(value)?.offset);
            }
        }
        Ok(edge)
    }

    /// Constants are worked out afresh at each use, which they then dominate.
    fn parts(&mut self, value: Value<'m>) -> Result<Parts> {
        let ty = value.ty();
        match value.kind() {
            _ if !value.is_constant() => Ok(self.parts[&value].clone()),
            _ if value.is_undefined() || value.is_zero() => Ok(emit::zeros(ty)),
            ValueKind::LLVMConstantExprValueKind => self.operation(value),
            ValueKind::LLVMGlobalVariableValueKind => self.variable(value),
            _ if value.is_number() => {
                let limbs = (0..).step_by(64).zip(part_types(ty));
                let limb = |(start, part)| {
                    Operand::constant(part, value.bit_field(start, (ty.bits() - start).min(64)))
                };
                Ok(limbs.map(limb).collect())
            }
            _ if ty.member_count().is_some() => {
                let mut parts = Parts::new();
                for member in (0..).map_while(|index| value.member(index)) {
                    parts.extend(self.parts(member)?);
                }
                Ok(parts)
            }
            _ => self.unsupported(Unsupported::CodePointer),
        }
    }

    fn scalar(&mut self, value: Value<'m>) -> Result<Operand> {
        Ok(self.parts(value)?[0])
    }

    /// Calls `lane` with the parts that each of `values` has in each lane of `result`. A scalar
    /// serves every lane.
    fn by_lane(
        &mut self,
        result: Value<'m>,
        values: &[Value<'m>],
        mut lane: impl FnMut(&mut Emitter, &[&[Operand]]) -> Option<Parts>,
    ) -> Result<Parts> {
        let inputs = values.iter().map(|&value| self.parts(value)).collect::<Result<Vec<_>>>()?;
        let mut parts = Parts::new();
        for index in 0..result.ty().lanes() as usize {
            let lanes = values.iter().zip(&inputs).map(|(value, parts)| {
                let count = value.ty().lanes() as usize;
                let size = parts.len() / count;
                &parts[index % count * size..][..size]
            });
            match lane(&mut self.emit, &lanes.collect::<smallvec::SmallVec<[_; 3]>>()) {
                Some(lane) => parts.extend(lane),
                None => return self.unsupported(Unsupported::WideInteger),
            }
        }
        Ok(parts)
    }

    /// An instruction or a constant expression.
    fn operation(&mut self, value: Value<'m>) -> Result<Parts> {
        use Opcode::*;
        let opcode = value.opcode().expect("an operation");
        match opcode {
            LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMShl
            | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor => {
                let bits = value.ty().bits();
                let operands = [value.operand(0), value.operand(1)];
                // As a sum, a constant can move to the end of an address.
                let is_sum = opcode == LLVMOr
                    && !value.is_constant()
                    && operands[1].is_constant()
                    && value.is_disjoint();
                let opcode = if is_sum { LLVMAdd } else { opcode };
                self.by_lane(value, &operands, |emit, x| emit.integer(opcode, x[0], x[1], bits))
            }
            LLVMICmp => self.compare(value),
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt | LLVMIntToPtr => {
                let from = value.operand(0).ty().bits();
                let to = value.ty().bits();
                let sign = if opcode == LLVMSExt { Sign::Signed } else { Sign::Unsigned };
                self.by_lane(value, &[value.operand(0)], |emit, x| {
                    Some(emit.resize_integer(x[0], from, to, sign))
                })
            }
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFNeg | LLVMFCmp | LLVMFPTrunc
            | LLVMFPExt | LLVMFPToSI | LLVMFPToUI | LLVMSIToFP | LLVMUIToFP => {
                self.float_operation(value, opcode)
            }
            LLVMBitCast | LLVMAddrSpaceCast | LLVMFreeze => self.reinterpret(value),
            LLVMSelect => self.select(value),
            LLVMExtractElement => self.extract_lane(value),
            LLVMInsertElement => self.insert_lane(value),
            LLVMShuffleVector => self.shuffle(value),
            LLVMExtractValue | LLVMInsertValue => self.member_operation(value),
            LLVMAlloca => self.private_variable(value),
            LLVMGetElementPtr => self.element_address(value),
            LLVMLoad => self.load(value),
            LLVMStore => self.store(value),
            // The library's fences only restrain LLVM.
            LLVMFence => Ok(Parts::new()),
            LLVMCall => self.call(value),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.unsupported(Unsupported::Atomic),
            LLVMVAArg => self.unsupported(Unsupported::VariableArguments),
            _ => self.unsupported(Unsupported::Operation(opcode)),
        }
    }
}
