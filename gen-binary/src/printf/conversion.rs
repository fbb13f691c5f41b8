//! One `%` conversion of a format.

use super::{Argument, string_at};

/// C promises 4095 characters from a conversion; larger widths and precisions are cut to that.
const LONGEST: usize = 4095;

pub(super) struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// The width that a length modifier cuts an integer to.
    bits: u32,
    letter: u8,
}

/// What makes up a field's width, unless it is aligned to the left.
#[derive(Clone, Copy)]
enum Fill {
    Spaces,
    Zeros,
}

fn take_while<'a>(text: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| set.contains(byte)).count());
    taken
}

fn take_byte(text: &mut &[u8], byte: u8) -> bool {
    text.strip_prefix(&[byte]).map(|rest| *text = rest).is_some()
}

/// Digits, or a `*` that stands for the next argument.
fn take_number(text: &mut &[u8], arguments: &mut impl Iterator<Item = Argument>) -> Option<i32> {
    if take_byte(text, b'*') {
        return Some(*arguments.next()?.lanes.first()? as i32);
    }
    let digits = take_while(text, b"0123456789").iter();
    Some(digits.fold(0, |sum, digit| (sum * 10 + i32::from(digit - b'0')).min(LONGEST as i32)))
}

impl Conversion {
    /// Reads what follows a `%`, and gives the rest of the format.
    pub(super) fn parse<'a>(
        mut text: &'a [u8],
        arguments: &mut impl Iterator<Item = Argument>,
    ) -> Option<(Conversion, &'a [u8])> {
        let mut flags = take_while(&mut text, b"-+ #0").to_vec();
        let width = take_number(&mut text, arguments)?;
        flags.extend((width < 0).then_some(b'-'));
        let mut precision = None;
        if take_byte(&mut text, b'.') {
            let number = take_number(&mut text, arguments)?;
            precision = usize::try_from(number).ok().map(|number| number.min(LONGEST));
        }
        if take_byte(&mut text, b'v') {
            take_number(&mut text, arguments)?;
        }
        let bits = match take_while(&mut text, b"hlzt") {
            b"hh" => 8,
            b"h" => 16,
            b"" | b"hl" => 32,
            _ => 64,
        };
        let letter = *text.split_off_first().filter(|c| b"diouxXfFeEgGaAcsp".contains(c))?;
        let width = LONGEST.min(width.unsigned_abs() as usize);
        Some((Conversion { flags, width, precision, bits, letter }, text))
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    pub(super) fn write(&self, lane: u64, bits: u32, constants: &[u8], text: &mut Vec<u8>) {
        let (mut prefix, mut digits, may_zero_fill) = match self.letter {
            b'c' => return self.pad(b"", &[lane as u8], Fill::Spaces, text),
            b's' => {
                let string = string_at(constants, lane);
                let length = string.len().min(self.precision.unwrap_or(usize::MAX));
                return self.pad(b"", &string[..length], Fill::Spaces, text);
            }
            b'p' => ("0x".into(), format!("{lane:x}"), true),
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => self.integer(lane, bits.min(self.bits)),
            _ => self.float(f64::from_bits(lane)),
        };
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        let fill = if may_zero_fill && self.has(b'0') { Fill::Zeros } else { Fill::Spaces };
        self.pad(prefix.as_bytes(), digits.as_bytes(), fill, text);
    }

    fn pad(&self, prefix: &[u8], body: &[u8], fill: Fill, text: &mut Vec<u8>) {
        let room = self.width.saturating_sub(prefix.len() + body.len());
        text.extend(match fill {
            _ if self.has(b'-') => [prefix, body, &b" ".repeat(room)].concat(),
            Fill::Zeros => [prefix, &b"0".repeat(room), body].concat(),
            Fill::Spaces => [&b" ".repeat(room), prefix, body].concat(),
        });
    }

    /// What stands in place of a minus sign.
    fn plus(&self) -> &'static str {
        if self.has(b'+') {
            "+"
        } else if self.has(b' ') {
            " "
        } else {
            ""
        }
    }

    /// The prefix, the digits, and whether zeros may go between them.
    fn integer(&self, lane: u64, bits: u32) -> (String, String, bool) {
        let unused = 64 - bits;
        let unsigned = lane << unused >> unused;
        let signed = (lane << unused) as i64 >> unused;
        let (prefix, mut digits) = match self.letter {
            b'd' | b'i' if signed < 0 => ("-".into(), signed.unsigned_abs().to_string()),
            b'd' | b'i' => (self.plus().into(), signed.to_string()),
            b'u' => (String::new(), unsigned.to_string()),
            b'o' => (String::new(), format!("{unsigned:o}")),
            _ if self.has(b'#') && unsigned != 0 => ("0x".into(), format!("{unsigned:x}")),
            _ => (String::new(), format!("{unsigned:x}")),
        };
        digits = format!("{:0>1$}", digits.trim_start_matches('0'), self.precision.unwrap_or(1));
        if self.letter == b'o' && self.has(b'#') && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        (prefix, digits, self.precision.is_none())
    }

    fn float(&self, value: f64) -> (String, String, bool) {
        let mut prefix = String::from(if value.is_sign_negative() { "-" } else { self.plus() });
        if !value.is_finite() {
            return (prefix, if value.is_nan() { "nan" } else { "inf" }.into(), false);
        }
        let value = value.abs();
        let precision = self.precision.unwrap_or(6);
        let letter = self.letter.to_ascii_lowercase();
        let (mut number, exponent) = match letter {
            b'f' => (format!("{value:.precision$}"), String::new()),
            b'e' => scientific(value, precision),
            b'g' => general(value, precision.max(1)),
            _ => {
                prefix.push_str("0x");
                hexadecimal(value, self.precision.unwrap_or(FRACTION_DIGITS))
            }
        };
        let shortest = match letter {
            b'g' => !self.has(b'#'),
            b'a' => self.precision.is_none(),
            _ => false,
        };
        if shortest && number.contains('.') {
            number.truncate(number.trim_end_matches('0').trim_end_matches('.').len());
        }
        if self.has(b'#') && !number.contains('.') {
            number.push('.');
        }
        (prefix, number + &exponent, true)
    }
}

fn decimal_parts(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (number, exponent) = text.split_once('e').expect("the format has an exponent");
    (number.to_owned(), exponent.parse().expect("an exponent is an integer"))
}

fn scientific(value: f64, precision: usize) -> (String, String) {
    let (number, exponent) = decimal_parts(value, precision);
    (number, format!("e{exponent:+03}"))
}

fn general(value: f64, digits: usize) -> (String, String) {
    let exponent = decimal_parts(value, digits - 1).1;
    match usize::try_from(digits as i32 - 1 - exponent) {
        Ok(precision) if exponent >= -4 => (format!("{value:.precision$}"), String::new()),
        _ => scientific(value, digits - 1),
    }
}

/// The hexadecimal digits in a double's fraction.
const FRACTION_DIGITS: usize = 13;

fn hexadecimal(value: f64, precision: usize) -> (String, String) {
    let biased = (value.to_bits() >> 52) as i32;
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let significand = value.to_bits() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
    let kept = precision.min(FRACTION_DIGITS);
    let dropped = (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64;
    let rounded = (significand as f64 / dropped).round_ties_even() as u64;
    let mut number = format!("{rounded:0width$x}", width = kept + 1);
    if precision > 0 {
        number.insert(1, '.');
        number.push_str(&"0".repeat(precision - kept));
    }
    (number, format!("p{exponent:+}"))
}
