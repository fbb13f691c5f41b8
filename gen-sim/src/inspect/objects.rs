//! Where a walker's buffers, arrays and variables are.

use gen_binary::probes::Object;
use gen_binary::{LOCAL_TAG, PRIVATE_TAG};

use crate::base::memory::{ADDRESS_MASK, Span};
use crate::gpu::walker::Walker;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    #[default]
    Global,
    Local,
    Private,
}

impl Space {
    pub fn of(address: u64) -> Self {
        match (address >> 32) as u32 {
            LOCAL_TAG => Self::Local,
            PRIVATE_TAG => Self::Private,
            _ => Self::Global,
        }
    }
}

/// The GPU address in a global pointer. With 32-bit addresses, the high dword only says "not null".
pub fn gpu_address(walker: &Walker, pointer: u64) -> u64 {
    let is_narrow = walker.settings.gpu().family.address_bits <= 32;
    pointer & if is_narrow { u32::MAX.into() } else { ADDRESS_MASK }
}

#[derive(Clone, Copy, Default)]
pub struct Placed {
    pub space: Space,
    /// As the kernel's pointers have it.
    pub start: u64,
    pub bytes: u64,
    /// How far into it the kernel's argument points. Indices count from there.
    pub before: u64,
    pub is_read_only: bool,
    /// A store may reach its bytes, under this name or another.
    pub may_race: bool,
    /// Of a buffer.
    pub span: Option<Span>,
}

impl Placed {
    /// Where the variable's name points.
    fn pointer(&self) -> u64 {
        self.start.wrapping_add(self.before)
    }
}

pub struct Objects<'a> {
    pub described: &'a [Object],
    pub placed: Vec<Placed>,
    /// Every thread declares them all, and the first suffices. Until then, repeats change nothing.
    is_settled: bool,
}

impl<'a> Objects<'a> {
    pub fn new(described: &'a [Object]) -> Self {
        Self { described, placed: vec![Placed::default(); described.len()], is_settled: false }
    }

    fn unsettled(&mut self, object: Option<usize>) -> Option<&mut Placed> {
        self.placed.get_mut(object.filter(|_| !self.is_settled)?)
    }

    pub fn set_address(&mut self, object: Option<usize>, address: u64) {
        let described = object.and_then(|object| self.described.get(object));
        if let Some((placed, described)) = self.unsettled(object).zip(described)
            && placed.pointer() != address
        {
            *placed = Placed {
                space: Space::of(address),
                start: address,
                bytes: described.bytes.unwrap_or(0),
                is_read_only: described.is_constant,
                ..Placed::default()
            };
        }
    }

    pub fn set_extent(&mut self, object: Option<usize>, [before, after]: [u32; 2]) {
        if let Some(placed) = self.unsettled(object) {
            placed.start = placed.pointer().wrapping_sub(before.into());
            placed.before = before.into();
            placed.bytes = placed.before + u64::from(after);
        }
    }

    pub fn set_rights(&mut self, object: Option<usize>, read_only: u32) {
        self.unsettled(object).into_iter().for_each(|placed| placed.is_read_only = read_only != 0);
    }

    /// Must precede each access, when all have been declared.
    #[inline(always)]
    pub fn settle(&mut self, walker: &Walker) {
        if !std::mem::replace(&mut self.is_settled, true) {
            self.find_memory(walker);
        }
    }

    #[cold]
    fn find_memory(&mut self, walker: &Walker) {
        let all = self.placed.iter().zip(self.described);
        let written = Vec::from_iter(all.filter(|it| it.1.is_written).map(|it| *it.0));
        for placed in &mut self.placed {
            let overlaps = |other: &Placed| {
                other.start.wrapping_sub(placed.start) < placed.bytes
                    || placed.start.wrapping_sub(other.start) < other.bytes
            };
            placed.may_race = placed.space != Space::Private && written.iter().any(overlaps);
            if placed.space == Space::Global {
                let found = walker.memory.find(gpu_address(walker, placed.start));
                placed.span = found.and_then(|(index, offset)| {
                    walker.memory.mappings()[index].span.exact_part(offset as u64, placed.bytes)
                });
            }
        }
    }

    /// For a pointer that has been through memory or an integer, and so has lost its object.
    pub fn holding(&self, address: u64) -> Option<usize> {
        self.placed.iter().position(|placed| address.wrapping_sub(placed.start) < placed.bytes)
    }
}

/// A byte of an object, in the source's terms.
pub struct Element {
    pub variable: String,
    pub index: i64,
    /// Such as `tile[2][16]`.
    pub text: String,
}

impl Element {
    /// `offset` counts from where the variable's name points.
    pub fn new(object: &Object, offset: i64) -> Self {
        let name = if object.name.is_empty() { "a variable" } else { &object.name };
        let size = object.element_bytes as i64;
        let (index, text) = match (offset.checked_div_euclid(size), offset) {
            (None, 0) => (0, name.to_owned()),
            (None, _) => (offset, format!("byte {offset} of {name}")),
            (Some(index), _) => {
                let mut outer = index;
                let mut inner = String::new();
                for length in object.rows.iter().rev().map(|&length| length.max(1) as i64) {
                    inner = format!("[{}]{inner}", outer.rem_euclid(length));
                    outer = outer.div_euclid(length);
                }
                match offset.rem_euclid(size) {
                    0 => (index, format!("{name}[{outer}]{inner}")),
                    byte => (index, format!("byte {byte} of {name}[{outer}]{inner}")),
                }
            }
        };
        Self { variable: name.to_owned(), index, text }
    }
}
