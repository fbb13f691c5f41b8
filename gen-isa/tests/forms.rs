//! The binary form, the text form and message descriptors, against each other and against iga64.

use std::process::Command;

use gen_device::Encoding::{self, *};
use gen_device::FAMILIES;
use gen_isa::Compaction::{self, Off, On};
use gen_isa::{
    Descriptor, DescriptorSource, Direction, Instruction, Message, Opcode, Operand, Region,
    SampleKind, Space, Type, UnfitMessage, decode, decode_all, encode, listing, parse,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// One of every form that the encoder knows, with the first and the last generation that has it.
const FORMS: [(Encoding, Encoding, &str); 12] = [
    (
        Gen7,
        Gen11,
        "
    (W) wait n0.0<0;1,0>:ud
    send (16|M0) r3:w r10 0xC a0.0
    (f1.1) send (16|M16) r3:ud r10 0xC 0x4205E03
    (W) send (8|M0) null:ud r127 0x27 0x2000010 {EOT}
    add (16|M0) (sat)r3.0<1>:f r4.0<8;8,1>:f r[a0.3,-32]<0;1,0>:f {Atomic,NoDDChk,NoDDClr}
    (W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw {Switch}",
    ),
    (
        Gen7,
        Gen12,
        "
    mad (16|M0) r8.0<1>:f r124.0<2;1>:f r6.2<0;0>:f r122.0<1>:f
    (~f1.1) mad (8|M8) (sat)r8.0<1>:f -r124.0<2;1>:f (abs)r6.3<0;0>:f -r122.0<1>:f
    bfe (8|M8) r8.0<1>:ud r1.0<2;1>:ud r2.0<2;1>:ud r3.0<1>:ud
    math.sqt (16|M0) r12.0<1>:f r2.0<8;8,1>:f
    math.idiv (8|M0) r12.0<1>:d r2.0<8;8,1>:d r4.0<8;8,1>:d
    (W&f0.0.any16h) jmpi END
    (f0.1) if (16|M0) END END
    else (16|M0) END END
    endif (16|M0) END
    while (16|M0) TOP
    break (16|M0) END END
    call (16|M0) r6.0 END
    ret (16|M0) r6.0
    mov (8|M0) r3.0<1>:d r[a0.0,-4]<1,0>:d
    mov (16|M0) r[a0.2,8]<1>:d -(abs)r[a0.3,32]<0;1,0>:d
    add (16|M0) (sat)r3.0<1>:f r4.0<8;8,1>:f r[a0.3,-32]<0;1,0>:f {Atomic}
    add (16|M0) r3.0<1>:d r4.0<8;8,1>:d -7:d
    add (8|M0) r3.0<1>:f r4.5<0;1,0>:f r5.0<8;8,1>:f
    mov (4|M4) r3.0<1>:f r4.0<4;4,1>:f
    mach (8|M0) r8.0<1>:d r16.0<8;8,1>:ud r4.0<8;8,1>:ud {AccWrEn}
    mov (8|M0) r3.0<1>:w 0x76543210:v
    mov (4|M0) r3.0<1>:f 0x7FC00001:f
    mov (8|M0) r3.0<2>:hf r4.0<8;8,1>:f
    mov (8|M0) r3.0<1>:f r4.0<8;8,1>:hf
    mov (1|M0) f1.1<1>:uw sr0.2<0;1,0>:uw",
    ),
    (
        Gen7,
        Gen9,
        "
    (W) mad (1|M0) r8.5<1>:f r125.3<0;0>:f r6.2<0;0>:f r123.1<0>:f
    add (4|M4) r8.0<1>:df r2.0<4;4,1>:df r4.1<0;1,0>:df
    mov (4|M0) r8.0<2>:f r2.0<4;4,1>:df",
    ),
    (Gen7, Gen75, "send (16|M0) r4:w r0 0xA 0x24E2002"),
    (Gen75, Gen9, "(W) mad (1|M0) r8.3<1>:df r125.3<0;0>:df r6.2<0;0>:df r123.1<0>:df"),
    (
        Gen8,
        Gen12,
        "
    csel (8|M0) (gt)f0.0 r8.0<1>:f r124.0<2;1>:f r6.3<0;0>:f r122.0<1>:f
    (~f0.0) goto (16|M0) END END
    (f1.0) goto.b (16|M0) END TOP
    join (16|M0) END
    and (16|M0) (lt)f0.0 null<1>:d ~r10.0<8;8,1>:d r2.0<8;8,1>:d
    mov (4|M0) r3.0<1>:hf 0x3C01:hf",
    ),
    (
        Gen8,
        Gen9,
        "
    madm (4|M4) r115.mme1:df r37.nomme:df -r16.mme5:df r123.mme0:df
    math.invm (4|M0) (eo)f1.1 r123.mme0:df r16.nomme:df r20.nomme:df
    math.rsqtm (8|M0) (eo)f1.1 r123.mme0:f r16.nomme:f
    mov (4|M0) r3.0<1>:q -5:q
    mov (4|M0) r3.0<1>:df 0.375:df",
    ),
    (Gen9, Gen9, "(W) mad (1|M0) r8.3<1>:hf r125.3<0;0>:hf r6.3<0;0>:hf r123.1<0>:hf"),
    (Gen9, Gen12, "mad (16|M0) (sat)r8.0<1>:hf -r124.0<2;1>:hf (abs)r6.3<0;0>:hf r122.0<1>:hf"),
    (
        Gen9,
        Gen11,
        "
    sends (16|M0) null:w r10 r8 0x8C 0x4025EFF
    sends (16|M0) r3:w r10 r8 a0.2 a0.0
    send (16|M16) r3:ud r10 0x12340002 0x4205E03",
    ),
    (
        Gen11,
        Gen12,
        "
    (W) mad (1|M0) r8.2<1>:f r125.3<0;0>:f r6.2<0;0>:f r123.1<0>:f
    mad (8|M0) r8.4<2>:w 5:w r6.0<4;2>:w -7:w
    (f0.0.any8h) mad (8|M0) acc0.0<1>:f r2.0<8;1>:f acc0.0<8;1>:f r122.0<1>:f
    rol (8|M0) r8.0<1>:ud r2.0<8;8,1>:ud 3:w",
    ),
    (
        Gen12,
        Gen12,
        "
    (W) wait n0.0<0;1,0>:ud
    sync.nop null {$3.src}
    (W) sync.allrd ($1,$15) {@2}
    sync.allwr null
    nop {@7}
    send.dc1 (16|M0) r3 r10 null 0x0 a0.0 {$2}
    (f1.1) send.dc1 (16|M16) null r10 r8 0x80 0x4025EFF {@1,$15}
    send.smpl (8|M0) r3 r10 null 0x12340000 0x4243A000 {Serialize,$0}
    (W) send.ts (8|M0) null r127 null 0x0 0x2000010 {EOT,@1}
    dp4a (16|M0) (sat)r10.0<1>:d r12.0<2;1>:d r14.0<2;1>:ud r16.3<0>:d {@3,$4.dst}
    mad (2|M0) r8.0<1>:f acc0.0<2;1>:f r6.0<2;1>:f r122.0<1>:f
    mov (16|M0) r3.0<1>:f -2.5:f
    add (16|M0) r3.0<1>:d r4.0<8;8,1>:d -2048:w
    add (16|M0) r3.0<1>:d r4.0<8;8,1>:d 2048:w
    math.inv (8|M0) r3.0<1>:f r4.0<8;8,1>:f {@1,$1}",
    ),
];

/// The generations that iga64 knows.
const PLATFORMS: [(Encoding, &str); 5] =
    [(Gen75, "-p=7p5"), (Gen8, "-p=8"), (Gen9, "-p=9"), (Gen11, "-p=11"), (Gen12, "-p=12p1")];

fn forms(encoding: Encoding, compaction: Compaction) -> Vec<u8> {
    let known = FORMS.iter().filter(|(first, last, _)| (*first..=*last).contains(&encoding));
    let text = Vec::from_iter(known.map(|(_, _, text)| *text)).join("\n");
    parse(&format!("TOP:\n{text}\nEND:\nnop")).unwrap().finish(encoding, compaction).unwrap().bytes
}

fn meaning(encoding: Encoding, code: &[u8]) -> Vec<String> {
    decode_all(encoding, code)
        .unwrap()
        .iter()
        .map(|decoded| decoded.instruction.to_string())
        .collect()
}

fn iga(arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let output = Command::new("iga64").args(arguments).arg(file.path()).output();
    let output = output.expect("Debian's libigc-tools is needed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn iga_assembles_our_listing_to_the_same_instructions() {
    for (encoding, platform) in PLATFORMS {
        for compaction in [Off, On] {
            let code = forms(encoding, compaction);
            let program = decode_all(encoding, &code).unwrap();
            assert_eq!(program.iter().any(|decoded| decoded.length == 8), compaction == On);
            let theirs = iga(&["-a", platform], listing(&program).as_bytes());
            assert_eq!(meaning(encoding, &code), meaning(encoding, &theirs), "{platform}");
            // Gen7.5's unused operands follow Mesa, which fills them in otherwise.
            for decoded in program
                .iter()
                .filter(|decoded| encoding > Gen75 || decoded.instruction.opcode.is_arithmetic())
            {
                let range = decoded.offset..decoded.offset + decoded.length;
                assert_eq!(
                    code[range.clone()],
                    theirs[range],
                    "{platform} {}",
                    decoded.instruction
                );
            }
        }
    }
}

#[test]
fn iga_disassembles_our_bytes_to_the_same_instructions() {
    for (encoding, platform) in PLATFORMS {
        let code = forms(encoding, On);
        let text = String::from_utf8(iga(&["-d", platform], &code)).unwrap();
        // The text has the generation's own descriptors, which the encoder would translate again.
        let ours = parse(&listing(&decode_all(encoding, &code).unwrap())).unwrap();
        assert_eq!(ours.instructions(), parse(&text).unwrap().instructions(), "{platform}");
    }
}

#[test]
fn early_generations_spell_the_model_their_own_way() {
    for (encoding, model, native) in [
        (Gen7, "send (16|M0) r4:w r2 0xC 0x4205E01", "send (16|M0) r4:w r2 0xA 0x4215E01"),
        (Gen7, "send (8|M0) null:ud r2 0xC 0x120B5001", "send (8|M0) null:ud r2 0x5 0x120B4001"),
        (Gen75, "send (16|M0) r4:w r0 0xA 0x24C2002", "send (16|M0) r4:w r0 0xA 0x24C3002"),
        (Gen75, "mov (8|M0) r3.0<2>:hf r4.0<8;8,1>:f", "f32to16 (8|M0) r3.0<2>:w r4.0<8;8,1>:f"),
        (Gen75, "mov (1|M0) r3.0<1>:df 0.375:df", "dim (1|M0) r3.0<1>:df 0.375:df"),
        (
            Gen7,
            "add (4|M0) r8.0<1>:df r2.0<4;4,1>:df r4.1<0;1,0>:df",
            "add (8|M0) r8.0<1>:df r2.0<8;8,1>:df r4.1<0;2,1>:df",
        ),
        (Gen7, "mov (4|M0) r8.0<1>:df r2.0<1;1,0>:f", "mov (8|M0) r8.0<1>:df r2.0<1;2,0>:f"),
        (Gen7, "(W&f0.1) jmpi -400000", "(W&f0.1) add (1|M0) ip<1>:ud ip<0;1,0>:ud -400000:d"),
        (
            Gen7,
            "and (8|M0) r8.0<1>:d -r2.0<8;8,1>:d 1:w",
            "and (8|M0) r8.0<1>:d -r2.0<8;8,1>:d 1:w",
        ),
    ] {
        let program =
            decode_all(encoding, &parse(model).unwrap().finish(encoding, Off).unwrap().bytes)
                .unwrap();
        assert_eq!(program[0].instruction.to_string(), model);
        assert_eq!(listing(&program).trim(), native);
    }
}

#[test]
fn a_generation_refuses_what_it_lacks() {
    for (encoding, text, reason) in [
        (Gen7, "join (16|M0) 16", "no such opcode"),
        (Gen8, "sends (16|M0) null:w r10 r8 0x8C 0x4025EFF", "no such opcode"),
        (Gen7, "send (8|M0) r10 r4 0xC 0x042402FF", "no such message"),
        (Gen75, "send (16|M0) r4:w r0 0xA 0x28C3002", "no such message"),
        (Gen75, "while (16|M0) -400000", "so far"),
        (Gen75, "mov (4|M0) r3.0<1>:q r4.0<4;4,1>:q", "no such type"),
        (Gen75, "and (8|M0) r8.0<1>:d ~r2.0<8;8,1>:d 1:w", "numeric"),
        (Gen11, "mad (1|M0) r8.1<1>:f r2.0<0;0>:f r3.0<0;0>:f r4.0<0>:f", "8-byte aligned"),
    ] {
        let error = parse(text).unwrap().finish(encoding, Off).unwrap_err();
        assert!(error.reason.contains(reason), "{error}");
    }
}

#[test]
fn what_the_binary_form_cannot_express_is_refused() {
    let float = Operand::grf(2, 0, Type::F);
    let double = Operand::grf(2, 0, Type::Df);
    for (instruction, reason) in [
        (Instruction::new(Opcode::Add, 8, float, &[Operand::f(1.0), float]), "only src1"),
        (
            Instruction::new(Opcode::Mad, 8, float, &[float, float, Operand::f(1.0)]),
            "general register",
        ),
        (Instruction::new(Opcode::Mad, 8, double, &[double, double, double.scalar()]), "broadcast"),
        (Instruction::mov(8, float, Operand::immediate(1, Type::B)), "byte immediates"),
        (Instruction::mov(8, Operand::grf(128, 0, Type::F), float), "no such register"),
        (Instruction::mov(3, float, float), "execution size"),
    ] {
        let error = encode(Gen9, &instruction, Off, &mut Vec::new()).unwrap_err();
        assert!(error.reason.contains(reason), "{error}");
    }
    assert!(parse("(W) jmpi NOWHERE").unwrap().finish(Gen9, Off).is_err());
    assert_eq!(parse("nop\nmov (8|M0) r1.0<1>:d").unwrap_err().line, 2);
}

#[test]
fn a_value_too_large_for_its_field_is_refused() {
    let word = Operand::grf(2, 0, Type::Uw);
    let send = Instruction::send(Message::Barrier, 1, None, 2, None).unwrap();
    let described = |bits| Instruction { descriptor: DescriptorSource::Immediate(bits), ..send };
    let extended =
        |bits| Instruction { extended_descriptor: DescriptorSource::Immediate(bits), ..send };
    for (encoding, instruction, reason) in [
        (Gen9, Instruction::mov(8, word, Operand::ud(0x1_0000).retyped(Type::Uw)), "does not fit"),
        (Gen9, Instruction::mov(8, word, Operand::indirect(0, 512, Type::Uw)), "does not fit"),
        (Gen9, Instruction::mov(8, word, Operand::indirect(0, -514, Type::Uw)), "does not fit"),
        (Gen75, Instruction::mov(8, word, Operand::indirect(8, 0, Type::Uw)), "does not fit"),
        (Gen9, Instruction::mov(8, word, word.offset_by(1 << 16)), "no such register"),
        (Gen9, described(1 << 31), "does not fit"),
        (Gen8, extended(1 << 16), "does not fit"),
        (Gen9, extended(1 << 8), "no field"),
    ] {
        let error = encode(encoding, &instruction, On, &mut Vec::new()).unwrap_err();
        assert!(error.reason.contains(reason), "{error}");
    }
    assert!(parse("mov (8|M0) r1.0<1>:uw 0x10000:uw").is_err());
    assert!(parse("send (8|M0) null:ud r1 0x3 0x102000004").is_err());
}

#[test]
fn only_an_immediate_that_fits_the_short_form_is_compacted() {
    let dword = Operand::grf(2, 0, Type::D);
    for (value, length) in [(4095, 8), (4096, 16), (-4096, 8), (-4097, 16), (1 << 20, 16)] {
        let add = Instruction::new(Opcode::Add, 8, dword, &[dword, Operand::d(value)]);
        let mut bytes = Vec::new();
        encode(Gen9, &add, On, &mut bytes).unwrap();
        let decoded = decode(Gen9, &bytes, 0).unwrap();
        assert_eq!(decoded.length, length, "{add}");
        assert_eq!(decoded.instruction, add);
    }
}

#[test]
fn a_message_that_its_descriptors_cannot_hold_is_refused() {
    let direction = Direction::Read;
    let space = Space::LOCAL;
    let kind = SampleKind::Sample;
    let barrier = Descriptor::new(Message::Barrier);
    let messages = [
        Message::Scratch { direction, offset: 4096, registers: 1 },
        Message::Scratch { direction, offset: 0, registers: 3 },
        Message::Block { direction, space, bytes: 4, aligned: true },
        Message::Block { direction, space, bytes: 256, aligned: true },
        Message::Untyped { direction, space, lanes: 32, channels: 1 },
        Message::Sample { kind, surface: 0, sampler: 16, lanes: 8, returns_halves: false },
        Message::Fence { commit: false, flushes: 32 },
    ];
    let lengths = [
        Descriptor { payload: 16, ..barrier },
        Descriptor { split_payload: 16, ..barrier },
        Descriptor { response: 32, ..barrier },
    ];
    for descriptor in
        messages.map(|message| Descriptor { message, ..barrier }).into_iter().chain(lengths)
    {
        assert_eq!(descriptor.encode(), Err(UnfitMessage(descriptor)));
    }
}

proptest! {
    #![proptest_config(Config { cases: 60_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Flipping bits of real instructions reaches far more of the decoder than noise does.
    #[test]
    fn whatever_decodes_can_be_checked_printed_and_encoded_again(family in 0..FAMILIES.len(), index: usize, flips: [u8; 3], compaction in prop::sample::select(&[Off, On])) {
        static CODE: std::sync::LazyLock<[Vec<u8>; FAMILIES.len()]> = std::sync::LazyLock::new(|| FAMILIES.map(|family| forms(family.encoding, Off)));
        let forms = CODE[family].as_chunks::<16>().0;
        let family = FAMILIES[family];
        let mut bytes = forms[index % forms.len()];
        flips.iter().for_each(|flip| bytes[usize::from(flip / 8 % 16)] ^= 1 << (flip % 8));
        if let Ok(decoded) = decode(family.encoding, &bytes, 0) {
            let instruction = decoded.instruction;
            let mut again = Vec::new();
            gen_isa::validate(family, &instruction);
            listing(&[decoded]);
            let text = instruction.to_string();
            if encode(family.encoding, &instruction, compaction, &mut again).is_ok() {
                prop_assert_eq!(decode(family.encoding, &again, 0).unwrap().instruction.to_string(), text);
            }
        }
    }

    #[test]
    fn a_span_ends_with_the_furthest_element(vertical in 0..=32u8, width in 1..=16u8, horizontal in 0..=4u8, lanes in 1..=32u8) {
        let operand = Operand::at(64, Type::W).with_region(Region::new(vertical, width, horizontal));
        let furthest = (0..lanes.into()).map(|lane| operand.lane_offset(lane)).max().unwrap();
        prop_assert_eq!(operand.grf_span(lanes), Some(64..66 + furthest));
    }

    #[test]
    fn descriptors_survive_a_round_trip(descriptor: u32, extended in 0..1024u32) {
        if let Ok(decoded) = Descriptor::decode(descriptor, extended) {
            let (descriptor, extended) = decoded.encode().unwrap();
            prop_assert_eq!(Descriptor::decode(descriptor, extended), Ok(decoded));
        }
    }
}
