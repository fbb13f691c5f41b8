//! Commands as a batch holds them: told apart by their headers, and some followed by items.

use gen_device::Encoding;

use crate::model::{Declared, Error, Opcode, Packet};
use crate::structure::{Structure, pack_before};
use crate::structures::{media::*, pipeline::*, streamer::*};

/// A command that ends in one or more items.
pub trait Repeating: Structure {
    type Item: Structure;

    fn pack_with(self, encoding: Encoding, items: &[Self::Item]) -> Result<Packet, Error> {
        let following = items.len() * Self::Item::dwords(encoding);
        if items.is_empty() || Self::dwords(encoding) + following > Packet::MAX_DWORDS {
            return Err(Error::Items { structure: Self::NAME, items: items.len() });
        }
        let mut packet = pack_before(self, encoding, following)?;
        for item in items {
            packet.append(&item.pack(encoding)?);
        }
        Ok(packet)
    }

    /// The items in the dwords of a whole command.
    fn items(encoding: Encoding, dwords: &[u32]) -> impl Iterator<Item = Self::Item> {
        let items = match Self::Item::dwords(encoding) {
            0 => None,
            each => dwords.get(Self::dwords(encoding)..).map(|rest| rest.chunks_exact(each)),
        };
        items.into_iter().flatten().map(move |item| Self::Item::unpack(encoding, item))
    }
}

macro_rules! command_set {
    ($($command:ident $(then $item:ident)?,)*) => {
        /// Which command a header starts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($command,)*
        }

        /// Any command, unpacked but for its [items](Repeating::items).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command {
            $($command($command),)*
        }

        $($(impl Repeating for $command {
            type Item = $item;
        })?)*

        impl Kind {
            const ALL: &[Kind] = &[$(Kind::$command,)*];

            /// As the manuals have it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Kind::$command => $command::NAME,)*
                }
            }

            fn opcode(self) -> Opcode {
                match self {
                    $(Kind::$command => const { $command::OPCODE.unwrap() },)*
                }
            }

            /// Its length without items, or 0 if the encoding lacks it.
            pub fn dwords(self, encoding: Encoding) -> usize {
                match self {
                    $(Kind::$command => $command::dwords(encoding),)*
                }
            }

            /// The length of each of its items, or 0 if it has none.
            pub fn item_dwords(self, encoding: Encoding) -> usize {
                match self {
                    $($(Kind::$command => $item::dwords(encoding),)?)*
                    _ => 0,
                }
            }

            pub fn unpack(self, encoding: Encoding, dwords: &[u32]) -> Command {
                match self {
                    $(Kind::$command => Command::$command($command::unpack(encoding, dwords)),)*
                }
            }

            /// The fields of a command and then those of each item, as [`Structure::describe`]
            /// gives them.
            pub fn describe(self, encoding: Encoding, dwords: &[u32]) -> String {
                let mut parts = Vec::new();
                match self {
                    $(Kind::$command => {
                        parts.push($command::unpack(encoding, dwords).describe(encoding));
                        $(for item in $command::items(encoding, dwords) {
                            parts.push($item::describe(item, encoding));
                        })?
                    })*
                }
                parts.retain(|part| !part.is_empty());
                parts.join("; ")
            }
        }
    };
}

command_set! {
    Noop,
    UserInterrupt,
    ArbitrationCheck,
    ArbitrationOnOff,
    BatchEnd,
    Predicate,
    Math then AluInstruction,
    SemaphoreWait,
    StoreImmediate then Data,
    LoadRegisterImmediate then RegisterWrite,
    StoreRegister,
    LoadRegister,
    CopyRegister,
    CopyMemory,
    BatchStart,

    FrontEnd,
    LoadConstants,
    LoadDescriptors,
    MediaFlush,
    Walker,

    BaseAddress,
    SystemRoutine,
    SaveArea,
    ComputeMode,
    VertexStatistics,
    PipelineSelect,
    PipeControl,
    Primitive,
    ColorCalculator,
    BindingPool,
    // Last, because its opcode covers the two before it.
    RenderState,
}

impl Kind {
    /// The command that a header starts, if the encoding has it.
    pub fn identify(encoding: Encoding, header: u32) -> Option<Kind> {
        let kind = Kind::ALL.iter().copied().find(|kind| kind.opcode().matches(header))?;
        (kind.dwords(encoding) != 0).then_some(kind)
    }

    /// The length that a header of this kind states, in dwords.
    pub fn stated_dwords(self, header: u32) -> usize {
        self.opcode().dwords(header)
    }
}
