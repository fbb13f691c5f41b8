//! The rules for kernels that only some families have, and what those compute in their own way.

use gen_device::FAMILIES;

use gen_isa::Direction;
use gen_sim::Rule;

use crate::bench::*;

/// The GPUs that have a rule, one that has not, the rule, words of its message, and code.
const BROKEN: &[(&str, &str, Rule, &str, &str)] = &[
    ("ivb hsw bdw chv", "skl", Rule::EvenSplit, "evenly", "mov (8|M0) r10.2<1>:d r1.0<8;8,1>:d"),
    ("ivb hsw bdw chv", "skl", Rule::EvenSplit, "one half", "mov (4|M0) r10.3<1>:d r1.0<4;1,0>:d"),
    (
        "ivb hsw",
        "bdw",
        Rule::TwoRegisterDestination,
        "two-register sources",
        "add (16|M0) r10.0<1>:d r1.0<8;8,1>:d r4.0<16;16,1>:b",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::TwoRegisterDestination,
        "first eight lanes",
        "(W) mov (1|M0) f0.0<1>:uw 0xff00:uw
        (f0.0) add (16|M0) r10.0<1>:d r1.0<8;8,1>:d r4.0<8;8,1>:w",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::TwoRegisterDestination,
        "two rows",
        "mov (16|M0) r10.0<1>:d r4.0<16;16,1>:uw",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::TwoRegisterDestination,
        "one offset",
        "add (8|M0) r10.4<1>:d r1.0<8;4,2>:d r1.4<4;4,1>:d",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::TwoRegisterDestination,
        "eight lanes in each",
        "mov (8|M0) r10.0<2>:d r1.0<8;4,2>:d",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::TwoRegisterDestination,
        "at most 16",
        "(W) cmp (32|M0) (eq)f0.0 null<1>:w r1.0<16;16,1>:w 0:w {Switch}",
    ),
    ("ivb byt", "hsw", Rule::MaskedDoubles, "four lanes", "mov (8|M0) r10.0<1>:df r1.0<4;4,1>:df"),
    ("chv bxt glk", "bdw", Rule::QwordRegions, "one stride", "mov (4|M0) r10.0<1>:q r1.0<4;4,1>:d"),
    (
        "chv bxt glk",
        "skl",
        Rule::QwordRegions,
        "one stride",
        "mul (8|M0) r10.0<1>:d r1.0<8;8,1>:d r2.0<8;8,1>:d",
    ),
    ("chv bxt glk", "skl", Rule::QwordRegions, "one offset", "mov (2|M0) r10.2<1>:q r1.0<2;2,1>:q"),
    (
        "chv bxt glk",
        "skl",
        Rule::QwordRegions,
        "indirection",
        "(W) mov (1|M0) a0.0<1>:uw 32:uw\n mov (1|M0) r10.0<1>:q r[a0.0,0]<0;1,0>:q",
    ),
    (
        "bdw",
        "chv",
        Rule::Conversions,
        "only mov mixes",
        "add (8|M0) r10.0<1>:f r1.0<8;8,1>:hf r2.0<8;8,1>:f",
    ),
    ("ivb bdw", "chv", Rule::Conversions, "dword-strided", "mov (8|M0) r10.0<1>:hf r1.0<8;8,1>:f"),
    (
        "ivb hsw icl",
        "skl",
        Rule::OverlappingHalves,
        "first half",
        "mov (16|M0) r2.0<1>:d r1.0<8;8,1>:d",
    ),
    (
        "ivb byt",
        "hsw",
        Rule::ThreeSources,
        "one register",
        "mad (16|M0) r10.0<1>:f r1.0<2;1>:f r1.0<2;1>:f r1.0<1>:f",
    ),
    (
        "hsw",
        "ivb",
        Rule::ThreeSources,
        "bfi",
        "bfi1 (16|M0) r10.0<1>:d r1.0<8;8,1>:d r1.0<8;8,1>:d",
    ),
    (
        "bdw",
        "chv",
        Rule::ThreeSources,
        "broadcast",
        "mad (8|M0) r10.0<1>:hf r1.1<0;0>:hf r1.0<2;1>:hf r1.0<1>:hf",
    ),
    (
        "icl ehl",
        "skl",
        Rule::RemovedForms,
        "lrp",
        "lrp (8|M0) r10.0<1>:f r1.0<2;1>:f r1.0<2;1>:f r1.0<1>:f",
    ),
    (
        "icl ehl",
        "skl",
        Rule::RemovedForms,
        "byte",
        "add (8|M0) r10.0<1>:w r1.0<8;8,1>:w r2.0<8;8,1>:b",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::IndirectAddress,
        "word for each row",
        "(W) mov (16|M0) a0.0<1>:uw 32:uw\n mov (16|M0) r10.0<1>:d r[a0.0,0]<1,0>:d",
    ),
    (
        "icl",
        "skl",
        Rule::IndirectAddress,
        "past r127",
        "(W) mov (8|M0) a0.0<1>:uw 4096:uw\n (W) mov (1|M0) a0.0<1>:uw 32:uw
        (W) mov (1|M0) f0.0<1>:uw 1:uw\n (f0.0) mov (8|M0) r10.0<1>:d r[a0.0,0]<1,0>:d",
    ),
    (
        "icl ehl",
        "skl",
        Rule::DwordMultiply,
        "is a word",
        "mul (8|M0) r10.0<1>:d r1.0<8;8,1>:d r2.0<8;8,1>:d",
    ),
    (
        "ivb byt",
        "hsw",
        Rule::Accumulator,
        "first quarter",
        "mov (8|M8) acc0.0<1>:d 0:w\n mach (8|M8) r10.0<1>:d r1.0<8;8,1>:d r2.0<8;8,1>:d {AccWrEn}",
    ),
    (
        "ivb skl",
        "icl",
        Rule::Accumulator,
        "writes the accumulator",
        "mov (8|M0) acc0.0<1>:d 0:w\n mach (8|M0) r10.0<1>:d r1.0<8;8,1>:d r2.0<8;8,1>:d",
    ),
    (
        "ivb byt hsw",
        "bdw",
        Rule::Accumulator,
        "source of mul",
        "mov (8|M0) acc0.0<1>:f 1.0:f\n mul (8|M0) r10.0<1>:f acc0.0<8;8,1>:f 3.0:f",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::MathOperands,
        "immediate",
        "math.iqot (8|M0) r10.0<1>:d r1.0<8;8,1>:d 3:d",
    ),
    ("bdw chv", "skl", Rule::MathOperands, "halves", "math.inv (8|M0) r10.0<1>:hf r1.0<8;8,1>:hf"),
    (
        "bdw bxt",
        "icl",
        Rule::AfterLongMath,
        "pow",
        "math.pow (8|M0) r10.0<1>:f r1.0<8;8,1>:f r2.0<8;8,1>:f\n mov (16|M0) r12.0<1>:d 0:w",
    ),
    (
        "bdw chv skl glk",
        "icl",
        Rule::AfterLongMath,
        "fdiv",
        "math.fdiv (8|M0) r10.0<1>:f r1.0<8;8,1>:f r2.0<8;8,1>:f\n mov (16|M0) acc0.0<1>:f 1.0:f",
    ),
    (
        "ivb byt",
        "hsw",
        Rule::Comparisons,
        ":d",
        "cmp (16|M0) (lt)f0.0 null<1>:f r1.0<8;8,1>:f 1.0:f {Switch}",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::Comparisons,
        "Switch",
        "cmp (8|M0) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 0:w",
    ),
    (
        "ivb byt",
        "hsw",
        Rule::Comparisons,
        "SIMD8",
        "cmp (16|M0) (eq)f0.0 r10.0<1>:d r1.0<8;8,1>:d 0:w",
    ),
    ("ivb hsw", "icl", Rule::Branches, "two lanes", "call (16|M0) r6.0 16"),
    ("bdw chv", "icl", Rule::AfterCall, "Switch", "call (16|M0) r6.0 16\n nop"),
    (
        "bdw chv",
        "hsw",
        Rule::PayloadOverlap,
        "r127",
        "mov (16|M0) r126.0<1>:d 0:w\n send (16|M0) r126:w r126 0xC 0x04205E00",
    ),
    ("icl ehl", "skl", Rule::PayloadOverlap, "overlap", "send (16|M0) r1:w r1 0xC 0x04205E00"),
    ("byt", "ivb", Rule::Gathers, "constant cache", "send (8|M0) r10 r1 0x9 0x0210C200"),
    (
        "chv",
        "bdw",
        Rule::Gathers,
        "qwords",
        "mov (8|M0) r4.0<1>:uq r3.0<0;1,0>:uq\n send (8|M0) r10 r4 0xC 0x042402FF",
    ),
    (
        "ivb hsw bdw chv",
        "skl",
        Rule::Stateless,
        "bytes",
        "mov (8|M0) r4.0<1>:d 0:w
        mov (8|M0) r5.0<1>:d 0x1000000:d
        send (8|M0) r10 r4 0xA 0x041900FF",
    ),
    (
        "hsw",
        "bdw",
        Rule::Stateless,
        "untyped",
        "mov (8|M0) r4.0<1>:d 0:w
        mov (8|M0) r5.0<1>:d 0x1000000:d
        send (8|M0) r10 r4 0xC 0x04186EFF",
    ),
    (
        "ivb hsw",
        "bdw",
        Rule::MessageForm,
        "has the message",
        "(W) send (8|M0) r10 r0 0x2 0x021FF000",
    ),
    ("hsw", "ivb", Rule::LocalMemoryIndex, "sr0.1", "send (16|M0) r10:w r1 0xC 0x04205EFE"),
    (
        "ivb bdw",
        "skl",
        Rule::MessageForm,
        "header",
        "mov (8|M0) r5.0<1>:d 0x1000000:d\n send (8|M0) r10 r5 0xC 0x02106EFF",
    ),
    (
        "bdw chv",
        "skl",
        Rule::MessageForm,
        "eight lanes",
        "mov (8|M0) r4.0<1>:uq r3.0<0;1,0>:uq
        mov (8|M0) r6.0<1>:uq r3.0<0;1,0>:uq
        send (16|M0) r10:w r4 0xC 0x08245EFF",
    ),
    ("hsw bdw", "skl", Rule::MessageForm, "has the message", "send (8|M0) null r1 0xC 0x0406D100"),
    ("icl ehl", "skl", Rule::OperandTypes, "64-bit", "mov (4|M0) r10.0<1>:df r1.0<4;4,1>:df"),
    (
        "ivb hsw",
        "bdw",
        Rule::NotSimulated,
        "0x80",
        "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x80:uw {Switch}",
    ),
];

#[test]
fn each_rule_fires_on_its_families_and_not_on_another() {
    for &(strict, lenient, rule, what, code) in BROKEN {
        for gpu in strict.split(' ') {
            Bench::on(gpu, code).breaks(rule, what);
        }
        assert_eq!(Bench::on(lenient, code).run().report.violations, [], "{lenient}: {code}");
    }
}

#[test]
fn a_generation_does_not_run_anothers_encoding() {
    for (gpu, other, code, what) in [
        (
            "icl",
            "skl",
            "mad (8|M0) r10.0<1>:f r1.0<2;1>:f r1.0<2;1>:f r1.0<1>:f {Switch}",
            "Align16",
        ),
        ("ivb", "hsw", "mov (4|M0) r10.0<1>:df r1.0<0;1,0>:df", "32-bit halves"),
        ("ivb", "hsw", LOAD, "no such message"),
        ("hsw", "bdw", "join (16|M0) 16", "unknown opcode"),
    ] {
        Bench::on(gpu, "")
            .with(|bench| bench.code = Bench::on(other, code).code)
            .breaks(Rule::NotSimulated, what);
    }
}

fn first_results(gpu: &str, code: &str, input: &[u32]) -> Vec<u32> {
    Bench::on(gpu, &format!("{LOAD}{code}\n{PLAIN_STORE}")).input(input).results()[..input.len()]
        .to_vec()
}

#[test]
fn gen7_multiplies_by_the_low_word_of_src1() {
    let square = "mul (8|M0) r10.0<1>:d r10.0<8;8,1>:d r10.0<8;8,1>:d";
    assert_eq!(first_results("hsw", square, &[3, 0x1_0002]), [9, 0x2_0004]);
    assert_eq!(first_results("bdw", square, &[3, 0x1_0002]), [9, 0x4_0004]);
}

#[test]
fn gen7_negates_a_logic_source_as_a_number() {
    assert_eq!(
        first_results("ivb", "and (8|M0) r10.0<1>:d -r10.0<8;8,1>:d 0xff:w", &[1, 2]),
        [255, 254]
    );
}

#[test]
fn gen7_flushes_denormal_floats_and_keeps_doubles_and_halves() {
    for gpu in ["ivb", "hsw"] {
        assert_eq!(
            first_results(gpu, "add (8|M0) r10.0<1>:f r10.0<8;8,1>:f r10.0<8;8,1>:f", &[3]),
            [0]
        );
        assert_eq!(
            first_results(gpu, "add (4|M0) r10.0<1>:df r10.0<4;4,1>:df r10.0<4;4,1>:df", &[3, 0]),
            [6, 0]
        );
        assert_eq!(
            first_results(gpu, "mov (8|M0) r10.0<1>:f r10.0<16;8,2>:hf", &[1]),
            [0x3380_0000]
        );
    }
}

#[test]
fn gen8s_minimum_passes_a_signalling_nan_while_denormals_are_kept() {
    let signalling = 0x7f80_0001;
    let quiet = 0x7fc0_0000;
    let one = 1f32.to_bits();
    let keep = "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x80:uw {Switch}\n";
    let minimum = "sel (8|M0) (lt)f0.0 r10.0<1>:f r10.0<8;8,1>:f 1.0:f";
    let run = |gpu, mode| first_results(gpu, &format!("{mode}{minimum}"), &[signalling, quiet]);
    for gpu in ["bdw", "chv"] {
        assert_eq!((run(gpu, keep), run(gpu, "")), (vec![quiet, one], vec![one, one]));
    }
    assert_eq!(run("skl", keep), [one, one]);
}

#[test]
fn flags_are_read_before_a_thread_ends_from_gen8_to_gen9() {
    let code = "cmp (8|M0) (eq)f0.0 r10.0<1>:d r1.0<8;8,1>:d 0:w
        (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud
        (W) send (8|M0) null r127 0x27 0x02000010 {EOT}";
    for gpu in ["bdw", "chv", "skl"] {
        Bench::on(gpu, code).breaks(Rule::EndOfThread, "not read");
        Bench::on(gpu, &code.replace("0:w", "0:w {Switch}")).results();
    }
    for gpu in ["hsw", "icl"] {
        Bench::on(gpu, code).results();
    }
}

#[test]
fn gen11_has_its_own_integer_instructions() {
    let input = [0x8000_0003, 0x1234_5678];
    let low = "mul (8|M0) acc0.0<1>:d r10.0<8;8,1>:d r10.0<16;8,2>:uw
        mach (8|M0) r10.0<1>:d r10.0<8;8,1>:d r10.0<8;8,1>:d";
    type Reference = fn(u32) -> u32;
    let cases: [(&str, Reference); 4] = [
        (low, |x| x.wrapping_mul(x)),
        ("rol (8|M0) r10.0<1>:ud r10.0<8;8,1>:ud 35:w", |x| x.rotate_left(3)),
        ("ror (8|M0) r10.0<1>:ud r10.0<8;8,1>:ud 4:w", |x| x.rotate_right(4)),
        ("mad (8|M0) r10.0<1>:d 7:w r10.0<8;1>:d -3:w", |x| 7u32.wrapping_sub(x.wrapping_mul(3))),
    ];
    for (code, reference) in cases {
        assert_eq!(first_results("icl", code, &input), input.map(reference), "{code}");
    }
}

#[test]
fn a_forward_goto_changes_its_sense_on_gen11() {
    let code = "cmp (16|M0) (eq)f0.0 null<1>:d r10.0<8;8,1>:d 1:w\n (f0.0) goto (16|M0) END END
        mov (16|M0) r10.0<1>:d 9:w\n END:\n join (16|M0) NEXT\n NEXT:";
    assert_eq!(first_results("skl", code, &[1, 2]), [9, 2]);
    assert_eq!(first_results("icl", code, &[1, 2]), [1, 9]);
}

/// Two threads swap their data through local memory.
fn exchange(gpu: &str, fence: &str) -> Bench {
    let offset = if gpu == "hsw" { "(W) mov (1|M0) sr0.2<1>:uw r0.1<0;1,0>:uw" } else { "" };
    let code = format!(
        "{offset}\n{LOAD}{}{fence}\n{SIGNAL}{WAIT}xor (16|M0) r4.0<1>:d r1.0<8;8,1>:d 64:w
        send (16|M0) r10:w r4 0xC 0x04205EFE\n{PLAIN_STORE}",
        PLAIN_STORE.replace("5E00", "5EFE")
    );
    Bench::on(gpu, &in_order(gpu, &code)).input(&Vec::from_iter(0..32)).threads(1, 2)
}

const LOCAL_FENCE: &str = "(W) send (8|M0) r99 r0 0xA 0x0219E0FE\n";
const AWAIT: &str = "(W) mov (8|M0) null<1>:ud r99.0<8;8,1>:ud\n";

#[test]
fn every_family_shares_local_memory_across_a_barrier() {
    // The bench fills its objects with PWRITE.
    for family in FAMILIES.into_iter().filter(|family| family.has_early_requests) {
        let fence = if family.messages.has_local_fence {
            [LOCAL_FENCE, AWAIT].concat()
        } else {
            String::new()
        };
        for timing in [false, true] {
            let results = exchange(family.name, &fence)
                .with(|bench| bench.settings.timing = timing)
                .results();
            assert_eq!((results[0], results[31]), (16, 15), "{}", family.name);
        }
    }
}

#[test]
fn gen11_fences_local_memory_apart() {
    let global = LOCAL_FENCE.replace("E0FE", "E000") + AWAIT;
    for fence in ["", LOCAL_FENCE, &global] {
        exchange("icl", fence).breaks(Rule::Fences, "local memory");
    }
}

const R32_UINT: u32 = 215;
const R32_FLOAT: u32 = 216;

/// Surface 1 is an image of 4 by 2 by 2 pixels in the data, in which dword `n` holds `n`.
fn image(gpu: &str, code: &str, header: u32) -> Bench {
    Bench::on(gpu, code).input(&Vec::from_iter(0..1024)).with(|bench| {
        let mut state = [0; 16];
        state[..4].copy_from_slice(&[header | 1 << 16, 2, 1 << 16 | 3, 1 << 21 | 15]);
        state[7] = 0x0977_0000;
        state[8] = DATA + 1024;
        bench.surface = bench.laid_out(state);
    })
}

/// Reads pixel 0 with a header, or writes it.
fn typed(direction: Direction) -> String {
    let send = if direction == Direction::Write {
        "null r4 0xC 0x060B5E01"
    } else {
        "r10 r4 0xC 0x04195E01"
    };
    format!("(W) mov (16|M0) r4.0<1>:d 0:w\n (W) mov (1|M0) r4.7<1>:d -1:w\n send (8|M0) {send}\n")
}

#[test]
fn ivy_bridge_fences_typed_writes_in_the_render_cache() {
    let run = |gpu, fence: &str| {
        // Only the first thread writes.
        let code = format!(
            "(W) cmp (1|M0) (ne)f0.0 null<1>:d r1.0<0;1,0>:d 0:w {{Switch}}\n (W&f0.0) jmpi WRITTEN
            {}WRITTEN:\n (W) send (8|M0) r99 r0 {fence} 0x0219E000\n{AWAIT}{SIGNAL}{WAIT}{}",
            typed(Direction::Write),
            typed(Direction::Read)
        );
        image(gpu, &code, 1 << 29 | R32_UINT << 18).threads(1, 2)
    };
    run("ivb", "0xA").breaks(Rule::Fences, "image");
    run("ivb", "0x5").results();
    run("hsw", "0xA").results();
}

#[test]
fn typed_reads_convert_only_from_gen9_on() {
    const RGBA8_UNORM: u32 = 199;
    image("bdw", &typed(Direction::Read), 1 << 29 | RGBA8_UNORM << 18)
        .breaks(Rule::MessageForm, "convert");
    image("skl", &typed(Direction::Read), 1 << 29 | RGBA8_UNORM << 18).results();
}

#[test]
fn slices_and_load_parameters_lie_where_each_generation_has_them() {
    const ARRAY: u32 = 1 << 29 | 1 << 28;
    const VOLUME: u32 = 2 << 29;
    // The row at which the second slice starts, with rows aligned to 4 and a slice pitch of 8.
    for (gpu, shape, row) in [
        ("ivb", ARRAY | 1 << 10, 4),
        ("hsw", ARRAY, 4 + 4 + 12 * 4),
        ("hsw", VOLUME, 4),
        ("bdw", VOLUME, 4),
        ("bdw", ARRAY, 8),
        ("skl", VOLUME, 8),
    ] {
        let v = if gpu == "skl" { 5 } else { 6 };
        let code = format!(
            "mov (8|M0) r4.0<1>:d 2:w\n mov (16|M0) r5.0<1>:d 0:w\n mov (8|M0) r{v}.0<1>:d 1:w
            mov (8|M0) r7.0<1>:d 1:w\n send (8|M0) r10 r4 0x2 0x08427001\n{PLAIN_STORE}"
        );
        assert_eq!(
            image(gpu, &code, shape | R32_UINT << 18).results()[0],
            256 + 4 * (row + 1) + 2,
            "{gpu}"
        );
    }
}

#[test]
fn ivy_bridges_sampler_has_its_limits() {
    let just_outside = |gpu, format: u32| {
        let code = format!(
            "mov (8|M0) r4.0<1>:f 0.0:f\n mov (8|M0) r5.0<1>:f -1e-7:f\n mov (8|M0) r6.0<1>:f 0.5:f
            send (8|M0) r10 r4 0x2 0x06422001\n{PLAIN_STORE}"
        );
        image(gpu, &code, 1 << 29 | format << 18).with(|bench| {
            bench.sampler = [0, 0, BORDER, 1 << 10 | 4 << 6 | 4 << 3];
            bench.border = [99; 4];
        })
    };
    assert_eq!(just_outside("ivb", R32_FLOAT).results()[0], 256);
    assert_eq!(just_outside("hsw", R32_FLOAT).results()[0], 99);
    just_outside("ivb", R32_UINT).breaks(Rule::IntegerBorder, "border");
    just_outside("hsw", R32_UINT).breaks(Rule::StateLimits, "512-byte");
    assert_eq!(just_outside("bdw", R32_UINT).results()[0], 99);
}

#[test]
fn the_narrowest_load_has_two_slots_before_gen9_and_eight_lanes_after() {
    const RGBA32_UINT: u32 = 2;
    let code = format!("(W) send (8|M0) r10 r1 0x2 0x02107001\n{PLAIN_STORE}");
    let load = |gpu| {
        let bench = Bench::on(gpu, &code).input(&Vec::from_iter(100..200));
        bench.with(|bench| {
            bench.surface[0] = 4 << 29 | RGBA32_UINT << 18;
            bench.surface[3] |= 3;
            bench.surface[7] = 0x0977_0000;
        })
    };
    // The elements are 4 bytes apart, and the payload counts 0, 4, 8 and so on.
    assert_eq!(load("hsw").results()[..8], [100, 101, 102, 103, 116, 117, 118, 119]);
    assert_eq!(load("skl").results()[..3], [100, 104, 108]);
}
