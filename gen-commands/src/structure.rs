//! Packing, unpacking and describing a structure.

use gen_device::Encoding;

use crate::model::{Error, Leaf, Notation, Packet};
use crate::tables::{Tabled, with_table};

/// A command, a piece of state or a register.
pub trait Structure: Tabled {
    /// Its length, or 0 if the encoding lacks it. A [`Repeating`](crate::Repeating) command's items
    /// come on top.
    #[inline(always)]
    fn dwords(encoding: Encoding) -> usize {
        with_table(encoding, |table| Self::length(Self::layout(table)))
    }

    #[inline(always)]
    fn bytes(encoding: Encoding) -> usize {
        size_of::<u32>() * Self::dwords(encoding)
    }

    #[inline(always)]
    fn pack(self, encoding: Encoding) -> Result<Packet, Error> {
        pack_before(self, encoding, 0)
    }

    /// Any bits unpack. Dwords that are missing count as zero.
    #[inline]
    fn unpack(encoding: Encoding, dwords: &[u32]) -> Self {
        with_table(
            encoding,
            #[inline(always)]
            |table| Self::read(Self::layout(table), dwords),
        )
    }

    /// The fields that the encoding has, as in `stall, post_sync = VALUE, address = 0x1000`. A flag
    /// is named only if it is set.
    fn describe(self, encoding: Encoding) -> String {
        let mut parts = Vec::new();
        visit(self, encoding, |Leaf { name, position, value, notation }| match notation {
            _ if !position.is_read() => {}
            Notation::Flag => parts.extend((value != 0).then(|| name.to_string())),
            Notation::Number => parts.push(format!("{name} = {value:#x}")),
            Notation::Code(code) => parts.push(format!("{name} = {code}")),
        });
        parts.join(", ")
    }
}

impl<S: Tabled> Structure for S {}

/// Packs a structure whose header, if it has one, also counts some dwords that follow.
#[inline(always)]
pub(crate) fn pack_before<S: Tabled>(
    structure: S,
    encoding: Encoding,
    following: usize,
) -> Result<Packet, Error> {
    let mut packet = Packet::zeroed(S::dwords(encoding));
    let fits = with_table(
        encoding,
        #[inline(always)]
        |table| write(structure, S::layout(table), following, &mut packet),
    );
    if fits { Ok(packet) } else { Err(refusal(structure, encoding)) }
}

/// Tells only whether all is well, which leaves the search for a name to [`refusal`].
#[inline(always)]
fn write<S: Tabled>(
    structure: S,
    layout: &S::Layout,
    following: usize,
    packet: &mut Packet,
) -> bool {
    if S::length(layout) == 0 {
        return false;
    }
    if let Some(opcode) = S::OPCODE {
        let dwords = S::length(layout) + following;
        if !opcode.admits(dwords) {
            return false;
        }
        packet.set(0, opcode.header(dwords).into());
    }
    let mut fits = true;
    structure.for_each_leaf(
        layout,
        #[inline(always)]
        |Leaf { position, value, .. }| {
            fits &= position.holds(value);
            packet.set(position.dword, position.encode(value));
            if position.is_address && value != 0 {
                packet.mark_address(position.dword);
            }
        },
    );
    fits
}

#[cold]
fn refusal<S: Tabled>(structure: S, encoding: Encoding) -> Error {
    if S::dwords(encoding) == 0 {
        return Error::Absent { structure: S::NAME, encoding };
    }
    let mut misfit = None;
    visit(structure, encoding, |Leaf { name, position, value, .. }| {
        if misfit.is_none() && !position.holds(value) {
            let field = name.to_string();
            misfit = Some(Error::Misfit { structure: S::NAME, field, value, encoding });
        }
    });
    misfit.unwrap_or(Error::Items { structure: S::NAME, items: 0 })
}

/// Calls `visitor` with each of a structure's scalars.
pub(crate) fn visit<S: Tabled>(structure: S, encoding: Encoding, visitor: impl FnMut(Leaf)) {
    structure.for_each_leaf(with_table(encoding, S::layout), visitor);
}
