//! The types of generated expressions.

use std::fmt;

/// An integer scalar or vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
    pub lanes: usize,
}

const fn scalar(bits: u32, signed: bool) -> Int {
    Int { bits, signed, lanes: 1 }
}

pub const CHAR: Int = scalar(8, true);
pub const UCHAR: Int = scalar(8, false);
pub const SHORT: Int = scalar(16, true);
pub const USHORT: Int = scalar(16, false);
pub const INT: Int = scalar(32, true);
pub const UINT: Int = scalar(32, false);
pub const LONG: Int = scalar(64, true);
pub const ULONG: Int = scalar(64, false);

impl Int {
    pub fn named(name: &str) -> Option<Self> {
        let scalars = [CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG];
        let types = [1, 2, 4, 8].map(|lanes| scalars.map(|scalar| scalar.with_lanes(lanes)));
        types.into_iter().flatten().find(|ty| ty.to_string() == name)
    }

    pub const fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub const fn with_sign(self, signed: bool) -> Self {
        Self { signed, ..self }
    }

    /// The type in which this one's arithmetic wraps. Narrow scalars would promote to `int`.
    pub const fn wrapping(self) -> Self {
        if self.lanes == 1 && self.bits < 32 { UINT } else { self.with_sign(false) }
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
