//! A kernel's machine code, and what a thread expects to find when it starts.
//!
//! A thread's registers start as r0 (the hardware's header), then one register (at SIMD32, two) of
//! 16-bit local ids for each of [`Code::local_id_dimensions`], then the cross-thread block.

use crate::Description;
use crate::lines::{LineTable, Location};
use gen_device::Family;
use serde::{Deserialize, Serialize};

/// The size of a general register.
pub const REGISTER_BYTES: u32 = 32;

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u32 = 256;

/// What the address of a buffer's surface is a multiple of.
pub const SURFACE_ALIGNMENT: u32 = 4;

/// The high halves of local and private addresses. No GPU address has either.
pub const LOCAL_TAG: u32 = 0x2000_0000;
pub const PRIVATE_TAG: u32 = 0x4000_0000;

/// Whether a pointer argument may be anywhere in its allocation. Where the application cannot learn
/// an address, each argument is the start of a surface.
pub fn takes_inner_pointers(family: &Family) -> bool {
    family.has_private_address_space
}

/// A value that the runtime writes into the cross-thread block. Dimensions count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    /// Bytes of a by-value argument, from `offset` on. A sampler is its 32 `CLK_` bits.
    Argument {
        index: u16,
        offset: u32,
    },
    /// The 64-bit GPU address of a surface, or the value of a pointer argument.
    Address(Surface),
    /// How far into its surface a pointer argument lies. For code without this input, the surface
    /// starts at the pointer.
    SurfaceOffset {
        index: u16,
    },
    /// Where a `__local` pointer argument's memory starts: past [`Code::local_bytes`], and
    /// aligned as its [`ArgumentKind::Local`](crate::ArgumentKind::Local) asks.
    LocalOffset {
        index: u16,
    },
    WorkDimensions,
    GlobalOffset(u8),
    GlobalSize(u8),
    /// The size of this walker's groups.
    LocalSize(u8),
    /// The local size that the application asked for, which a last, partial group falls short of.
    EnqueuedLocalSize(u8),
    GroupCount(u8),
    /// A group's [`Code::large_private_bytes`] lie at this offset in the private surface, plus each
    /// of its ids times that axis's stride, modulo 2^32.
    PrivateStart,
    PrivateStride(u8),
    /// An image argument's width, height, or its depth or array size. An absent one is 1.
    ImageSize {
        index: u16,
        axis: u8,
    },
    /// An image argument's `CLK_` channel type.
    ChannelType {
        index: u16,
    },
    /// An image argument's `CLK_` channel order.
    ChannelOrder {
        index: u16,
    },
    /// How many levels an image argument has.
    ImageLevels {
        index: u16,
    },
    /// The number by which the driver knows whose records it finds in the mailbox.
    Sender,
    /// What probes tell of the memory that a pointer argument points into.
    Extent {
        index: u16,
        part: Extent,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Extent {
    BytesBefore,
    BytesAfter,
    /// 1 for a buffer with `CL_MEM_READ_ONLY`.
    IsReadOnly,
}

impl Extent {
    pub fn name(self) -> &'static str {
        match self {
            Extent::BytesBefore => "before",
            Extent::BytesAfter => "after",
            Extent::IsReadOnly => "read_only",
        }
    }

    pub fn from_name(name: &str) -> Option<Extent> {
        let all = [Extent::BytesBefore, Extent::BytesAfter, Extent::IsReadOnly];
        all.into_iter().find(|part| part.name() == name)
    }
}

/// The place of one input. All but `Argument` and `Address` are 32-bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub input: Input,
    /// From the start of the cross-thread block.
    pub offset: u32,
    pub bytes: u32,
}

/// Memory that the code reaches through the binding table: a raw buffer whose base is 4-byte
/// aligned and whose size is below 4 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Surface {
    /// The buffer or image argument with this index.
    Argument(u16),
    /// The program's [`Constants`](crate::Constants).
    Constants,
    /// Private memory: [`Code::private_bytes_per_lane`] times the SIMD width, for each of the
    /// GPU's thread slots. Then [`Code::large_private_bytes`] for each work-item of the walker.
    Private,
    /// The launch's [`printf`](crate::printf) buffer.
    Printf,
    /// The image argument with this index, as media block messages want it: its width counts dwords.
    Blocks(u16),
    /// All of a GPU's addresses, where they have fewer than 32 bits.
    AddressSpace,
    /// Where the launch [enqueues](crate::enqueue) others. It is reached only by its address.
    Mailbox,
    /// Where [probes](crate::probes) go. It has no bytes.
    Probe,
}

/// An entry of a kernel's sampler table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sampler {
    /// The sampler argument with this index.
    Argument(u16),
    /// One that the source declares, as its `CLK_` bits.
    Constant(u32),
}

/// An integer input, and the bytes of it that a kernel reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    pub input: Input,
    pub bytes: u32,
}

/// The value that a setting has in each launch of a variant.
pub type Fact = (Setting, u64);

/// What variants of a kernel are made from. Every choice that shows in its results has been made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Template {
    /// Gen IR, as text.
    pub ir: String,
    /// What a variant may take to be constant. The three sides of the local size come first.
    pub settings: Vec<Setting>,
    /// The kernel's results may depend on the SIMD width.
    pub shows_width: bool,
    /// Of each instruction in turn, or empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Location>,
}

/// A compiled kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    /// Without the padding that instruction prefetch needs.
    #[serde(skip)]
    pub instructions: Vec<u8>,
    /// Lanes per thread.
    pub simd: u32,
    /// How many of the X, Y and Z local ids the payload holds; at least 1.
    pub local_id_dimensions: u32,
    /// A multiple of [`REGISTER_BYTES`], possibly 0.
    pub cross_thread_bytes: u32,
    pub fields: Vec<Field>,
    /// The binding table, in order. A buffer argument that is not here may still be reached by
    /// its address, so every buffer argument must be resident.
    pub surfaces: Vec<Surface>,
    pub samplers: Vec<Sampler>,
    /// Local memory that the kernel itself declares, from offset 0.
    pub local_bytes: u32,
    pub private_bytes_per_lane: u32,
    /// A work-item's variables, if they are too large to have a place in each thread slot.
    #[serde(default)]
    pub large_private_bytes: u32,
    /// Room for spilled registers, before rounding to a size that the hardware can express.
    pub scratch_bytes_per_thread: u32,
    pub uses_barrier: bool,
    /// It works mostly on images, and does not mind which work-items share a thread.
    #[serde(default)]
    pub prefers_squares: bool,
    /// Some access goes by address, and so may reach memory that no argument points into.
    #[serde(default)]
    pub follows_addresses: bool,
    /// The surfaces that it writes, unless it writes by address too.
    #[serde(default)]
    pub written: Option<Vec<Surface>>,
    /// Absent if the kernel is not to be specialised.
    #[serde(default)]
    pub template: Option<Template>,
    pub statistics: Statistics,
    /// Empty without `-g`.
    #[serde(default)]
    pub lines: LineTable,
    #[serde(default, skip_serializing_if = "Description::is_empty")]
    pub description: Description,
}

impl Code {
    pub fn reaches(&self, surface: Surface) -> bool {
        self.surfaces.contains(&surface)
            || self.fields.iter().any(|field| field.input == Input::Address(surface))
    }

    pub fn may_write(&self, surface: Surface) -> bool {
        self.written.as_ref().is_none_or(|written| written.contains(&surface))
    }

    /// A work-item's private memory of both kinds.
    pub fn private_bytes(&self) -> u32 {
        self.private_bytes_per_lane.saturating_add(self.large_private_bytes)
    }
}

/// Static counts that describe the code's quality.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    pub instructions: u32,
    pub registers: u32,
    /// Messages that write registers to scratch.
    pub spills: u32,
    /// Messages that read them back.
    pub fills: u32,
    pub software_masks: bool,
    #[serde(default)]
    pub subroutines: u32,
}
