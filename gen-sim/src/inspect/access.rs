//! Checks one work-item's access to memory, and its uses of unset values.

use gen_binary::probes::{
    Access, AccessKind, Action, Data, ORIGIN_SHIFT, Order, Purpose, digest_of_store,
};

use super::findings::{Account, Key};
use super::group::Store;
use super::inspector::{Inspector, Launch, Signal};
use super::objects::{Element, Placed, Space, gpu_address};
use super::races::{Shared, Stamp};
use super::unset::{NEVER_SET, UnsetRead, holds_pattern, may_be_pattern};
use crate::base::bug::BugKind;

/// The bytes of an access that stays within its object.
#[derive(Clone, Copy)]
struct Reach {
    object: usize,
    offset: usize,
    bytes: usize,
}

fn verb(access: &Access) -> &'static str {
    match (access.kind, access.order) {
        (AccessKind::Read, Order::Plain | Order::Volatile) => "reads",
        (AccessKind::Write, Order::Plain | Order::Volatile) => "writes",
        (AccessKind::Read, _) => "atomically reads",
        (AccessKind::Write, _) => "atomically writes",
        (AccessKind::Update, _) => "atomically updates",
    }
}

/// Kernels signal with volatile accesses to global memory, and watch atomics with them anywhere.
fn may_overlap(orders: [Order; 2], memory: Shared) -> bool {
    !orders.contains(&Order::Plain) && (orders != [Order::Volatile; 2] || memory == Shared::Global)
}

impl Inspector<'_> {
    /// Gives the probe's reply.
    #[inline(always)]
    pub(super) fn access(&mut self, signal: Signal, access: &Access, local: &[u8]) -> u32 {
        self.objects.settle(&self.walker);
        let reach = self.locate(signal, access);
        let mut reply = 0;
        if let Some(reach) = reach {
            if self.objects.placed[reach.object].may_race {
                self.check_races(signal, access, reach, local);
            }
            if access.kind != AccessKind::Write {
                reply = self.read(signal, access, reach);
            }
        } else if access.kind == AccessKind::Read && access.data == Data::Copy {
            self.groups[signal.seat].items[signal.item].copied.clear();
        }
        if access.kind != AccessKind::Read {
            self.write(signal, access, reach);
        }
        if access.order != Order::Plain {
            self.synchronise(signal, access, reply);
        }
        reply
    }

    fn synchronise(&mut self, signal: Signal, access: &Access, reply: u32) {
        let timeline = &mut self.state.launch.timeline;
        let clocks = &mut self.groups[signal.seat].clocks;
        if access.kind != AccessKind::Read {
            clocks.release(timeline, signal.item);
        }
        let polls = access.order == Order::Volatile
            && access.kind == AccessKind::Read
            && Space::of(signal.address()) == Space::Global;
        if polls || access.order == Order::Acquiring {
            clocks.acquire(timeline, signal.item);
        }
        if access.kind == AccessKind::Update && reply != 0 {
            self.report_unset(signal, reply, || {
                "atomically updates a value that was never set".into()
            });
        }
    }

    /// Gives nothing for an access outside its object, or to memory that is no object's.
    #[inline(always)]
    fn locate(&mut self, signal: Signal, access: &Access) -> Option<Reach> {
        let length = || self.groups[signal.seat].items[signal.item].length;
        let bytes = u64::from(access.bytes.unwrap_or_else(length));
        let Some(object) = signal.object.or_else(|| self.objects.holding(signal.address())) else {
            self.check_stray(signal, access, bytes);
            return None;
        };
        let placed = &self.objects.placed[object];
        let offset = signal.address().wrapping_sub(placed.start);
        if offset > placed.bytes || bytes > placed.bytes - offset {
            self.report_access(BugKind::OutOfBounds, signal, access, object, offset as i64);
            return None;
        }
        let is_forbidden = placed.is_read_only && access.kind != AccessKind::Read;
        if offset & u64::from(access.alignment.wrapping_sub(1)) != 0 {
            self.report_access(BugKind::Misaligned, signal, access, object, offset as i64);
        }
        if is_forbidden {
            self.report_access(BugKind::ReadOnly, signal, access, object, offset as i64);
        }
        Some(Reach { object, offset: offset as usize, bytes: bytes as usize })
    }

    #[cold]
    fn check_stray(&mut self, signal: Signal, access: &Access, bytes: u64) {
        let address = gpu_address(&self.walker, signal.address());
        let key = Key { kind: BugKind::OutOfBounds, site: signal.site, object: None, other: None };
        if Space::of(signal.address()) == Space::Global
            && !self.walker.memory.is_mapped(address, bytes as usize)
            && !self.findings.count(key)
        {
            let item = self.global_id(signal.seat, signal.item);
            let message = format!("{} address {address:#x}, which is in no buffer", verb(access));
            self.findings.add(key, Account { item, message, element: None, other: None });
        }
    }

    fn element(&self, object: usize, offset: i64) -> Element {
        let before = self.objects.placed[object].before as i64;
        Element::new(&self.objects.described[object], offset.wrapping_sub(before))
    }

    #[cold]
    fn report_access(
        &mut self,
        kind: BugKind,
        signal: Signal,
        access: &Access,
        object: usize,
        offset: i64,
    ) {
        let key = Key { kind, site: signal.site, object: Some(object), other: None };
        if self.findings.count(key) {
            return;
        }
        let size = self.objects.placed[object].bytes;
        // A wide access may start inside.
        let starts_inside = kind == BugKind::OutOfBounds && offset >= 0;
        let element =
            self.element(object, if starts_inside { offset.max(size as i64) } else { offset });
        let name = &element.variable;
        // Indices count from the pointer, and so must the size.
        let size = size - self.objects.placed[object].before;
        let fault = match (kind, size.checked_div(self.objects.described[object].element_bytes)) {
            (BugKind::ReadOnly, _) => format!("and {name} is read-only"),
            (BugKind::Misaligned, _) => {
                format!("as a type that is aligned to {} bytes", access.alignment)
            }
            _ if self.objects.placed[object].start == 0 => format!("and {name} is null"),
            (_, Some(1)) => format!("and {name} has 1 element"),
            (_, Some(elements)) => format!("and {name} has {elements} elements"),
            (_, None) => format!("and {name} has {size} bytes"),
        };
        let item = self.global_id(signal.seat, signal.item);
        let message = format!("{} {}, {fault}", verb(access), element.text);
        self.findings.add(key, Account { item, message, element: Some(element), other: None });
    }

    #[inline(always)]
    fn check_races(&mut self, signal: Signal, access: &Access, reach: Reach, local: &[u8]) {
        let placed = &self.objects.placed[reach.object];
        let Launch { timeline, cells, .. } = &mut self.state.launch;
        let group = &mut self.groups[signal.seat];
        let (memory, start) = match placed.span {
            Some(span) => (Shared::Global, span.start().addr() + reach.offset),
            None if placed.space == Space::Local => (Shared::Local, signal.operands[0] as usize),
            None => return,
        };
        let end = start + reach.bytes;
        let stamp = Stamp::new(timeline.now, signal.site, signal.item);
        let precedes = |earlier| group.clocks.orders(timeline, memory, earlier, signal.item);
        let mut suspects = Vec::new();
        for dword in start / 4..end.div_ceil(4) {
            let cell = match memory {
                Shared::Global => cells.at(dword),
                Shared::Local if dword < group.local_cells.len() => &mut group.local_cells[dword],
                Shared::Local => break,
            };
            let skipped = start.saturating_sub(4 * dword);
            let own = stamp.of_bytes(0xf << skipped & 0xf >> (4 * dword + 4).saturating_sub(end));
            let suspect = |earlier: Stamp| {
                let Action::Access(other) = &self.record.description.sites[earlier.site()].action
                else {
                    return;
                };
                if !may_overlap([access.order, other.order], memory) {
                    suspects.push((earlier, *other, 4 * dword + skipped - start));
                }
            };
            match access.kind {
                AccessKind::Read => cell.read(own, precedes, suspect),
                AccessKind::Write | AccessKind::Update => cell.write(own, precedes, suspect),
            }
        }
        if !suspects.is_empty() {
            self.judge(signal, access, reach, local, suspects);
        }
    }

    /// Each suspect is an access that nothing orders, and how far into this one they meet.
    #[cold]
    fn judge(
        &mut self,
        signal: Signal,
        access: &Access,
        reach: Reach,
        local: &[u8],
        suspects: Vec<(Stamp, Access, usize)>,
    ) {
        let is_race = |(earlier, other, _): &(Stamp, Access, usize)| {
            [access.kind, other.kind] != [AccessKind::Write; 2]
                || !self.stores_the_same(signal, access, reach, local, *earlier)
        };
        let Some((earlier, other, distance)) = suspects.into_iter().find(is_race) else { return };
        let other_site = Some(earlier.site());
        let key = Key {
            kind: BugKind::Race,
            site: signal.site,
            object: Some(reach.object),
            other: other_site,
        };
        if self.findings.count(key) {
            return;
        }
        let Launch { timeline, geometries, .. } = &self.state.launch;
        let past = timeline.group_at(earlier.time());
        let rival = geometries[past.walker].global_id(past.coordinates, earlier.item());
        let is_own_group = self.groups[signal.seat].clocks.is_own_group(timeline, earlier);
        let apart = match (is_own_group, self.objects.placed[reach.object].space) {
            (false, _) => "in another work-group",
            (true, Space::Local) => "with no barrier(CLK_LOCAL_MEM_FENCE) between them",
            (true, _) => "with no barrier(CLK_GLOBAL_MEM_FENCE) between them",
        };
        let element = self.element(reach.object, (reach.offset + distance) as i64);
        let account = Account {
            item: self.global_id(signal.seat, signal.item),
            message: format!("{} {}", verb(access), element.text),
            element: Some(element),
            other: Some(self.findings.at_site(
                earlier.site(),
                Some(rival),
                format!("{} it, {apart}", verb(&other)),
            )),
        };
        self.findings.add(key, account);
    }

    /// Two writes of one value come out the same in either order.
    fn stores_the_same(
        &self,
        signal: Signal,
        access: &Access,
        reach: Reach,
        local: &[u8],
        earlier: Stamp,
    ) -> bool {
        if access.data != Data::Digest {
            return earlier.site() == signal.site;
        }
        let group = &self.groups[signal.seat];
        let own = group.items[signal.item].digest;
        // The lanes of a thread all send their probes before any of them stores.
        if group.clocks.is_own_group(&self.state.launch.timeline, earlier)
            && let store = group.items[earlier.item()].store
            && (store.address, store.bytes) == (signal.address(), reach.bytes)
        {
            return store.digest == own;
        }
        let mut held = vec![0; reach.bytes];
        match self.objects.placed[reach.object].span {
            Some(span) => span.read(reach.offset, &mut held),
            None => {
                held = local
                    .iter()
                    .skip(signal.operands[0] as usize)
                    .take(reach.bytes)
                    .copied()
                    .collect()
            }
        }
        digest_of_store(&held) == own
    }

    /// The mark of the number that is `distance` into an access.
    #[inline(always)]
    fn mark_of(&self, signal: Signal, reach: Reach, distance: usize, bytes: usize) -> u16 {
        let group = &self.groups[signal.seat];
        let offset = signal.operands[0] as usize + distance;
        match &self.objects.placed[reach.object] {
            Placed { space: Space::Local, .. } => group.local.of_number(offset, bytes),
            Placed { space: Space::Private, .. } => {
                group.items[signal.item].private.of_number(offset, bytes)
            }
            &Placed { span: Some(span), .. }
                if holds_pattern(span, reach.offset + distance, bytes) =>
            {
                NEVER_SET
            }
            _ => 0,
        }
    }

    fn origin_of(&mut self, mark: u16, signal: Signal, reach: Reach, distance: usize) -> u16 {
        let read =
            UnsetRead { site: signal.site, object: reach.object, offset: reach.offset + distance };
        if mark == NEVER_SET { self.unset_reads.add(read) } else { mark }
    }

    /// Gives the shadow of what is read.
    #[inline(always)]
    fn read(&mut self, signal: Signal, access: &Access, reach: Reach) -> u32 {
        if access.data == Data::Copy {
            self.read_for_copy(signal, reach);
            return 0;
        }
        let lanes = usize::from(access.lanes);
        let lane_bytes = if lanes <= 1 { reach.bytes } else { reach.bytes / lanes };
        let mut shadow = 0;
        for lane in 0..lanes {
            let mark = self.mark_of(signal, reach, lane * lane_bytes, lane_bytes);
            if mark != 0 && shadow == 0 {
                shadow = u32::from(self.origin_of(mark, signal, reach, lane * lane_bytes))
                    << ORIGIN_SHIFT;
            }
            shadow |= u32::from(mark != 0) << (lane % 16);
        }
        shadow
    }

    fn read_for_copy(&mut self, signal: Signal, reach: Reach) {
        let is_global = self.objects.placed[reach.object].space == Space::Global;
        let mut copied = std::mem::take(&mut self.groups[signal.seat].items[signal.item].copied);
        copied.clear();
        let mut origin = 0;
        for distance in 0..reach.bytes {
            // One origin serves a whole dword.
            let starts_dword = (reach.offset + distance).is_multiple_of(4);
            let mark = self.mark_of(
                signal,
                reach,
                distance,
                if is_global && starts_dword { 4 } else { 1 },
            );
            if mark != NEVER_SET || origin == 0 || starts_dword {
                origin = self.origin_of(mark, signal, reach, distance);
            }
            copied.push(origin);
        }
        self.groups[signal.seat].items[signal.item].copied = copied;
    }

    #[inline(always)]
    fn write(&mut self, signal: Signal, access: &Access, reach: Option<Reach>) {
        let group = &mut self.groups[signal.seat];
        let item = &mut group.items[signal.item];
        let Some(Reach { object, bytes, .. }) = reach else {
            item.store = Store::default();
            return;
        };
        let lanes = access.lanes.into();
        item.store = Store {
            address: signal.address(),
            bytes,
            lanes,
            digest: item.digest,
            object: Some(object),
        };
        let marks = match self.objects.placed[object].space {
            Space::Local => &mut group.local,
            Space::Private => &mut item.private,
            Space::Global => {
                return group.threads[signal.item / self.simd].has_unfenced_writes = true;
            }
        };
        let offset = signal.operands[0] as usize;
        marks.fill(offset, bytes, 0);
        if access.data == Data::Copy {
            (offset..).zip(&item.copied).for_each(|(offset, &mark)| marks.fill(offset, 1, mark));
        }
    }

    pub(super) fn forget(&mut self, signal: Signal) {
        let item = &mut self.groups[signal.seat].items[signal.item];
        if Space::of(signal.address()) == Space::Private {
            item.private.fill(signal.operands[0] as usize, item.length as usize, NEVER_SET);
        }
    }

    /// Local and private memory only pass the value on. In a buffer, it is a result.
    #[cold]
    pub(super) fn store_unset(&mut self, signal: Signal) {
        let [shadow, unset_lanes] = signal.operands;
        let origin = (shadow >> ORIGIN_SHIFT) as u16;
        let group = &mut self.groups[signal.seat];
        let item = &mut group.items[signal.item];
        let Store { address, bytes, lanes, object: Some(object), .. } = item.store else { return };
        let placed = self.objects.placed[object];
        let lane_bytes = bytes / lanes.max(1);
        let mut distances =
            (0..lanes).filter(|lane| unset_lanes >> lane & 1 != 0).map(|lane| lane * lane_bytes);
        let marks = match (placed.space, placed.span) {
            (Space::Local, _) => &mut group.local,
            (Space::Private, _) => &mut item.private,
            (Space::Global, None) => return,
            (Space::Global, Some(span)) => {
                let offset = address.wrapping_sub(placed.start) as usize;
                // A mere copy of a buffer's unset bytes leaves them unset, for a later use to find.
                let source =
                    self.unset_reads.get(origin).map(|read| self.objects.placed[read.object].space);
                let is_result = |distance: &usize| {
                    let mut held = vec![0; lane_bytes];
                    span.read(offset + distance, &mut held);
                    source != Some(Space::Global) || !may_be_pattern(&held)
                };
                if distances.find(is_result).is_some() {
                    let element = self.element(object, offset as i64);
                    self.report_unset(signal, shadow, || {
                        format!("stores an uninitialised value in {}", element.text)
                    });
                }
                return;
            }
        };
        distances.for_each(|distance| {
            marks.fill(address as u32 as usize + distance, lane_bytes, origin)
        });
    }

    #[cold]
    pub(super) fn use_unset(&mut self, signal: Signal, purpose: Purpose) {
        let deed = match purpose {
            Purpose::Branch => "branches on an uninitialised value",
            Purpose::Address => "makes an address from an uninitialised value",
            Purpose::Atomic => "gives an uninitialised value to an atomic function",
            Purpose::Texel => "writes an uninitialised value to an image",
        };
        self.report_unset(signal, signal.operands[0], || deed.into());
    }

    fn report_unset(&mut self, signal: Signal, shadow: u32, message: impl FnOnce() -> String) {
        let origin = (shadow >> ORIGIN_SHIFT) as u16;
        let read = self.unset_reads.get(origin);
        let key = Key {
            kind: BugKind::Uninitialised,
            site: signal.site,
            object: read.map(|read| read.object),
            other: Some(read.map_or(origin.into(), |read| read.site)),
        };
        if self.findings.count(key) {
            return;
        }
        let origins = &self.record.description.origins;
        let variable = usize::from(origin).checked_sub(1).and_then(|number| origins.get(number));
        let (element, other) = if let Some(UnsetRead { site, object, offset }) = read {
            let element = self.element(object, offset as i64);
            let words =
                format!("it comes from {}, which is read here before it is set", element.text);
            (Some(element), Some(self.findings.at_site(site, None, words)))
        } else if let Some(variable) = variable.filter(|variable| variable.declared.line != 0) {
            let element = Element::new(&variable.object, variable.offset as i64);
            let words =
                format!("it comes from {}, which is declared here with no value", element.text);
            (Some(element), Some(self.findings.at_line(variable.declared, words)))
        } else {
            (None, None)
        };
        let item = self.global_id(signal.seat, signal.item);
        self.findings.add(key, Account { item, message: message(), element, other });
    }
}
