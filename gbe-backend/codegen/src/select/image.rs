//! Selects the messages that read and write images.

use super::Selector;
use super::memory::{binding, table_index};
use super::operand::Spread::Varying;
use super::operand::{Slot, gen_type, slot_type};
use super::send::{Header, NARROWEST_MESSAGE, Request};
use crate::error::Error;
use crate::ir::Sign::Unsigned;
use crate::ir::{self, ImageOp, Operand, Rectangle, Space, Surface};
use crate::machine::{Inst, Kind, Lanes, Ordering, REGISTER_BYTES, Ref, Storage};
use gen_isa::{Descriptor, Direction, Message, Operand as GenOperand, SampleKind, Type as GenType};

/// What a descriptor can name without a header.
pub const MAX_SAMPLERS: u32 = 16;
/// The widest and the largest rectangle that one media block message moves (IGC, `MEDIA_LD.md`).
const MAX_BLOCK_WIDTH: u32 = 32;
const MAX_BLOCK_BYTES: u32 = 256;

/// An image may share its memory with a buffer.
fn ordering(direction: Direction) -> Ordering {
    match direction {
        Direction::Read => Ordering::Reads(Space::Flat.alias_class()),
        Direction::Write => Ordering::Writes(Space::Flat.alias_class()),
    }
}

/// The part of a rectangle that one media block message moves, through a buffer.
struct Strip {
    descriptor: Descriptor,
    header: Ref,
    lanes: Lanes,
    /// Of the values.
    ty: ir::Type,
    bytes: u32,
    /// Of one value of each of the strip's lanes.
    value_bytes: u32,
    buffer: Slot,
    buffer_bytes: u32,
}

impl Strip {
    fn registers(&self) -> u8 {
        self.bytes.div_ceil(REGISTER_BYTES) as u8
    }

    /// Values that lie past the rectangle are not written, and are undefined when read.
    fn places(&self) -> impl Iterator<Item = Slot> {
        (0..).map(|index| self.buffer.offset_by(index * self.value_bytes % self.buffer_bytes))
    }

    fn own_lanes(&self, whole: Ref) -> Ref {
        whole.map(|operand| operand.from_lane(self.lanes.first.into()))
    }
}

impl Selector<'_> {
    pub(super) fn select_image(
        &mut self,
        inst: &ir::Inst,
        index: u16,
        op: ImageOp,
    ) -> Result<(), Error> {
        let view = match op {
            ImageOp::ReadBlock(_) | ImageOp::WriteBlock(_) => Surface::Blocks(index),
            _ => Surface::Argument(index),
        };
        let surface = binding(self.code, view)?;
        match op {
            ImageOp::Sample(sampler) | ImageOp::SampleLevel(sampler) => {
                let sampler =
                    table_index(&mut self.code.samplers, sampler, "samplers", MAX_SAMPLERS)?;
                self.sample(inst, surface, Some(sampler), Ordering::Free);
            }
            ImageOp::Fetch => self.sample(inst, surface, None, Ordering::Free),
            // Typed reads lack most formats before Gen11 (Mesa, `isl_format.c`).
            ImageOp::Read => self.sample(inst, surface, None, ordering(Direction::Read)),
            ImageOp::Write => self.typed_write(inst, surface),
            ImageOp::ReadBlock(size) => self.media_block(inst, Direction::Read, surface, size)?,
            ImageOp::WriteBlock(size) => self.media_block(inst, Direction::Write, surface, size)?,
        }
        Ok(())
    }

    /// Without a sampler it fetches.
    fn sample(&mut self, inst: &ir::Inst, surface: u8, sampler: Option<u8>, ordering: Ordering) {
        let has_level = matches!(inst.op, ir::Op::Image(_, ImageOp::SampleLevel(_)));
        let (kind, level_place) = match (sampler, self.family.sampling.has_level_zero_messages) {
            _ if has_level => (SampleKind::SampleLod, None),
            (Some(_), true) => (SampleKind::SampleLevelZero, None),
            (Some(_), false) => (SampleKind::SampleLod, Some(0)),
            (None, true) => (SampleKind::LoadLevelZero, None),
            (None, false) => (SampleKind::Load, Some(1)),
        };
        let mut args = inst.args.to_vec();
        level_place.into_iter().for_each(|place| args.insert(place, Operand::i32(0)));
        let sampler = sampler.unwrap_or(0);
        let width = self.program.simd;
        // From Gen9 on, a shorter reply leaves out the last channels (Mesa, `nir_emit_texture`).
        let is_needed = |result: &ir::Value| {
            self.use_counts[result.index()] > 0 || !self.family.sampling.has_level_zero_messages
        };
        // A reply has at least two registers (erratum 0752 of Skylake and Kaby Lake).
        let last =
            inst.results.iter().rposition(is_needed).unwrap_or(0).max(usize::from(width == 8));
        let replies = self.whole_slots(&inst.results[..=last]);
        self.send(Request {
            message: Message::Sample {
                kind,
                surface,
                sampler,
                lanes: width as u8,
                returns_halves: false,
            },
            ordering,
            width,
            spread: Varying,
            header: Header::Absent,
            args: &args,
            replies: &replies,
            guard: None,
        });
    }

    fn typed_write(&mut self, inst: &ir::Inst, surface: u8) {
        let direction = Direction::Write;
        let needs_header = self.family.messages.needs_typed_header;
        self.send(Request {
            message: Message::Typed { direction, surface, channels: 0xf, high_lanes: false },
            ordering: ordering(direction),
            width: NARROWEST_MESSAGE,
            spread: Varying,
            header: if needs_header { Header::Present } else { Header::Absent },
            args: &inst.args,
            replies: &[],
            guard: None,
        });
    }

    /// A rectangle that is too wide for one message is moved as strips, each for some of the lanes.
    /// The two halves of a SIMD32 thread then have their own strips.
    fn media_block(
        &mut self,
        inst: &ir::Inst,
        direction: Direction,
        surface: u8,
        size: Rectangle,
    ) -> Result<(), Error> {
        let results = inst.results.iter().map(|&result| Operand::from(result));
        let values: Vec<Operand> = results.chain(inst.args[2..].iter().copied()).collect();
        let ty = self.function.type_of(values[0]);
        let full_width = size.width.map_or(self.code.simd * ty.bytes(), u32::from);
        let width = full_width.min(MAX_BLOCK_WIDTH);
        // Where each value is a row, there may be several layers of strips.
        let (rows, layer_values) = match size.width {
            Some(_) => (u32::from(size.rows), values.len()),
            None => {
                let rows = u32::from(size.rows).min(MAX_BLOCK_BYTES / width);
                (rows, rows as usize)
            }
        };
        let bytes = width.next_power_of_two() * rows;
        if bytes > MAX_BLOCK_BYTES {
            return Err(Error::limit("bytes in an image block", bytes, MAX_BLOCK_BYTES));
        }
        let strip_lanes = self.code.simd / full_width.div_ceil(MAX_BLOCK_WIDTH);
        let value_bytes = strip_lanes * ty.bytes();
        let simd = self.program.simd;
        let spans_halves = strip_lanes > simd;
        let storage = Storage { spans_halves, ..Storage::holding(bytes.max(value_bytes)) };
        for (layer, values) in (0..).zip(values.chunks(layer_values)) {
            for first in (0..simd).step_by(strip_lanes as usize) {
                let buffer = Slot::new(self.program.add_vreg(storage), ty.bytes(), Varying);
                let corner = [first * ty.bytes(), layer * rows];
                let header = self.block_header(inst, corner, (rows - 1) << 16 | (width - 1));
                if self.is_wide() && !spans_halves {
                    self.move_upper_half_right(header, simd * ty.bytes());
                }
                let strip = Strip {
                    descriptor: Descriptor::new(Message::MediaBlock { direction, surface }),
                    header: header.write(GenType::Ud),
                    lanes: Lanes { first: first as u8, ..Lanes::masked(strip_lanes.min(simd)) },
                    ty,
                    bytes,
                    value_bytes,
                    buffer,
                    buffer_bytes: storage.bytes,
                };
                match direction {
                    Direction::Read => self.read_strip(strip, values),
                    Direction::Write => self.write_strip(strip, values),
                }
            }
        }
        Ok(())
    }

    fn read_strip(&mut self, mut strip: Strip, results: &[Operand]) {
        let element = gen_type(strip.ty, Unsigned);
        strip.descriptor.response = strip.registers();
        let kind = Kind::Send(strip.descriptor, ordering(Direction::Read));
        self.push(Inst::new(
            kind,
            Lanes::unmasked(8),
            &[strip.buffer.write(element)],
            &[strip.header],
        ));
        for (result, place) in results.iter().filter_map(|x| x.as_value()).zip(strip.places()) {
            let dst = strip.own_lanes(self.slot(result).write(slot_type(strip.ty, Unsigned)));
            self.push(Inst::mov(
                strip.lanes,
                dst.as_part(strip.lanes.first.into()),
                place.read(element),
            ));
        }
    }

    fn write_strip(&mut self, mut strip: Strip, values: &[Operand]) {
        let element = gen_type(strip.ty, Unsigned);
        let fitting = strip.bytes.div_ceil(strip.value_bytes) as usize;
        for (&value, place) in values.iter().zip(strip.places()).take(fitting) {
            let source = strip.own_lanes(self.register(value, element));
            self.push(Inst::mov(strip.lanes, place.write(element).as_part(place.offset), source));
        }
        match self.family.has_split_send {
            true => strip.descriptor.split_payload = strip.registers(),
            false => strip.descriptor.payload += strip.registers(),
        }
        let kind = Kind::Send(strip.descriptor, ordering(Direction::Write));
        self.push(Inst::new(
            kind,
            Lanes::unmasked(8),
            &[],
            &[strip.header, strip.buffer.read(element)],
        ));
    }

    /// A copy of r0 that starts with x, y and the strip's size. `corner` counts from the rectangle's.
    fn block_header(&mut self, inst: &ir::Inst, corner: [u32; 2], size: u32) -> Slot {
        let header = Slot::new(self.program.add_vreg(Storage::holding(REGISTER_BYTES)), 4, Varying);
        let dword = |index: u32| header.offset_by(4 * index).write(GenType::D).merging();
        let r0 = GenOperand::grf(0, 0, GenType::Ud);
        self.push(Inst::mov(Lanes::unmasked(8), header.write(GenType::Ud), r0.into()));
        let [x, y] = [0, 1].map(|axis| self.locate_lane(inst.args[axis], 0).read(GenType::D));
        let add = |dst, start, offset: u32| {
            let sources = [start, GenOperand::d(offset as i32).into()];
            Inst::new(Kind::Alu(gen_isa::Opcode::Add), Lanes::SCALAR, &[dst], &sources)
        };
        self.push(add(dword(0), x, corner[0]));
        self.push(match corner[1] {
            0 => Inst::mov(Lanes::SCALAR, dword(1), y),
            rows => add(dword(1), y, rows),
        });
        self.push(Inst::mov(Lanes::SCALAR, dword(2), GenOperand::ud(size).into()));
        header
    }

    fn move_upper_half_right(&mut self, header: Slot, bytes: u32) {
        let x = header.write(GenType::D);
        let sources = [x.map(GenOperand::scalar), GenOperand::d(bytes as i32).into()];
        self.push(Inst::new(Kind::AddInUpperHalf, Lanes::SCALAR, &[x.merging()], &sources));
    }
}
