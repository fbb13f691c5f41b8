//! The 64-bit form, in which common combinations of fields are indices into the hardware's tables.

use super::Outcome;
use super::bits::{Bits, Field};
use super::layout::{FILE_IMMEDIATE, Layout};
use super::short_forms::ShortForm;

/// Where the short form keeps the immediate of `full`, if that has one.
fn short_immediate(layout: &Layout, form: &ShortForm, full: Bits) -> Option<[Field; 2]> {
    let has_one = layout.sources.iter().any(|source| full.get(source.place.file) == FILE_IMMEDIATE);
    form.immediate.filter(|_| has_one)
}

pub fn expand(layout: &Layout, form: &ShortForm, short: Bits) -> Outcome<Bits> {
    let mut full = Bits::default();
    for table in form.tables {
        full.scatter(table.fields, table.values[short.get(table.index) as usize])?;
    }
    for &(long, brief) in form.copied {
        full.set(long, short.get(brief))?;
    }
    if let Some(fields) = short_immediate(layout, form, full) {
        full.scatter_signed(&[layout.immediate], short.gather_signed(&fields))?;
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
    if let Some(fields) = immediate {
        short.scatter_signed(&fields, full.gather_signed(&[layout.immediate])).ok()?;
    }
    u64::try_from(short.0).ok().filter(|_| expand(layout, form, short) == Ok(full))
}
