//! The instruction model, which does not depend on any encoding.

use crate::{
    Annotation, Arf, Descriptor, MathFunction, Message, Opcode, Operand, Place, SyncFunction, Type,
    UnfitMessage, named_enum,
};

named_enum! {
    /// Sixteen flag bits. Lanes 16 to 31 use the half after the named one.
    pub enum Flag {
        F0_0 = 0 "f0.0",
        F0_1 = 1 "f0.1",
        F1_0 = 2 "f1.0",
        F1_1 = 3 "f1.1",
    }
}

impl Flag {
    /// The sixteen bits as a scalar operand.
    pub const fn operand(self) -> Operand {
        let register = if self as u8 >= 2 { Arf::Flag1 } else { Arf::Flag0 };
        Operand::arf(register, self as usize % 2, Type::Uw).scalar()
    }
}

named_enum! {
    /// A test whose outcome goes to the flag: of src0 against src1 for `cmp` and `sel`, and of the
    /// result against zero elsewhere.
    pub enum Condition {
        Equal = 1 "eq",
        NotEqual = 2 "ne",
        Greater = 3 "gt",
        GreaterOrEqual = 4 "ge",
        Less = 5 "lt",
        LessOrEqual = 6 "le",
        Overflow = 8 "ov",
        Unordered = 9 "un",
    }
}

named_enum! {
    /// How flag bits combine into a lane's predicate.
    pub enum Reduction {
        /// Each lane has its own bit.
        None = 1 "",
        /// The lane's bit of f0 or of f1.
        AnyVertical = 2 "anyv",
        AllVertical = 3 "allv",
        Any2 = 4 "any2h",
        All2 = 5 "all2h",
        Any4 = 6 "any4h",
        All4 = 7 "all4h",
        Any8 = 8 "any8h",
        All8 = 9 "all8h",
        Any16 = 10 "any16h",
        All16 = 11 "all16h",
        Any32 = 12 "any32h",
        All32 = 13 "all32h",
    }
}

impl Reduction {
    /// Holds when any bit of an aligned group of 2 to 32 lanes is set.
    pub fn any(lanes: u8) -> Self {
        assert!(matches!(lanes, 2 | 4 | 8 | 16 | 32), "no predicate combines {lanes} lanes");
        Self::ALL[(2 * lanes.ilog2() + 1) as usize]
    }

    /// How many neighbouring lanes' bits combine.
    pub const fn group(self) -> u32 {
        if (self as u32) < 4 { 1 } else { 1 << (self as u32 / 2 - 1) }
    }

    pub const fn needs_all(self) -> bool {
        self as u32 % 2 == 1
    }
}

/// Which lanes execute, according to [`Instruction::flag`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub reduction: Reduction,
    /// Applies after the reduction.
    pub inverted: bool,
}

impl From<Reduction> for Predicate {
    fn from(reduction: Reduction) -> Self {
        Self { reduction, inverted: false }
    }
}

/// Holds for the other lanes.
impl std::ops::Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }
}

bitflags::bitflags! {
    /// Single-bit controls.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Options: u16 {
        /// Ignores the execution mask; a predicate still applies.
        const NO_MASK = 1 << 0;
        const SATURATE = 1 << 1;
        /// Also writes the accumulator.
        const ACCUMULATOR_WRITE = 1 << 2;
        /// On `goto`: the jump is backward.
        const BRANCH_CONTROL = 1 << 3;
        const END_OF_THREAD = 1 << 4;
        const SWITCH = 1 << 5;
        const ATOMIC = 1 << 6;
        const NO_DEPENDENCY_CLEAR = 1 << 7;
        const NO_DEPENDENCY_CHECK = 1 << 8;
        const BREAKPOINT = 1 << 9;
        /// On a logic instruction: negation is numeric, as it always is before Gen8.
        const NUMERIC_MODIFIERS = 1 << 10;
        /// On a send: two fused threads send it one after the other.
        const SERIALIZE = 1 << 11;
    }
}

/// Where a send finds one of its two descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DescriptorSource {
    Immediate(u32),
    /// A dword of a0.
    Address(u8),
}

/// One instruction. Fields that its opcode does not use keep the values that the constructors give.
///
/// Three-source operands are written like any others: packed, or scalar. Descriptors, halves and
/// the regions of doubles have Gen9's form on every generation, and the encoder translates them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    pub function: Option<MathFunction>,
    pub sync_function: Option<SyncFunction>,
    /// The execution size: 1, 2, 4, 8, 16 or 32.
    pub lanes: u8,
    /// The first lane of the execution mask and the flag that it uses; a multiple of 4.
    pub first_lane: u8,
    pub predicate: Option<Predicate>,
    pub condition: Option<Condition>,
    /// Serves both the predicate and the condition.
    pub flag: Flag,
    pub options: Options,
    pub annotation: Annotation,
    pub dst: Operand,
    pub src: [Operand; 3],
    /// In bytes from the start of this instruction, for `jmpi` too; absolute for `calla`. A `jmpi`
    /// or a call with a source register takes its target from there instead.
    pub jip: i32,
    pub uip: i32,
    pub descriptor: DescriptorSource,
    /// Holds the shared function's id, but not the end-of-thread bit.
    pub extended_descriptor: DescriptorSource,
}

impl Instruction {
    /// An instruction with no operands.
    pub const fn bare(opcode: Opcode, lanes: u8) -> Self {
        Self {
            opcode,
            function: None,
            sync_function: None,
            lanes,
            first_lane: 0,
            predicate: None,
            condition: None,
            flag: Flag::F0_0,
            options: Options::empty(),
            annotation: Annotation::NONE,
            dst: Operand::NONE,
            src: [Operand::NONE; 3],
            jip: 0,
            uip: 0,
            descriptor: DescriptorSource::Immediate(0),
            extended_descriptor: DescriptorSource::Immediate(0),
        }
    }

    /// An ALU instruction. [Strided](Operand::strided) sources get legal regions for `lanes`, and
    /// a scalar destination gets stride 1.
    pub fn new(opcode: Opcode, lanes: u8, dst: Operand, sources: &[Operand]) -> Self {
        let mut instruction = Self::bare(opcode, lanes);
        instruction.dst = dst.strided(dst.region.vertical.max(1));
        for (slot, source) in instruction.src.iter_mut().zip(sources) {
            *slot = if !opcode.is_three_source() {
                source.with_natural_rows(lanes)
            } else if let Some(stride) = source.region.stride(lanes) {
                source.strided(stride)
            } else {
                *source
            };
        }
        instruction
    }

    pub fn mov(lanes: u8, dst: Operand, source: Operand) -> Self {
        Self::new(Opcode::Mov, lanes, dst, &[source])
    }

    pub fn math(function: MathFunction, lanes: u8, dst: Operand, sources: &[Operand]) -> Self {
        let mut math =
            Self { function: Some(function), ..Self::new(Opcode::Math, lanes, dst, sources) };
        if math.is_macro() {
            math.src.iter_mut().take(sources.len()).for_each(|source| *source = source.strided(1));
        }
        math
    }

    /// Compares `a` with `b` into `flag` alone.
    pub fn compare(lanes: u8, condition: Condition, flag: Flag, a: Operand, b: Operand) -> Self {
        let mut compare = Self::new(Opcode::Cmp, lanes, Operand::NONE, &[a, b]);
        compare.dst = Operand::null(compare.execution_type());
        compare.with_condition(condition, flag)
    }

    /// A jump whose targets the [`Assembler`](crate::Assembler) fills in. `jmpi` is always scalar
    /// and unmasked.
    pub fn branch(opcode: Opcode, lanes: u8) -> Self {
        match opcode {
            Opcode::Jmpi => Self::bare(opcode, 1).no_mask(),
            _ => Self::bare(opcode, lanes),
        }
    }

    /// A call that keeps its return address and mask in two dwords at `link`.
    pub fn call(lanes: u8, link: Operand) -> Self {
        Self { dst: link.retyped(Type::D).strided(1), ..Self::bare(Opcode::Call, lanes) }
    }

    pub fn ret(lanes: u8, link: Operand) -> Self {
        let mut ret = Self::bare(Opcode::Ret, lanes);
        ret.src[0] = link.retyped(Type::D).scalar();
        ret
    }

    /// Sleeps until the gateway reports that the group's barrier is complete.
    pub fn wait() -> Self {
        let mut wait = Self::bare(Opcode::Wait, 1).no_mask();
        wait.src[0] = Operand::arf(Arf::Notification, 0, Type::Ud).scalar();
        wait
    }

    /// An instruction that only waits.
    pub fn sync(function: SyncFunction) -> Self {
        Self { sync_function: Some(function), ..Self::bare(Opcode::Sync, 1).no_mask() }
    }

    /// Sends `message`; the arguments are register numbers. The header or the addresses are at
    /// `payload`. The data is at `data`, which makes a split send, or else follows them.
    pub fn send(
        message: Message,
        lanes: u8,
        response: Option<usize>,
        payload: usize,
        data: Option<usize>,
    ) -> Result<Self, UnfitMessage> {
        let descriptor =
            if data.is_some() { Descriptor::split(message) } else { Descriptor::new(message) };
        Self::send_described(descriptor, lanes, response, payload, data)
    }

    /// As [`Self::send`], with the header and the lengths chosen by the caller.
    pub fn send_described(
        descriptor: Descriptor,
        lanes: u8,
        response: Option<usize>,
        payload: usize,
        data: Option<usize>,
    ) -> Result<Self, UnfitMessage> {
        let mut send = Self::bare(if data.is_some() { Opcode::Sends } else { Opcode::Send }, lanes);
        let ty = Self::response_type(lanes);
        let registers = |first| Operand::grf(first, 0, Type::Ud).scalar();
        send.dst = response.map_or(Operand::null(ty), |first| Operand::grf(first, 0, ty));
        send.src[0] = registers(payload);
        send.src[1] = data.map_or(Operand::NONE, registers);
        let (main, extended) = descriptor.encode()?;
        send.descriptor = DescriptorSource::Immediate(main);
        send.extended_descriptor = DescriptorSource::Immediate(extended);
        if descriptor.message == Message::EndOfThread {
            send.options |= Options::END_OF_THREAD | Options::NO_MASK;
        }
        Ok(send)
    }

    /// Intel's compiler types a 16-lane response as words, which fit one register.
    pub(crate) const fn response_type(lanes: u8) -> Type {
        if lanes == 16 { Type::W } else { Type::Ud }
    }

    pub fn with_options(mut self, options: Options) -> Self {
        self.options |= options;
        self
    }

    pub fn no_mask(self) -> Self {
        self.with_options(Options::NO_MASK)
    }

    pub fn saturated(self) -> Self {
        self.with_options(Options::SATURATE)
    }

    pub fn at_lane(self, first_lane: u8) -> Self {
        Self { first_lane, ..self }
    }

    pub fn with_condition(self, condition: Condition, flag: Flag) -> Self {
        Self { condition: Some(condition), flag, ..self }
    }

    pub fn with_predicate(self, flag: Flag, predicate: Predicate) -> Self {
        Self { predicate: Some(predicate), flag, ..self }
    }

    /// Runs the lanes whose bit of `flag` is set.
    pub fn predicated(self, flag: Flag) -> Self {
        self.with_predicate(flag, Predicate::from(Reduction::None))
    }

    #[inline]
    pub const fn has(&self, options: Options) -> bool {
        self.options.contains(options)
    }

    /// What a send sends, if its descriptors are immediates that name a known message.
    pub fn message(&self) -> Option<Descriptor> {
        use DescriptorSource::Immediate;
        match (self.descriptor, self.extended_descriptor) {
            (Immediate(descriptor), Immediate(extended)) => {
                Descriptor::decode(descriptor, extended).ok()
            }
            _ => None,
        }
    }

    /// Whether it is a step of the IEEE division or square-root macro.
    #[inline]
    pub fn is_macro(&self) -> bool {
        self.opcode == Opcode::Madm
            || matches!(self.function, Some(MathFunction::Invm | MathFunction::Rsqrtm))
    }

    /// Whether it writes [`Self::flag`].
    pub fn writes_flag(&self) -> bool {
        match self.opcode {
            Opcode::Sel | Opcode::Csel => false,
            Opcode::Math => self.is_macro(),
            _ => self.condition.is_some(),
        }
    }

    /// Whether a negated source means its bitwise complement.
    #[inline]
    pub const fn negation_inverts(&self) -> bool {
        self.opcode.is_logic() && !self.has(Options::NUMERIC_MODIFIERS)
    }

    /// Whether it multiplies one dword integer by another.
    pub fn multiplies_dwords(&self) -> bool {
        let is_dword = |source: &Operand| matches!(source.ty, Type::D | Type::Ud);
        self.opcode == Opcode::Mul && self.sources().iter().all(is_dword)
    }

    /// Whether its destination or a source has this type.
    pub fn has_type(&self, ty: Type) -> bool {
        self.dst.ty == ty || self.sources().iter().any(|source| source.ty == ty)
    }

    /// Whether it reads the accumulator without naming it.
    pub fn reads_accumulator(&self) -> bool {
        matches!(self.opcode, Opcode::Mac | Opcode::Mach)
    }

    /// The `mov` that an `smov` makes, and the lanes that it may make it for.
    pub fn as_masked_move(&self) -> Option<(Instruction, u32)> {
        if self.opcode != Opcode::Smov || self.predicate.is_some() {
            return None;
        }
        let Place::Immediate(lanes) = self.src[1].place else { return None };
        let src = Instruction::mov(self.lanes, self.dst, self.src[0]).src;
        Some((Instruction { opcode: Opcode::Mov, src, ..*self }, lanes as u32))
    }

    pub fn source_count(&self) -> usize {
        use Opcode::*;
        match self.opcode {
            Math => self.function.map_or(2, MathFunction::source_count),
            Mov | Not | Bfrev | Frc | Rndu | Rndd | Rnde | Rndz | Lzd | Fbh | Fbl | Cbit => 1,
            Send | Sendc | Wait | Ret | Dim | F32to16 | F16to32 => 1,
            Jmpi | Call | Calla | Sync => usize::from(!self.src[0].is_null()),
            Illegal | Nop => 0,
            opcode if opcode.is_branch() => 0,
            opcode if opcode.is_three_source() => 3,
            _ => 2,
        }
    }

    pub fn sources(&self) -> &[Operand] {
        &self.src[..self.source_count()]
    }

    /// The type in which the ALU computes: the widest source's, and at least a word.
    pub fn execution_type(&self) -> Type {
        let promoted = self.sources().iter().map(|source| match source.ty {
            Type::B | Type::V => Type::W,
            Type::Ub | Type::Uv => Type::Uw,
            Type::Vf => Type::F,
            ty => ty,
        });
        promoted
            .max_by_key(|ty| (ty.is_float(), ty.bytes(), ty.is_signed_integer()))
            .unwrap_or(Type::Ud)
    }
}
