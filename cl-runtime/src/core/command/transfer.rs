//! Copies and fills of every kind, in one form.

use super::kinds::Command;
use super::operand::Operand;
use crate::core::memory::Triple;
use crate::core::memory::mapping::Mapping;
use crate::core::memory::view::View;
use crate::os::span::Span;
use std::ops::Range;

#[derive(Clone)]
pub enum Source {
    Memory(Operand<View>),
    Pattern(Vec<u8>),
}

#[derive(Clone)]
pub struct Transfer {
    pub target: Operand<View>,
    pub source: Source,
    /// In the target's pixels.
    pub region: Triple,
}

impl Transfer {
    pub fn copy(target: Operand<View>, source: Operand<View>, region: Triple) -> Transfer {
        Transfer { target, source: Source::Memory(source), region }
    }

    pub fn of(command: &Command) -> Option<Transfer> {
        let row = |bytes: &Operand<Span>| bytes.with(View::linear(bytes.place.clone(), 0, 0));
        let transfer = match command {
            Command::Copy { target, source } => {
                Transfer::copy(row(target), row(source), [source.place.len(), 1, 1])
            }
            Command::CopyRows { target, source } => {
                let [(to, region), (from, _)] = [target, source].map(|rows| rows.place.view());
                Transfer::copy(target.with(to), source.with(from), region)
            }
            Command::CopyPixels { target, source, region } => {
                Transfer::copy(target.clone(), source.clone(), *region)
            }
            Command::Fill { target, pattern } => Transfer {
                target: row(target),
                source: Source::Pattern(pattern.clone()),
                region: [target.place.len(), 1, 1],
            },
            Command::FillPixels { target, pixel, region } => Transfer {
                target: target.clone(),
                source: Source::Pattern(pixel.clone()),
                region: *region,
            },
            Command::Map(mapping) => {
                let (copy, data, region) = mirrored(mapping)?;
                Transfer::copy(copy, data, region)
            }
            Command::Unmap(mapping) => {
                let (copy, data, region) = mirrored(mapping)?;
                Transfer::copy(data, copy, region)
            }
            _ => return None,
        };
        let is_regular = transfer.operands().all(|operand| !operand.place.is_folded());
        is_regular.then_some(transfer)
    }

    pub fn row_bytes(&self) -> usize {
        self.region[0] * self.target.place.layout.pixel_bytes
    }

    pub fn bytes(&self) -> usize {
        self.row_bytes() * self.region[1] * self.region[2]
    }

    /// The target, and then any source.
    pub fn operands(&self) -> impl Iterator<Item = &Operand<View>> {
        let source = if let Source::Memory(source) = &self.source { Some(source) } else { None };
        [&self.target].into_iter().chain(source)
    }

    pub fn is_tiled(&self) -> bool {
        self.operands().any(|operand| operand.place.layout.is_tiled())
    }

    /// The addresses of the application's own memory that it reads or writes.
    pub fn host_range(&self) -> Option<Range<usize>> {
        let span = &self.operands().find(|operand| operand.is_on_host())?.place.span;
        Some(span.address()..span.address() + span.len())
    }
}

/// The application's copy and the object's own pixels, if the GPU can reach both.
fn mirrored(mapping: &Operand<Mapping>) -> Option<(Operand<View>, Operand<View>, Triple)> {
    let mirror = mapping.place.mirror.as_ref()?;
    let copy = Operand::own(mirror.staging.as_ref()?, mirror.host.clone());
    Some((copy, mapping.with(mirror.data.clone()), mirror.region))
}
