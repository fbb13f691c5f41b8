//! Checks that all of a group's work-items reach each barrier, and that the compiler has kept the
//! barrier's promise.

use super::findings::{Account, Key};
use super::inspector::Inspector;
use super::races::Shared;
use crate::base::bug::BugKind;
use crate::base::watch::ThreadId;
use crate::base::{Outcome, Rule, lanes_of, require};

const CLK_LOCAL_MEM_FENCE: u32 = 1;
const CLK_GLOBAL_MEM_FENCE: u32 = 2;

impl Inspector<'_> {
    pub(super) fn fence(&mut self, id: &ThreadId) {
        self.groups[id.group.seat].threads[usize::from(id.index)].has_unfenced_writes = false;
    }

    pub(super) fn signal_barrier(&mut self, id: &ThreadId) -> Outcome {
        let group = &mut self.groups[id.group.seat];
        let index = usize::from(id.index);
        let items = &group.items[index * self.simd..][..self.simd];
        let covers_global = items.iter().any(|item| item.barrier.is_some())
            && group.barrier_flags & CLK_GLOBAL_MEM_FENCE != 0;
        let thread = &mut group.threads[index];
        require!(
            !(covers_global && thread.has_unfenced_writes),
            Rule::Fences,
            "the source's barrier covers global memory, and no fence follows the thread's writes"
        );
        thread.has_signalled = true;
        self.complete_barrier(id.group.seat);
        Ok(())
    }

    pub(super) fn end_thread(&mut self, id: &ThreadId) {
        self.groups[id.group.seat].threads[usize::from(id.index)].has_ended = true;
        self.complete_barrier(id.group.seat);
        self.notice_end(id);
    }

    /// Does nothing until every thread has signalled, or never will.
    fn complete_barrier(&mut self, seat: usize) {
        let threads = &self.groups[seat].threads;
        if !threads.iter().all(|thread| thread.has_signalled || thread.has_ended)
            || !threads.iter().any(|thread| thread.has_signalled)
        {
            return;
        }
        // The compiler's own barriers have no probe.
        let site = self.groups[seat].items.iter().find_map(|item| item.barrier);
        if let Some(site) = site {
            self.check_arrivals(seat, site);
            self.offer_bugs(seat, &[]);
        }
        let group = &mut self.groups[seat];
        let flags = std::mem::replace(&mut group.barrier_flags, u32::MAX);
        let memories =
            [(CLK_LOCAL_MEM_FENCE, Shared::Local), (CLK_GLOBAL_MEM_FENCE, Shared::Global)];
        for (_, memory) in memories.into_iter().filter(|it| site.is_some() && flags & it.0 != 0) {
            group.clocks.pass_barrier(&mut self.state.launch.timeline, memory);
        }
        group.threads.iter_mut().for_each(|thread| thread.has_signalled = false);
        group.items.iter_mut().for_each(|item| item.barrier = None);
    }

    fn check_arrivals(&mut self, seat: usize, site: usize) {
        let simd = self.simd;
        let masks = self.walker.dispatch.threads.iter().map(|thread| thread.0).enumerate();
        let all = masks.flat_map(|(thread, mask)| lanes_of(mask).map(move |it| thread * simd + it));
        let items = &self.groups[seat].items;
        let mut total = 0;
        let absent = all.inspect(|_| total += 1).filter(|&item| items[item].barrier != Some(site));
        let absent = Vec::from_iter(absent);
        let key = Key { kind: BugKind::Barrier, site, object: None, other: None };
        let Some(&first) = absent.first().filter(|_| !self.findings.count(key)) else { return };
        let item = self.global_id(seat, first);
        let message = format!(
            "does not reach this barrier, where {} of its group's {total} wait",
            total - absent.len()
        );
        let elsewhere = |site| self.findings.at_site(site, Some(item), "waits here instead".into());
        let other = items[first].barrier.map(elsewhere);
        self.findings.add(key, Account { item, message, element: None, other });
    }
}
