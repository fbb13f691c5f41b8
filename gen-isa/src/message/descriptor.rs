//! The two dwords that describe a message. Fields follow Mesa's `brw_eu.h` and Intel's decoder.

use gen_device::Encoding;

use super::codes::{
    BARRIER, COMMITTED_FENCE, CONSTANT_CACHE, DATA_CACHE_0, DATA_CACHE_1, GATEWAY, KEEP_URB,
    RENDER_CACHE, SAMPLER, SAMPLER_FLUSH, SCRATCH, SPAWNER, port0, port1,
};
use super::dialect::from_native;
use super::{
    AtomicOp, Direction, LOCAL_MEMORY_INDEX, Message, STATELESS_INDEX,
    STATELESS_NON_COHERENT_INDEX, SampleKind, Space,
};
use Direction::{Read, Write};

/// Descriptors that name no message of the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown message {descriptor:#010x} to shared function {function}")]
pub struct UnknownMessage {
    pub function: u32,
    pub descriptor: u32,
}

/// A message with a value for which its descriptors have no room, or no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no descriptor can hold {0:?}")]
pub struct UnfitMessage(pub Descriptor);

/// A message with its lengths, in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Descriptor {
    pub message: Message,
    /// The payload's first register is a header.
    pub header: bool,
    pub payload: u8,
    /// The second payload of a split send, which continues the first.
    pub split_payload: u8,
    pub response: u8,
}

impl Descriptor {
    /// The usual form: a header only where one is required, and one payload. Image messages get
    /// four coordinates; other lengths that the sender chooses are 0.
    pub fn new(message: Message) -> Self {
        let shape = message.shape();
        let four = if let Message::Sample { lanes, .. } = message { lanes / 2 } else { 4 };
        let addresses = u8::from(shape.needs_header) + shape.addresses.unwrap_or(four);
        Self {
            message,
            header: shape.needs_header,
            payload: addresses + shape.data.unwrap_or(0),
            split_payload: 0,
            response: shape.response.unwrap_or(if shape.needs_header { 0 } else { four }),
        }
    }

    /// The usual form for a split send, which has the data in its second payload.
    pub fn split(message: Message) -> Self {
        let whole = Self::new(message);
        let data = message.shape().data.unwrap_or(0);
        Self { payload: whole.payload - data, split_payload: data, ..whole }
    }

    /// Reads descriptors as a generation's threads hold them in registers.
    pub fn decode_native(
        encoding: Encoding,
        descriptor: u32,
        extended: u32,
    ) -> Result<Self, UnknownMessage> {
        let unknown = UnknownMessage { function: extended & 0xf, descriptor };
        let (descriptor, extended) =
            from_native(encoding, (descriptor, extended)).ok_or(unknown)?;
        Self::decode(descriptor, extended)
    }

    /// The descriptor and the extended descriptor. They are read back, since a value that does not
    /// fit its field makes them another message's.
    pub fn encode(self) -> Result<(u32, u32), UnfitMessage> {
        let (function, control) = encode_message(self.message).ok_or(UnfitMessage(self))?;
        let lengths = u32::from(self.payload) << 25
            | u32::from(self.response) << 20
            | u32::from(self.header) << 19;
        let descriptor = lengths | control;
        let extended = u32::from(self.split_payload) << 6 | function;
        if Self::decode(descriptor, extended) != Ok(self) {
            return Err(UnfitMessage(self));
        }
        Ok((descriptor, extended))
    }

    pub fn decode(descriptor: u32, extended: u32) -> Result<Self, UnknownMessage> {
        let function = extended & 0xf;
        Ok(Self {
            message: decode_message(function, descriptor)
                .ok_or(UnknownMessage { function, descriptor })?,
            header: descriptor >> 19 & 1 != 0,
            payload: (descriptor >> 25 & 0xf) as u8,
            split_payload: (extended >> 6 & 0xf) as u8,
            response: (descriptor >> 20 & 0x1f) as u8,
        })
    }
}

/// A data-port message in `space`, whose type is `a32` on `port` or else `a64`.
fn port(space: Space, port: u32, a32: u32, a64: u32, control: u32) -> (u32, u32) {
    let (function, kind, index) = match space {
        Space::Surface(index) => (port, a32, index),
        Space::Constant(index) => (CONSTANT_CACHE, a32, index),
        Space::A64 { coherent: true } => (DATA_CACHE_1, a64, STATELESS_INDEX),
        Space::A64 { coherent: false } => (DATA_CACHE_1, a64, STATELESS_NON_COHERENT_INDEX),
    };
    (function, kind << 14 | control << 8 | u32::from(index))
}

/// The shared function, and the descriptor without its lengths.
fn encode_message(message: Message) -> Option<(u32, u32)> {
    let is_a64 = |space: Space| space.address_bytes() == 8;
    let image =
        |surface, kind, control| port(Space::Surface(surface), DATA_CACHE_1, kind, 0, control);
    let disabled = |channels: u8| u32::from(!channels & 0xf);
    Some(match message {
        Message::Untyped { direction, space, lanes, channels } => {
            let control = if lanes == 16 { 0x10 } else { 0x20 } | disabled(channels);
            let way = direction as usize;
            port(space, DATA_CACHE_1, port1::UNTYPED[way], port1::A64_UNTYPED[way], control)
        }
        Message::ByteScattered { direction, space, lanes, bytes } => {
            let wide = u32::from(lanes == 16) << if is_a64(space) { 4 } else { 0 };
            let control = wide | bytes.checked_ilog2()? << 2;
            let way = direction as usize;
            port(space, DATA_CACHE_0, port0::BYTES[way], port1::A64_SCATTERED[way], control)
        }
        Message::Scattered { direction, space, lanes, bytes, count } => {
            let wide = u32::from(lanes == 16);
            let form = if is_a64(space) { wide << 4 | u32::from(bytes / 4) } else { 2 | wide };
            let control = form | count.checked_ilog2()? << 2;
            let way = direction as usize;
            port(space, DATA_CACHE_0, port0::DWORDS[way], port1::A64_SCATTERED[way], control)
        }
        Message::Atomic { op, space, lanes, bytes, returns } => {
            let size = if is_a64(space) { bytes == 8 } else { lanes == 8 };
            let control = u32::from(returns) << 5 | u32::from(size) << 4 | op as u32 & 0xf;
            let float = usize::from(op.is_float());
            port(space, DATA_CACHE_1, port1::ATOMIC[float], port1::A64_ATOMIC[float], control)
        }
        Message::Block { direction, space, bytes, aligned } => {
            let control = match bytes {
                256 => 3 << 3 | 4,
                _ => {
                    let size = if bytes == 16 { 0 } else { (bytes / 8).checked_ilog2()? };
                    u32::from(is_a64(space) && !aligned) << 3 | size
                }
            };
            let way = direction as usize;
            let kind = if aligned { port0::BLOCK[way] } else { port0::UNALIGNED_BLOCK_READ };
            port(space, DATA_CACHE_0, kind, port1::A64_BLOCK[way], control)
        }
        Message::Scratch { direction, offset, registers } => {
            let size = registers.checked_ilog2()?;
            let control = (direction as u32) << 17 | size << 12 | u32::from(offset);
            (DATA_CACHE_0, SCRATCH | control)
        }
        Message::Typed { direction, surface, channels, high_lanes } => {
            let control = 0x10 << u32::from(high_lanes) | disabled(channels);
            image(surface, port1::TYPED[direction as usize], control)
        }
        Message::TypedAtomic { op, surface, high_lanes, returns } => {
            let control = u32::from(returns) << 5 | u32::from(high_lanes) << 4 | op as u32;
            image(surface, port1::TYPED_ATOMIC, control)
        }
        Message::MediaBlock { direction, surface } => {
            image(surface, port1::MEDIA_BLOCK[direction as usize], 0)
        }
        Message::Sample { kind, surface, sampler, lanes, returns_halves } => {
            let form = u32::from(returns_halves) << 30 | u32::from(lanes / 8) << 17;
            (SAMPLER, form | (kind as u32) << 12 | u32::from(sampler) << 8 | u32::from(surface))
        }
        Message::Fence { commit, flushes } => {
            (DATA_CACHE_0, port0::FENCE << 14 | u32::from(commit) << 13 | u32::from(flushes) << 8)
        }
        Message::LocalFence => (DATA_CACHE_0, COMMITTED_FENCE | u32::from(LOCAL_MEMORY_INDEX)),
        Message::RenderFence => (RENDER_CACHE, COMMITTED_FENCE),
        Message::SamplerFlush => (SAMPLER, SAMPLER_FLUSH),
        Message::Barrier => (GATEWAY, BARRIER),
        Message::EndOfThread => (SPAWNER, KEEP_URB),
    })
}

fn decode_message(function: u32, descriptor: u32) -> Option<Message> {
    let index = descriptor as u8;
    let kind = descriptor >> 14 & 0x1f;
    let control = (descriptor >> 8 & 0x3f) as u8;
    match function {
        GATEWAY => (descriptor & 7 == BARRIER).then_some(Message::Barrier),
        SPAWNER => (descriptor & 1 == 0).then_some(Message::EndOfThread),
        SAMPLER if descriptor & SAMPLER_FLUSH == SAMPLER_FLUSH => Some(Message::SamplerFlush),
        SAMPLER => Some(Message::Sample {
            kind: SampleKind::from_code(descriptor >> 12 & 0x1f)?,
            surface: index,
            sampler: control & 0xf,
            lanes: [Some(4), Some(8), Some(16), None][(descriptor >> 17 & 3) as usize]?,
            returns_halves: descriptor >> 30 & 1 != 0,
        }),
        DATA_CACHE_0 if descriptor & SCRATCH != 0 => Some(Message::Scratch {
            direction: if descriptor >> 17 & 1 == 0 { Read } else { Write },
            offset: (descriptor & 0xfff) as u16,
            registers: 1 << (descriptor >> 12 & 3),
        }),
        DATA_CACHE_0
            if descriptor & 0x7_e0ff == COMMITTED_FENCE | u32::from(LOCAL_MEMORY_INDEX) =>
        {
            Some(Message::LocalFence)
        }
        RENDER_CACHE => (descriptor & 0x7_e000 == COMMITTED_FENCE).then_some(Message::RenderFence),
        DATA_CACHE_0 => decode_port0(kind, control, Space::Surface(index)),
        CONSTANT_CACHE if kind <= port0::DWORDS[0] => {
            decode_port0(kind, control, Space::Constant(index))
        }
        DATA_CACHE_1 => decode_port1(kind, control, index),
        _ => None,
    }
}

fn direction(pair: [u32; 2], kind: u32) -> Option<Direction> {
    pair.iter().position(|&candidate| candidate == kind).map(|way| [Read, Write][way])
}

fn block_bytes(control: u8) -> Option<u16> {
    match control & 7 {
        0 => Some(16),
        size @ 2..=4 => Some(8 << size),
        _ => None,
    }
}

fn decode_port0(kind: u32, control: u8, space: Space) -> Option<Message> {
    let lanes = 8 << (control & 1);
    let size = 1 << (control >> 2 & 3);
    if let Some(direction) = direction(port0::BLOCK, kind) {
        Some(Message::Block { direction, space, bytes: block_bytes(control)?, aligned: true })
    } else if kind == port0::UNALIGNED_BLOCK_READ {
        Some(Message::Block {
            direction: Read,
            space,
            bytes: block_bytes(control)?,
            aligned: false,
        })
    } else if let Some(direction) = direction(port0::BYTES, kind) {
        (size <= 4).then_some(Message::ByteScattered { direction, space, lanes, bytes: size })
    } else if let Some(direction) = direction(port0::DWORDS, kind) {
        Some(Message::Scattered { direction, space, lanes, bytes: 4, count: size })
    } else {
        let fence = Message::Fence { commit: control >> 5 != 0, flushes: control & 0x1f };
        (kind == port0::FENCE).then_some(fence)
    }
}

fn decode_port1(kind: u32, control: u8, surface: u8) -> Option<Message> {
    let a64 = Space::A64 { coherent: surface == STATELESS_INDEX };
    let channels = Some(!control & 0xf).filter(|&channels| channels != 0);
    let bit4 = control >> 4 & 1;
    let returns = control >> 5 != 0;
    let untyped = |direction, space| {
        let lanes = [None, Some(16), Some(8), None][usize::from(control >> 4)]?;
        Some(Message::Untyped { direction, space, lanes, channels: channels? })
    };
    let op = |float: bool| AtomicOp::from_code(u32::from(float) << 4 | u32::from(control & 0xf));
    let is_a64 = [port1::A64_SCATTERED, port1::A64_UNTYPED, port1::A64_BLOCK, port1::A64_ATOMIC]
        .as_flattened()
        .contains(&kind);
    if is_a64 && !matches!(surface, STATELESS_INDEX | STATELESS_NON_COHERENT_INDEX) {
        None
    } else if let Some(direction) = direction(port1::UNTYPED, kind) {
        untyped(direction, Space::Surface(surface))
    } else if let Some(direction) = direction(port1::A64_UNTYPED, kind) {
        untyped(direction, a64)
    } else if let Some(direction) = direction(port1::A64_SCATTERED, kind) {
        let space = a64;
        let lanes = 8 << bit4;
        let size = 1 << (control >> 2 & 3);
        match control & 3 {
            0 => Some(Message::ByteScattered { direction, space, lanes, bytes: size }),
            form @ (1 | 2) => {
                Some(Message::Scattered { direction, space, lanes, bytes: 4 * form, count: size })
            }
            _ => None,
        }
    } else if let Some(direction) = direction(port1::A64_BLOCK, kind) {
        let (bytes, aligned) = match (control >> 3 & 3, control & 7) {
            (form @ (0 | 1), _) => (block_bytes(control)?, form == 0),
            (3, size @ 1..=4) => (16 << size, true),
            _ => return None,
        };
        Some(Message::Block { direction, space: a64, bytes, aligned })
    } else if port1::ATOMIC.contains(&kind) {
        let op = op(kind == port1::ATOMIC[1])?;
        let space = Space::Surface(surface);
        Some(Message::Atomic { op, space, lanes: 16 >> bit4, bytes: 4, returns })
    } else if port1::A64_ATOMIC.contains(&kind) {
        let op = op(kind == port1::A64_ATOMIC[1])?;
        Some(Message::Atomic { op, space: a64, lanes: 8, bytes: 4 << bit4, returns })
    } else if let Some(direction) = direction(port1::TYPED, kind) {
        let high_lanes = [None, Some(false), Some(true), None][usize::from(control >> 4)]?;
        Some(Message::Typed { direction, surface, channels: channels?, high_lanes })
    } else if kind == port1::TYPED_ATOMIC {
        Some(Message::TypedAtomic { op: op(false)?, surface, high_lanes: bit4 != 0, returns })
    } else {
        Some(Message::MediaBlock { direction: direction(port1::MEDIA_BLOCK, kind)?, surface })
    }
}
