//! Atomic messages.

use gen_isa::{AtomicOp, Space};

use super::Port;
use super::access::Aim;
use super::locate::Location;
use super::request::Request;
use crate::base::watch::Interests;
use crate::base::{Outcome, lanes_of};

/// Rows of the payload, each with an element of `bytes` for each lane.
pub struct Operands {
    /// In bytes.
    pub start: usize,
    pub lanes: u8,
    pub bytes: usize,
}

/// The new value of an atomic update of `bytes` bytes.
fn apply(op: AtomicOp, old: u64, [first, second]: [u64; 2], bytes: usize) -> u64 {
    let signed = |value: &u64| (value << (64 - 8 * bytes)) as i64;
    let float = |value: u64| f32::from_bits(value as u32);
    match op {
        AtomicOp::And => old & first,
        AtomicOp::Or => old | first,
        AtomicOp::Xor => old ^ first,
        AtomicOp::Exchange => first,
        AtomicOp::Increment => old.wrapping_add(1),
        AtomicOp::Decrement | AtomicOp::PreDecrement => old.wrapping_sub(1),
        AtomicOp::Add => old.wrapping_add(first),
        AtomicOp::Subtract => old.wrapping_sub(first),
        AtomicOp::ReverseSubtract => first.wrapping_sub(old),
        AtomicOp::SignedMax => std::cmp::max_by_key(old, first, signed),
        AtomicOp::SignedMin => std::cmp::min_by_key(old, first, signed),
        AtomicOp::UnsignedMax => old.max(first),
        AtomicOp::UnsignedMin => old.min(first),
        AtomicOp::CompareExchange if old == first => second,
        AtomicOp::FloatCompareExchange if float(old) == float(first) => second,
        AtomicOp::CompareExchange | AtomicOp::FloatCompareExchange => old,
        AtomicOp::FloatMax => float(old).max(float(first)).to_bits().into(),
        AtomicOp::FloatMin => float(old).min(float(first)).to_bits().into(),
    }
}

impl Port<'_> {
    pub(super) fn atomic(
        &mut self,
        request: &mut Request,
        op: AtomicOp,
        space: Space,
        lanes: u8,
        bytes: usize,
    ) -> Outcome {
        request.limit_by_pixels(lanes, 0);
        let may_be_probe = op == AtomicOp::CompareExchange && bytes == 4;
        if may_be_probe
            && request.is_watched_for(Interests::PROBES)
            && self.try_probe(request, space, lanes)?
        {
            return Ok(());
        }
        let target = self.target(request, space)?;
        let addresses = request.addresses(space, lanes, None);
        let mut locations = [Location::Outside; 16];
        for lane in lanes_of(request.mask) {
            locations[lane] = self.locate(request, target, addresses[lane], bytes)?;
            locations[lane].check_alignment(addresses[lane], bytes as u64)?;
        }
        let operands = Operands { start: request.data_start(space, lanes), lanes, bytes };
        self.update_lanes(request, op, operands, |lane| Aim {
            lane: Some(lane as u8),
            address: target.address(addresses[lane]),
            location: locations[lane],
        })
    }

    /// Applies `op` where each enabled lane aims.
    pub(super) fn update_lanes(
        &mut self,
        request: &mut Request,
        op: AtomicOp,
        Operands { start, lanes, bytes }: Operands,
        aim: impl Fn(usize) -> Aim,
    ) -> Outcome {
        let mut replies = [0; 16];
        for lane in request.store_order(self.walker.settings.seed) {
            let mut operands = [0; 2];
            for (row, operand) in operands.iter_mut().enumerate().take(op.operand_count().into()) {
                let offset = request.send.byte(start + (row * usize::from(lanes) + lane) * bytes);
                *operand = request.thread.registers.element(offset, bytes);
            }
            let old =
                self.update(request, &aim(lane), bytes, |old| apply(op, old, operands, bytes))?;
            replies[lane] = old.wrapping_sub((op == AtomicOp::PreDecrement).into());
        }
        lanes_of(request.mask).for_each(|lane| request.reply(lane * bytes, bytes, replies[lane]));
        Ok(())
    }
}
