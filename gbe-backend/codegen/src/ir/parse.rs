//! Reads the text form of Gen IR. A semicolon starts a comment.

use super::{
    Access, Alu, AtomicOp, BlockId, Cond, Convert, Edge, Function, ImageOp, Input, Inst, Op,
    Operand, Rectangle, Sampler, Space, Surface, Terminator, Type, Value,
};
use std::str::FromStr;

/// Keeps a mistyped value number from sizing the table of types.
const MAX_VALUE_NUMBER: u32 = 1 << 24;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: cannot read `{text}`")]
pub struct ParseError {
    pub line: usize,
    pub text: String,
}

impl FromStr for Function {
    type Err = ParseError;

    fn from_str(source: &str) -> Result<Function, ParseError> {
        let mut function = Function::new("");
        function.blocks.clear();
        for (index, text) in source.lines().enumerate() {
            let code = text.split(';').next().unwrap_or_default();
            let words: Vec<&str> =
                code.split([' ', '\t', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
            read_line(&mut function, &words)
                .ok_or_else(|| ParseError { line: index + 1, text: text.trim().to_owned() })?;
        }
        Ok(function)
    }
}

fn read_line(function: &mut Function, words: &[&str]) -> Option<()> {
    match words {
        [] => {}
        [kind @ ("kernel" | "subroutine"), name, "local", local, "private", private] => {
            function.is_subroutine = *kind == "subroutine";
            function.name = (*name).to_owned();
            function.local_bytes = local.parse().ok()?;
            function.private_bytes = private.parse().ok()?;
        }
        ["known", "group_size", rest @ ..] => function.geometry.group_size = Some(sides(rest)?),
        ["known", "group_count", rest @ ..] => function.geometry.group_count = Some(sides(rest)?),
        [label, params @ .., ":"] => read_label(function, label, params)?,
        [label] if label.ends_with(':') => read_label(function, label.strip_suffix(':')?, &[])?,
        ["return" | "jump" | "branch", ..] => {
            function.blocks.last_mut()?.terminator = terminator(words)?;
        }
        _ => {
            let inst = read_inst(function, words)?;
            function.blocks.last_mut()?.insts.push(inst);
        }
    }
    Some(())
}

fn sides(words: &[&str]) -> Option<[u32; 3]> {
    let side = |word: &&str| word.parse().ok().filter(|&side| side > 0);
    words.iter().map(side).collect::<Option<Vec<u32>>>()?.try_into().ok()
}

fn read_label(function: &mut Function, label: &str, params: &[&str]) -> Option<()> {
    let block = function.add_block();
    function[block].params = define(function, params)?;
    (block_id(label)? == block).then_some(())
}

fn read_inst(function: &mut Function, words: &[&str]) -> Option<Inst> {
    let (results, rest) = match words.iter().position(|&word| word == "=") {
        Some(equals) => (define(function, &words[..equals])?, &words[equals + 1..]),
        None => (Vec::new(), words),
    };
    let (rest, guard) = match rest {
        [rest @ .., "if", guard] => (rest, Some(operand(guard)?)),
        _ => (rest, None),
    };
    let (name, args) = rest.split_first()?;
    let args = args.iter().map(|word| operand(word)).collect::<Option<_>>()?;
    Some(Inst { args, guard, ..Inst::new(op(name)?, &[], &results) })
}

fn define(function: &mut Function, words: &[&str]) -> Option<Vec<Value>> {
    let define_one = |word: &&str| {
        let (name, ty) = word.split_once(':')?;
        let value = operand(name)?.as_value().filter(|value| value.0 < MAX_VALUE_NUMBER)?;
        function.types.resize(function.types.len().max(value.index() + 1), Type::Bool);
        function.types[value.index()] = Type::from_name(ty)?;
        Some(value)
    };
    words.iter().map(define_one).collect()
}

fn terminator(words: &[&str]) -> Option<Terminator> {
    let edges = |words: &[&str]| {
        let mut edges: Vec<Edge> = Vec::new();
        for word in words {
            match block_id(word) {
                Some(target) => edges.push(Edge::to(target)),
                None => edges.last_mut()?.args.push(operand(word)?),
            }
        }
        Some(edges)
    };
    match words {
        ["return"] => Some(Terminator::Return),
        ["jump", rest @ ..] => {
            let [edge] = edges(rest)?.try_into().ok()?;
            Some(Terminator::Jump(edge))
        }
        ["branch", condition, rest @ ..] => {
            Some(Terminator::Branch(operand(condition)?, edges(rest)?.try_into().ok()?))
        }
        _ => None,
    }
}

fn block_id(word: &str) -> Option<BlockId> {
    word.strip_prefix('b')?.parse().ok().map(BlockId)
}

fn operand(word: &str) -> Option<Operand> {
    if let Some(number) = word.strip_prefix('%') {
        return Some(Value(number.parse().ok()?).into());
    }
    let (digits, ty) = word.split_once(':')?;
    let bits = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => digits.parse::<i64>().ok()? as u64,
    };
    Some(Operand::constant(Type::from_name(ty)?, bits))
}

fn op(word: &str) -> Option<Op> {
    let parts: Vec<&str> = word.split('.').collect();
    Some(match parts.as_slice() {
        ["select"] => Op::Select,
        ["pack"] => Op::Pack,
        ["mulwide_s"] => Op::MulWide { signed: true },
        ["mulwide_u"] => Op::MulWide { signed: false },
        ["copy"] => Op::Copy,
        ["call", callee, uniform] => {
            Op::Call { callee: callee.parse().ok()?, uniform: uniform.parse().ok()? }
        }
        ["parameter", index] => Op::Parameter(index.parse().ok()?),
        ["results"] => Op::Results,
        ["lane_id"] => Op::LaneId,
        ["lane_count"] => Op::LaneCount,
        ["first_lane"] => Op::FirstLane,
        ["ballot"] => Op::Ballot,
        ["shuffle"] => Op::Shuffle,
        ["reduce", alu] => Op::Reduce(Alu::from_name(alu)?),
        ["image", index, rest @ ..] => Op::Image(index.parse().ok()?, image_op(rest)?),
        ["thread_slot"] => Op::ThreadSlot,
        ["cmp", cond] => Op::Cmp(Cond::from_name(cond)?),
        ["local_id", axis] => Op::LocalId(axis.parse().ok()?),
        ["group_id", axis] => Op::GroupId(axis.parse().ok()?),
        ["load", rest @ ..] => Op::Load(access(rest)?),
        ["store", rest @ ..] => Op::Store(access(rest)?),
        ["atomic", op, place] => Op::Atomic(AtomicOp::from_name(op)?, space(place)?),
        ["fence", scope @ ("local" | "global")] => Op::Fence { global: *scope == "global" },
        ["barrier", scope @ ("local" | "global")] => Op::Barrier { global: *scope == "global" },
        _ => (Alu::from_name(word).map(Op::Alu))
            .or_else(|| Convert::from_name(word).map(Op::Convert))
            .or_else(|| input(&parts).map(Op::Input))?,
    })
}

fn image_op(parts: &[&str]) -> Option<ImageOp> {
    let block = |width: &str, rows: &str| {
        let width = Some(width.parse().ok()?).filter(|&width| width > 0);
        Some(Rectangle { width, rows: rows.parse().ok()? })
    };
    Some(match parts {
        ["sample", "argument", index] => ImageOp::Sample(Sampler::Argument(index.parse().ok()?)),
        ["sample", "constant", bits] => ImageOp::Sample(Sampler::Constant(bits.parse().ok()?)),
        ["fetch"] => ImageOp::Fetch,
        ["read"] => ImageOp::Read,
        ["level", "argument", index] => {
            ImageOp::SampleLevel(Sampler::Argument(index.parse().ok()?))
        }
        ["level", "constant", bits] => ImageOp::SampleLevel(Sampler::Constant(bits.parse().ok()?)),
        ["write"] => ImageOp::Write,
        ["read_block", width, rows] => ImageOp::ReadBlock(block(width, rows)?),
        ["write_block", width, rows] => ImageOp::WriteBlock(block(width, rows)?),
        _ => return None,
    })
}

fn input(parts: &[&str]) -> Option<Input> {
    Some(match parts {
        ["argument", index, offset] => {
            Input::Argument { index: index.parse().ok()?, offset: offset.parse().ok()? }
        }
        ["image_size", index, axis] => {
            Input::ImageSize { index: index.parse().ok()?, axis: axis.parse().ok()? }
        }
        ["channel_type", index] => Input::ChannelType { index: index.parse().ok()? },
        ["channel_order", index] => Input::ChannelOrder { index: index.parse().ok()? },
        ["address", name] => Input::Address(surface(name)?),
        ["surface_offset", index] => Input::SurfaceOffset { index: index.parse().ok()? },
        ["local_offset", index] => Input::LocalOffset { index: index.parse().ok()? },
        ["work_dimensions"] => Input::WorkDimensions,
        ["global_offset", axis] => Input::GlobalOffset(axis.parse().ok()?),
        ["global_size", axis] => Input::GlobalSize(axis.parse().ok()?),
        ["local_size", axis] => Input::LocalSize(axis.parse().ok()?),
        ["image_levels", index] => Input::ImageLevels { index: index.parse().ok()? },
        ["extent", index, part] => {
            Input::Extent { index: index.parse().ok()?, part: gen_binary::Extent::from_name(part)? }
        }
        ["sender"] => Input::Sender,
        ["private_start"] => Input::PrivateStart,
        ["private_stride", axis] => Input::PrivateStride(axis.parse().ok()?),
        ["enqueued_local_size", axis] => Input::EnqueuedLocalSize(axis.parse().ok()?),
        ["group_count", axis] => Input::GroupCount(axis.parse().ok()?),
        _ => return None,
    })
}

fn access(parts: &[&str]) -> Option<Access> {
    let [place, align, flags @ ..] = parts else { return None };
    let mut access = Access::new(space(place)?, align.parse().ok()?);
    for flag in flags {
        match *flag {
            "volatile" => access.volatile = true,
            "invariant" => access.invariant = true,
            "row" => access.is_row = true,
            _ => return None,
        }
    }
    Some(access)
}

fn space(name: &str) -> Option<Space> {
    match name {
        "flat" => Some(Space::Flat),
        "stateless" => Some(Space::Stateless),
        "local" => Some(Space::Local),
        "private" => Some(Space::Private),
        _ => surface(name).map(Space::Surface),
    }
}

fn surface(name: &str) -> Option<Surface> {
    match name {
        "constants" => Some(Surface::Constants),
        "printf" => Some(Surface::Printf),
        "mailbox" => Some(Surface::Mailbox),
        "probe" => Some(Surface::Probe),
        "interleaved" => Some(Surface::Private),
        _ => name.strip_prefix("arg")?.parse().ok().map(Surface::Argument),
    }
}
