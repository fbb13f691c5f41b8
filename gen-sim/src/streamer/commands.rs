//! The render engine's commands: their headers, and the fields that a dump shows.

use std::fmt::{self, Display};

use gen_device::Encoding;

use super::narrow;
use crate::base::field;

/// A field's name, its dword, and its highest and lowest bit.
type Field = (&'static str, usize, u32, u32);

macro_rules! commands {
    ($($kind:ident $header:literal $name:literal $least:literal $fields:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($kind,)* }

        /// The high half of the header, the name, the fewest dwords on Gen8, and the fields.
        const COMMANDS: &[(Kind, u32, &str, usize, &[Field])] =
            &[$((Kind::$kind, $header, $name, $least, &$fields),)*];
    };
}

commands! {
    Noop 0x0000 "MI_NOOP" 1 [],
    UserInterrupt 0x0100 "MI_USER_INTERRUPT" 1 [],
    ArbitrationCheck 0x0280 "MI_ARB_CHECK" 1 [],
    ArbitrationOnOff 0x0400 "MI_ARB_ON_OFF" 1 [],
    BatchEnd 0x0500 "MI_BATCH_BUFFER_END" 1 [],
    Predicate 0x0600 "MI_PREDICATE" 1 [
        ("load", 0, 7, 6), ("combine", 0, 4, 3), ("compare", 0, 1, 0),
    ],
    Math 0x0d00 "MI_MATH" 2 [],
    SemaphoreWait 0x0e00 "MI_SEMAPHORE_WAIT" 4 [("compare", 0, 14, 12), ("value", 1, 31, 0)],
    StoreImmediate 0x1000 "MI_STORE_DATA_IMM" 4 [("value", 3, 31, 0)],
    LoadRegisterImmediate 0x1100 "MI_LOAD_REGISTER_IMM" 3 [
        ("register", 1, 22, 0), ("value", 2, 31, 0),
    ],
    StoreRegister 0x1200 "MI_STORE_REGISTER_MEM" 4 [("register", 1, 22, 0)],
    LoadRegister 0x1480 "MI_LOAD_REGISTER_MEM" 4 [("register", 1, 22, 0)],
    CopyRegister 0x1500 "MI_LOAD_REGISTER_REG" 3 [("from", 1, 22, 0), ("to", 2, 22, 0)],
    CopyMemory 0x1700 "MI_COPY_MEM_MEM" 5 [],
    BatchStart 0x1880 "MI_BATCH_BUFFER_START" 3 [("second level", 0, 22, 22)],
    BaseAddress 0x6101 "STATE_BASE_ADDRESS" 16 [],
    SystemRoutine 0x6102 "STATE_SIP" 3 [],
    SaveArea 0x6104 "GPGPU_CSR_BASE_ADDRESS" 3 [],
    VertexStatistics 0x680b "3DSTATE_VF_STATISTICS" 1 [],
    PipelineSelect 0x6904 "PIPELINE_SELECT" 1 [("pipeline", 0, 1, 0), ("mask", 0, 15, 8)],
    FrontEnd 0x7000 "MEDIA_VFE_STATE" 9 [
        ("scratch size", 1, 3, 0), ("scratch offset in KiB", 1, 31, 10),
        ("threads - 1", 3, 31, 16), ("URB entries", 3, 15, 8), ("CURBE registers", 5, 15, 0),
    ],
    LoadConstants 0x7001 "MEDIA_CURBE_LOAD" 4 [("bytes", 2, 16, 0), ("offset", 3, 31, 0)],
    LoadDescriptors 0x7002 "MEDIA_INTERFACE_DESCRIPTOR_LOAD" 4 [
        ("bytes", 2, 16, 0), ("offset", 3, 31, 0),
    ],
    MediaFlush 0x7004 "MEDIA_STATE_FLUSH" 2 [],
    Walker 0x7105 "GPGPU_WALKER" 15 [
        ("descriptor", 1, 5, 0), ("indirect bytes", 2, 16, 0), ("indirect offset", 3, 31, 0),
        ("log2 SIMD - 3", 4, 31, 30), ("threads - 1", 4, 5, 0), ("first X", 5, 31, 0),
        ("end X", 7, 31, 0), ("first Y", 8, 31, 0), ("end Y", 10, 31, 0), ("first Z", 11, 31, 0),
        ("end Z", 12, 31, 0), ("right mask", 13, 31, 0),
    ],
    ColorCalculator 0x780e "3DSTATE_CC_STATE_POINTERS" 2 [("valid", 1, 0, 0)],
    RenderState 0x7800 "3DSTATE" 2 [("opcode", 0, 31, 16)],
    BindingPool 0x7919 "3DSTATE_BINDING_TABLE_POOL_ALLOC" 3 [("enable", 1, 11, 11)],
    Primitive 0x7b00 "3DPRIMITIVE" 7 [("vertices", 2, 31, 0)],
    PipeControl 0x7a00 "PIPE_CONTROL" 6 [
        ("CS stall", 1, 20, 20), ("DC flush", 1, 5, 5), ("invalidate state", 1, 2, 2),
        ("constants", 1, 3, 3), ("textures", 1, 10, 10), ("instructions", 1, 11, 11),
        ("post-sync", 1, 15, 14),
    ],
}

/// Identifies a header, and gives the command's length in dwords if that is enough for its kind.
pub fn identify(encoding: Encoding, header: u32) -> Option<(Kind, usize)> {
    let is_memory_interface = header >> 29 == 0;
    let code = if is_memory_interface { header >> 16 & 0x1f80 } else { header >> 16 };
    let known = COMMANDS.iter().find(|command| command.1 == code);
    // State of the 3D pipeline is accepted and has no effect, since nothing can be drawn.
    let render_state =
        || matches!(code >> 8, 0x78 | 0x79).then_some(&COMMANDS[Kind::RenderState as usize]);
    let &(kind, _, _, least, _) = known.or_else(render_state)?;
    let length = match kind {
        _ if least == 1 => 1,
        Kind::StoreImmediate => field(header, 9, 0) as usize + 2,
        _ => field(header, 7, 0) as usize + 2,
    };
    let is_whole = match (kind, narrow::layout(kind).filter(|_| encoding < Encoding::Gen8)) {
        (Kind::SemaphoreWait | Kind::CopyMemory, _) if encoding < Encoding::Gen8 => false,
        (Kind::Math | Kind::CopyRegister, _) if encoding < Encoding::Gen75 => false,
        (Kind::BaseAddress, _) if encoding >= Encoding::Gen9 => length >= least + 3,
        (_, Some((exact, _))) => length == exact,
        _ => length >= least,
    };
    is_whole.then_some((kind, length))
}

pub fn name(kind: Kind) -> &'static str {
    COMMANDS[kind as usize].2
}

/// A command in a batch.
#[derive(Clone, Copy)]
pub struct Located {
    pub kind: Kind,
    pub address: u64,
}

impl Display for Located {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:#014x}: {}", self.address, name(self.kind))
    }
}

/// The command's lines in a dump. `dwords` is `raw` in the layout of Gen8.
pub fn describe(command: Located, raw: &[u32], dwords: &[u32]) -> String {
    let fields: Vec<_> = (COMMANDS[command.kind as usize].4.iter())
        .map(|&(name, dword, high, low)| {
            format!(" {name} = {:#x}", field(dwords[dword], high, low))
        })
        .collect();
    let raw: Vec<_> = raw.iter().map(|dword| format!("{dword:08x}")).collect();
    format!("{command}{}\n    {}\n", fields.join(","), raw.join(" "))
}
