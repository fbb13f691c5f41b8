//! The 128 bits of an instruction, and fields of them.

use super::{Outcome, require};

const DOES_NOT_FIT: &str = "a value does not fit its field";

/// Bits `.0` down to `.1`.
#[derive(Clone, Copy)]
pub struct Field(pub u32, pub u32);

impl Field {
    pub const fn bit(position: u32) -> Self {
        Self(position, position)
    }

    pub const fn width(self) -> u32 {
        self.0 - self.1 + 1
    }

    const fn mask(self) -> u64 {
        u64::MAX >> (u64::BITS - self.width())
    }
}

/// The field that `fields` would make if they lay side by side.
fn joined(fields: &[Field]) -> Field {
    Field(fields.iter().map(|field| field.width()).sum::<u32>() - 1, 0)
}

fn sign_extended(value: u64, field: Field) -> i64 {
    let unused = u64::BITS - field.width();
    (value << unused) as i64 >> unused
}

/// Whatever stores a number fails if it does not fit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Bits(pub u128);

impl Bits {
    /// Reads a field of at most 32 bits.
    pub fn get(self, field: Field) -> u32 {
        self.get_wide(field) as u32
    }

    pub fn get_wide(self, field: Field) -> u64 {
        (self.0 >> field.1) as u64 & field.mask()
    }

    pub fn is_set(self, field: Field) -> bool {
        self.get_wide(field) != 0
    }

    pub fn clear(&mut self, field: Field) {
        self.0 &= !(u128::from(field.mask()) << field.1);
    }

    pub fn set(&mut self, field: Field, value: impl Into<u64>) -> Outcome {
        let value = value.into();
        require(value <= field.mask(), DOES_NOT_FIT)?;
        self.clear(field);
        self.0 |= u128::from(value) << field.1;
        Ok(())
    }

    /// Joins fields into one number, the first field lowest.
    pub fn gather(self, fields: &[Field]) -> u64 {
        fields.iter().rev().fold(0, |high, &field| high << field.width() | self.get_wide(field))
    }

    pub fn gather_signed(self, fields: &[Field]) -> i32 {
        sign_extended(self.gather(fields), joined(fields)) as i32
    }

    /// The inverse of [`Self::gather`].
    pub fn scatter(&mut self, fields: &[Field], mut value: u64) -> Outcome {
        for &field in fields {
            self.set(field, value & field.mask())?;
            value >>= field.width();
        }
        require(value == 0, DOES_NOT_FIT)
    }

    pub fn scatter_signed(&mut self, fields: &[Field], value: i32) -> Outcome {
        let whole = joined(fields);
        let low_bits = value as u64 & whole.mask();
        require(sign_extended(low_bits, whole) == value.into(), DOES_NOT_FIT)?;
        self.scatter(fields, low_bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Five bits, the low two apart from the rest.
    const SPLIT: [Field; 2] = [Field(101, 100), Field(6, 4)];

    #[test]
    fn a_value_that_does_not_fit_is_refused_and_changes_nothing() {
        let mut bits = Bits::default();
        assert_eq!(bits.set(Field(6, 4), 7u32), Ok(()));
        assert_eq!(bits.set(Field(6, 4), 8u32), Err(DOES_NOT_FIT));
        assert_eq!(bits.0, 0x70);
        assert_eq!(bits.set(Field(127, 64), u64::MAX), Ok(()));
        assert_eq!(bits.get_wide(Field(127, 64)), u64::MAX);
    }

    #[test]
    fn a_split_field_takes_exactly_the_values_of_its_width() {
        for value in -40..40 {
            let mut bits = Bits::default();
            let signed = bits.scatter_signed(&SPLIT, value).map(|()| bits.gather_signed(&SPLIT));
            assert_eq!(signed.ok(), (-16..16).contains(&value).then_some(value));
            let unsigned = bits.scatter(&SPLIT, value as u64).map(|()| bits.gather(&SPLIT));
            assert_eq!(unsigned.ok(), (0..32).contains(&value).then_some(value as u64));
        }
    }
}
