//! Reads neighbouring uniform dwords with one block message. A scattered message would give each a
//! register of its own, and take at most four.

use super::Selector;
use super::operand::{Slot, Spread::Uniform};
use crate::error::Error;
use crate::ir::{self, Access, Alu, BlockId, Op, Operand, Space, Value};
use crate::machine::{Ref, Storage};
use gen_isa::Type as GenType;
use rustc_hash::FxHashMap;

/// A message reads just what is wanted, since it may get nothing of an oword that ends a surface.
const MESSAGE_BYTES: [u32; 3] = [64, 32, 16];

pub struct ScalarRead {
    access: Access,
    /// From the address of the load that the message stands in for.
    distance: u32,
    dwords: Vec<Value>,
}

struct Member<'a> {
    inst: &'a ir::Inst,
    place: usize,
    offset: u32,
}

impl Member<'_> {
    fn end(&self) -> u32 {
        self.offset.wrapping_add(4 * self.inst.results.len() as u32)
    }
}

type Plan = FxHashMap<Value, Option<ScalarRead>>;

impl<'a> Selector<'a> {
    /// The block's loads that such messages serve, by first result. A message's first load has it.
    pub(super) fn plan_scalar_reads(&self, id: BlockId) -> Plan {
        let mut groups: FxHashMap<_, Vec<Member>> = FxHashMap::default();
        let mut effects = 0;
        for (place, inst) in self.function[id].insts.iter().enumerate() {
            effects += usize::from(inst.op.has_effect());
            if let Some(access) = self.reads_scalars(inst) {
                let (base, offset) = self.base_and_offset(inst.args[0]);
                let period = (!access.invariant).then_some(effects);
                let group = groups.entry((access.space, base, period)).or_default();
                group.push(Member { inst, place, offset });
            }
        }
        let mut plan = Plan::default();
        for members in groups.values_mut() {
            members.sort_by_key(|member| member.offset as i32);
            members.chunk_by(|a, b| a.end() == b.offset).for_each(|run| divide(run, &mut plan));
        }
        plan
    }

    fn reads_scalars(&self, inst: &ir::Inst) -> Option<Access> {
        let Op::Load(access) = inst.op else { return None };
        let results = inst.results.iter().map(|&result| Operand::from(result));
        let suits = matches!(access.space, Space::Surface(_))
            && access.align >= 4
            && !access.volatile
            && inst.guard.is_none()
            && self.function.type_of(inst.results[0]).bytes() == 4
            && self.spread_of(inst.operands().chain(results)) == Uniform;
        suits.then_some(access)
    }

    fn base_and_offset(&self, address: Operand) -> (Option<Operand>, u32) {
        let Operand::Value(value) = address else {
            return (None, address.bits().unwrap_or(0) as u32);
        };
        let sum = self.definitions[value.index()].filter(|inst| inst.op == Op::Alu(Alu::Add));
        let split = sum.and_then(|sum| Some((Some(sum.args[0]), sum.args[1].bits()? as u32)));
        split.unwrap_or((Some(address), 0))
    }

    pub(super) fn scalar_read(&mut self, first: &ir::Inst, read: &ScalarRead) -> Result<(), Error> {
        let bytes = 4 * read.dwords.len() as u32;
        let (base, offset) = match first.args[0].bits() {
            Some(bits) => (None, read.distance.wrapping_add(bits as u32)),
            None => (Some(self.locate(first.args[0])), read.distance),
        };
        let reply = self.program.add_vreg(Storage::holding(bytes.max(32)));
        let reply = Slot::new(reply, 4, Uniform);
        let replies: [Ref; 1] = [reply.write(GenType::Ud)];
        let header = self.new_header();
        self.set_address(header, base, offset);
        self.send_block_read(read.access, header, bytes, &replies)?;
        for (index, dword) in (0..).zip(&read.dwords) {
            self.slots[dword.index()] = Some(reply.offset_by(4 * index));
        }
        Ok(())
    }
}

/// Covers what it can of consecutive loads with messages.
fn divide(mut run: &[Member], plan: &mut Plan) {
    while let [start, ..] = run {
        let filling = |bytes: u32| {
            let mut ends = run.iter().take(bytes as usize / 4).map(Member::end);
            ends.position(|end| end.wrapping_sub(start.offset) == bytes)
        };
        let Some(last) = MESSAGE_BYTES.into_iter().find_map(filling) else {
            run = &run[1..];
            continue;
        };
        let members;
        (members, run) = run.split_at(last + 1);
        plan.extend(members.iter().map(|member| (member.inst.results[0], None)));
        let first = members.iter().min_by_key(|member| member.place).unwrap_or(start);
        if let Op::Load(access) = first.inst.op {
            let read = ScalarRead {
                access,
                distance: start.offset.wrapping_sub(first.offset),
                dwords: members.iter().flat_map(|member| member.inst.results.clone()).collect(),
            };
            plan.insert(first.inst.results[0], Some(read));
        }
    }
}
