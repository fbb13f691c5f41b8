//! The watcher of one walker's probes, and what it keeps from one walker to the next.

use gen_binary::probes::{self, Action};
use gen_binary::{Record, Surface};
use gen_isa::Message;

use super::findings::Findings;
use super::group::{Geometry, Group};
use super::objects::Objects;
use super::races::{Clocks, GlobalCells, ITEMS, Timeline};
use super::unset::UnsetReads;
use crate::base::bug::{Bug, WorkItem};
use crate::base::remote::{Plan, Reason};
use crate::base::report::Journal;
use crate::base::watch::{Event, GroupId, Interests, Origin, Probe, Watcher};
use crate::base::{Outcome, lanes_of};
use crate::gpu::source::Source;
use crate::gpu::walker::Walker;

/// A driver may split a launch into several walkers, whose groups must not race either.
#[derive(Default)]
pub(super) struct Launch {
    digest: u64,
    pub timeline: Timeline,
    pub cells: GlobalCells,
    /// Of each walker.
    pub geometries: Vec<Geometry>,
}

/// What one process has found.
#[derive(Default)]
pub struct Inspection {
    pub(super) launch: Launch,
    /// Those that have been printed.
    pub(super) bugs: Vec<Bug>,
    pub(super) plan: Plan,
}

/// One lane of a probe.
#[derive(Clone, Copy)]
pub(super) struct Signal {
    pub seat: usize,
    pub item: usize,
    pub site: usize,
    pub object: Option<usize>,
    pub operands: [u32; 2],
}

impl Signal {
    #[inline(always)]
    pub fn address(&self) -> u64 {
        u64::from(self.operands[1]) << 32 | u64::from(self.operands[0])
    }
}

pub struct Inspector<'a> {
    pub(super) walker: Walker<'a>,
    pub(super) record: &'a Record,
    pub(super) journal: &'a Journal,
    pub(super) state: &'a mut Inspection,
    surface: u8,
    pub(super) simd: usize,
    pub(super) objects: Objects<'a>,
    /// By seat.
    pub(super) groups: Vec<Group>,
    pub(super) unset_reads: UnsetReads,
    pub(super) findings: Findings<'a>,
}

impl<'a> Inspector<'a> {
    /// Gives nothing for a kernel without probes.
    pub fn new(
        walker: Walker<'a>,
        Source { record, digest }: &'a Source,
        state: &'a mut Inspection,
        journal: &'a Journal,
    ) -> Option<Self> {
        let dispatch = walker.dispatch;
        let simd = dispatch.simd as usize;
        let fits = dispatch.threads.len() * simd <= ITEMS;
        let surface =
            record.binding_of(Surface::Probe).filter(|_| fits && dispatch.groups() > 0)?;
        if state.launch.geometries.is_empty() {
            journal.followed_probes();
        }
        let starts_launch = dispatch.group_id(0) == [0; 3] || state.launch.digest != *digest;
        if starts_launch {
            state.launch = Launch { digest: *digest, ..Launch::default() };
        }
        state.launch.geometries.push(Geometry::default());
        let mut inspector = Self {
            walker,
            record,
            journal,
            state,
            surface,
            simd,
            objects: Objects::new(&record.description.objects),
            groups: Vec::new(),
            unset_reads: UnsetReads::default(),
            findings: Findings::new(record),
        };
        if starts_launch && !inspector.state.plan.skips_launches {
            inspector.halt(None, &[], Reason::Launch);
        }
        Some(inspector)
    }

    /// Reports the walker's bugs, also if it has broken a rule.
    pub fn finish(self) {
        for bug in self.findings.finish() {
            if bug.add_to(&mut self.state.bugs) {
                self.journal.announce(&bug);
            }
            self.journal.bug(bug);
        }
    }

    pub(super) fn geometry(&self) -> &Geometry {
        self.state.launch.geometries.last().expect("the walker has one")
    }

    pub(super) fn global_id(&self, seat: usize, item: usize) -> WorkItem {
        self.geometry().global_id(self.groups[seat].coordinates, item)
    }

    fn start_group(&mut self, id: &GroupId) {
        let Launch { timeline, geometries, .. } = &mut self.state.launch;
        let clocks = Clocks::start(timeline, id.coordinates, geometries.len() - 1, self.simd);
        // Seats are taken in order.
        match self.groups.get_mut(id.seat) {
            Some(group) => group.clocks = clocks,
            None => self.groups.push(Group::new(clocks)),
        }
        let dispatch = self.walker.dispatch;
        let local_bytes = dispatch.local_bytes as usize;
        self.groups[id.seat].reset(id.coordinates, dispatch.threads.len(), self.simd, local_bytes);
    }

    fn follow(&mut self, origin: Origin, probe: &Probe) {
        let seat = origin.thread.group.seat;
        let thread = usize::from(origin.thread.index);
        let first_item = thread * self.simd + usize::from(origin.site.first_lane);
        let group = &mut self.groups[seat];
        self.state.launch.timeline.give_turn(&mut group.clocks);
        group.threads[thread].slot = origin.thread.slot;
        group.threads[thread].has_started = true;
        let sites = &self.record.description.sites;
        let mut statements = Vec::new();
        for lane in lanes_of(probe.mask) {
            let (site, object) = probes::decode(probe.offsets[lane]);
            let object = object.filter(|&object| object < self.objects.placed.len());
            let Some(action) = sites.get(site).map(|site| &site.action) else { continue };
            let operands = [probe.operands[0][lane], probe.operands[1][lane]];
            let signal = Signal { seat, item: first_item + lane, site, object, operands };
            match action {
                Action::Access(access) => {
                    probe.replies[lane].set(self.access(signal, access, probe.local))
                }
                Action::Statement => statements.push(signal),
                // These are the same in all lanes.
                Action::Range(_) | Action::Address | Action::Extent | Action::Rights => {
                    return self.note(signal, *action);
                }
                _ => self.note(signal, *action),
            }
        }
        if self.walker.settings.debug {
            self.offer_bugs(seat, probe.local);
            self.start_statements(&statements, probe);
        }
    }

    #[inline(always)]
    fn note(&mut self, signal: Signal, action: Action) {
        let Signal { seat, item, object, operands: [first, second], .. } = signal;
        let Launch { timeline, geometries, .. } = &mut self.state.launch;
        let geometry = geometries.last_mut().expect("the walker has one");
        let group = &mut self.groups[seat];
        match action {
            Action::LocalId(axis) => geometry.local_ids[item][usize::from(axis) % 3] = first,
            Action::Range(axis) => {
                geometry.global_offset[usize::from(axis) % 3] = first;
                geometry.group_size[usize::from(axis) % 3] = second;
            }
            Action::Address => self.objects.set_address(object, signal.address()),
            Action::Extent => self.objects.set_extent(object, signal.operands),
            Action::Rights => self.objects.set_rights(object, first),
            Action::Length => group.items[item].length = first,
            Action::Digest => group.items[item].digest = first,
            Action::Forget => self.forget(signal),
            Action::StoredUnset => self.store_unset(signal),
            Action::Use(purpose) => self.use_unset(signal, purpose),
            Action::Barrier => {
                group.items[item].barrier = Some(signal.site);
                group.barrier_flags &= first;
            }
            Action::SubGroupBarrier => group.clocks.pass_sub_group_barrier(timeline, item),
            Action::Access(_) | Action::Statement => unreachable!("these need the whole probe"),
        }
    }
}

impl Watcher for Inspector<'_> {
    fn interests(&self) -> Interests {
        Interests::PROBES
    }

    fn see(&mut self, event: Event) -> Outcome {
        match event {
            Event::GroupStart(id) => self.start_group(id),
            Event::Probe(origin, probe) if probe.surface == self.surface => {
                self.follow(origin, probe)
            }
            Event::Sent(origin, mask) if mask != 0 => match origin.site.descriptor.message {
                Message::Fence { commit: true, .. } => self.fence(origin.thread),
                Message::Barrier => self.signal_barrier(origin.thread)?,
                Message::EndOfThread => self.end_thread(origin.thread),
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }
}
