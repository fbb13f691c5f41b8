//! Properties of every structure in every encoding, and what packing refuses.

use std::collections::BTreeSet;
use std::fmt::Debug;

use gen_device::{Encoding, FAMILIES};

use crate::command::{Kind, Repeating};
use crate::model::position::Position;
use crate::model::{Error, Packet};
use crate::structure::{Structure, visit};
use crate::structures::{media::*, pipeline::*, registers::*, state::*, streamer::*};
use crate::tables::{Check, Tabled, check_each_structure};

fn check_all(mut check: impl Check) {
    for encoding in BTreeSet::from_iter(FAMILIES.map(|family| family.encoding)) {
        check_each_structure(encoding, &mut check);
    }
}

fn positions<S: Tabled>(encoding: Encoding) -> Vec<(String, Position)> {
    let mut positions = Vec::new();
    visit(S::ZERO, encoding, |leaf| positions.push((leaf.name.to_string(), leaf.position)));
    positions
}

/// The numbers of some of a position's bits, counted from the structure's start.
fn bit_numbers(position: Position, bits: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |bit| bits >> bit & 1 != 0).map(move |bit| 32 * position.dword + bit)
}

/// A structure's dwords, with the bits that `choose` picks in each field.
fn filled<S: Tabled>(encoding: Encoding, mut choose: impl FnMut() -> u64) -> Vec<u32> {
    let mut dwords = vec![0; S::dwords(encoding)];
    for (_, position) in positions::<S>(encoding) {
        for bit in bit_numbers(position, choose() & position.bits | position.enables) {
            dwords[bit / 32] |= 1 << (bit % 32);
        }
    }
    if let Some(opcode) = S::OPCODE {
        dwords[0] |= opcode.header(dwords.len());
    }
    dwords
}

/// Whether a structure is whole without items.
fn stands_alone<S: Tabled>(encoding: Encoding) -> bool {
    let kind = S::OPCODE.and_then(|opcode| Kind::identify(encoding, opcode.header(2)));
    S::dwords(encoding) != 0 && kind.is_none_or(|kind| kind.item_dwords(encoding) == 0)
}

#[test]
fn fields_lie_within_their_structure_and_do_not_overlap() {
    struct Overlap;
    impl Check for Overlap {
        fn run<S: Tabled>(&mut self, encoding: Encoding) {
            assert!(S::dwords(encoding) <= Packet::MAX_DWORDS, "{}", S::NAME);
            let header = S::OPCODE.map_or(0, |opcode| opcode.occupied());
            let mut taken = BTreeSet::from_iter((0..32).filter(|bit| header >> bit & 1 != 0));
            for (name, position) in positions::<S>(encoding) {
                for bits in [position.bits, position.reserved, position.enables] {
                    for bit in bit_numbers(position, bits) {
                        let is_free = bit < 32 * S::dwords(encoding) && taken.insert(bit);
                        assert!(is_free, "bit {bit} of {}'s {name} on {encoding:?}", S::NAME);
                    }
                }
            }
        }
    }
    check_all(Overlap);
}

#[test]
fn unpacking_and_packing_undo_each_other() {
    struct RoundTrip(fastrand::Rng);
    impl Check for RoundTrip {
        fn run<S: Tabled + PartialEq + Debug>(&mut self, encoding: Encoding) {
            if !stands_alone::<S>(encoding) {
                return;
            }
            for _ in 0..100 {
                let random = &mut self.0;
                let dwords =
                    filled::<S>(encoding, || [0, u64::MAX, random.u64(..)][random.usize(..3)]);
                let structure = S::unpack(encoding, &dwords);
                let packet = structure.pack(encoding).unwrap();
                assert_eq!(*packet, dwords, "{structure:?} on {encoding:?}");
                assert_eq!(S::unpack(encoding, &packet), structure);

                let mut addresses = BTreeSet::new();
                visit(structure, encoding, |leaf| {
                    let is_relocated = leaf.position.is_address && leaf.value != 0;
                    addresses.extend(is_relocated.then_some(leaf.position.dword));
                });
                assert_eq!(BTreeSet::from_iter(packet.addresses()), addresses);
            }
        }
    }
    check_all(RoundTrip(fastrand::Rng::with_seed(13)));
}

#[test]
fn a_reserved_bit_is_unpacked_and_then_refused() {
    struct Reserved;
    impl Check for Reserved {
        fn run<S: Tabled>(&mut self, encoding: Encoding) {
            for (name, position) in positions::<S>(encoding) {
                for bit in bit_numbers(position, position.reserved) {
                    let mut dwords = filled::<S>(encoding, || 0);
                    dwords[bit / 32] |= 1 << (bit % 32);
                    let refusal = S::unpack(encoding, &dwords).pack(encoding).unwrap_err();
                    assert!(matches!(refusal, Error::Misfit { field, .. } if field == name));
                }
            }
        }
    }
    check_all(Reserved);
}

#[test]
fn no_field_holds_more_than_its_bits() {
    struct Limits;
    impl Check for Limits {
        fn run<S: Tabled>(&mut self, encoding: Encoding) {
            if !stands_alone::<S>(encoding) {
                return;
            }
            let largest = S::unpack(encoding, &filled::<S>(encoding, || u64::MAX));
            visit(largest, encoding, |leaf| {
                let holds_more =
                    leaf.value.checked_add(1).is_some_and(|more| leaf.position.holds(more));
                assert!(!holds_more, "{}'s {} on {encoding:?}", S::NAME, leaf.name);
            });
        }
    }
    check_all(Limits);
}

#[test]
fn a_header_gives_its_commands_kind_and_length() {
    struct Header;
    impl Check for Header {
        fn run<S: Tabled>(&mut self, encoding: Encoding) {
            let Some(opcode) = S::OPCODE else { return };
            let kind = Kind::identify(encoding, opcode.header(2));
            assert_eq!(kind.map(Kind::name), (S::dwords(encoding) != 0).then_some(S::NAME));
            if let Some(kind) = kind {
                let dwords = kind.dwords(encoding) + kind.item_dwords(encoding);
                assert_eq!(kind.stated_dwords(opcode.header(dwords)), dwords, "{kind:?}");
            }
        }
    }
    check_all(Header);
    assert_eq!(Kind::identify(Encoding::Gen9, 0x7904_0002), Some(Kind::RenderState));
    assert_eq!(Kind::identify(Encoding::Gen9, 0x7c00_0005), None);
}

#[track_caller]
fn refusal(structure: impl Structure, encoding: Encoding) -> String {
    structure.pack(encoding).unwrap_err().to_string()
}

#[test]
fn a_refusal_names_the_structure_and_the_field() {
    let walker = Walker { threads: [64, 1, 1], ..Walker::ZERO };
    walker.pack(Encoding::Gen9).unwrap();
    assert_eq!(
        refusal(Walker { threads: [65, 1, 1], ..walker }, Encoding::Gen9),
        "GPGPU_WALKER's threads[0] cannot hold 0x41 on Gen9"
    );
    assert_eq!(
        refusal(Walker { threads: [1, 0, 1], ..walker }, Encoding::Gen9),
        "GPGPU_WALKER's threads[1] cannot hold 0x0 on Gen9"
    );
    assert_eq!(
        refusal(Walker { payload_offset: 32, ..walker }, Encoding::Gen8),
        "GPGPU_WALKER's payload_offset cannot hold 0x20 on Gen8"
    );
    assert_eq!(
        refusal(Walker { payload_bytes: 64, ..walker }, Encoding::Gen75),
        "GPGPU_WALKER's payload_bytes cannot hold 0x40 on Gen75"
    );
    let dynamic = Heap { base: 1 << 48, ..Heap::ZERO };
    assert_eq!(
        refusal(BaseAddress { dynamic, ..BaseAddress::ZERO }, Encoding::Gen11),
        "STATE_BASE_ADDRESS's dynamic.base cannot hold 0x1000000000000 on Gen11"
    );
    assert_eq!(
        refusal(CopyMemory { to: 4, from: 8 }, Encoding::Gen7),
        "Gen7 has no MI_COPY_MEM_MEM"
    );
}

#[test]
fn items_follow_their_command() {
    let encoding = Encoding::Gen8;
    let writes =
        [(0x2600, 7), (0x2608, 9)].map(|(register, value)| RegisterWrite { register, value });
    let packet = LoadRegisterImmediate {}.pack_with(encoding, &writes).unwrap();
    assert_eq!(*packet, [0x1100_0003, 0x2600, 7, 0x2608, 9]);
    assert_eq!(Vec::from_iter(LoadRegisterImmediate::items(encoding, &packet)), writes);
    assert_eq!(
        Kind::LoadRegisterImmediate.describe(encoding, &packet),
        "register = 0x2600, value = 0x7; register = 0x2608, value = 0x9"
    );

    let store = StoreImmediate { is_global: false, address: 0x1000 };
    for (encoding, dwords, address) in [
        (Encoding::Gen7, [0x1000_0002, 0, 0x1000, 5], 2),
        (Encoding::Gen8, [0x1000_0002, 0x1000, 0, 5], 1),
    ] {
        let packet = store.pack_with(encoding, &[Data { value: 5 }]).unwrap();
        assert_eq!(*packet, dwords);
        assert_eq!(Vec::from_iter(packet.addresses()), [address]);
        assert_eq!(StoreImmediate::unpack(encoding, &dwords), store);
    }
}

#[test]
fn a_repeating_command_needs_items_that_fit() {
    let pack = |encoding, items| Math {}.pack_with(encoding, &vec![AluInstruction::ZERO; items]);
    assert_eq!(pack(Encoding::Gen8, 21).unwrap().len(), Packet::MAX_DWORDS);
    for items in [0, 22] {
        assert_eq!(pack(Encoding::Gen8, items), Err(Error::Items { structure: "MI_MATH", items }));
    }
    assert_eq!(pack(Encoding::Gen7, 1).unwrap_err().to_string(), "Gen7 has no MI_MATH");
    assert_eq!(refusal(Math {}, Encoding::Gen8), "MI_MATH cannot have 0 items");
}

#[test]
fn a_masked_register_changes_only_its_fields() {
    let written = BarrierMode { serves_hull_shaders: false }.pack(Encoding::Gen9).unwrap()[0];
    assert_eq!(written, 1 << 23);
    assert_eq!(after_masked_write(0xffff, written), 0xff7f);
}

#[test]
fn a_buffers_size_is_spread_over_three_fields() {
    assert_eq!(SurfaceState::buffer_size(0x0060_0205), [5, 5, 4]);
    for elements in [1, 128, 129, 3 << 20, 1 << 32] {
        let size = SurfaceState::buffer_size(elements);
        assert_eq!(SurfaceState { size, ..SurfaceState::ZERO }.buffer_elements(), elements);
    }
}

#[test]
fn a_description_names_flags_and_codes() {
    let control = PipeControl { stall: true, post_sync: PostSync::VALUE, ..PipeControl::ZERO };
    assert_eq!(
        control.describe(Encoding::Gen9),
        "stall, post_sync = VALUE, address = 0x0, value = 0x0"
    );
    let select = PipelineSelect { pipeline: Pipeline(3), ..PipelineSelect::ZERO };
    assert_eq!(select.describe(Encoding::Gen7), "pipeline = 0x3");
}
