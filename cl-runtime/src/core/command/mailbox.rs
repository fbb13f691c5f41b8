//! The driver's side of the memory through which kernels enqueue others. It is used only while
//! none of them runs, and trusts nothing that they wrote.

use super::parent::{Child, Parent};
use crate::core::error::{Result, error};
use crate::os::span::Span;
use bytemuck::{Pod, pod_read_unaligned};
use drm_intel::{Buffer, Placement};
use gen_binary::enqueue::{EVENTS, EVENTS_START, Event, FREE_START, Header, RECORDS_START, Record};
use opencl_sys::CL_OUT_OF_RESOURCES;
use std::sync::Arc;

const WORD_BYTES: usize = size_of::<u32>();

pub struct Mailbox {
    pub buffer: Arc<Buffer>,
    bytes: Span,
    /// As it stood before the kernels last ran.
    header: Header,
}

/// What the kernels have done since the last look.
pub struct Mail {
    pub children: Vec<Child>,
    pub new_events: Vec<u32>,
}

impl Mailbox {
    pub fn new(parent: &Parent) -> Result<Mailbox> {
        let size = RECORDS_START + parent.queue_bytes();
        let buffer = Arc::new(parent.gpu.allocate(size, Placement::Working)?);
        let has_lines = !parent.launch.signature().code.lines.files.is_empty();
        let header = Header {
            default_queue: parent.default_queue,
            explains_failures: has_lines.into(),
            free_end: EVENTS as u32,
            ..Header::default()
        };
        let mailbox = Mailbox { bytes: Span::of(&buffer), buffer, header };
        mailbox.write(FREE_START, &Vec::from_iter(1..=EVENTS as u32));
        Ok(mailbox)
    }

    fn read<T: Pod>(&self, offset: usize) -> T {
        pod_read_unaligned(&self.bytes.part(offset, size_of::<T>()).to_vec())
    }

    fn write<T: Pod>(&self, offset: usize, values: &[T]) {
        self.bytes.rest(offset).copy_from(&Span::owned(bytemuck::cast_slice(values).to_vec()));
    }

    /// Gets ready for kernels, while commands of so many bytes are still to run.
    pub fn open(&self, waiting_bytes: u32) {
        self.write(0, &[Header { charged: waiting_bytes, ..self.header }]);
    }

    pub fn collect(&mut self) -> Result<Mail> {
        let damaged = || error!(CL_OUT_OF_RESOURCES, "a kernel has overwritten its device queue");
        let Header { written, next_free, .. } = self.read(0);
        // Kernels that found no event have counted past the end.
        let first = self.header.next_free;
        let taken = next_free.wrapping_sub(first).min(self.header.free_end.wrapping_sub(first));
        self.header.next_free = first.wrapping_add(taken);
        let new_events =
            Vec::from_iter((0..taken).map(|step| self.read(ring_place(first.wrapping_add(step)))));
        if !new_events.iter().all(is_event) || written as usize > self.bytes.len() - RECORDS_START {
            return Err(damaged());
        }
        let records = self.bytes.part(RECORDS_START, written as usize).to_vec();
        let mut rest = &records[..];
        let mut children = Vec::new();
        while !rest.is_empty() {
            children.push(take_child(&mut rest).ok_or_else(damaged)?);
        }
        Ok(Mail { children, new_events })
    }

    pub fn event(&self, number: u32) -> Event {
        self.read(event_place(number))
    }

    pub fn set_event(&self, number: u32, event: Event) {
        self.write(event_place(number), &[event]);
    }

    pub fn free_event(&mut self, number: u32) {
        self.write(ring_place(self.header.free_end), &[number]);
        self.header.free_end = self.header.free_end.wrapping_add(1);
    }
}

fn ring_place(count: u32) -> usize {
    FREE_START + count as usize % EVENTS * WORD_BYTES
}

fn event_place(number: u32) -> usize {
    EVENTS_START + (number as usize - 1) * size_of::<Event>()
}

fn is_event(&number: &u32) -> bool {
    (1..=EVENTS as u32).contains(&number)
}

fn take_child(rest: &mut &[u8]) -> Option<Child> {
    let mut take = |bytes: usize| rest.split_off(..bytes.next_multiple_of(WORD_BYTES));
    let words = |bytes: &[u8]| Vec::from_iter(bytes.chunks(WORD_BYTES).map(pod_read_unaligned));
    let record: Record = pod_read_unaligned(take(size_of::<Record>())?);
    let local_bytes = words(take(record.local_arguments as usize * WORD_BYTES)?);
    let captured = take(record.captured_bytes as usize)?.to_vec();
    let wait_list = words(take(record.waits as usize * WORD_BYTES)?);
    let is_sound = wait_list.iter().all(is_event) && (record.event == 0 || is_event(&record.event));
    is_sound.then_some(Child { record, local_bytes, captured, wait_list })
}
