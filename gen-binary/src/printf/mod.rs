//! The buffer that `printf` fills on the GPU, and its text.
//!
//! The buffer starts zeroed. Its first word counts the bytes that calls have claimed after it.
//! Each call writes a record: a word with the record's size, then the format and the arguments.
//! Each of those is a [`Shape`] in one word, then eight bytes for each lane.

mod conversion;

use conversion::Conversion;

pub const BUFFER_BYTES: u32 = 4 << 20;
pub const WORD_BYTES: u32 = 4;
pub const LANE_BYTES: u32 = 8;

/// Lanes hold zero-extended integers, doubles, or for `__constant` pointers, offsets into the
/// program's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub lanes: u16,
    /// The width that a lane had in the kernel.
    pub bits: u16,
}

impl Shape {
    pub fn to_word(self) -> u32 {
        u32::from(self.lanes) | u32::from(self.bits) << 16
    }

    fn from_word(word: u32) -> Shape {
        Shape { lanes: word as u16, bits: (word >> 16) as u16 }
    }
}

struct Argument {
    bits: u32,
    lanes: Vec<u64>,
}

/// The text of all the calls that fitted in `buffer`.
pub fn render(buffer: &[u8], constants: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut rest = buffer.get(WORD_BYTES as usize..).unwrap_or_default();
    while let Some(mut record) = take_record(&mut rest) {
        let mut arguments = std::iter::from_fn(|| take_argument(&mut record));
        if let Some(&offset) = arguments.next().as_ref().and_then(|format| format.lanes.first()) {
            format(string_at(constants, offset), arguments, constants, &mut text);
        }
    }
    text
}

fn take_word(bytes: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(bytes.split_off(..WORD_BYTES as usize)?.try_into().ok()?))
}

fn take_record<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let size = take_word(bytes)?.checked_sub(WORD_BYTES)?;
    bytes.split_off(..size as usize)
}

fn take_argument(record: &mut &[u8]) -> Option<Argument> {
    let shape = Shape::from_word(take_word(record)?);
    let data = record.split_off(..usize::from(shape.lanes) * LANE_BYTES as usize)?;
    let lanes = data.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    Some(Argument { bits: shape.bits.clamp(1, 64).into(), lanes })
}

fn string_at(constants: &[u8], offset: u64) -> &[u8] {
    let tail = constants.get(offset as usize..).unwrap_or_default();
    tail.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// A conversion that is malformed or has no argument is copied as it stands.
fn format(
    mut format: &[u8],
    mut arguments: impl Iterator<Item = Argument>,
    constants: &[u8],
    text: &mut Vec<u8>,
) {
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' {
            text.push(byte);
        } else if let Some(rest) = format.strip_prefix(b"%") {
            text.push(b'%');
            format = rest;
        } else if let Some((conversion, rest)) = Conversion::parse(format, &mut arguments)
            && let Some(argument) = arguments.next()
        {
            for (index, &lane) in argument.lanes.iter().enumerate() {
                text.extend((index > 0).then_some(b','));
                conversion.write(lane, argument.bits, constants, text);
            }
            format = rest;
        } else {
            text.push(b'%');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(format: &str, bits: u16, lanes: &[u64]) -> String {
        let mut record = Shape { lanes: 1, bits: 64 }.to_word().to_le_bytes().to_vec();
        record.extend(4u64.to_le_bytes());
        record.extend(Shape { lanes: lanes.len() as u16, bits }.to_word().to_le_bytes());
        record.extend(lanes.iter().flat_map(|lane| lane.to_le_bytes()));
        let size = (record.len() as u32 + WORD_BYTES).to_le_bytes();
        let buffer = [&size[..], &size, &record, &[0; 8]].concat();
        String::from_utf8(render(&buffer, format!("abc\0{format}\0").as_bytes())).unwrap()
    }

    #[test]
    fn integers_and_strings_print_as_in_c() {
        let cases = [
            ("%d%%", 0xffff_fffe, "-2%"),
            ("%+05i", 42, "+0042"),
            ("%-6.3u|", 7, "007   |"),
            ("%.0d", 0, ""),
            ("%#x", 255, "0xff"),
            ("%#o", 8, "010"),
            ("%hhX", 0x1ab, "AB"),
            ("%hd", 0x8000, "-32768"),
            ("%3c", 65, "  A"),
            ("%5.2s", 0, "   ab"),
            ("%d %d %y", 1, "1 %d %y"),
        ];
        for (format, value, expected) in cases {
            assert_eq!(printed(format, 32, &[value]), expected, "{format}");
        }
        assert_eq!(printed("%ld", 64, &[1 << 63]), "-9223372036854775808");
        assert_eq!(printed("%zx", 64, &[1 << 32]), "100000000");
        assert_eq!(printed("%td", 64, &[u64::MAX << 32]), "-4294967296");
        assert_eq!(printed("%v2hld", 32, &[1, 0xffff_ffff]), "1,-1");
    }

    #[test]
    fn floats_print_as_in_c() {
        let cases = [
            ("%f", 10.3456, "10.345600"),
            ("%08.2f", -1.005, "-0001.00"),
            ("%#.0f", 2.5, "2."),
            ("%.2E", 12345.0, "1.23E+04"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 0.0001, "0.0001"),
            ("%#g", 1.5, "1.50000"),
            ("%g", 0.0, "0"),
            ("%a", 0.75, "0x1.8p-1"),
            ("%.1A", 1.96875, "0X2.0P+0"),
            ("%a", 0.0, "0x0p+0"),
            ("%05f", f64::NEG_INFINITY, " -inf"),
            ("%F", f64::NAN, "NAN"),
        ];
        for (format, value, expected) in cases {
            assert_eq!(printed(format, 64, &[value.to_bits()]), expected, "{format}");
        }
    }
}
