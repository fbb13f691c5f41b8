//! Rules about types, modifiers and particular opcodes. Sources: Mesa's `brw_eu_validate.c` and
//! `brw_eu_emit.c`, and the Ivy Bridge manual, volume 4 part 3.

use gen_device::{Alu, Family};

use super::{Findings, rule};
use crate::{Arf, Instruction, MathFunction, Opcode, Operand, Options, Place, Type};

pub fn check_lanes(findings: &mut Findings, instruction: &Instruction) {
    let Instruction { lanes, first_lane, .. } = *instruction;
    findings.require(
        first_lane % lanes.max(1) == 0,
        rule::REGIONS,
        "the first lane is a multiple of the execution size",
    );
    if instruction.predicate.is_some() || instruction.writes_flag() {
        let end = 16 * (instruction.flag as u8 % 2) + first_lane + lanes;
        findings.require(
            end <= 32,
            rule::REGIONS,
            "the lanes' flag bits lie within one flag register",
        );
    }
}

/// Sources: Mesa's `brw_fs_scoreboard.cpp`, and `hasEOTWait` in IGC.
pub fn check_annotation(findings: &mut Findings, instruction: &Instruction) {
    let has_token = instruction.own_token().is_some();
    if instruction.has(Options::END_OF_THREAD) {
        findings.require(
            instruction.annotation.distance == 1,
            rule::END_OF_THREAD,
            "an EOT send waits for the instruction before it",
        );
    } else {
        findings.require(
            has_token == instruction.is_out_of_order(),
            rule::TOKENS,
            "sends and math instructions take a token, and no others do",
        );
    }
}

pub fn check_control(findings: &mut Findings, family: &Family, instruction: &Instruction) {
    let unmasked = instruction.has(Options::NO_MASK);
    match instruction.opcode {
        Opcode::Jmpi => {
            findings.require(
                instruction.lanes == 1 && unmasked,
                rule::BRANCHES,
                "jmpi is scalar and NoMask",
            );
            findings.require(!family.flow.has_fused_eus, rule::FUSED_FLOW, "fused EUs run no jmpi");
        }
        Opcode::Goto => findings.require(
            instruction.has(Options::BRANCH_CONTROL) == (instruction.uip <= 0),
            rule::BRANCHES,
            "goto has branch control exactly when it jumps backward",
        ),
        Opcode::Call | Opcode::Calla => findings.require(
            family.flow.has_wide_call || instruction.lanes == 2,
            rule::BRANCHES,
            "a call has two lanes",
        ),
        Opcode::Wait => findings.require(
            instruction.predicate.is_none(),
            rule::BARRIERS,
            "wait has no predicate",
        ),
        _ => {}
    }
}

fn has_modifier(instruction: &Instruction) -> bool {
    instruction.sources().iter().any(|source| source.negate || source.abs)
}

pub fn check_arithmetic(findings: &mut Findings, family: &Family, instruction: &Instruction) {
    check_types(findings, family, instruction);
    check_registers(findings, family, instruction);
    check_alu(findings, &family.alu, instruction);
    let sources = instruction.sources();
    let has_condition = instruction.condition.is_some();
    let saturates = instruction.has(Options::SATURATE);
    match instruction.opcode {
        Opcode::Cmp | Opcode::Cmpn | Opcode::Csel => {
            findings.require(has_condition, rule::OPERAND_TYPES, "a comparison has a condition");
        }
        Opcode::Sel => findings.require(
            has_condition != instruction.predicate.is_some(),
            rule::OPERAND_TYPES,
            "sel has either a predicate or a condition",
        ),
        Opcode::Mul if !sources[0].ty.is_float() => {
            let [first, second] = [0, 1].map(|index| sources[index].ty.bytes());
            findings.require(
                first.max(second) <= 4,
                rule::DWORD_MULTIPLY,
                "mul has no 64-bit integer source",
            );
            findings.require(
                second < 4 || first == 4,
                rule::DWORD_MULTIPLY,
                "a dword times a word has the dword in src0",
            );
            // Parts that align qwords can multiply dwords too, under rule 7.
            let has_form = family.alu.has_dword_multiply
                || family.alu.truncates_multiplier_implicitly
                || family.regions.needs_aligned_qwords;
            findings.require(
                has_form || !instruction.multiplies_dwords(),
                rule::DWORD_MULTIPLY,
                "one source of mul is a word",
            );
            let modifies_word = first == 4 && second < 4 && (sources[1].negate || sources[1].abs);
            findings.require(
                family.alu.modifies_word_factors || !modifies_word,
                rule::DWORD_MULTIPLY,
                "the word that multiplies a dword has no modifier",
            );
            let truncates = first == 4 && instruction.dst.ty.bytes() <= 4;
            let plain = !truncates || !(saturates || has_condition);
            findings.require(
                plain,
                rule::DWORD_MULTIPLY,
                "a dword multiply has no saturation and no condition",
            );
        }
        Opcode::Math => check_math(findings, instruction),
        Opcode::Bfrev | Opcode::Bfe | Opcode::Bfi1 | Opcode::Bfi2 | Opcode::Addc | Opcode::Subb => {
            findings.require(
                !has_modifier(instruction),
                rule::MODIFIERS,
                "bit-field and carry instructions take no source modifier",
            );
        }
        opcode if opcode.is_logic() => {
            let defined = !saturates
                && (!instruction.negation_inverts() || sources.iter().all(|source| !source.abs));
            findings.require(
                defined,
                rule::MODIFIERS,
                "logic instructions take neither abs nor saturation",
            );
        }
        _ => {}
    }
}

/// What a family's ALU lacks, and its errata.
fn check_alu(findings: &mut Findings, alu: &Alu, instruction: &Instruction) {
    let Instruction { opcode, dst, lanes, .. } = *instruction;
    let sources = instruction.sources();
    findings.require(
        alu.has_ieee_macros || !instruction.is_macro(),
        rule::OPERAND_TYPES,
        "the GPU has the IEEE macros",
    );
    let has_wide_immediate =
        sources.iter().any(|source| source.is_immediate() && source.ty.bytes() == 8);
    findings.require(
        alu.has_wide_immediates || alu.has_dim || !has_wide_immediate,
        rule::IMMEDIATES,
        "an immediate has at most 32 bits",
    );
    let mixes = instruction.has_type(Type::F) && instruction.has_type(Type::Hf);
    findings.require(
        alu.has_mixed_float || !mixes || opcode == Opcode::Mov,
        rule::CONVERSIONS,
        "only mov mixes halves and floats",
    );
    match opcode {
        Opcode::Lrp => findings.require(alu.has_lrp, rule::REMOVED_FORMS, "there is no lrp"),
        Opcode::Rol | Opcode::Ror => {
            findings.require(alu.has_rotate, rule::OPERAND_TYPES, "the GPU can rotate")
        }
        Opcode::Bfi1 | Opcode::Bfi2 => findings.require(
            alu.has_simd16_bit_insert || lanes <= 8,
            rule::THREE_SOURCES,
            "bfi1 and bfi2 are SIMD8",
        ),
        Opcode::Mul => findings.require(
            alu.multiplies_accumulator || !sources.iter().any(|source| source.is_accumulator()),
            rule::ACCUMULATOR,
            "no source of mul is the accumulator",
        ),
        Opcode::Mach => {
            let writes = instruction.has(Options::ACCUMULATOR_WRITE);
            findings.require(
                alu.has_low_mach || writes,
                rule::ACCUMULATOR,
                "mach writes the accumulator",
            );
            let strays = alu.second_quarter_mach_uses_acc1 && instruction.first_lane % 16 >= 8;
            findings.require(
                !strays,
                rule::ACCUMULATOR,
                "mach runs in the first quarter, since the second uses acc1",
            );
        }
        Opcode::Math => {
            let is_long =
                matches!(instruction.function, Some(MathFunction::Pow | MathFunction::Fdiv));
            findings.require(
                alu.has_pow || !is_long,
                rule::REMOVED_FORMS,
                "there is neither pow nor fdiv",
            );
            findings.require(
                alu.has_half_math || !instruction.has_type(Type::Hf),
                rule::MATH_OPERANDS,
                "math takes no halves",
            );
            let has_immediate = sources.iter().any(|source| source.is_immediate());
            findings.require(
                alu.has_math_immediate || !has_immediate,
                rule::MATH_OPERANDS,
                "math takes no immediate",
            );
        }
        Opcode::Cmp | Opcode::Cmpn if dst.is_null() => {
            let switches = instruction.has(Options::SWITCH);
            findings.require(
                switches || !alu.needs_switch_on_null_compare,
                rule::COMPARISONS,
                "a comparison to null has Switch",
            );
            let is_compressed = lanes > 8 && instruction.execution_type().bytes() == 4;
            findings.require(
                dst.ty == Type::D || !(is_compressed && alu.needs_split_compare),
                rule::COMPARISONS,
                "a SIMD16 comparison of dwords or floats to null has the type :d",
            );
        }
        Opcode::Cmp | Opcode::Cmpn => {
            findings.require(
                lanes <= 8 || !alu.needs_split_compare,
                rule::COMPARISONS,
                "a comparison to a register is SIMD8",
            );
        }
        _ => {}
    }
}

fn check_types(findings: &mut Findings, family: &Family, instruction: &Instruction) {
    use Opcode::*;
    let dst = instruction.dst.ty;
    let sources = instruction.sources();
    let execution = instruction.execution_type();
    for ty in sources.iter().map(|source| source.ty).chain([dst]) {
        let native = match ty {
            Type::Df => family.has_fp64,
            Type::Q | Type::Uq => family.has_int64,
            _ => true,
        };
        findings.require(native, rule::OPERAND_TYPES, "the GPU has the 64-bit type");
    }
    let converts = instruction.opcode == Mov && instruction.has_type(Type::F);
    findings.require(
        family.has_fp16 || converts || !instruction.has_type(Type::Hf),
        rule::OPERAND_TYPES,
        "halves only convert to and from floats",
    );
    let small = |ty: Type| ty.bytes() == 1 || ty == Type::Hf;
    let only_small = sources.iter().all(|source| small(source.ty) || source.ty.is_float());
    for source in sources {
        // Intel's compiler widens a byte to a qword when the other source is wider.
        let direct = small(source.ty) && only_small && dst.bytes() == 8
            || small(dst) && source.ty.bytes() == 8;
        findings.require(
            !direct,
            rule::CONVERSIONS,
            "64-bit types do not convert directly to or from byte or half",
        );
        let agrees = source.ty.is_float() == execution.is_float()
            && (source.ty == Type::Df) == (execution == Type::Df);
        findings.require(
            agrees,
            rule::OPERAND_TYPES,
            "sources are all integers, all doubles, or all floats and halves",
        );
    }
    let dwords = execution.bytes() == 4 && !execution.is_float();
    let supported = match instruction.opcode {
        Not | And | Or | Xor | Shr | Shl | Asr | Avg => !execution.is_float() && !dst.is_float(),
        Bfrev | Bfe | Bfi1 | Bfi2 | Addc | Subb | Mach | Dp4a => dwords,
        Lzd | Fbh | Fbl | Cbit => !execution.is_float() && execution.bytes() <= 4,
        Frc | Rndu | Rndd | Rnde | Rndz | Lrp => execution == Type::F,
        Ror | Rol => {
            !execution.is_float()
                && matches!(dst.bytes(), 2 | 4)
                && sources[0].ty.bytes() == dst.bytes()
        }
        Mad | Csel if !family.regions.has_align16 => execution.is_float() == dst.is_float(),
        Mad | Madm | Csel => execution.is_float(),
        Dim | Smov | F32to16 | F16to32 => false,
        Add | Mul | Mac => !execution.is_float() || dst.is_float(),
        _ => true,
    };
    findings.require(supported, rule::OPERAND_TYPES, "the opcode supports its operands' types");
}

fn check_registers(findings: &mut Findings, family: &Family, instruction: &Instruction) {
    let sources = instruction.sources();
    if let [first, second] = sources {
        let wide_immediate = second.is_immediate() && second.ty.bytes() == 8;
        findings.require(
            !first.is_immediate(),
            rule::IMMEDIATES,
            "of two sources, only src1 is an immediate",
        );
        findings.require(
            !wide_immediate,
            rule::IMMEDIATES,
            "an immediate in src1 has at most 32 bits",
        );
        let architectural = matches!(second.place, Place::Arf(..));
        findings.require(!architectural, rule::IMMEDIATES, "src1 is not an architecture register");
    }
    findings.require(
        !sources.iter().any(|source| source.is_null()),
        rule::IMMEDIATES,
        "no source is null",
    );
    for operand in sources.iter().chain([&instruction.dst]) {
        if operand.is_accumulator() && !operand.ty.is_float() && operand.ty.bytes() == 4 {
            let fits = matches!(operand.place, Place::Arf(Arf::Acc0, _)) && instruction.lanes <= 8;
            findings.require(
                fits,
                rule::ACCUMULATOR,
                "the accumulator holds eight dword integers, in acc0",
            );
        }
        if !matches!(operand.place, Place::Arf(Arf::Control, _)) {
            continue;
        } else if family.has_software_scoreboard {
            findings.require(
                instruction.annotation.distance == 1,
                rule::CONTROL_REGISTER,
                "access to cr0 waits for the instruction before it",
            );
        } else {
            findings.require(
                instruction.has(Options::SWITCH),
                rule::CONTROL_REGISTER,
                "access to cr0 needs Switch",
            );
        }
    }
    if matches!(instruction.opcode, Opcode::Mach | Opcode::Addc | Opcode::Subb) {
        findings.require(
            instruction.lanes <= 8,
            rule::ACCUMULATOR,
            "mach, addc and subb have at most eight lanes",
        );
    }
}

fn check_math(findings: &mut Findings, instruction: &Instruction) {
    let Instruction { dst, lanes, .. } = *instruction;
    let Some(function) = instruction.function else { return };
    let execution = instruction.execution_type();
    let general = |operand: &Operand| matches!(operand.place, Place::Grf(_) | Place::Immediate(_));
    findings.require(
        general(&dst) && instruction.sources().iter().all(general),
        rule::MATH_OPERANDS,
        "math uses directly addressed general registers",
    );
    findings.require(
        dst.region.vertical == 1 || dst.ty == Type::Hf,
        rule::MATH_OPERANDS,
        "math writes at stride 1",
    );
    if function.is_integer() {
        let dwords = matches!(execution, Type::D | Type::Ud) && dst.ty.bytes() == 4;
        findings.require(dwords, rule::MATH_OPERANDS, "integer division works on dwords");
        findings.require(
            lanes <= 8 && !has_modifier(instruction),
            rule::MATH_OPERANDS,
            "integer division is SIMD8 without modifiers",
        );
    } else {
        let typed = matches!(execution, Type::F | Type::Hf) || instruction.is_macro();
        findings.require(
            typed && dst.ty.is_float(),
            rule::MATH_OPERANDS,
            "math works on floats and halves",
        );
        findings.require(
            execution != Type::Hf || lanes <= 8,
            rule::MATH_OPERANDS,
            "half math is SIMD8",
        );
    }
}
