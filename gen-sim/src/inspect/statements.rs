//! Decides when to stop for a debugger.

use super::inspector::{Inspector, Signal};
use super::stub::Scene;
use crate::base::lanes_of;
use crate::base::remote::{Plan, Reason, Trap};
use crate::base::watch::{Probe, ThreadId};

impl Inspector<'_> {
    pub(super) fn halt(&mut self, seat: Option<usize>, local: &[u8], reason: Reason) {
        if !self.walker.settings.debug {
            return;
        }
        let scene = Scene {
            walker: self.walker,
            record: self.record,
            geometry: self.geometry(),
            group: seat.map(|seat| &self.groups[seat]),
            local,
        };
        let alone = Plan { skips_launches: true, ..Plan::default() };
        self.state.plan = scene.halt(reason).unwrap_or(alone);
    }

    /// Stops at each bug that the process has not met before.
    pub(super) fn offer_bugs(&mut self, seat: usize, local: &[u8]) {
        while self.walker.settings.debug
            && let Some((site, bug)) = self.findings.take_new()
        {
            let item = bug.remark.work_item.unwrap_or_default();
            // The user may end the program before the walker does.
            self.journal.bug(bug.clone());
            if bug.add_to(&mut self.state.bugs) {
                self.journal.announce(&bug);
                self.halt(Some(seat), local, Reason::Bug { item, site });
            }
        }
    }

    /// Takes the lanes of one probe.
    pub(super) fn start_statements(&mut self, signals: &[Signal], probe: &Probe) {
        let Some(&Signal { seat, item, .. }) = signals.first() else { return };
        let registers = &mut self.groups[seat].threads[item / self.simd].registers;
        probe.registers.clone_into(registers);
        let mut arrivals = Vec::new();
        for signal in signals {
            if self.starts_line(signal) {
                arrivals.push((self.global_id(seat, signal.item), signal.site));
            }
        }
        let traps = &self.state.plan.traps;
        let is_caught = |site: usize, item| {
            traps
                .iter()
                .any(|trap: &Trap| trap.item == item && trap.sites.binary_search(&site).is_ok())
        };
        let mut stops = arrivals.clone();
        stops.retain(|&(item, site)| is_caught(site, Some(item)));
        if stops.is_empty() {
            stops.extend(arrivals.into_iter().find(|&(_, site)| is_caught(site, None)));
        }
        for (item, site) in stops {
            self.halt(Some(seat), probe.local, Reason::Statement { item, site });
            // The others have passed this line by the time that a step ends.
            if self.state.plan.followed.is_some() {
                break;
            }
        }
    }

    /// A line may have several statements in a row, and calls between them.
    fn starts_line(&mut self, signal: &Signal) -> bool {
        let description = &self.record.description;
        let site = description.sites[signal.site];
        let mut scopes = description.enclosing(site.scope);
        let function = scopes.find(|(_, scope)| scope.function.is_some()).map_or(0, |it| it.0);
        let item = &mut self.groups[signal.seat].items[signal.item];
        item.statement = Some(signal.site);
        let depth = item.lines.iter().position(|line| line.0 == function);
        let is_new = depth.is_none_or(|depth| item.lines[depth].1 != site.location);
        item.lines.truncate(depth.unwrap_or(usize::MAX));
        item.lines.push((function, site.location));
        is_new
    }

    pub(super) fn notice_end(&mut self, id: &ThreadId) {
        let Some(item) = self.state.plan.followed else { return };
        let seat = id.group.seat;
        let thread = usize::from(id.index);
        let mut lanes = lanes_of(self.walker.dispatch.threads[thread].0);
        if lanes.any(|lane| self.global_id(seat, thread * self.simd + lane) == item) {
            self.halt(Some(seat), &[], Reason::Ended { item });
        }
    }
}
