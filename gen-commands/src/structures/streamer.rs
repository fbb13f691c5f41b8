//! The commands that the streamer executes itself: jumps, moves and arithmetic.

use crate::model::{Opcode, codes, commands, structures};

commands! {
    struct Noop: NoopLayout = ("MI_NOOP", Opcode::streamer(0x00)) {}

    struct UserInterrupt: UserInterruptLayout = ("MI_USER_INTERRUPT", Opcode::streamer(0x02)) {}

    struct ArbitrationCheck: ArbitrationCheckLayout = ("MI_ARB_CHECK", Opcode::streamer(0x05)) {}

    struct ArbitrationOnOff: ArbitrationOnOffLayout = ("MI_ARB_ON_OFF", Opcode::streamer(0x08)) {}

    struct BatchEnd: BatchEndLayout = ("MI_BATCH_BUFFER_END", Opcode::streamer(0x0a)) {}

    /// Makes a comparison, combines it with the predicate, and loads the result.
    struct Predicate: PredicateLayout = ("MI_PREDICATE", Opcode::streamer(0x0c)) {
        compare: PredicateCompare,
        combine: PredicateCombine,
        load: PredicateLoad,
    }

    /// [`AluInstruction`]s follow.
    struct Math: MathLayout = ("MI_MATH", Opcode::streamer(0x1a)) {}

    /// Waits until the dword at an address compares so with a value.
    struct SemaphoreWait: SemaphoreWaitLayout = ("MI_SEMAPHORE_WAIT", Opcode::streamer(0x1c)) {
        comparison: Comparison,
        value: u32,
        address: u64,
    }

    /// [`Data`] follow.
    struct StoreImmediate: StoreImmediateLayout =
        ("MI_STORE_DATA_IMM", Opcode::streamer(0x20).with_length_bits(10))
    {
        /// The address is in the kernel's global table, not in the context's.
        is_global: bool,
        address: u64,
    }

    /// [`RegisterWrite`]s follow.
    struct LoadRegisterImmediate: LoadRegisterImmediateLayout =
        ("MI_LOAD_REGISTER_IMM", Opcode::streamer(0x22)) {}

    struct StoreRegister: StoreRegisterLayout = ("MI_STORE_REGISTER_MEM", Opcode::streamer(0x24)) {
        is_predicated: bool,
        is_global: bool,
        register: u32,
        address: u64,
    }

    struct LoadRegister: LoadRegisterLayout = ("MI_LOAD_REGISTER_MEM", Opcode::streamer(0x29)) {
        is_global: bool,
        register: u32,
        address: u64,
    }

    struct CopyRegister: CopyRegisterLayout = ("MI_LOAD_REGISTER_REG", Opcode::streamer(0x2a)) {
        from: u32,
        to: u32,
    }

    /// Copies one dword.
    struct CopyMemory: CopyMemoryLayout = ("MI_COPY_MEM_MEM", Opcode::streamer(0x2e)) {
        to: u64,
        from: u64,
    }

    struct BatchStart: BatchStartLayout = ("MI_BATCH_BUFFER_START", Opcode::streamer(0x31)) {
        is_predicated: bool,
        /// The new batch returns to this one at its end.
        is_second_level: bool,
        address: u64,
    }
}

structures! {
    /// The Skylake manual describes it in volume 6, under "ALU Programming".
    struct AluInstruction: AluInstructionLayout = ("MI_MATH_ALU_INSTRUCTION") {
        opcode: AluOpcode,
        target: AluOperand,
        source: AluOperand,
    }

    struct Data: DataLayout = ("MI_STORE_DATA_IMM item") {
        value: u32,
    }

    struct RegisterWrite: RegisterWriteLayout = ("MI_LOAD_REGISTER_IMM item") {
        register: u32,
        value: u32,
    }
}

codes! {
    struct PredicateCompare {
        TRUE = 0,
        FALSE = 1,
        SOURCES_EQUAL = 2,
    }

    struct PredicateCombine {
        SET = 0,
        AND = 1,
        OR = 2,
        XOR = 3,
    }

    struct PredicateLoad {
        KEEP = 0,
        RESULT = 2,
        INVERSE = 3,
    }

    struct Comparison {
        GREATER = 0,
        GREATER_OR_EQUAL = 1,
        LESS = 2,
        LESS_OR_EQUAL = 3,
        EQUAL = 4,
        NOT_EQUAL = 5,
    }

    /// Loads fill A or B, arithmetic combines the two in the accumulator, and stores fill a general
    /// register.
    struct AluOpcode {
        NOOP = 0x000,
        LOAD = 0x080,
        LOAD_INVERSE = 0x480,
        LOAD_ZEROS = 0x081,
        LOAD_ONES = 0x481,
        ADD = 0x100,
        SUBTRACT = 0x101,
        AND = 0x102,
        OR = 0x103,
        XOR = 0x104,
        STORE = 0x180,
        STORE_INVERSE = 0x580,
    }

    /// Values below 16 are the general registers.
    struct AluOperand {
        A = 0x20,
        B = 0x21,
        ACCUMULATOR = 0x31,
        ZERO_FLAG = 0x32,
        CARRY_FLAG = 0x33,
    }
}
