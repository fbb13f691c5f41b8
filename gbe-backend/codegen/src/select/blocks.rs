//! Reads a dword for each lane from consecutive addresses with a block message, which needs just
//! one address. `intel_sub_group_block_read` and private variables are read so.

use super::Selector;
use super::operand::{Slot, Spread::Uniform};
use crate::error::Error;
use crate::ir::{self, Access, Alu, BlockId, Op, Operand, Space, Surface, Type, Value};
use crate::machine::{Inst, Kind, Lanes, Ordering, REGISTER_BYTES, Ref, Storage};
use crate::opt::builder::{Expr, is_lane_offset};
use gen_isa::{Descriptor, Direction, Message, Opcode, Operand as GenOperand, Type as GenType};
use rustc_hash::FxHashMap;

/// The most that one message reads from a surface.
const MAX_BLOCK_BYTES: u32 = 128;
/// The most scalars that are added up for an address.
const MAX_TERMS: usize = 3;
/// The dword of the header that holds the address.
const ADDRESS_DWORD: u32 = 2;

/// Neighbouring rows of dwords, of which the first starts at the sum of `terms` and `offset`.
pub struct BlockRead {
    access: Access,
    terms: Vec<Operand>,
    offset: u32,
    rows: Vec<Value>,
}

impl Selector<'_> {
    /// The block's loads that are such rows, by result. A message's first load has it.
    pub(super) fn plan_block_reads(&self, id: BlockId) -> FxHashMap<Value, Option<BlockRead>> {
        let mut plan: FxHashMap<Value, Option<BlockRead>> = FxHashMap::default();
        // A reply ignores the mask.
        if !self.layout.frontiers.waiting(id).is_empty() {
            return plan;
        }
        let row_bytes = 4 * self.code.simd;
        let mut open: Option<Value> = None;
        for inst in &self.function[id].insts {
            let Some(row) = self.as_row(inst, id) else {
                open = open.filter(|_| !inst.op.has_effect());
                continue;
            };
            let continued = open.and_then(|first| plan.get_mut(&first)?.as_mut()).filter(|read| {
                let bytes = read.rows.len() as u32 * row_bytes;
                read.access.space == row.access.space
                    && read.access.invariant == row.access.invariant
                    && read.terms == row.terms
                    && read.offset.wrapping_add(bytes) == row.offset
                    && bytes < MAX_BLOCK_BYTES
            });
            if let Some(read) = continued {
                read.rows.push(inst.results[0]);
                plan.insert(inst.results[0], None);
            } else {
                open = Some(inst.results[0]);
                plan.insert(inst.results[0], Some(row));
            }
        }
        plan
    }

    fn as_row(&self, inst: &ir::Inst, id: BlockId) -> Option<BlockRead> {
        let Op::Load(access) = inst.op else { return None };
        let [result] = inst.results[..] else { return None };
        let is_dword = self.function.type_of(result).bytes() == 4 && access.align >= 4;
        // A subroutine may run without lane 0, whose address may then lie before the buffer.
        let is_safe = matches!(access.space, Space::Surface(surface)
            if surface == Surface::Private || !self.function.is_subroutine);
        // Private variables have their addresses in registers already, so the moves that part the
        // halves of a reply would outweigh the message that is saved.
        let is_costly = self.is_wide() && access.space == Space::Surface(Surface::Private);
        if !is_safe || is_costly || !is_dword || access.volatile || inst.guard.is_some() {
            return None;
        }
        let definition =
            |x: Operand| self.definitions[x.as_value()?.index()].map(|i| Expr::new(i.op, &i.args));
        let mut row = BlockRead { access, terms: Vec::new(), offset: 0, rows: vec![result] };
        let mut rest = inst.args[0];
        while !is_lane_offset(rest, definition) {
            // Nothing redefines the entry block's values, so they stay uniform wherever they are read.
            let is_here = [id, BlockId::ENTRY].contains(&self.homes[rest.as_value()?.index()]);
            let sum = definition(rest).filter(|sum| is_here && sum.op == Op::Alu(Alu::Add))?;
            let place = sum.args[..2].iter().position(|&x| self.layout.uniformity.is_uniform(x))?;
            match sum.args[place].bits() {
                Some(bits) => row.offset = row.offset.wrapping_add(bits as u32),
                None if row.terms.len() < MAX_TERMS => row.terms.push(sum.args[place]),
                None => return None,
            }
            rest = sum.args[1 - place];
        }
        Some(row)
    }

    /// Lanes that were never dispatched read too, which the surface's bounds make harmless.
    pub(super) fn block_read(&mut self, read: &BlockRead) -> Result<(), Error> {
        let row_bytes = 4 * self.code.simd;
        let mut offset = read.offset;
        // Three rows are no message's size.
        for rows in read.rows.chunks(1 << read.rows.len().ilog2()) {
            let bytes = rows.len() as u32 * row_bytes;
            let header = self.address_header(&read.terms, offset);
            let space = self.message_space(read.access.space)?;
            let message = Message::Block {
                direction: Direction::Read,
                space,
                bytes: bytes as u16,
                aligned: false,
            };
            let ordering = match read.access.invariant {
                true => Ordering::Free,
                false => Ordering::Reads(read.access.space.alias_class()),
            };
            let kind = Kind::Send(Descriptor::new(message), ordering);
            let lanes = Lanes::unmasked(self.program.simd);
            if let (true, &[row]) = (self.is_wide(), rows) {
                let reply = self.element_for_each_lane(Type::I32);
                self.push(Inst::new(kind, lanes, &[reply.write(GenType::Ud)], &[header]));
                let to = self.slot(row);
                self.copy_slot(to, reply, Type::I32);
            } else {
                let replies = self.whole_slots(rows);
                self.push(Inst::new(kind, lanes, &replies, &[header]));
            }
            offset = offset.wrapping_add(bytes);
        }
        Ok(())
    }

    /// The header's other dwords are ignored for a surface, and IGC leaves them unset too.
    fn address_header(&mut self, terms: &[Operand], offset: u32) -> Ref {
        let header = Slot::new(self.program.add_vreg(Storage::holding(REGISTER_BYTES)), 4, Uniform);
        let field = header.offset_by(4 * ADDRESS_DWORD);
        let mut sources: Vec<Ref> = terms.iter().map(|&x| self.register(x, GenType::Ud)).collect();
        if offset != 0 || terms.is_empty() {
            sources.push(GenOperand::ud(offset).into());
        }
        if let [only] = sources[..] {
            self.mov(field, field.write(GenType::Ud), only);
        }
        for index in 1..sources.len() {
            let sum = if index == 1 { sources[0] } else { field.read(GenType::Ud) };
            self.compute(
                Kind::Alu(Opcode::Add),
                field,
                field.write(GenType::Ud),
                &[sum, sources[index]],
            );
        }
        header.write(GenType::Ud)
    }
}
