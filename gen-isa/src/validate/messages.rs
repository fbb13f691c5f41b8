//! Rules about sends.

use std::ops::Range;

use gen_device::Family;

use super::{Findings, Violation, rule};
use crate::{
    Descriptor, Direction, Instruction, Message, Operand, Options, Place, REGISTER_BYTES,
    REGISTER_COUNT, STATELESS_INDEX, STATELESS_NON_COHERENT_INDEX, SampleKind, Space,
};

/// Where the payload that ends a thread must start.
const FIRST_END_OF_THREAD_REGISTER: usize = 112;

fn registers(operand: Operand, count: u8) -> Range<usize> {
    match operand.place {
        Place::Grf(offset) => {
            let first = usize::from(offset) / REGISTER_BYTES;
            first..first + usize::from(count)
        }
        _ => 0..0,
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// Checks a send against its decoded descriptor.
pub fn validate_send(
    family: &Family,
    instruction: &Instruction,
    descriptor: &Descriptor,
) -> Vec<Violation> {
    let mut findings = Findings::default();
    let payload = registers(instruction.src[0], descriptor.payload);
    let data = registers(instruction.src[1], descriptor.split_payload);
    let response = registers(instruction.dst, descriptor.response);
    let ends = instruction.has(Options::END_OF_THREAD);

    let high =
        |range: &Range<usize>| range.is_empty() || range.start >= FIRST_END_OF_THREAD_REGISTER;
    findings.require(
        !ends || high(&payload) && high(&data),
        rule::END_OF_THREAD,
        "an EOT payload lies in r112 to r127",
    );
    findings.require(
        !ends || descriptor.response == 0,
        rule::END_OF_THREAD,
        "an EOT send has no response",
    );
    findings.require(
        ends || descriptor.message != Message::EndOfThread,
        rule::END_OF_THREAD,
        "a message to the spawner has EOT",
    );
    findings.require(
        !overlap(&payload, &data),
        rule::PAYLOAD_OVERLAP,
        "the payloads of a split send are disjoint",
    );
    findings.require(
        response.end < REGISTER_COUNT
            || !overlap(&response, &payload)
            || !family.messages.forbids_overlap_in_r127,
        rule::PAYLOAD_OVERLAP,
        "a response that overlaps its payload stays below r127",
    );
    let overlaps = overlap(&response, &payload) || overlap(&response, &data);
    findings.require(
        !overlaps || !family.messages.forbids_overlap,
        rule::PAYLOAD_OVERLAP,
        "a response does not overlap its payload",
    );
    let in_file = [&payload, &data, &response].iter().all(|range| range.end <= REGISTER_COUNT);
    findings.require(in_file, rule::MESSAGE_FORM, "payloads and responses end by r127");
    let has_data = data.len() == descriptor.split_payload.into();
    findings.require(has_data, rule::MESSAGE_FORM, "a second payload has a register");
    check_lengths(&mut findings, descriptor);
    check_support(&mut findings, family, descriptor);

    match descriptor.message {
        Message::Barrier => {
            findings.require(
                instruction.has(Options::NO_MASK),
                rule::BARRIERS,
                "the barrier message is NoMask",
            );
        }
        Message::Block { direction: Direction::Write, aligned, .. } => {
            findings.require(aligned, rule::ALIGNMENT, "block writes are 16-byte aligned");
        }
        Message::Untyped { direction: Direction::Write, channels, .. } => {
            let from_x = (channels + 1).is_power_of_two();
            findings.require(
                from_x,
                rule::MESSAGE_FORM,
                "an untyped write's channels are x, xy, xyz or xyzw",
            );
        }
        _ => {}
    }
    findings.0
}

fn check_lengths(findings: &mut Findings, descriptor: &Descriptor) {
    let shape = descriptor.message.shape();
    findings.require(
        descriptor.header || !shape.needs_header,
        rule::MESSAGE_FORM,
        "the message has its header",
    );
    let sent = descriptor.payload + descriptor.split_payload;
    let least =
        u8::from(descriptor.header) + shape.addresses.unwrap_or(0) + shape.data.unwrap_or(0);
    let fixed = shape.addresses.is_some() && shape.data.is_some();
    let fits = descriptor.payload > 0 && if fixed { sent == least } else { sent >= least };
    findings.require(fits, rule::MESSAGE_FORM, "the payload has the message's length");
    let fits = shape.response.is_none_or(|response| response == descriptor.response);
    findings.require(fits, rule::MESSAGE_FORM, "the response has the message's length");
}

/// The messages that a family lacks, or that hang it.
fn check_support(findings: &mut Findings, family: &Family, descriptor: &Descriptor) {
    let messages = &family.messages;
    let message = descriptor.message;
    let (space, lanes) = match message {
        Message::Untyped { space, lanes, .. }
        | Message::ByteScattered { space, lanes, .. }
        | Message::Scattered { space, lanes, .. }
        | Message::Atomic { space, lanes, .. } => (Some(space), lanes),
        Message::Block { space, .. } => (Some(space), 1),
        _ => (None, 1),
    };
    let is_a64 = matches!(space, Some(Space::A64 { .. }));
    let is_stateless =
        matches!(space, Some(Space::Surface(STATELESS_INDEX | STATELESS_NON_COHERENT_INDEX)));
    let exists = match message {
        _ if is_a64 && !messages.has_a64 => false,
        Message::Atomic { op, .. } if op.is_float() => messages.has_float_atomics,
        Message::Atomic { bytes: 8, .. } => messages.has_int64_atomics,
        Message::ByteScattered { bytes: 8, .. } => messages.scatters_eight_bytes,
        Message::Sample {
            kind: SampleKind::SampleLevelZero | SampleKind::LoadLevelZero, ..
        } => family.sampling.has_level_zero_messages,
        Message::Sample { returns_halves: true, .. } => family.has_fp16,
        Message::SamplerFlush => family.sampling.has_flush_message,
        Message::LocalFence => messages.has_local_fence,
        Message::RenderFence => messages.needs_render_cache_fence,
        _ => true,
    };
    findings.require(exists, rule::MESSAGE_FORM, "the GPU has the message");
    findings.require(
        !is_a64 || lanes <= 8 || messages.has_simd16_a64,
        rule::MESSAGE_FORM,
        "a message with 64-bit addresses has eight lanes",
    );
    let is_typed = matches!(message, Message::Typed { .. } | Message::TypedAtomic { .. });
    let needs_header =
        is_typed && messages.needs_typed_header || is_stateless && messages.needs_stateless_header;
    findings.require(
        descriptor.header || !needs_header,
        rule::MESSAGE_FORM,
        "a typed or stateless message has a header",
    );
    match message {
        Message::Scattered { space: Space::Constant(_), .. } => {
            findings.require(
                !messages.constant_gather_hangs,
                rule::GATHERS,
                "no dwords are gathered from the constant cache",
            );
        }
        Message::Scattered { direction: Direction::Read, bytes: 8, .. } => {
            findings.require(
                !messages.a64_qword_gather_hangs,
                rule::GATHERS,
                "no qwords are gathered by 64-bit addresses",
            );
        }
        Message::ByteScattered { .. } if is_stateless => findings.require(
            messages.has_stateless_byte_scatter,
            rule::STATELESS,
            "stateless bytes are not scattered by 32-bit addresses",
        ),
        Message::Untyped { .. } | Message::Atomic { .. } if is_stateless => findings.require(
            messages.has_stateless_untyped,
            rule::STATELESS,
            "untyped messages and atomics are not stateless",
        ),
        _ => {}
    }
}
