//! Integer operations, without overflow. Source: the Ivy Bridge manual, volume 4 part 3.

use gen_isa::{Instruction, MathFunction, Opcode, Options, Type};

/// The value of the low bits, as `ty`.
#[inline]
pub fn extend(bits: u64, ty: Type) -> i128 {
    let unused = 64 - 8 * ty.bytes();
    if ty.is_signed_integer() {
        ((bits << unused) as i64 >> unused).into()
    } else {
        (bits << unused >> unused).into()
    }
}

#[inline]
pub fn range(ty: Type) -> (i128, i128) {
    let span = 1 << (8 * ty.bytes());
    if ty.is_signed_integer() { (-span / 2, span / 2 - 1) } else { (0, span - 1) }
}

/// A source's value after its modifiers.
#[inline]
pub fn source(instruction: &Instruction, index: usize, bits: u64) -> i128 {
    let operand = instruction.src[index];
    let value = extend(bits, operand.ty);
    let value = if operand.abs { value.abs() } else { value };
    match operand.negate {
        true if instruction.negation_inverts() => !value,
        true => -value,
        false => value,
    }
}

pub fn shifts_qwords(instruction: &Instruction) -> bool {
    instruction.src[0].ty.bytes() == 8 || instruction.dst.ty.bytes() == 8
}

/// The result, and what goes to the accumulator or the remainder's register if that differs.
#[inline(always)]
pub fn compute(
    instruction: &Instruction,
    [a, b, c]: [i128; 3],
    accumulator: i128,
) -> (i128, Option<i128>) {
    let first = instruction.src[0].ty;
    let shift_bits = if shifts_qwords(instruction) { 64 } else { 32 };
    let count = b as u32 & (shift_bits - 1);
    let dword = a as u32;
    let position = |found: bool, position: u32| if found { position.into() } else { -1 };
    let value = match instruction.opcode {
        Opcode::Not => !a,
        Opcode::And => a & b,
        Opcode::Or => a | b,
        Opcode::Xor => a ^ b,
        Opcode::Shl => a << count,
        Opcode::Asr => a >> count,
        Opcode::Shr => (a & ((1 << shift_bits) - 1)) >> count,
        Opcode::Add => a + b,
        Opcode::Mul => a * b,
        Opcode::Mac => a * b + accumulator,
        Opcode::Mad => a + b * c,
        Opcode::Dp4a => {
            let byte = |value: i128, source: usize, index: u32| {
                extend((value >> (8 * index)) as u64, instruction.src[source].ty.resized(1))
            };
            a + (0..4).map(|index| byte(b, 1, index) * byte(c, 2, index)).sum::<i128>()
        }
        Opcode::Rol | Opcode::Ror => {
            let count =
                if instruction.opcode == Opcode::Rol { count } else { count.wrapping_neg() };
            if first.bytes() == 2 {
                (a as u16).rotate_left(count).into()
            } else {
                dword.rotate_left(count).into()
            }
        }
        Opcode::Avg => (a + b + 1) >> 1,
        // The `mul` before it has multiplied by the low word of src1.
        Opcode::Mach => {
            let product = accumulator + a * (b & !0xffff);
            let is_high = instruction.has(Options::ACCUMULATOR_WRITE);
            return (if is_high { product >> 32 } else { product }, Some(product));
        }
        Opcode::Addc => return (a + b, Some((a + b) >> 32)),
        Opcode::Subb => return (a - b, Some((a < b).into())),
        Opcode::Lzd => dword.leading_zeros().into(),
        Opcode::Fbh => {
            let digits = if a < 0 { !dword } else { dword };
            position(digits != 0, digits.leading_zeros())
        }
        Opcode::Fbl => position(dword != 0, dword.trailing_zeros()),
        Opcode::Cbit => (a & ((1 << (8 * first.bytes())) - 1)).count_ones().into(),
        Opcode::Bfrev => dword.reverse_bits().into(),
        Opcode::Bfi1 => ((1 << (dword % 32)) - 1) << count,
        Opcode::Bfi2 => b << (dword.trailing_zeros() % 32) & a | c & !a,
        Opcode::Bfe => match dword % 32 {
            0 => 0,
            width if instruction.src[2].ty.is_signed_integer() => {
                c >> count << (128 - width) >> (128 - width)
            }
            width => c >> count & ((1 << width) - 1),
        },
        Opcode::Math => {
            let (quotient, remainder) = divide(a, b, first);
            let wants_remainder = instruction.function == Some(MathFunction::IntRemainder);
            return (if wants_remainder { remainder } else { quotient }, Some(remainder));
        }
        _ => a,
    };
    (value, None)
}

/// Division by zero gives the type's extreme for both results.
fn divide(numerator: i128, denominator: i128, ty: Type) -> (i128, i128) {
    let numerator = numerator as i64;
    let denominator = denominator as i64;
    if denominator == 0 {
        let (least, most) = range(ty);
        let extreme = if numerator < 0 { least } else { most };
        return (extreme, extreme);
    }
    ((numerator / denominator).into(), (numerator % denominator).into())
}
