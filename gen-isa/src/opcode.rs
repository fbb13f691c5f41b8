//! Operations.

use crate::named_enum;

named_enum! {
    /// What an instruction does.
    pub enum Opcode {
        /// All-zero bits: padding, which faults when executed.
        Illegal = "illegal",
        Mov = "mov",
        /// Picks src0 where the predicate holds, or the minimum (`lt`) or maximum (`ge`).
        Sel = "sel",
        Not = "not",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shr = "shr",
        Shl = "shl",
        /// Haswell's `mov` of a double immediate. Like the two conversions below, it exists only
        /// in text and in the binary form.
        Dim = "dim",
        /// A `mov` for the lanes whose bit is set in the immediate src1, with which IGC writes
        /// private arrays.
        Smov = "smov",
        Asr = "asr",
        Ror = "ror",
        Rol = "rol",
        Cmp = "cmp",
        Cmpn = "cmpn",
        /// Picks src0 where src2 meets the condition against zero. It writes no flag.
        Csel = "csel",
        /// Gen7's `mov` from float to half.
        F32to16 = "f32to16",
        F16to32 = "f16to32",
        Bfrev = "bfrev",
        Bfe = "bfe",
        Bfi1 = "bfi1",
        Bfi2 = "bfi2",
        Jmpi = "jmpi",
        If = "if",
        Else = "else",
        Endif = "endif",
        While = "while",
        Break = "break",
        Cont = "cont",
        Halt = "halt",
        Calla = "calla",
        Call = "call",
        Ret = "ret",
        /// Forward: lanes whose predicate holds wait at UIP, or with `forward_goto_inverts` those
        /// whose predicate *fails*, and the thread goes to JIP when none is left. Backward, with
        /// [`Options::BRANCH_CONTROL`](crate::Options::BRANCH_CONTROL): lanes whose predicate
        /// holds go to UIP, and the others wait at the next instruction, which JIP names.
        Goto = "goto",
        /// Wakes the lanes that wait here, and goes to JIP if there are still none.
        Join = "join",
        Wait = "wait",
        /// The function is [`Instruction::sync_function`](crate::Instruction::sync_function).
        Sync = "sync",
        Send = "send",
        Sendc = "sendc",
        Sends = "sends",
        Sendsc = "sendsc",
        /// The function is [`Instruction::function`](crate::Instruction::function).
        Math = "math",
        Add = "add",
        Mul = "mul",
        Avg = "avg",
        Frc = "frc",
        Rndu = "rndu",
        Rndd = "rndd",
        Rnde = "rnde",
        Rndz = "rndz",
        Mac = "mac",
        Mach = "mach",
        Lzd = "lzd",
        Fbh = "fbh",
        Fbl = "fbl",
        Cbit = "cbit",
        Addc = "addc",
        Subb = "subb",
        /// src0 plus the four products of the bytes of src1 and src2, whose types give their signs.
        Dp4a = "dp4a",
        /// src0 + src1 * src2, fused.
        Mad = "mad",
        Lrp = "lrp",
        Madm = "madm",
        Nop = "nop",
    }
}

named_enum! {
    /// What the math unit computes.
    pub enum MathFunction {
        Inv = 1 "inv",
        /// Base 2.
        Log = 2 "log",
        /// Base 2.
        Exp = 3 "exp",
        Sqrt = 4 "sqt",
        Rsqrt = 5 "rsqt",
        Sin = 6 "sin",
        Cos = 7 "cos",
        Fdiv = 9 "fdiv",
        Pow = 10 "pow",
        /// The quotient goes to the destination and the remainder to the next register.
        IntDivide = 11 "idiv",
        IntQuotient = 12 "iqot",
        IntRemainder = 13 "irem",
        /// Starts the IEEE division macro, and sets the flag where its result is already final.
        Invm = 14 "invm",
        /// Starts the IEEE square-root macro, likewise.
        Rsqrtm = 15 "rsqtm",
    }
}

impl MathFunction {
    pub const fn source_count(self) -> usize {
        if self.is_integer() || matches!(self, Self::Fdiv | Self::Pow | Self::Invm) { 2 } else { 1 }
    }

    pub const fn is_integer(self) -> bool {
        matches!(self, Self::IntDivide | Self::IntQuotient | Self::IntRemainder)
    }
}

impl Opcode {
    pub const fn is_send(self) -> bool {
        matches!(self, Self::Send | Self::Sendc) || self.is_split_send()
    }

    pub const fn is_split_send(self) -> bool {
        matches!(self, Self::Sends | Self::Sendsc)
    }

    pub const fn is_three_source(self) -> bool {
        matches!(
            self,
            Self::Csel | Self::Bfe | Self::Bfi2 | Self::Dp4a | Self::Mad | Self::Lrp | Self::Madm
        )
    }

    pub const fn is_logic(self) -> bool {
        matches!(self, Self::Not | Self::And | Self::Or | Self::Xor)
    }

    pub const fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Calla)
    }

    pub const fn is_branch(self) -> bool {
        self.has_jip() || matches!(self, Self::Ret)
    }

    pub const fn has_jip(self) -> bool {
        self.has_uip()
            || self.is_call()
            || matches!(self, Self::Jmpi | Self::Endif | Self::While | Self::Join)
    }

    pub const fn has_uip(self) -> bool {
        matches!(self, Self::If | Self::Else | Self::Break | Self::Cont | Self::Halt | Self::Goto)
    }

    /// Whether the ALU or the math unit executes it.
    pub const fn is_arithmetic(self) -> bool {
        !(self.is_branch()
            || self.is_send()
            || matches!(self, Self::Illegal | Self::Nop | Self::Wait | Self::Sync))
    }
}
