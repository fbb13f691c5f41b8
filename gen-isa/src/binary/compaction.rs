//! The 64-bit form, in which common combinations of fields are indices into the hardware's tables.

use super::Outcome;
use super::bits::{Bits, Field};
use super::layout::{File, Layout};
use super::short_forms::{ShortForm, ShortImmediate};
use crate::Type;

/// How the short form keeps the immediate of `full`, if that has one, and the immediate's type.
fn short_immediate(
    layout: &Layout,
    form: &ShortForm,
    full: Bits,
) -> Option<(ShortImmediate, Type)> {
    let mut places = layout.sources.iter().map(|source| &source.place);
    let place = places.find(|place| place.file(full) == Some(File::Immediate))?;
    form.immediate.zip(layout.immediate_types.get(full.get(place.ty) as usize).copied())
}

/// The dword that a [typed](ShortImmediate::Typed) immediate stands for.
fn typed_value(short: Bits, field: Field, ty: Type) -> u32 {
    let value = match ty {
        Type::F | Type::Hf => short.get(field) << (8 * ty.bytes() as u32 - field.width()),
        Type::D | Type::W => short.gather_signed(&[field]) as u32,
        _ => short.get(field),
    };
    if ty.bytes() == 2 && !ty.is_vector() { (value & 0xffff) * 0x1_0001 } else { value }
}

/// The only bits from which that could give `value`.
fn typed_bits(value: u32, field: Field, ty: Type) -> u32 {
    match ty {
        Type::F | Type::Hf => value >> (u32::BITS - field.width()),
        _ => value % (1 << field.width()),
    }
}

pub fn expand(layout: &Layout, form: &ShortForm, short: Bits) -> Outcome<Bits> {
    let mut full = Bits::default();
    for table in form.tables {
        full.scatter(table.fields, table.values[short.get(table.index) as usize])?;
    }
    for &(long, brief) in form.copied {
        full.set(long, short.get(brief))?;
    }
    match short_immediate(layout, form, full) {
        Some((ShortImmediate::Signed(fields), _)) => {
            full.scatter_signed(&[layout.immediate], short.gather_signed(&fields))?
        }
        Some((ShortImmediate::Typed(field), ty)) => {
            full.set(layout.immediate, typed_value(short, field, ty))?
        }
        None => {}
    }
    Ok(full)
}

/// The short form, if one expands to exactly `full`.
pub fn compact(layout: &Layout, form: &ShortForm, full: Bits) -> Option<u64> {
    let immediate = short_immediate(layout, form, full);
    let mut registers = full;
    if immediate.is_some() {
        registers.clear(layout.immediate);
    }
    let mut short = Bits::default();
    short.set(layout.compacted, true).ok()?;
    for table in form.tables {
        let wanted = registers.gather(table.fields);
        let index = table.values.iter().position(|&value| value == wanted)?;
        short.set(table.index, index as u64).ok()?;
    }
    for &(long, brief) in form.copied {
        short.set(brief, registers.get(long)).ok()?;
    }
    match immediate {
        Some((ShortImmediate::Signed(fields), _)) => {
            short.scatter_signed(&fields, full.gather_signed(&[layout.immediate])).ok()?
        }
        Some((ShortImmediate::Typed(field), ty)) => {
            short.set(field, typed_bits(full.get(layout.immediate), field, ty)).ok()?
        }
        None => {}
    }
    u64::try_from(short.0).ok().filter(|_| expand(layout, form, short) == Ok(full))
}
