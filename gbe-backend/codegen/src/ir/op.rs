//! The operations of Gen IR.

use super::{Sign, Type};
pub use gen_binary::{Input, Sampler, Surface};
use gen_isa::named_enum;

named_enum! {
    /// Arithmetic whose arguments and result all have one type.
    pub enum Alu {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// Of `i32`s, of which the second is below 2^16.
        MulWord = "mul_word",
        /// Of `i32`s: the third, plus the four products of the first two's bytes. In `DotSU` the
        /// first's are signed. Only GPUs with `dp4a` have them.
        DotS = "dot_s",
        DotU = "dot_u",
        DotSU = "dot_su",
        /// The high half of the full product.
        MulHighS = "mulhi_s",
        MulHighU = "mulhi_u",
        /// Division by zero gives the extreme of the dividend's sign, as Gen does for dwords.
        /// A 64-bit divisor must be a constant.
        DivS = "div_s",
        DivU = "div_u",
        RemS = "rem_s",
        RemU = "rem_u",
        /// `And`, `Or` and `Xor` also take Booleans.
        And = "and",
        Or = "or",
        Xor = "xor",
        /// Counts are modulo the width for `i32` and `i64`, and must be below it otherwise.
        Shl = "shl",
        ShrS = "shr_s",
        ShrU = "shr_u",
        MinS = "min_s",
        MinU = "min_u",
        MaxS = "max_s",
        MaxU = "max_u",
        AddSatS = "add_sat_s",
        AddSatU = "add_sat_u",
        SubSatS = "sub_sat_s",
        SubSatU = "sub_sat_u",
        Abs = "abs",
        /// Both counts give the width for 0.
        LeadingZeros = "clz",
        TrailingZeros = "ctz",
        PopCount = "popcount",
        BitReverse = "bit_reverse",
        /// Float arithmetic rounds to nearest even and keeps subnormals. Nothing is ever fused
        /// or reassociated: that is the front end's choice.
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        /// a * b + c, rounded once.
        Fma = "fma",
        /// Of a NaN and a number, both give the number.
        FMin = "fmin",
        FMax = "fmax",
        FNeg = "fneg",
        FAbs = "fabs",
        /// The four roundings, and the math unit's inexact functions below, take no `f64`.
        Floor = "floor",
        Ceil = "ceil",
        RoundToZero = "round_zero",
        RoundToEven = "round_even",
        Reciprocal = "rcp",
        Sqrt = "sqrt",
        ReciprocalSqrt = "rsqrt",
        Exp2 = "exp2",
        Log2 = "log2",
        Sin = "sin",
        Cos = "cos",
        FDiv = "fdiv",
    }
}

impl Alu {
    pub fn arity(self) -> usize {
        use Alu::*;
        match self {
            Fma | DotS | DotU | DotSU => 3,
            FDiv => 2,
            Abs | LeadingZeros | TrailingZeros | PopCount | BitReverse => 1,
            _ if self >= FNeg => 1,
            _ => 2,
        }
    }

    /// Whether the first two arguments may swap.
    pub fn commutes(self) -> bool {
        use Alu::*;
        matches!(self, Add | Mul | MulHighS | MulHighU | And | Or | Xor | AddSatS | AddSatU)
            || matches!(self, MinS | MinU | MaxS | MaxU | FAdd | FMul | Fma | FMin | FMax)
    }

    pub fn can_reduce(self) -> bool {
        use Alu::*;
        matches!(self, Add | And | Or | Xor | MinS | MinU | MaxS | MaxU | FAdd | FMin | FMax)
    }

    /// Those for which it makes no difference count as signed.
    pub fn sign(self) -> Sign {
        use Alu::*;
        match self {
            MulHighU | DivU | RemU | ShrU | MinU | MaxU | AddSatU | SubSatU => Sign::Unsigned,
            LeadingZeros | TrailingZeros | PopCount | BitReverse => Sign::Unsigned,
            _ => Sign::Signed,
        }
    }

    pub fn is_division(self) -> bool {
        matches!(self, Alu::DivS | Alu::DivU | Alu::RemS | Alu::RemU)
    }

    /// Whether Gen has the operation for `f32` alone.
    pub fn is_single_precision(self) -> bool {
        self >= Alu::Floor
    }

    pub fn accepts(self, ty: Type) -> bool {
        match self {
            Alu::And | Alu::Or | Alu::Xor => !ty.is_float(),
            Alu::MulWord | Alu::DotS | Alu::DotU | Alu::DotSU => ty == Type::I32,
            _ if self.is_single_precision() => matches!(ty, Type::F16 | Type::F32),
            _ if self >= Alu::FAdd => ty.is_float(),
            _ => ty.is_integer(),
        }
    }
}

named_enum! {
    /// Comparisons, which give a Boolean. `FNe` is true of a NaN, and the other float ones false.
    pub enum Cond {
        Eq = "eq",
        Ne = "ne",
        LtS = "lt_s",
        LeS = "le_s",
        GtS = "gt_s",
        GeS = "ge_s",
        LtU = "lt_u",
        LeU = "le_u",
        GtU = "gt_u",
        GeU = "ge_u",
        FEq = "feq",
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        FGt = "fgt",
        FGe = "fge",
    }
}

impl Cond {
    pub fn is_float(self) -> bool {
        self >= Cond::FEq
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Cond::LtS | Cond::LeS | Cond::GtS | Cond::GeS)
    }

    pub fn sign(self) -> Sign {
        if self.is_signed() { Sign::Signed } else { Sign::Unsigned }
    }

    /// The same test on unsigned numbers.
    pub fn unsigned(self) -> Cond {
        use Cond::*;
        let pairs = [(LtS, LtU), (LeS, LeU), (GtS, GtU), (GeS, GeU)];
        self.partner(&pairs).filter(|_| self.is_signed()).unwrap_or(self)
    }

    /// The same test with its arguments exchanged.
    pub fn swapped(self) -> Cond {
        use Cond::*;
        self.partner(&[(LtS, GtS), (LeS, GeS), (LtU, GtU), (LeU, GeU), (FLt, FGt), (FLe, FGe)])
            .unwrap_or(self)
    }

    /// The opposite test. NaNs leave the float orderings without one.
    pub fn inverse(self) -> Option<Cond> {
        use Cond::*;
        self.partner(&[(Eq, Ne), (LtS, GeS), (LeS, GtS), (LtU, GeU), (LeU, GtU), (FEq, FNe)])
    }

    fn partner(self, pairs: &[(Cond, Cond)]) -> Option<Cond> {
        let &(first, second) = pairs.iter().find(|pair| pair.0 == self || pair.1 == self)?;
        Some(if first == self { second } else { first })
    }
}

named_enum! {
    /// Changes of type.
    pub enum Convert {
        /// The extensions also take Booleans.
        ZeroExtend = "zext",
        SignExtend = "sext",
        /// To a narrower integer, or the lowest bit to a Boolean.
        Truncate = "trunc",
        /// Rounds towards zero. It saturates, with 0 for a NaN.
        FloatToSigned = "float_to_s",
        FloatToUnsigned = "float_to_u",
        /// This and the next two round to nearest even.
        SignedToFloat = "s_to_float",
        UnsignedToFloat = "u_to_float",
        FloatResize = "float_resize",
        /// Between an integer and a float of one width.
        Bitcast = "bitcast",
        /// The upper `i32` of an `i64`.
        High = "high",
    }
}

impl Convert {
    /// Of the integer that it reads or makes.
    pub fn sign(self) -> Sign {
        match self {
            Convert::SignExtend | Convert::FloatToSigned | Convert::SignedToFloat => Sign::Signed,
            _ => Sign::Unsigned,
        }
    }
}

named_enum! {
    /// Each gives the old value. `CompareExchange` takes the expected value and then the new
    /// one, `Increment` and `Decrement` take nothing, and the rest take one value.
    pub enum AtomicOp {
        Add = "add",
        Sub = "sub",
        Increment = "inc",
        Decrement = "dec",
        Exchange = "xchg",
        CompareExchange = "cmpxchg",
        MinS = "min_s",
        MinU = "min_u",
        MaxS = "max_s",
        MaxU = "max_u",
        And = "and",
        Or = "or",
        Xor = "xor",
    }
}

impl AtomicOp {
    /// The number of arguments after the address.
    pub fn arity(self) -> usize {
        match self {
            AtomicOp::Increment | AtomicOp::Decrement => 0,
            AtomicOp::CompareExchange => 2,
            _ => 1,
        }
    }
}

/// What an address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// An `i32` offset into a buffer.
    Surface(Surface),
    /// An `i64` GPU address.
    Flat,
    /// An `i32` GPU address, which only lowering makes. It goes through [`Surface::AddressSpace`].
    Stateless,
    /// An `i32` offset into the group's local memory.
    Local,
    /// An `i32` offset into the lane's own [`private_bytes`](super::Function::private_bytes).
    Private,
}

impl Space {
    pub fn address_type(self) -> Type {
        if self == Space::Flat { Type::I64 } else { Type::I32 }
    }

    /// Numbers the memories that cannot overlap: global, local and private. Two buffers can.
    pub fn alias_class(self) -> usize {
        match self {
            Space::Local => 1,
            Space::Private | Space::Surface(Surface::Private) => 2,
            Space::Surface(_) | Space::Flat | Space::Stateless => 0,
        }
    }

    pub const ALIAS_CLASSES: usize = 3;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// A power of two that divides the address. It may be below the size of the value, and the
    /// larger it is, the more neighbouring bytes and shorts can share a message.
    pub align: u32,
    /// Never merged, moved or deleted.
    pub volatile: bool,
    /// Nothing writes this memory while the kernel runs.
    pub invariant: bool,
    /// A row of a sub-group's block read, which starts within its buffer. Its `align` is then that
    /// of the row, and selection rounds it down to a dword.
    pub is_row: bool,
}

impl Access {
    pub fn new(space: Space, align: u32) -> Access {
        Access { space, align, volatile: false, invariant: false, is_row: false }
    }
}

/// A rectangle of an image's bytes, moved by a whole thread. With its rows padded to a power of
/// two, value `k` of lane `l` is its element `k * lanes + l`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rectangle {
    /// In bytes: a multiple of 4, up to 32. `None` is one element for each lane.
    pub width: Option<u8>,
    pub rows: u8,
}

/// A texel is four 32-bit values. One to three coordinates come first, an array's index last among
/// them, and are `i32` except for `Sample`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageOp {
    /// This and `Fetch` go through the sampler, so the kernel must not write the image.
    Sample(Sampler),
    /// The same, with a level of detail before the coordinates.
    SampleLevel(Sampler),
    Fetch,
    /// A `Fetch` from an image that the kernel may write. It sees what precedes a global fence.
    Read,
    /// A fourth coordinate is the level.
    Write,
    /// Each takes lane 0's x, in bytes, and y. The values are all `i8`, all `i16` or all `i32`.
    ReadBlock(Rectangle),
    WriteBlock(Rectangle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Alu(Alu),
    Cmp(Cond),
    Convert(Convert),
    /// Of a Boolean and two values, the first value where it is true.
    Select,
    /// An `i64` from its low and its high `i32`.
    Pack,
    /// The `i64` product of two `i32`s.
    MulWide {
        signed: bool,
    },
    Copy,
    /// A value from the runtime. An `Argument` may have any type but Boolean.
    Input(Input),
    /// An `i16`.
    LocalId(u8),
    /// An `i32`.
    GroupId(u8),
    /// The lane's number within its thread, an `i16`.
    LaneId,
    /// The SIMD width, an `i32`. It becomes a constant once the width is chosen.
    LaneCount,
    /// Of a value and an `i32`, the value in the running lane with that number, modulo the width.
    Shuffle,
    /// The value in the first lane that computed it. Optimisation replaces it.
    FirstLane,
    /// Combines the running lanes' values by an addition, minimum, maximum or logic operation.
    Reduce(Alu),
    /// Of a Boolean, an `i32` with a bit set for each running lane in which it is true.
    Ballot,
    /// On the image argument with this index.
    Image(u16, ImageOp),
    /// An `i32` that no other running thread has.
    ThreadSlot,
    /// Reads its results, which are not Booleans, from consecutive addresses. The argument is the
    /// first address. Builders emit one result each; the optimiser makes the longer ones.
    Load(Access),
    /// Takes an address, then the values to write.
    Store(Access),
    /// Takes an address, then `i32` values, or in flat memory also `i64`. Not for private memory.
    Atomic(AtomicOp, Space),
    /// Keeps the lane's accesses in order, and if `global`, waits until others can see them.
    Fence {
        global: bool,
    },
    /// A fence, then a wait for the whole group.
    Barrier {
        global: bool,
    },
    /// Runs the subroutine with this index. The first `uniform` arguments, of which builders
    /// give none, are the same for all lanes. A subroutine has no barrier.
    Call {
        callee: u16,
        uniform: u16,
    },
    /// A subroutine's argument with this index.
    Parameter(u16),
    /// What a subroutine gives its caller. It ends the only block that returns.
    Results,
}

impl Op {
    /// Whether the result depends on the arguments alone.
    pub fn is_pure(self) -> bool {
        !matches!(self, Op::Load(_) | Op::FirstLane | Op::Image(..))
            && !self.reads_other_lanes()
            && !self.has_effect()
    }

    /// Whether it takes its first argument from the thread's running lanes, not from each lane's own.
    pub fn reads_other_lanes(self) -> bool {
        matches!(self, Op::Shuffle | Op::Reduce(_) | Op::Ballot)
    }

    /// Whether the operation must run even if its results are unused.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Load(access) => access.volatile,
            Op::Image(_, op) => matches!(op, ImageOp::Write | ImageOp::WriteBlock(_)),
            Op::Store(_) | Op::Atomic(..) | Op::Fence { .. } | Op::Barrier { .. } => true,
            Op::Call { .. } | Op::Results => true,
            _ => false,
        }
    }

    /// Whether the SIMD width shows in its result.
    pub fn is_about_lanes(self) -> bool {
        matches!(self, Op::LaneId | Op::LaneCount | Op::FirstLane)
            || self.reads_other_lanes()
            || matches!(self, Op::Image(_, ImageOp::ReadBlock(_) | ImageOp::WriteBlock(_)))
    }

    pub fn space(self) -> Option<Space> {
        match self {
            Op::Load(access) | Op::Store(access) => Some(access.space),
            Op::Atomic(_, space) => Some(space),
            _ => None,
        }
    }
}

impl From<Alu> for Op {
    fn from(alu: Alu) -> Op {
        Op::Alu(alu)
    }
}

impl From<Cond> for Op {
    fn from(cond: Cond) -> Op {
        Op::Cmp(cond)
    }
}

impl From<Convert> for Op {
    fn from(convert: Convert) -> Op {
        Op::Convert(convert)
    }
}
