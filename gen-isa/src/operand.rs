//! Operands: where the data lies, its type, and how lanes step through it.

use crate::named_enum;

/// The size of a general register.
pub const REGISTER_BYTES: usize = 32;
/// How many general registers a thread has.
pub const REGISTER_COUNT: usize = 128;

/// `value`, but at most `limit`. An offset that would wrap around thus stays one that the encoder
/// refuses.
const fn at_most(value: usize, limit: usize) -> usize {
    if value < limit { value } else { limit }
}

named_enum! {
    /// The type of an operand's elements.
    pub enum Type {
        Ud = "ud",
        D = "d",
        Uw = "uw",
        W = "w",
        Ub = "ub",
        B = "b",
        Df = "df",
        F = "f",
        Uq = "uq",
        Q = "q",
        Hf = "hf",
        /// An immediate of eight unsigned nibbles, which lanes read as words.
        Uv = "uv",
        /// An immediate of eight signed nibbles.
        V = "v",
        /// An immediate of four 8-bit floats.
        Vf = "vf",
    }
}

impl Type {
    /// The size of the element that one lane reads.
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Self::Ub | Self::B => 1,
            Self::Uw | Self::W | Self::Hf | Self::Uv | Self::V => 2,
            Self::Ud | Self::D | Self::F | Self::Vf => 4,
            Self::Uq | Self::Q | Self::Df => 8,
        }
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::Hf | Self::F | Self::Df | Self::Vf)
    }

    #[inline]
    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self, Self::Uv | Self::V | Self::Vf)
    }

    /// The unsigned integer type of 1, 2, 4 or 8 bytes.
    pub const fn unsigned(bytes: usize) -> Self {
        match bytes {
            1 => Self::Ub,
            2 => Self::Uw,
            4 => Self::Ud,
            8 => Self::Uq,
            _ => panic!("integers have 1, 2, 4 or 8 bytes"),
        }
    }

    /// The signed integer type of 1, 2, 4 or 8 bytes.
    pub const fn signed(bytes: usize) -> Self {
        match bytes {
            1 => Self::B,
            2 => Self::W,
            4 => Self::D,
            8 => Self::Q,
            _ => panic!("integers have 1, 2, 4 or 8 bytes"),
        }
    }

    /// The integer type of this size that is signed if this one is.
    pub const fn resized(self, bytes: usize) -> Self {
        if self.is_signed_integer() { Self::signed(bytes) } else { Self::unsigned(bytes) }
    }
}

named_enum! {
    /// An architecture register.
    pub enum Arf {
        /// Sixteen words that hold byte addresses of general registers.
        Address = 0x10 "a0",
        Acc0 = 0x20 "acc0",
        Acc1 = 0x21 "acc1",
        Flag0 = 0x30 "f0",
        Flag1 = 0x31 "f1",
        ChannelEnable = 0x40 "ce",
        State = 0x70 "sr0",
        Control = 0x80 "cr0",
        Notification = 0x90 "n0",
        InstructionPointer = 0xa0 "ip",
        Timestamp = 0xc0 "tm0",
    }
}

/// Where an operand's first element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Null,
    /// A byte offset into the general register file.
    Grf(u16),
    /// A byte offset into an architecture register.
    Arf(Arf, u8),
    /// The general register file at the byte address in word `address` of a0, plus `offset`.
    Indirect {
        address: u8,
        offset: i16,
    },
    /// The value's bits, zero-extended.
    Immediate(u64),
}

/// Lane `i` reads element `i / width * vertical + i % width * horizontal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub vertical: u8,
    pub width: u8,
    pub horizontal: u8,
}

impl Region {
    /// Every lane reads the same element.
    pub const SCALAR: Self = Self::strided(0);
    /// As a vertical stride: each row of an indirect source has its own word of a0.
    pub const ROW_ADDRESSES: u8 = u8::MAX;

    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical, width, horizontal }
    }

    /// Lane `i` uses element `i * stride`. Destinations always have this form.
    pub const fn strided(stride: u8) -> Self {
        Self::new(stride, 1, 0)
    }

    #[inline]
    pub const fn element(self, lane: usize) -> usize {
        let width = self.width as usize;
        lane / width * self.vertical as usize + lane % width * self.horizontal as usize
    }

    /// The highest element that any of `lanes` reads: the last lane's, or where rows overlap and
    /// the last is partial, that which ends the row before.
    #[inline]
    fn furthest_element(self, lanes: u8) -> Option<usize> {
        let last_lane = lanes.checked_sub(1)?;
        let last_row = last_lane - last_lane % self.width;
        let last = self.element(last_lane.into());
        Some(if last_row == 0 { last } else { last.max(self.element(usize::from(last_row) - 1)) })
    }

    /// The distance between neighbouring lanes' elements, if it is the same for all `lanes`.
    pub const fn stride(self, lanes: u8) -> Option<u8> {
        if self.vertical == Self::ROW_ADDRESSES {
            None
        } else if lanes == 1 {
            Some(0)
        } else if self.width == 1 {
            Some(self.vertical)
        } else if lanes <= self.width || self.vertical == self.width * self.horizontal {
            Some(self.horizontal)
        } else {
            None
        }
    }
}

/// A source or a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub place: Place,
    pub ty: Type,
    pub region: Region,
    /// On logic instructions, the bitwise complement.
    pub negate: bool,
    pub abs: bool,
    /// Which of the eight extended accumulators holds the extra bits of a macro's operand.
    pub extension: Option<u8>,
}

impl Operand {
    /// An absent operand.
    pub const NONE: Self = Self::new(Place::Null, Type::Ud, Region::SCALAR);

    pub const fn new(place: Place, ty: Type, region: Region) -> Self {
        Self { place, ty, region, negate: false, abs: false, extension: None }
    }

    /// A destination that discards the result.
    pub const fn null(ty: Type) -> Self {
        Self::new(Place::Null, ty, Region::strided(1))
    }

    /// Packed elements from a byte offset into the general register file.
    pub const fn at(byte_offset: usize, ty: Type) -> Self {
        Self::new(Place::Grf(0), ty, Region::strided(1)).offset_by(byte_offset)
    }

    /// Packed elements from `r<register>.<element>`.
    pub const fn grf(register: usize, element: usize, ty: Type) -> Self {
        Self::at(register * REGISTER_BYTES + element * ty.bytes(), ty)
    }

    /// Packed elements of an architecture register, from `element`.
    pub const fn arf(register: Arf, element: usize, ty: Type) -> Self {
        Self::new(Place::Arf(register, 0), ty, Region::strided(1)).offset_by(element * ty.bytes())
    }

    /// Packed elements from `r[a0.<address>, <offset>]`.
    pub const fn indirect(address: u8, offset: i16, ty: Type) -> Self {
        Self::new(Place::Indirect { address, offset }, ty, Region::strided(1))
    }

    /// An immediate with the low bits of `bits`. There are no byte immediates.
    pub const fn immediate(bits: u64, ty: Type) -> Self {
        let bytes = if ty.is_vector() { 4 } else { ty.bytes() };
        Self::new(Place::Immediate(bits & (u64::MAX >> (64 - 8 * bytes))), ty, Region::SCALAR)
    }

    pub const fn ud(value: u32) -> Self {
        Self::immediate(value as u64, Type::Ud)
    }

    pub const fn d(value: i32) -> Self {
        Self::immediate(value as u64, Type::D)
    }

    pub const fn uw(value: u16) -> Self {
        Self::immediate(value as u64, Type::Uw)
    }

    pub const fn w(value: i16) -> Self {
        Self::immediate(value as u64, Type::W)
    }

    pub const fn f(value: f32) -> Self {
        Self::immediate(value.to_bits() as u64, Type::F)
    }

    pub const fn with_region(self, region: Region) -> Self {
        Self { region, ..self }
    }

    pub const fn strided(self, stride: u8) -> Self {
        self.with_region(Region::strided(stride))
    }

    pub const fn scalar(self) -> Self {
        self.with_region(Region::SCALAR)
    }

    /// The same bytes, read as another type. Strides still count elements.
    pub const fn retyped(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub const fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    pub const fn absolute(self) -> Self {
        Self { abs: true, negate: false, ..self }
    }

    /// A register operand moved on by `bytes`; any other is unchanged.
    pub const fn offset_by(self, bytes: usize) -> Self {
        let place = match self.place {
            Place::Grf(offset) => {
                Place::Grf(at_most(offset as usize + bytes, u16::MAX as usize) as u16)
            }
            Place::Arf(register, offset) => {
                Place::Arf(register, at_most(offset as usize + bytes, u8::MAX as usize) as u8)
            }
            Place::Indirect { address, offset } => {
                let bytes = at_most(bytes, i16::MAX as usize) as i16;
                Place::Indirect { address, offset: offset.saturating_add(bytes) }
            }
            other => other,
        };
        Self { place, ..self }
    }

    /// The operand that starts at this one's `lane`, for splitting an instruction.
    pub const fn from_lane(self, lane: usize) -> Self {
        self.offset_by(self.lane_offset(lane))
    }

    /// The bytes between the first lane's element and that of `lane`.
    #[inline]
    pub const fn lane_offset(self, lane: usize) -> usize {
        self.region.element(lane) * self.ty.bytes()
    }

    pub const fn is_null(self) -> bool {
        matches!(self.place, Place::Null)
    }

    pub const fn is_immediate(self) -> bool {
        matches!(self.place, Place::Immediate(_))
    }

    pub const fn is_accumulator(self) -> bool {
        matches!(self.place, Place::Arf(Arf::Acc0 | Arf::Acc1, _))
    }

    /// The bytes of the general register file between the first and the last of `lanes` elements.
    pub fn grf_span(self, lanes: u8) -> Option<std::ops::Range<usize>> {
        let Place::Grf(start) = self.place else { return None };
        let last = self.region.furthest_element(lanes)? * self.ty.bytes();
        Some(usize::from(start)..usize::from(start) + last + self.ty.bytes())
    }

    /// Rewrites a strided source with the widest legal rows, which the compaction tables favour.
    pub(crate) fn with_natural_rows(self, lanes: u8) -> Self {
        let Region { vertical: stride, width: 1, .. } = self.region else { return self };
        let start = match self.place {
            _ if stride == Region::ROW_ADDRESSES => return self,
            _ if lanes == 1 => return self.scalar(),
            Place::Grf(start) => usize::from(start),
            Place::Arf(_, start) => usize::from(start),
            _ => return self,
        };
        if !matches!(stride, 1 | 2 | 4) {
            return self;
        }
        let step = usize::from(stride) * self.ty.bytes();
        let rows_fit = |width: u8| {
            (0..usize::from(lanes)).step_by(width.into()).all(|lane| {
                let row = (start + lane * step) % REGISTER_BYTES;
                row + usize::from(width - 1) * step < REGISTER_BYTES
            })
        };
        [16, 8, 4, 2]
            .into_iter()
            .find(|&width| width <= lanes && rows_fit(width))
            .map_or(self, |width| self.with_region(Region::new(width * stride, width, stride)))
    }
}
