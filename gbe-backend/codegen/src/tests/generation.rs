use super::{family, parse, skylake};
use crate::ir::*;
use crate::{Compiler, Error};
use gen_binary::{Code, controls::Controls};
use gen_device::Family;
use gen_isa::Opcode;
use std::fmt::Write;

fn compile(function: Function, family: &Family, controls: &Controls) -> Result<Code, Error> {
    Compiler { family, controls, observer: &mut |_, _, _| {} }.compile(vec![function])
}

/// One of each kind of instruction set.
const GPUS: [&str; 8] = ["ivb", "hsw", "bdw", "chv", "skl", "bxt", "icl", "tgl"];

fn generated(function: Function, controls: Controls) -> (Code, Vec<Opcode>) {
    generated_for(skylake(), function, controls)
}

/// Also holds the code to the instruction set's rules.
fn generated_for(family: &Family, function: Function, controls: Controls) -> (Code, Vec<Opcode>) {
    let text = format!("{}\n{function}", family.name);
    let code =
        compile(function, family, &controls).unwrap_or_else(|error| panic!("{error}: {text}"));
    let program = gen_isa::decode_all(family.encoding, &code.instructions).unwrap();
    if let Some((decoded, violation)) = gen_isa::validate_program(family, &program).first() {
        panic!("{}: {violation}: {text}", decoded.instruction);
    }
    (code, program.iter().map(|decoded| decoded.instruction.opcode).collect())
}

/// Each operation with each list of argument and result types, well typed or not.
fn signatures() -> Vec<(Op, Vec<Type>, Type)> {
    let mut all = Vec::new();
    for &ty in Type::ALL {
        all.extend(Alu::ALL.iter().map(|&op| (op.into(), vec![ty; op.arity()], ty)));
        all.extend(Cond::ALL.iter().map(|&cond| (cond.into(), vec![ty; 2], Type::Bool)));
        all.extend(Alu::ALL.iter().map(|&op| (Op::Reduce(op), vec![ty], ty)));
        all.push((Op::Shuffle, vec![ty, Type::I32], ty));
        all.push((Op::Ballot, vec![ty], Type::I32));
        all.push((Op::Select, vec![Type::Bool, ty, ty], ty));
        for &to in Type::ALL {
            all.extend(Convert::ALL.iter().map(|&convert| (convert.into(), vec![ty], to)));
        }
    }
    all
}

/// A kernel that applies one operation. Each base-3 digit of `kinds` makes an argument varying,
/// uniform or constant.
fn applying(op: Op, types: &[Type], result: Type, kinds: u32) -> Function {
    let mut function = parse("b0:\n%0:i16 = local_id.0\n%1:i32 = zext %0\n%2:i32 = group_id.0");
    let entry = BlockId::ENTRY;
    let access = Access::new(Space::Local, 8);
    let mut args = Vec::new();
    for (index, &ty) in (0..).zip(types) {
        let kind = kinds / 3u32.pow(index) % 3;
        let stored = if ty == Type::Bool { Type::I8 } else { ty };
        let loaded =
            function.append(entry, Op::Load(access), stored, &[Value(1 + kind % 2).into()]);
        args.push(match kind {
            2 => Operand::constant(ty, 0x4123_4567_4123_4505),
            _ if ty == stored => loaded,
            _ => function.append(entry, Convert::Truncate.into(), ty, &[loaded]),
        });
        function.append_effect(entry, Op::Fence { global: false }, &[]);
    }
    let mut value = function.append(entry, op, result, &args);
    if result == Type::Bool {
        // The next block makes the Boolean live in a register.
        let body = function.add_block();
        let exit = function.add_block();
        let param = function.add_param(body, Type::Bool);
        function[entry].terminator = Terminator::Jump(Edge { target: body, args: vec![value] });
        let again = Edge { target: body, args: vec![Operand::constant(Type::Bool, 0)] };
        function[body].terminator = Terminator::Branch(param.into(), [again, Edge::to(exit)]);
        value = Operand::i32(0);
    }
    function.append_effect(entry, Op::Store(access), &[Value(1).into(), value]);
    function
}

#[test]
fn every_operation_on_every_kind_of_operand_gives_legal_code() {
    let mut count = 0;
    for (op, types, result) in signatures() {
        for kinds in 0..3u32.pow(types.len() as u32) {
            let function = applying(op, &types, result, kinds);
            let is_long_division =
                matches!(op, Op::Alu(alu) if alu.is_division()) && result == Type::I64 && kinds < 6;
            if function.verify().is_ok() && !is_long_division {
                let has_doubles = types.contains(&Type::F64) || result == Type::F64;
                let has_halves = types.contains(&Type::F16) && matches!(op, Op::Reduce(_));
                for family in GPUS.map(family) {
                    let is_absent = has_doubles && !family.has_conformant_fp64
                        || has_halves && !family.has_fp16
                        || matches!(op, Op::Alu(Alu::DotS | Alu::DotU | Alu::DotSU))
                            && !family.alu.has_dp4a;
                    for simd in [8, 16, 32].into_iter().filter(|_| !is_absent) {
                        let controls = Controls { simd: Some(simd), ..Controls::default() };
                        generated_for(family, function.clone(), controls);
                    }
                }
                count += 1;
            }
        }
    }
    assert!(count > 2000, "only {count} kernels were well typed");
}

#[test]
fn saxpy_needs_no_move_and_no_jump() {
    let saxpy = parse(
        "b0:
            %0:i16 = local_id.0
            %1:i32 = zext %0
            %2:i32 = group_id.0
            %3:i32 = enqueued_local_size.0
            %4:i32 = mul %2, %3
            %5:i32 = add %4, %1
            %6:i32 = argument.0.0
            %7:bool = cmp.lt_s %5, %6
            branch %7, b1, b2
        b1:
            %8:i32 = shl %5, 2:i32
            %9:f32 = load.arg2.4 %8
            %10:f32 = load.arg3.4 %8
            %11:f32 = argument.1.0
            %12:f32 = fma %9, %11, %10
            store.arg3.4 %8, %12
            jump b2
        b2:
            return",
    );
    let (code, opcodes) = generated(saxpy, Controls { simd: Some(16), ..Controls::default() });
    use Opcode::*;
    assert_eq!(opcodes, [Or, Mul, Add, Shl, Cmp, Send, Send, Mad, Sends, Mov, Send]);
    assert_eq!((code.simd, code.cross_thread_bytes), (16, 32));
    assert_eq!(code.surfaces, [Surface::Argument(2), Surface::Argument(3)]);
}

#[test]
fn image_and_flat_messages_are_legal() {
    let function = parse(
        "b0:
            %0:i16 = local_id.0
            %1:i32 = zext %0
            %2:f32 = u_to_float %1
            %3:f32, %4:f32, %5:f32, %6:f32 = image.0.sample.argument.3 %2, %2
            %7:i32, %8:i32, %9:i32, %10:i32 = image.0.fetch %1
            %11:i32, %12:i32, %13:i32, %14:i32 = image.1.read %1, %7, 0:i32
            image.1.write %1, %11, %3, %4, %9, %14
            %15:i32, %16:i32 = image.0.read_block.0.2 %1, 4:i32
            image.2.write_block.0.2 0:i32, 0:i32, %16, %15
            %17:i8, %18:i8 = image.0.read_block.12.2 0:i32, 4:i32
            image.2.write_block.4.1 0:i32, 0:i32, %18, %17
            %19:i64 = zext %8
            %20:i32 = atomic.cmpxchg.flat %19, %1, 5:i32
            store.flat.4 %19, %20, %7",
    );
    assert_eq!(function.to_string().parse(), Ok(function.clone()));
    for (simd, registers) in [(8, 128), (16, 128), (16, 32), (32, 128), (32, 32)] {
        let controls = Controls { simd: Some(simd), registers, ..Controls::default() };
        for family in GPUS.map(family) {
            let (code, _) = generated_for(family, function.clone(), controls.clone());
            assert_eq!(code.samplers, [Sampler::Argument(3)]);
        }
    }
}

/// Keeps `count` loaded values alive across a barrier.
fn under_pressure(count: u32) -> Function {
    let mut body = "b0:\n%0:i16 = local_id.0\n%1:i32 = zext %0\n".to_owned();
    for value in 2..count + 2 {
        writeln!(body, "%{value}:i32 = load.arg0.4.volatile %1").unwrap();
    }
    body += "barrier.local\n";
    for value in 2..count + 2 {
        writeln!(body, "store.arg0.4.volatile %1, %{value}").unwrap();
    }
    parse(&body)
}

#[test]
fn pressure_chooses_the_width_and_then_spills() {
    let outcome = |count| {
        let (code, _) = generated(under_pressure(count), Controls::default());
        (code.simd, code.scratch_bytes_per_thread / 32)
    };
    assert_eq!(outcome(20), (32, 0));
    assert_eq!(outcome(55), (16, 0));
    assert_eq!(outcome(120), (8, 0));
    assert!(matches!(outcome(200), (8, 75..=85)), "{:?}", outcome(200));
    assert!(matches!(outcome(5000), (8, 4800..)), "beyond a scratch message's own reach");
}

#[test]
fn software_masks_use_no_goto() {
    let body = "b0:
            %0:i16 = local_id.0
            jump b1(%0)
        b1(%1:i16):
            %2:i16 = add %1, -1:i16
            %3:bool = cmp.gt_s %2, 0:i16
            branch %3, b1(%2), b2
        b2:
            return";
    for software_masks in [false, true] {
        let (code, opcodes) =
            generated(parse(body), Controls { software_masks, ..Controls::default() });
        assert_eq!(opcodes.contains(&Opcode::Goto), !software_masks);
        assert_eq!(code.statistics.software_masks, software_masks);
    }
}

#[test]
fn too_many_arguments_are_refused_by_name() {
    let mut body = "b0:\n".to_owned();
    for index in 0..800 {
        writeln!(body, "%{index}:i32 = argument.0.{}\nstore.local.4 0:i32, %{index}", 4 * index)
            .unwrap();
    }
    let error = compile(parse(&body), skylake(), &Controls::default()).unwrap_err();
    assert_eq!(error, Error::Limit { what: "bytes of arguments", needed: 3200, limit: 3072 });
}
