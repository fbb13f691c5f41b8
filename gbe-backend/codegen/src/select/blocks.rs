//! Reads an element for each lane from consecutive addresses with a block message, which needs just
//! one address. `intel_sub_group_block_read` and private variables are read so.

use super::Selector;
use super::operand::Spread::{Uniform, Varying};
use super::operand::{Slot, gen_type, slot_type};
use crate::error::Error;
use crate::ir::Sign::Unsigned;
use crate::ir::{self, Access, Alu, BlockId, Op, Operand, Space, Surface, Type, Value};
use crate::machine::{Inst, Kind, Lanes, Ordering, REGISTER_BYTES, Ref, Storage};
use crate::opt::builder::{Expr, lane_stride};
use gen_isa::{Descriptor, Direction, Message, Opcode, Operand as GenOperand, Type as GenType};
use rustc_hash::FxHashMap;

/// The least and the most that one message reads from a surface.
const MIN_BLOCK_BYTES: u32 = 16;
const MAX_BLOCK_BYTES: u32 = 128;
/// The most scalars that are added up for an address.
const MAX_TERMS: usize = 3;
/// The dword of the header that holds the address.
const ADDRESS_DWORD: u32 = 2;

/// Scalars to add up.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    terms: Vec<Operand>,
    /// It is then rounded down to a dword, since the manuals forbid any other start.
    is_rounded: bool,
}

/// Neighbouring rows, of which the first starts at `offset` from `start`.
pub struct BlockRead {
    access: Access,
    ty: Type,
    start: Sum,
    offset: u32,
    rows: Vec<Value>,
    /// No other read of the block has the same `start`.
    is_lone: bool,
}

impl Selector<'_> {
    /// The block's loads that are such rows, by result. A message's first load has it.
    pub(super) fn plan_block_reads(&self, id: BlockId) -> FxHashMap<Value, Option<BlockRead>> {
        let mut plan: FxHashMap<Value, Option<BlockRead>> = FxHashMap::default();
        let mut open: Option<Value> = None;
        for inst in &self.function[id].insts {
            let Some(row) = self.as_row(inst, id) else {
                open = open.filter(|_| !inst.op.has_effect());
                continue;
            };
            let continued = open.and_then(|first| plan.get_mut(&first)?.as_mut()).filter(|read| {
                let bytes = read.rows.len() as u32 * self.row_bytes(read.ty);
                read.access.space == row.access.space
                    && read.access.invariant == row.access.invariant
                    && read.ty == row.ty
                    && read.start == row.start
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
        let mut counts: FxHashMap<Sum, u32> = FxHashMap::default();
        plan.values()
            .flatten()
            .for_each(|read| *counts.entry(read.start.clone()).or_default() += 1);
        plan.values_mut().flatten().for_each(|read| read.is_lone = counts[&read.start] == 1);
        plan
    }

    fn row_bytes(&self, ty: Type) -> u32 {
        ty.bytes() * self.code.simd
    }

    /// Whether the lanes that do not run `block` have all ended.
    fn has_all_live_lanes(&self, block: BlockId) -> bool {
        let frontiers = &self.layout.frontiers;
        let is_end = |at: &BlockId| at.index() + 1 == self.function.blocks.len();
        !self.function.is_subroutine
            && frontiers.resumptions().is_empty()
            && frontiers.waiting(block).iter().all(is_end)
    }

    fn may_be_row(&self, inst: &ir::Inst, access: Access, ty: Type, id: BlockId) -> bool {
        let Space::Surface(surface) = access.space else { return false };
        if access.volatile || ty.bytes() > 4 || self.row_bytes(ty) < MIN_BLOCK_BYTES {
            return false;
        }
        // Without lane 0, a row may start before its buffer.
        let has_first_lane = self.layout.frontiers.waiting(id).is_empty()
            && inst.guard.is_none()
            && (surface == Surface::Private || !self.function.is_subroutine);
        // Private variables have their addresses in registers already, so the moves that part the
        // halves of a reply would outweigh the message that is saved.
        let is_costly = self.is_wide() && surface == Surface::Private;
        access.is_row || has_first_lane && !is_costly && ty.bytes() == 4 && access.align >= 4
    }

    fn as_row(&self, inst: &ir::Inst, id: BlockId) -> Option<BlockRead> {
        let Op::Load(access) = inst.op else { return None };
        let [result] = inst.results[..] else { return None };
        let ty = self.function.type_of(result).as_integer();
        if !self.may_be_row(inst, access, ty, id) {
            return None;
        }
        let definition =
            |x: Operand| self.definitions[x.as_value()?.index()].map(|i| Expr::new(i.op, &i.args));
        let mut start = Sum { terms: Vec::new(), is_rounded: access.align < 4 };
        let mut offset = 0u32;
        let mut rest = inst.args[0];
        while lane_stride(rest, definition) != Some(ty.bytes()) {
            let sum = definition(rest).filter(|sum| sum.op == Op::Alu(Alu::Add))?;
            let place = sum.args[..2].iter().position(|&x| self.layout.uniformity.is_uniform(x))?;
            let term = sum.args[place];
            // A scalar stays uniform where it is used already, or if no lane outlives its change.
            let is_here = self.homes[rest.as_value()?.index()] == id;
            let home = term.as_value().map_or(BlockId::ENTRY, |value| self.homes[value.index()]);
            let is_steady = is_here || home == BlockId::ENTRY || self.has_all_live_lanes(home);
            match term.bits() {
                Some(bits) if bits % 4 == 0 => offset = offset.wrapping_add(bits as u32),
                _ if is_steady && start.terms.len() < MAX_TERMS => start.terms.push(term),
                _ => return None,
            }
            rest = sum.args[1 - place];
        }
        Some(BlockRead { access, ty, start, offset, rows: vec![result], is_lone: false })
    }

    /// Idle lanes read too, which the surface's bounds make harmless.
    pub(super) fn block_read(&mut self, read: &BlockRead) -> Result<(), Error> {
        let row_bytes = self.row_bytes(read.ty);
        let mut offset = read.offset;
        // A reply ignores the mask.
        let is_alone = self.layout.frontiers.waiting(self.block).is_empty()
            && !(read.access.is_row && self.function.is_subroutine)
            || self.has_all_live_lanes(self.block);
        let is_direct =
            is_alone && !self.is_wide() && read.ty != Type::I8 && row_bytes >= REGISTER_BYTES;
        let mut rest = &read.rows[..];
        while !rest.is_empty() {
            // A message's size is a power of two.
            let rows;
            (rows, rest) = rest.split_at(1 << rest.len().ilog2());
            let bytes = rows.len() as u32 * row_bytes;
            let header = self.new_header();
            if read.is_lone && offset == 0 && !read.start.terms.is_empty() {
                self.add_up(&read.start, header);
            } else {
                let start = self.shared_sum(&read.start);
                self.set_address(header, start, offset);
            }
            if is_direct {
                let replies = self.whole_slots(rows);
                self.send_block_read(read.access, header, bytes, &replies)?;
            } else {
                let parts = self.reply_parts(read.ty, bytes);
                let raw = gen_type(read.ty, Unsigned);
                let replies = Vec::from_iter(parts.iter().map(|part| part.write(raw)));
                self.send_block_read(read.access, header, bytes, &replies)?;
                self.unpack(rows, read.ty, &parts);
            }
            offset = offset.wrapping_add(bytes);
        }
        Ok(())
    }

    /// Each holds a row, or as many as fill a register.
    fn reply_parts(&mut self, ty: Type, bytes: u32) -> Vec<Slot> {
        let size = self.row_bytes(ty).max(REGISTER_BYTES);
        let storage = self.for_whole_thread(Storage::shared(size));
        let part = |_| Slot::new(self.program.add_vreg(storage), ty.bytes(), Varying);
        (0..bytes.div_ceil(size)).map(part).collect()
    }

    fn unpack(&mut self, rows: &[Value], ty: Type, parts: &[Slot]) {
        let row_bytes = self.row_bytes(ty);
        for (rows, part) in rows.chunks(rows.len() / parts.len()).zip(parts) {
            for (index, &row) in (0..).zip(rows) {
                let to = self.slot(row);
                let from = part.offset_by(index * row_bytes).read(gen_type(ty, Unsigned));
                self.mov(to, to.write(slot_type(ty, Unsigned)), from);
            }
        }
    }

    fn shared_sum(&mut self, sum: &Sum) -> Option<Slot> {
        match sum.terms[..] {
            [] => None,
            [only] if !sum.is_rounded => Some(self.locate(only)),
            _ if self.sums.contains_key(sum) => self.sums.get(sum).copied(),
            _ => {
                let total = self.temporary(4, Uniform);
                self.add_up(sum, total);
                self.sums.insert(sum.clone(), total);
                Some(total)
            }
        }
    }

    fn add_up(&mut self, sum: &Sum, total: Slot) {
        let dword = GenType::Ud;
        let rounding = sum.is_rounded.then_some((Opcode::And, Operand::i32(!3)));
        let additions = sum.terms[1..].iter().map(|&term| (Opcode::Add, term));
        let mut partial = self.locate(sum.terms[0]);
        for (opcode, term) in additions.chain(rounding) {
            let sources = [partial.read(dword), self.register_or_immediate(term, dword)];
            self.compute(Kind::Alu(opcode), total, total.write(dword), &sources);
            partial = total;
        }
        if partial != total {
            self.mov(total, total.write(dword), partial.read(dword));
        }
    }

    pub(super) fn send_block_read(
        &mut self,
        access: Access,
        address: Slot,
        bytes: u32,
        replies: &[Ref],
    ) -> Result<(), Error> {
        let header = Slot { offset: 0, ..address }.write(GenType::Ud);
        let message = Message::Block {
            direction: Direction::Read,
            space: self.message_space(access.space)?,
            bytes: bytes as u16,
            aligned: false,
        };
        let ordering = match access.invariant {
            true => Ordering::Free,
            false => Ordering::Reads(access.space.alias_class()),
        };
        let kind = Kind::Send(Descriptor::new(message), ordering);
        self.push(Inst::new(kind, Lanes::unmasked(self.program.simd), replies, &[header]));
        Ok(())
    }

    /// Gives its address. A surface ignores the other dwords, and IGC leaves them unset too.
    pub(super) fn new_header(&mut self) -> Slot {
        let header = self.program.add_vreg(Storage::holding(REGISTER_BYTES));
        Slot::new(header, 4, Uniform).offset_by(4 * ADDRESS_DWORD)
    }

    pub(super) fn set_address(&mut self, address: Slot, start: Option<Slot>, offset: u32) {
        let dst = address.write(GenType::Ud);
        let constant = GenOperand::ud(offset).into();
        match start.map(|start| start.read(GenType::Ud)) {
            None => self.mov(address, dst, constant),
            Some(start) if offset == 0 => self.mov(address, dst, start),
            Some(start) => self.compute(Kind::Alu(Opcode::Add), address, dst, &[start, constant]),
        }
    }
}
