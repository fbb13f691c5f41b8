//! The types of generated expressions.

use std::fmt;

/// An integer scalar or vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
    pub lanes: usize,
}

pub const CHAR: Int = Int { bits: 8, signed: true, lanes: 1 };
pub const SHORT: Int = Int { bits: 16, ..CHAR };
pub const INT: Int = Int { bits: 32, ..CHAR };
pub const LONG: Int = Int { bits: 64, ..CHAR };
pub const UCHAR: Int = CHAR.to_unsigned();
pub const USHORT: Int = SHORT.to_unsigned();
pub const UINT: Int = INT.to_unsigned();
pub const ULONG: Int = LONG.to_unsigned();

impl Int {
    pub fn named(name: &str) -> Option<Self> {
        let scalars = [CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG];
        let types = [1, 2, 4, 8].map(|lanes| scalars.map(|scalar| scalar.with_lanes(lanes)));
        types.into_iter().flatten().find(|ty| ty.to_string() == name)
    }

    pub const fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub const fn to_signed(self) -> Self {
        Self { signed: true, ..self }
    }

    pub const fn to_unsigned(self) -> Self {
        Self { signed: false, ..self }
    }

    /// The type in which this one's arithmetic wraps. Narrow scalars would promote to `int`.
    pub const fn wrapping(self) -> Self {
        if self.lanes == 1 && self.bits < 32 { UINT } else { self.to_unsigned() }
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

/// The element of every buffer. It has no padding, whose bytes a copy may or may not carry.
pub const MIXED: &str = "typedef struct {
uint4 v;
long l;
ulong ul;
int i;
uint ui[3];
short s;
ushort us[3];
char c;
uchar uc[7];
} Mixed;
";

pub const MIXED_BYTES: usize = 64;

/// The scalar fields of `Mixed`: name, type and, for an array, length.
pub const MIXED_FIELDS: [(&str, Int, Option<u32>); 10] = [
    ("v.x", UINT, None),
    ("v.w", UINT, None),
    ("l", LONG, None),
    ("ul", ULONG, None),
    ("i", INT, None),
    ("ui", UINT, Some(3)),
    ("s", SHORT, None),
    ("us", USHORT, Some(3)),
    ("c", CHAR, None),
    ("uc", UCHAR, Some(7)),
];
