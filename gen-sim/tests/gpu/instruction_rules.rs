//! Each rule that a kernel can break, broken on purpose.

use gen_sim::Rule;

use crate::bench::*;

/// A rule, words of its message, and code that breaks it.
const BROKEN: &[(Rule, &str, &str)] = &[
    (Rule::Regions, "no wider", "mov (4|M0) r10.0<1>:d r1.0<8;8,1>:d"),
    (Rule::Regions, "width 1", "mov (8|M0) r10.0<1>:d r1.0<1;1,1>:d"),
    (Rule::Regions, "two zero strides", "mov (8|M0) r10.0<1>:d r1.0<0;2,0>:d"),
    (Rule::Regions, "stride is not 0", "mov (8|M0) r10.0<0>:d r1.0<8;8,1>:d"),
    (Rule::Regions, "first lane", "mov (16|M8) r10.0<1>:d r1.0<8;8,1>:d"),
    (Rule::Regions, "one flag register", "(f0.1) mov (16|M16) r10.0<1>:d r1.0<8;8,1>:d"),
    (Rule::OperandSpan, "two registers", "mov (16|M0) r10.0<1>:q r1.0<8;8,1>:d"),
    (Rule::OperandSpan, "row", "mov (8|M0) r10.0<1>:d r1.4<8;8,1>:d"),
    (Rule::OperandSpan, "r127", "mov (16|M0) r127.0<1>:d 0:w"),
    (Rule::NarrowDestination, "stride", "mov (8|M0) r10.0<1>:w r1.0<8;8,1>:d"),
    (Rule::NarrowDestination, "alignment", "mov (8|M0) r10.1<2>:w r1.0<8;8,1>:d"),
    (Rule::NarrowDestination, "packed bytes", "add (8|M0) r10.0<1>:b r1.0<8;8,1>:b 1:w"),
    (Rule::EvenSplit, "evenly", "math.inv (8|M0) r10.2<1>:f r1.0<8;8,1>:f"),
    (Rule::Conversions, "64-bit", "mov (4|M0) r10.0<1>:df r1.0<4;4,1>:hf"),
    (Rule::Conversions, "integer and half", "mov (8|M0) r10.0<1>:hf r1.0<8;8,1>:w"),
    (Rule::Conversions, "mixed", "add (16|M0) r10.0<1>:f r1.0<16;16,1>:hf r4.0<8;8,1>:f"),
    (Rule::Immediates, "src1", "add (8|M0) r10.0<1>:d r1.0<8;8,1>:d acc0.0<8;8,1>:d"),
    (Rule::Immediates, "16-byte", "mov (8|M0) r10.2<1>:w 0x76543210:v"),
    (Rule::ThreeSources, "destination", "mad (4|M0) r10.1<1>:f r1.0<2;1>:f r1.0<2;1>:f r1.0<1>:f"),
    (Rule::ThreeSources, "source", "mad (4|M0) r10.0<1>:f r1.1<2;1>:f r1.0<2;1>:f r1.0<1>:f"),
    (
        Rule::IndirectAddress,
        "carry",
        "(W) mov (1|M0) a0.0<1>:uw 56:uw\n mov (1|M0) r10.0<1>:d r[a0.0,12]<0;1,0>:d",
    ),
    (
        Rule::IndirectAddress,
        "past r127",
        "(W) mov (1|M0) a0.0<1>:uw 4096:uw\n mov (1|M0) r10.0<1>:d r[a0.0,0]<0;1,0>:d",
    ),
    (Rule::DwordMultiply, "src0", "mul (8|M0) r10.0<1>:d r1.0<8;8,1>:w r2.0<8;8,1>:d"),
    (Rule::DwordMultiply, "saturation", "mul (8|M0) (sat)r10.0<1>:d r1.0<8;8,1>:d r2.0<8;8,1>:d"),
    (Rule::Accumulator, "acc0", "mov (8|M0) acc1.0<1>:d r1.0<8;8,1>:d"),
    (
        Rule::Accumulator,
        "never written",
        "mach (8|M0) r10.0<1>:d r1.0<8;8,1>:d r2.0<8;8,1>:d {AccWrEn}",
    ),
    (Rule::MathOperands, "SIMD8", "math.iqot (16|M0) r10.0<1>:d r1.0<8;8,1>:d r1.0<8;8,1>:d"),
    (Rule::MathOperands, "stride 1", "math.inv (8|M0) r10.0<2>:f r1.0<8;8,1>:f"),
    (Rule::MathOperands, "half", "math.inv (16|M0) r10.0<1>:hf r1.0<16;16,1>:hf"),
    (
        Rule::AfterLongMath,
        "pow",
        "math.pow (8|M0) r10.0<1>:f r1.0<8;8,1>:f r2.0<8;8,1>:f\n mov (16|M0) r12.0<1>:d 0:w",
    ),
    (Rule::Modifiers, "abs", "and (8|M0) r10.0<1>:d (abs)r1.0<8;8,1>:d 1:w"),
    (Rule::ControlRegister, "Switch", "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x80:uw"),
    (
        Rule::FlagReduction,
        "never written",
        "cmp (8|M0) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 0:w\n (W&f0.0.any16h) jmpi 16",
    ),
    (Rule::Branches, "NoMask", "jmpi 16"),
    (Rule::Branches, "branch control", "goto.b (16|M0) 16 16"),
    (
        Rule::Branches,
        "passed by",
        "cmp (16|M0) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 0:w\n (f0.0) goto (16|M0) 16 32\n nop\n nop",
    ),
    (Rule::ElseTarget, "endif", "if (16|M0) 32 32\n else (16|M0) 16 16\n nop"),
    (Rule::AfterCall, "Switch", "call (16|M0) r6.0 32\n nop\n nop"),
    (Rule::DependencyChain, "no enabled lane", "mov (8|M16) r10.0<1>:d 0:w {NoDDChk}"),
    (Rule::EndOfThread, "r112", "(W) send (8|M0) null r0 0x27 0x02000010 {EOT}"),
    (
        Rule::EndOfThread,
        "f1",
        "cmp (8|M0) (eq)f1.0 null<1>:d r1.0<8;8,1>:d 0:w
            (W) send (8|M0) null r127 0x27 0x02000010 {EOT}",
    ),
    (Rule::PayloadOverlap, "disjoint", "sends (16|M0) null:w r1 r2 0x8C 0x04025E00"),
    (Rule::PayloadOverlap, "r127", "send (16|M0) r126:w r126 0xC 0x04205E00"),
    (
        Rule::Alignment,
        "4-byte",
        "add (16|M0) r4.0<1>:d r1.0<8;8,1>:d 2:w\n send (16|M0) r10:w r4 0xC 0x04205E00",
    ),
    (
        Rule::Alignment,
        "16-byte",
        "(W) add (1|M0) r4.0<1>:uq r3.0<0;1,0>:uq 4:w
            (W) sends (8|M0) null r4 r1 0x4C 0x020D42FF",
    ),
    (Rule::Barriers, "NoMask", "send (1|M0) null r0 0x3 0x02000004"),
    (Rule::Barriers, "predicate", "(W&f0.0) wait n0.0<0;1,0>:ud"),
    (
        Rule::Barriers,
        "r0.2",
        "(W) mov (8|M0) r4.0<1>:d 0:w\n (W) send (1|M0) null r4 0x3 0x02000004",
    ),
    (
        Rule::Barriers,
        "twice",
        "(W) send (1|M0) null r0 0x3 0x02000004\n (W) send (1|M0) null r0 0x3 0x02000004",
    ),
    (Rule::Barriers, "deadlock", WAIT),
    (Rule::Scratch, "outside", "(W) send (8|M0) r10 r0 0xA 0x021C0020"),
    (Rule::Scratch, "header", "(W) send (8|M0) r10 r3 0xA 0x021C0000"),
    (Rule::MessageForm, "payload", "send (16|M0) r10:w r1 0xC 0x02205E00"),
    (Rule::MessageForm, "response", "send (16|M0) r10:w r1 0xC 0x04105E00"),
    (Rule::MessageForm, "known", "send (16|M0) r10:w r1 0xB 0x04205E00"),
    (Rule::OperandTypes, "all integers", "add (8|M0) r10.0<1>:f r1.0<8;8,1>:f r2.0<8;8,1>:d"),
    (Rule::OperandTypes, "sel", "sel (8|M0) r10.0<1>:d r1.0<8;8,1>:d r2.0<8;8,1>:d"),
    (Rule::NotSimulated, "padding", "illegal"),
    (
        Rule::MappedAddress,
        "no object",
        "(W) mov (1|M0) r4.0<1>:uq 0x8:uq\n (W) send (1|M0) r10 r4 0xC 0x04146EFF",
    ),
];

#[test]
fn each_rule_fires_and_names_its_thread() {
    for &(rule, what, code) in BROKEN {
        let violation = Bench::new(code).breaks(rule, what);
        assert!(violation.location.unwrap().starts_with(&format!("kernel {CODE:#x}+")), "{code}");
        assert!(violation.thread.unwrap().starts_with("thread 0 of group [0, 0, 0]"), "{code}");
    }
}

#[test]
fn a_violation_quotes_the_instruction_with_its_offset() {
    let code = "mov (8|M0) r10.0<1>:w r1.0<8;8,1>:d";
    let violation = Bench::new(&format!("nop\n{code}")).breaks(Rule::NarrowDestination, "stride");
    assert_eq!(violation.location.unwrap(), format!("kernel {CODE:#x}+16: {code}"));
}

#[test]
fn code_that_no_thread_reaches_breaks_nothing() {
    Bench::new("(W) jmpi 32\n illegal").results();
}

#[test]
fn an_unknown_opcode_is_named() {
    Bench::new("nop")
        .with(|bench| bench.code[0] = 0x7b)
        .breaks(Rule::NotSimulated, "unknown opcode in 0x0000000000000000000000000000007b");
}

#[test]
fn a_surface_whose_size_is_not_whole_dwords_loses_its_tail() {
    let read = Bench::new("send (16|M0) r10:w r1 0xA 0x04210101");
    read.with(|bench| bench.surface = raw_surface(DATA, 62)).breaks(Rule::PartialDword, "62");
}

#[test]
fn a_barrier_needs_the_descriptors_consent() {
    Bench::new(SIGNAL)
        .with(|bench| bench.descriptor[6] &= !(1 << 21))
        .breaks(Rule::Barriers, "does not enable");
}

#[test]
fn a_thread_that_skips_the_barrier_deadlocks_the_rest() {
    let code = format!(
        "(W) cmp (1|M0) (eq)f0.0 null<1>:d r1.0<0;1,0>:d 0:w
            (W&f0.0) jmpi END\n{SIGNAL}{WAIT}END:"
    );
    for timing in [false, true] {
        Bench::new(&code)
            .threads(1, 3)
            .with(|bench| bench.settings.timing = timing)
            .breaks(Rule::Barriers, "1 of 3 have ended");
    }
}

#[test]
fn a_fence_before_a_barrier_is_committed_and_awaited() {
    let exchange = |fence: &str| {
        let read_neighbour =
            "xor (16|M0) r4.0<1>:d r1.0<8;8,1>:d 64:w\n send (16|M0) r10:w r4 0xC 0x04205E00";
        Bench::new(&format!("{STORE}{fence}\n{SIGNAL}{WAIT}{read_neighbour}")).threads(1, 2)
    };
    exchange("").results();
    exchange("(W) send (8|M0) null r0 0xA 0x0209C000").breaks(Rule::Fences, "commit");
    exchange("(W) send (8|M0) r99 r0 0xA 0x0219E000").breaks(Rule::Fences, "commit");
    exchange("(W) send (8|M0) r100 r0 0xA 0x0219E000").results();
}

#[test]
fn scratch_must_cover_every_thread_slot() {
    let spill = Bench::new("(W) sends (8|M0) null r0 r1 0x4A 0x020E0000");
    spill.results();
    spill.with(|bench| bench.scratch_bytes = 164 << 10).breaks(Rule::Scratch, "all thread slots");
}

#[test]
fn a_kernel_is_padded_for_prefetch() {
    let code = "nop\n".repeat(4096 / 16 - 8);
    Bench::new(&code).breaks(Rule::Prefetch, "after a kernel");
}

#[test]
fn a_runaway_kernel_ends_in_a_reset() {
    for timing in [false, true] {
        let spin = Bench::new("AGAIN:\n (W) jmpi AGAIN").threads(2, 2);
        spin.with(|bench| (bench.settings.watchdog, bench.settings.timing) = (50_000, timing))
            .breaks(Rule::Submission, "50000");
    }
}

#[test]
fn what_beignet_shows_to_work_binds_only_the_compiler() {
    for (rule, code) in [
        (Rule::Regions, "mov (8|M0) r10.0<1>:d r1.0<4;8,1>:d"),
        (Rule::Regions, "mov (1|M0) r10.0<1>:d r1.0<8;8,1>:d"),
        (Rule::EvenSplit, "(W) mov (8|M0) r10.12<2>:uw r1.0<0;1,0>:uw"),
        (Rule::OverlappingHalves, "mov (16|M0) r10.0<1>:ud r10.0<8;8,1>:uw"),
    ] {
        let bench = Bench::on("hsw", code);
        bench.results();
        let instruction = gen_isa::parse(code).unwrap().instructions()[0];
        let found = gen_isa::validate(bench.family(), &instruction);
        assert!(
            matches!(found[..], [only] if Rule::of_finding(&only) == rule),
            "{code}: {found:?}"
        );
    }
}
