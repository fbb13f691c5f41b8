//! The text form of Gen IR, which `parse` reads back.

use super::{
    Access, BlockId, Edge, Function, Geometry, ImageOp, Input, Inst, Op, Operand, Rectangle,
    Sampler, Space, Surface, Terminator, Value,
};
use std::fmt::{Display, Formatter, Result};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "b{}", self.0)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Operand::Value(value) => value.fmt(f),
            Operand::Const(c) if c.ty().is_integer() => {
                write!(f, "{}:{}", c.signed(), c.ty().name())
            }
            Operand::Const(c) => write!(f, "{:#x}:{}", c.bits(), c.ty().name()),
        }
    }
}

fn surface_name(surface: Surface) -> String {
    match surface {
        Surface::Argument(index) => format!("arg{index}"),
        Surface::Constants => "constants".into(),
        Surface::Printf => "printf".into(),
        Surface::Mailbox => "mailbox".into(),
        Surface::Probe => "probe".into(),
        Surface::Private => "interleaved".into(),
        Surface::Blocks(_) | Surface::AddressSpace => unreachable!("only selection binds it"),
    }
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Space::Surface(surface) => f.write_str(&surface_name(*surface)),
            Space::Flat => f.write_str("flat"),
            Space::Stateless => f.write_str("stateless"),
            Space::Local => f.write_str("local"),
            Space::Private => f.write_str("private"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let volatile = if self.volatile { ".volatile" } else { "" };
        let invariant = if self.invariant { ".invariant" } else { "" };
        let row = if self.is_row { ".row" } else { "" };
        write!(f, "{}.{}{volatile}{invariant}{row}", self.space, self.align)
    }
}

fn write_input(f: &mut Formatter<'_>, input: Input) -> Result {
    match input {
        Input::Argument { index, offset } => write!(f, "argument.{index}.{offset}"),
        Input::Address(surface) => write!(f, "address.{}", surface_name(surface)),
        Input::SurfaceOffset { index } => write!(f, "surface_offset.{index}"),
        Input::LocalOffset { index } => write!(f, "local_offset.{index}"),
        Input::ImageSize { index, axis } => write!(f, "image_size.{index}.{axis}"),
        Input::ChannelType { index } => write!(f, "channel_type.{index}"),
        Input::ChannelOrder { index } => write!(f, "channel_order.{index}"),
        Input::WorkDimensions => f.write_str("work_dimensions"),
        Input::GlobalOffset(axis) => write!(f, "global_offset.{axis}"),
        Input::GlobalSize(axis) => write!(f, "global_size.{axis}"),
        Input::LocalSize(axis) => write!(f, "local_size.{axis}"),
        Input::EnqueuedLocalSize(axis) => write!(f, "enqueued_local_size.{axis}"),
        Input::ImageLevels { index } => write!(f, "image_levels.{index}"),
        Input::Extent { index, part } => write!(f, "extent.{index}.{}", part.name()),
        Input::Sender => f.write_str("sender"),
        Input::PrivateStart => f.write_str("private_start"),
        Input::PrivateStride(axis) => write!(f, "private_stride.{axis}"),
        Input::GroupCount(axis) => write!(f, "group_count.{axis}"),
    }
}

impl Display for ImageOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let size = |block: &Rectangle| format!("{}.{}", block.width.unwrap_or(0), block.rows);
        match self {
            ImageOp::Sample(Sampler::Argument(index)) => write!(f, "sample.argument.{index}"),
            ImageOp::Sample(Sampler::Constant(bits)) => write!(f, "sample.constant.{bits}"),
            ImageOp::Fetch => f.write_str("fetch"),
            ImageOp::Read => f.write_str("read"),
            ImageOp::SampleLevel(Sampler::Argument(index)) => write!(f, "level.argument.{index}"),
            ImageOp::SampleLevel(Sampler::Constant(bits)) => write!(f, "level.constant.{bits}"),
            ImageOp::Write => f.write_str("write"),
            ImageOp::ReadBlock(block) => write!(f, "read_block.{}", size(block)),
            ImageOp::WriteBlock(block) => write!(f, "write_block.{}", size(block)),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let scope = |global| if global { "global" } else { "local" };
        match *self {
            Op::Alu(alu) => f.write_str(alu.name()),
            Op::Cmp(cond) => write!(f, "cmp.{}", cond.name()),
            Op::Convert(convert) => f.write_str(convert.name()),
            Op::Select => f.write_str("select"),
            Op::Pack => f.write_str("pack"),
            Op::MulWide { signed } => f.write_str(if signed { "mulwide_s" } else { "mulwide_u" }),
            Op::Copy => f.write_str("copy"),
            Op::Input(input) => write_input(f, input),
            Op::LocalId(axis) => write!(f, "local_id.{axis}"),
            Op::GroupId(axis) => write!(f, "group_id.{axis}"),
            Op::LaneId => f.write_str("lane_id"),
            Op::LaneCount => f.write_str("lane_count"),
            Op::FirstLane => f.write_str("first_lane"),
            Op::Ballot => f.write_str("ballot"),
            Op::Shuffle => f.write_str("shuffle"),
            Op::Reduce(alu) => write!(f, "reduce.{}", alu.name()),
            Op::Image(index, op) => write!(f, "image.{index}.{op}"),
            Op::ThreadSlot => f.write_str("thread_slot"),
            Op::Load(access) => write!(f, "load.{access}"),
            Op::Store(access) => write!(f, "store.{access}"),
            Op::Atomic(op, space) => write!(f, "atomic.{}.{space}", op.name()),
            Op::Fence { global } => write!(f, "fence.{}", scope(global)),
            Op::Barrier { global } => write!(f, "barrier.{}", scope(global)),
            Op::Call { callee, uniform } => write!(f, "call.{callee}.{uniform}"),
            Op::Parameter(index) => write!(f, "parameter.{index}"),
            Op::Results => f.write_str("results"),
        }
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.args.as_slice() {
            [] => write!(f, "{}", self.target),
            args => write!(f, "{}({})", self.target, list(args)),
        }
    }
}

impl Display for Terminator {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Terminator::Jump(edge) => write!(f, "jump {edge}"),
            Terminator::Branch(condition, [yes, no]) => {
                write!(f, "branch {condition}, {yes}, {no}")
            }
            Terminator::Return => f.write_str("return"),
        }
    }
}

impl Function {
    fn typed(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| format!("{value}:{}", self.type_of(value).name())))
    }

    pub(crate) fn describe(&self, inst: &Inst) -> String {
        let mut text = inst.op.to_string();
        if !inst.results.is_empty() {
            text = format!("{} = {text}", self.typed(&inst.results));
        }
        if !inst.args.is_empty() {
            text = format!("{text} {}", list(&inst.args));
        }
        match inst.guard {
            Some(guard) => format!("{text} if {guard}"),
            None => text,
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Function { name, local_bytes, private_bytes, .. } = self;
        let kind = if self.is_subroutine { "subroutine" } else { "kernel" };
        writeln!(f, "{kind} {name} local {local_bytes} private {private_bytes}")?;
        let Geometry { group_size, group_count } = self.geometry;
        for (name, sides) in [("group_size", group_size), ("group_count", group_count)] {
            if let Some(sides) = sides {
                writeln!(f, "    known {name} {}", list(sides))?;
            }
        }
        for (id, block) in self.block_ids().zip(&self.blocks) {
            match block.params.as_slice() {
                [] => writeln!(f, "{id}:")?,
                params => writeln!(f, "{id}({}):", self.typed(params))?,
            }
            for inst in &block.insts {
                writeln!(f, "    {}", self.describe(inst))?;
            }
            writeln!(f, "    {}", block.terminator)?;
        }
        Ok(())
    }
}
