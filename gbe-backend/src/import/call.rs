//! The calls of functions with no body: LLVM's intrinsics, and the library's Gen IR operations.

use super::Importer;
use super::emit::Sign::{self, Signed, Unsigned};
use super::emit::{Emitter, Parts, lane_type, one, zeros};
use super::integer::Direction;
use crate::builtins::{ImageFunction, OPERATION_PREFIX, source_name};
use crate::error::{Result, Unsupported};
use crate::llvm::Value;
use gbe_codegen::ir::{Alu, AtomicOp, Cond, Input, Op, Operand, Space, Surface, Type};

const CLK_LOCAL_MEM_FENCE: u64 = 1;
const CLK_IMAGE_MEM_FENCE: u64 = 4;

impl<'m> Importer<'m> {
    pub(super) fn call(&mut self, call: Value<'m>) -> Result<Parts> {
        if let Some(function) = call.callee().filter(|callee| !callee.is_declaration()) {
            return self.call_subroutine(call, function);
        }
        let name = call.callee().map(Value::name).unwrap_or_default();
        let words = |prefix| Some(name.strip_prefix(prefix)?.split('.').collect::<Vec<_>>());
        let parts = if let Some(words) = words(OPERATION_PREFIX) {
            self.own_operation(call, &words)?
        } else if let Some(words) = words("llvm.") {
            self.intrinsic(call, &words)?
        } else if let Some(function) = ImageFunction::from_symbol(&name) {
            Some(self.image_call(call, function)?)
        } else {
            None
        };
        match parts {
            Some(parts) => Ok(parts),
            None => self.unsupported(Unsupported::Call(source_name(&name).into())),
        }
    }

    fn own_operation(&mut self, call: Value<'m>, words: &[&str]) -> Result<Option<Parts>> {
        let arguments =
            call.arguments().map(|argument| self.scalar(argument)).collect::<Result<Parts>>()?;
        let axis = words.get(1).and_then(|digit| digit.parse().ok()).unwrap_or(0);
        let op = match words[0] {
            name @ ("barrier" | "fence") => {
                let flags = arguments[0].bits();
                if flags.is_none_or(|flags| flags & CLK_IMAGE_MEM_FENCE != 0) {
                    self.image_fence.get_or_insert(call);
                }
                let global = flags.is_none_or(|flags| flags & !CLK_LOCAL_MEM_FENCE != 0);
                let op =
                    if name == "barrier" { Op::Barrier { global } } else { Op::Fence { global } };
                self.emit.function.append_effect(self.emit.block, op, &[]);
                return Ok(Some(Parts::new()));
            }
            "atomic" => {
                let op =
                    AtomicOp::from_name(words[1]).expect("the library names Gen IR's operations");
                return self.atomic(op, call.operand(0), &arguments[1..]).map(Some);
            }
            "is_in" => {
                let space = match words[1] {
                    "local" => Space::Local,
                    "private" => Space::Private,
                    _ => Space::Flat,
                };
                return self.is_in(call.operand(0), space).map(Some);
            }
            "has_precise_math" => {
                let has = self.family.alu.has_precise_math;
                return Ok(Some(one(Operand::constant(Type::Bool, has.into()))));
            }
            "probe" => return Ok(Some(self.probe(&arguments))),
            "extent" => return Ok(Some(self.extent(words[1], arguments[0]))),
            "place" => return self.place_variable(call.operand(0), arguments[1]).map(Some),
            "printf_buffer" => return Ok(Some(self.point_into(call, Surface::Printf, 0))),
            "block_start" => return self.block_start(call, arguments[1]).map(Some),
            "group_lock" => return self.group_lock(call).map(Some),
            "group_scratch" => return self.group_scratch(call).map(Some),
            "local_id" => Op::LocalId(axis),
            "lane_id" => Op::LaneId,
            "lane_count" => Op::LaneCount,
            "first_lane" => Op::FirstLane,
            "shuffle" => Op::Shuffle,
            "ballot" => Op::Ballot,
            "reduce" => Op::Reduce(Alu::from_name(words[1]).expect("an operation's name")),
            "group_id" => Op::GroupId(axis),
            "global_offset" => Op::Input(Input::GlobalOffset(axis)),
            "global_size" => Op::Input(Input::GlobalSize(axis)),
            "local_size" => Op::Input(Input::LocalSize(axis)),
            "enqueued_local_size" => Op::Input(Input::EnqueuedLocalSize(axis)),
            "group_count" => Op::Input(Input::GroupCount(axis)),
            "work_dimensions" => Op::Input(Input::WorkDimensions),
            "mailbox" => Op::Input(Input::Address(Surface::Mailbox)),
            "sender" => Op::Input(Input::Sender),
            "constants_address" => Op::Input(Input::Address(Surface::Constants)),
            name => match Alu::from_name(name) {
                Some(alu) => Op::Alu(alu),
                None => return Ok(None),
            },
        };
        Ok(Some(one(self.emit.op(op, lane_type(call.ty()), &arguments))))
    }

    fn intrinsic(&mut self, call: Value<'m>, words: &[&str]) -> Result<Option<Parts>> {
        match words {
            // Hints. A trap is followed by `unreachable`, which ends the work-item.
            [
                "assume" | "lifetime" | "invariant" | "dbg" | "prefetch" | "donothing" | "trap",
                ..,
            ]
            | ["experimental", "noalias", ..]
            | ["stackrestore", ..] => return Ok(Some(Parts::new())),
            ["stacksave", ..] => return Ok(Some(zeros(call.ty()))),
            ["expect", ..] => return self.parts(call.operand(0)).map(Some),
            [name @ ("memcpy" | "memmove" | "memset"), ..] => {
                return self.block_operation(call, name).map(Some);
            }
            _ => {}
        }
        let arguments: Vec<Value> = call.arguments().collect();
        let Some(first) = arguments.first() else { return Ok(None) };
        let bits = first.ty().bits();
        let result_bits = call.ty().bits();
        let mut known = true;
        let parts = self.by_lane(call, &arguments, |emit, x| {
            let lane = emit.on_any_width(words[0], x, bits, result_bits).or_else(|| {
                if bits > 64 {
                    return emit.on_limbs(words, x, bits);
                }
                let x: Parts = x.iter().map(|limbs| limbs[0]).collect();
                emit.on_one_part(words, &x, bits, result_bits)
            });
            known &= lane.is_some();
            lane.or(Some(Parts::new()))
        })?;
        Ok(known.then_some(parts))
    }
}

impl Emitter {
    fn on_any_width(
        &mut self,
        name: &str,
        x: &[&[Operand]],
        bits: u32,
        result_bits: u32,
    ) -> Option<Parts> {
        Some(match name {
            "smin" => self.extreme(Alu::MinS, Cond::LtS, x[0], x[1], bits),
            "smax" => self.extreme(Alu::MaxS, Cond::GtS, x[0], x[1], bits),
            "umin" => self.extreme(Alu::MinU, Cond::LtU, x[0], x[1], bits),
            "umax" => self.extreme(Alu::MaxU, Cond::GtU, x[0], x[1], bits),
            "bswap" => self.swap_bytes(x[0], bits),
            "abs" if bits > 64 => self.wide_magnitude(x[0], bits)?,
            "fshl" | "fshr" if bits > 64 && bits.is_power_of_two() => {
                let direction = if name == "fshl" { Direction::Left } else { Direction::Right };
                self.wide_funnel_shift(direction, x.try_into().ok()?, bits)
            }
            "scmp" | "ucmp" => {
                let conds =
                    if name == "scmp" { [Cond::LtS, Cond::GtS] } else { [Cond::LtU, Cond::GtU] };
                let [less, greater] =
                    conds.map(|cond| self.compare_integers(cond, x[0], x[1], bits));
                let minus_one = self.resize_integer(&[less], 1, result_bits, Signed);
                let otherwise = self.resize_integer(&[greater], 1, result_bits, Unsigned);
                self.select_parts(less, &minus_one, &otherwise)
            }
            _ => return None,
        })
    }

    fn on_one_part(
        &mut self,
        words: &[&str],
        x: &[Operand],
        bits: u32,
        result_bits: u32,
    ) -> Option<Parts> {
        Some(one(match words {
            ["abs", ..] => self.unary(Alu::Abs, x[0], bits),
            ["ctlz", ..] => self.unary(Alu::LeadingZeros, x[0], bits),
            ["cttz", ..] => self.unary(Alu::TrailingZeros, x[0], bits),
            ["ctpop", ..] => self.unary(Alu::PopCount, x[0], bits),
            ["bitreverse", ..] => self.unary(Alu::BitReverse, x[0], bits),
            ["fshl", ..] => self.funnel_shift(Direction::Left, x.try_into().ok()?, bits),
            ["fshr", ..] => self.funnel_shift(Direction::Right, x.try_into().ok()?, bits),
            ["sadd", "sat", ..] => self.saturating(Alu::AddSatS, x[0], x[1], bits),
            ["uadd", "sat", ..] => self.saturating(Alu::AddSatU, x[0], x[1], bits),
            ["ssub", "sat", ..] => self.saturating(Alu::SubSatS, x[0], x[1], bits),
            ["usub", "sat", ..] => self.saturating(Alu::SubSatU, x[0], x[1], bits),
            [name, "with", "overflow", scalar] if scalar.starts_with('i') => {
                let alu = Alu::from_name(&name[1..])?;
                let widened = [x[0], x[1]].map(|value| self.widened(value, bits, Unsigned));
                let wrapped = self.alu(alu, &widened);
                let overflows = self.overflows(alu, Sign::of_intrinsic(name), x[0], x[1], bits);
                return Some(smallvec::smallvec![self.narrowed(wrapped, bits), overflows]);
            }
            ["fptosi", "sat", ..] if result_bits <= 64 => {
                self.saturate_to_integer(x[0], result_bits, Signed)
            }
            ["fptoui", "sat", ..] if result_bits <= 64 => {
                self.saturate_to_integer(x[0], result_bits, Unsigned)
            }
            ["copysign", ..] => self.copy_sign(x[0], x[1]),
            ["is", "fpclass", ..] => self.is_of_class(x[0], x[1].bits()?),
            ["canonicalize", ..] => x[0],
            [name, ..] => self.float(float_operation(name)?, x),
            [] => return None,
        }))
    }
}

fn float_operation(intrinsic: &str) -> Option<Alu> {
    Some(match intrinsic {
        "fma" | "fmuladd" => Alu::Fma,
        "fabs" => Alu::FAbs,
        "minnum" => Alu::FMin,
        "maxnum" => Alu::FMax,
        "sqrt" => Alu::Sqrt,
        "floor" => Alu::Floor,
        "ceil" => Alu::Ceil,
        "trunc" => Alu::RoundToZero,
        "rint" | "nearbyint" | "roundeven" => Alu::RoundToEven,
        _ => return None,
    })
}
