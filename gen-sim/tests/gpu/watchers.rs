//! What a watcher sees of each kind of message, inside and outside its surface.

use std::sync::{Arc, Mutex};

use gen_isa::Message;
use gen_sim::watch::AccessKind::{Atomic, Read, Write};
use gen_sim::watch::{
    Access, AccessKind, Address, Event, Interests, Place, ReadOnlyCache, Site, ThreadId, Watcher,
};
use gen_sim::{Outcome, Rule, Violation};

use crate::bench::*;
use crate::images::{R32_FLOAT, R32_UINT, image};

/// The data's number among the bench's objects, which go by address.
const DATA_OBJECT: usize = 4;
/// Where an image starts in the data.
const IMAGE_OFFSET: usize = 4096;

/// Gives each lane its number in r4, and 0 in r5.
const PIXELS: &str = "shr (8|M0) r4.0<1>:d r1.0<8;8,1>:d 2:w\n mov (8|M0) r5.0<1>:d 0:w\n";
/// Sets f0.0 in the odd lanes.
const ODD_LANES: &str = "and (16|M0) (ne)f0.0 null<1>:d r1.0<8;8,1>:d 4:w\n";

/// Hands every event to a function.
struct Listener<F>(F);

impl<F: Fn(Event) -> Outcome> Watcher for Listener<F> {
    fn interests(&self) -> Interests {
        Interests::all() - Interests::SCATTERED_LANES
    }

    fn see(&mut self, event: Event) -> Outcome {
        self.0(event)
    }
}

fn listening(
    bench: Bench,
    see: impl Fn(Event) -> Outcome + Clone + Send + Sync + 'static,
) -> Bench {
    bench.with(|bench| bench.watchers.push(Arc::new(move || Box::new(Listener(see.clone())))))
}

/// What `pick` makes of a run's events.
fn collect<T: Send + 'static>(bench: Bench, pick: fn(Event) -> Vec<T>) -> Vec<T> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let see = move |event: Event| {
        log.lock().unwrap().extend(pick(event));
        Ok(())
    };
    listening(bench, see).results();
    std::mem::take(&mut seen.lock().unwrap())
}

/// In the order of their lanes, and within a lane of their occurrence.
fn accesses(bench: Bench) -> Vec<Access> {
    let mut seen = collect(bench, |event| event.accesses().map(|(_, access)| access).collect());
    seen.sort_by_key(|access| access.lane);
    seen
}

fn in_data(offset: usize) -> Place {
    Place::Object { index: DATA_OBJECT, offset }
}

/// A lane's access to surface 1, which has the data's first `size` bytes.
fn in_buffer(kind: AccessKind, lane: u8, offset: usize, bytes: usize, size: usize) -> Access {
    Access {
        kind,
        lane: Some(lane),
        address: Address::Buffer { surface: 1, offset: offset as u64 },
        place: if offset < size { in_data(offset) } else { Place::Outside },
        bytes,
        cache: None,
    }
}

/// A lane's access to pixel `x` of a row of four.
fn in_row(kind: AccessKind, lane: u8, x: usize) -> Access {
    Access {
        kind,
        lane: Some(lane),
        address: Address::Pixel { surface: 1, coordinates: [x as i32, 0, 0] },
        place: if x < 4 { in_data(IMAGE_OFFSET + 4 * x) } else { Place::Outside },
        bytes: 4,
        cache: None,
    }
}

fn on_buffer(code: &str, size: usize) -> Bench {
    Bench::new(code).with(|bench| bench.surface = raw_surface(DATA, size as u32))
}

fn on_row(code: &str) -> Bench {
    image(code, R32_UINT, 0, [4, 1, 16], &[])
}

#[test]
fn each_enabled_lane_of_a_buffers_message_is_seen() {
    for (send, kind, bytes) in [
        ("send (16|M0) r10:w r1 0xC 0x04205E01", Read, 4),
        ("sends (16|M0) null:w r1 r10 0x8C 0x04025E01", Write, 4),
        ("send (16|M0) r10:w r1 0xA 0x04210101", Read, 1),
        ("sends (16|M0) null:w r1 r10 0x8A 0x04030501", Write, 2),
        ("send (16|M0) null:w r1 0xC 0x04008501", Atomic, 4),
    ] {
        // The larger surface holds all lanes, so they go together.
        for size in [4096, 24] {
            let odd = (1..16).step_by(2);
            let expected =
                odd.map(|lane| in_buffer(kind, lane, 4 * usize::from(lane), bytes, size));
            let seen = accesses(on_buffer(&format!("{ODD_LANES}(f0.0) {send}"), size));
            assert_eq!(seen, Vec::from_iter(expected), "{send} on {size} bytes");
        }
    }
}

#[test]
fn a_gather_from_the_constant_cache_is_seen_in_bytes() {
    let seen = accesses(on_buffer("send (8|M0) r10 r1 0x9 0x0210C201", 64));
    let expected = (0..8).map(|lane| Access {
        cache: (lane < 4).then_some(ReadOnlyCache::Constant),
        ..in_buffer(Read, lane, 16 * usize::from(lane), 4, 64)
    });
    assert_eq!(seen, Vec::from_iter(expected));
}

#[test]
fn lanes_are_numbered_in_their_thread() {
    for size in [4096, 40] {
        let seen = accesses(on_buffer("send (8|M8) r10 r2 0xC 0x02106E01", size));
        let expected = (8..16).map(|lane| in_buffer(Read, lane, 4 * usize::from(lane), 4, size));
        assert_eq!(seen, Vec::from_iter(expected));
    }
}

#[test]
fn local_memory_is_seen_up_to_its_end_and_beyond() {
    for first in [0, 1000] {
        let code = format!(
            "add (16|M0) r4.0<1>:d r1.0<8;8,1>:d {first}:w
            sends (16|M0) null:w r4 r10 0x8C 0x04025EFE"
        );
        let expected = (0..16).map(|lane| {
            let offset = first + 4 * usize::from(lane);
            Access {
                kind: Write,
                lane: Some(lane),
                address: Address::Local { offset: offset as u64 },
                place: if offset < 1024 { Place::Local { offset } } else { Place::Outside },
                bytes: 4,
                cache: None,
            }
        });
        assert_eq!(accesses(Bench::new(&code)), Vec::from_iter(expected));
    }
}

#[test]
fn wide_addresses_are_seen_as_they_were_given() {
    let code = "shl (8|M0) r4.0<1>:uq r1.0<8;8,1>:ud 1:w
        add (8|M0) r4.0<1>:uq r4.0<4;4,1>:uq r3.0<0;1,0>:uq
        send (8|M0) r10 r4 0xC 0x042402FF";
    let expected = (0..8).map(|lane| Access {
        address: Address::Flat(u64::from(DATA) + 8 * u64::from(lane)),
        ..in_buffer(Read, lane, 8 * usize::from(lane), 8, 4096)
    });
    assert_eq!(accesses(Bench::new(code)), Vec::from_iter(expected));
}

#[test]
fn a_block_belongs_to_no_lane() {
    let code = "(W) mov (8|M0) r4.0<1>:d 0:w\n (W) send (8|M0) r10 r4 0xA 0x02180201";
    let block =
        |offset, bytes, size| Access { lane: None, ..in_buffer(Read, 0, offset, bytes, size) };
    assert_eq!(accesses(on_buffer(code, 4096)), [block(0, 32, 4096)]);
    let dwords = (0..32).step_by(4).map(|offset| block(offset, 4, 24));
    assert_eq!(accesses(on_buffer(code, 24)), Vec::from_iter(dwords));
}

#[test]
fn scratch_is_seen_in_the_threads_own_share() {
    let bench = Bench::new("(W) sends (16|M0) null:w r0 r20 0x8A 0x020E1002");
    let seen = collect(bench, |event| {
        event.accesses().map(|(origin, access)| (origin.thread.slot, access)).collect()
    });
    assert_eq!(seen.len(), 2);
    for ((slot, access), register) in seen.into_iter().zip(2..) {
        let offset = u64::from(SCRATCH) + 1024 * u64::from(slot) + 32 * register;
        assert_eq!(
            (access.kind, access.address, access.bytes),
            (Write, Address::General { offset }, 32)
        );
    }
}

#[test]
fn typed_messages_are_seen_with_their_coordinates() {
    for (send, kind) in [
        ("send (8|M0) r10 r4 0xC 0x04115E01", Read),
        ("sends (8|M0) null r4 r6 0x4C 0x04035E01", Write),
        ("send (8|M0) null r4 0xC 0x04018501", Atomic),
    ] {
        let expected = (0..8).map(|lane| in_row(kind, lane, lane.into()));
        assert_eq!(
            accesses(on_row(&format!("{PIXELS}{send}"))),
            Vec::from_iter(expected),
            "{send}"
        );
    }
}

#[test]
fn the_samplers_reads_are_seen_texel_by_texel() {
    let sampled = |lane, x| Access {
        cache: (x < 4).then_some(ReadOnlyCache::Texture),
        ..in_row(Read, lane, x)
    };
    let load = on_row(&format!("{PIXELS}send (8|M0) r20 r4 0x2 0x04427001"));
    assert_eq!(accesses(load), Vec::from_iter((0..8).map(|lane| sampled(lane, lane.into()))));

    // Lane 1 samples between the second texel and the third.
    let code = "cmp (16|M0) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 4:w
        mov (16|M0) r10.0<1>:f 0.5:f
        mov (16|M0) r12.0<1>:f 0.5:f
        (f0.0) send (16|M0) r20:w r10 0x2 0x08258001";
    let linear = image(code, R32_FLOAT, 0, [4, 1, 16], &[])
        .with(|bench| bench.sampler[0] = 1 << 17 | 1 << 14);
    assert_eq!(accesses(linear), [sampled(1, 1), sampled(1, 2)]);
}

#[test]
fn a_media_block_is_seen_to_pass_the_edge() {
    // Two bytes of one row, from its last.
    let header = "(W) mov (1|M0) r4.0<1>:d 15:w
        (W) mov (1|M0) r4.1<1>:d 0:w
        (W) mov (1|M0) r4.2<1>:d 1:w\n";
    let byte = |kind, x: usize| Access {
        lane: None,
        place: if x < 16 { in_data(IMAGE_OFFSET + x) } else { Place::Outside },
        bytes: 1,
        ..in_row(kind, 0, x)
    };
    let read = on_row(&format!("{header}(W) send (8|M0) r10 r4 0xC 0x02190001"));
    assert_eq!(accesses(read), [15, 16, 12].map(|x| byte(Read, x)), "the last pixel is repeated");
    let write = on_row(&format!("{header}(W) send (8|M0) null r4 0xC 0x040A8001"));
    assert_eq!(accesses(write), [15, 16].map(|x| byte(Write, x)));
}

#[test]
fn an_access_names_its_group_thread_and_instruction_with_and_without_timing() {
    for timing in [false, true] {
        let bench = Bench::new(&format!("nop\n{LOAD}")).threads(3, 2);
        let mut seen = collect(bench.with(|bench| bench.settings.timing = timing), |event| {
            let first = event.accesses().take(1);
            first.map(|(origin, _)| (*origin.thread, origin.site.offset)).collect()
        });
        seen.sort_by_key(|(thread, _)| (thread.group.coordinates, thread.index));
        let name =
            |&(ThreadId { group, index, .. }, offset): &_| (group.coordinates, index, offset);
        let expected = (0..6).map(|thread| ([thread / 2, 0, 0], thread as u16 % 2, CODE + 16));
        assert_eq!(Vec::from_iter(seen.iter().map(name)), Vec::from_iter(expected));
    }
}

#[test]
fn what_orders_accesses_is_seen_in_its_place() {
    let fence =
        "(W) send (8|M0) r99 r0 0xA 0x0219E000\n (W) mov (8|M0) null<1>:ud r99.0<8;8,1>:ud\n";
    let seen = collect(Bench::new(&[STORE, fence, SIGNAL, WAIT].concat()), |event| {
        let sent = |site: &Site| match site.descriptor.message {
            Message::Fence { .. } => "fence",
            Message::Barrier => "barrier",
            Message::EndOfThread => "end",
            _ => "sent",
        };
        vec![match event {
            Event::GroupStart(_) => "start",
            Event::Sent(origin, _) => sent(origin.site),
            Event::Awaited(_, registers) if registers == 1 << 99 => "awaited",
            Event::LaneAccesses(..) => "store",
            _ => "other",
        }]
    });
    assert_eq!(seen, ["start", "store", "sent", "fence", "awaited", "barrier", "end"]);
}

#[test]
fn a_watchers_error_stops_the_batch_and_is_blamed_on_the_instruction() {
    let bounds = |event: Event| match event.accesses().any(|(_, it)| it.place == Place::Outside) {
        true => Err(Violation::new(Rule::MappedAddress, "out of bounds")),
        false => Ok(()),
    };
    let read = |size| listening(on_buffer("send (16|M0) r10:w r1 0xC 0x04205E01", size), bounds);
    read(64).results();
    let violation = read(60).breaks(Rule::MappedAddress, "out of bounds");
    assert!(violation.location.unwrap().contains("+0: send"));
}
