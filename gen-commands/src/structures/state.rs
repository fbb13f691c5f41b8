//! The structures that commands and messages find in the heaps.

use crate::model::{codes, structures};

structures! {
    /// A kernel, and what its groups need.
    struct Descriptor: DescriptorLayout = ("INTERFACE_DESCRIPTOR_DATA") {
        /// In the instruction heap.
        kernel: u64,
        has_alternate_floats: bool,
        /// Otherwise the hardware flushes denormals, whatever the control register says.
        kernel_sets_denormal_mode: bool,
        /// As the control register has it.
        rounding_mode: u32,
        /// In the dynamic heap.
        sampler_table: u32,
        /// A multiple of 4.
        prefetched_samplers: u32,
        /// In the surface heap, or in the pool.
        binding_table: u32,
        prefetched_bindings: u32,
        /// How many registers of the loaded constants come before the payload.
        skipped_registers: u32,
        /// The part of the payload that each thread has for itself.
        own_registers: u32,
        /// The part that a group's threads share.
        shared_registers: u32,
        threads: u32,
        /// As a [`LocalSizeField`](gen_device::LocalSizeField).
        local_size: u32,
        has_barrier: bool,
    }

    /// An entry of a binding table.
    struct BindingEntry: BindingEntryLayout = ("BINDING_TABLE_STATE") {
        /// In the surface heap.
        surface: u32,
    }

    /// A buffer or an image.
    struct SurfaceState: SurfaceStateLayout = ("RENDER_SURFACE_STATE") {
        kind: SurfaceKind,
        is_array: bool,
        format: SurfaceFormat,
        address: u64,
        cache_policy: u32,
        /// The width, the height, and the depth or the number of layers. A buffer's is
        /// [`SurfaceState::buffer_size`].
        size: [u32; 3],
        /// The bytes of a row, or of a buffer's element.
        pitch: u32,
        /// The rows between slices, or the pixels where lines lie end to end. A multiple of 4.
        slice_pitch: u32,
        /// Without `slice_pitch`: layers leave no room for further levels between them.
        has_tight_layers: bool,
        first_layer: u32,
        /// How many layers or slices can be written.
        written_layers: u32,
        tiling: TileMode,
        /// What the widths and the heights of levels are rounded up to.
        alignment: [Alignment; 2],
        /// The pixel at which the surface starts.
        origin: [u32; 2],
        first_level: u32,
        further_levels: u32,
        /// The first of the small levels that share a tile.
        mip_tail_start: u32,
        /// What red, green, blue and alpha return.
        channels: [Channel; 4],
        /// Each of these is 0 in a plain surface.
        samples_log2: u32,
        tiled_resource_mode: u32,
        auxiliary_mode: u32,
    }

    struct SamplerState: SamplerStateLayout = ("SAMPLER_STATE") {
        is_disabled: bool,
        /// The level is clamped before a filter is chosen, as OpenGL has it.
        clamps_level_first: bool,
        magnify: Filter,
        minify: Filter,
        mip_filter: MipFilter,
        /// In [`SamplerState::STEPS_PER_LEVEL`].
        min_level: u32,
        max_level: u32,
        /// In the dynamic heap.
        border_color: u32,
        is_unnormalized: bool,
        address_modes: [AddressMode; 3],
        address_rounding: AddressRounding,
    }

    struct BorderColor: BorderColorLayout = ("SAMPLER_BORDER_COLOR_STATE") {
        /// Red, green, blue and alpha.
        channels: [u32; 4],
    }

    /// What an integer format sees of it, where a GPU
    /// [keeps that apart](gen_device::Sampling::has_separate_integer_border).
    struct IntegerBorderColor: IntegerBorderColorLayout = ("SAMPLER_BORDER_COLOR_STATE") {
        /// How they hold the channels depends on the format.
        packed: [u32; 4],
    }
}

impl Descriptor {
    pub const MAX_PREFETCHED_BINDINGS: u32 = 31;
    /// A binding table's offset lies below this.
    pub const BINDING_TABLE_REACH: u32 = 64 << 10;
}

impl SurfaceState {
    /// A `mip_tail_start` beyond every level.
    pub const NO_MIP_TAIL: u32 = 15;
    pub const MAX_SLICE_PITCH: u32 = (1 << 17) - 4;

    /// A buffer's last index is spread over the size: 7 bits in the width, 14 in the height, and
    /// the rest in the depth. There must be an element.
    #[inline]
    pub fn buffer_size(elements: u64) -> [u32; 3] {
        let last = elements - 1;
        [last & 0x7f, last >> 7 & 0x3fff, last >> 21]
            .map(|part| u32::try_from(part + 1).unwrap_or(u32::MAX))
    }

    /// The inverse of [`SurfaceState::buffer_size`].
    pub fn buffer_elements(&self) -> u64 {
        let [width, height, depth] = self.size.map(|size| u64::from(size.saturating_sub(1)));
        (depth << 21 | height << 7 | width & 0x7f) + 1
    }
}

impl SamplerState {
    pub const STEPS_PER_LEVEL: u32 = 256;
}

impl IntegerBorderColor {
    pub const ALIGNMENT: u64 = 512;
}

codes! {
    struct SurfaceKind {
        LINE = 0,
        PLANE = 1,
        VOLUME = 2,
        CUBE = 3,
        BUFFER = 4,
        STRUCTURED_BUFFER = 5,
        /// Reads give 0 and writes vanish.
        NULL = 7,
    }

    struct TileMode {
        LINEAR = 0,
        /// Linear too, unless a GPU [has such tiles](gen_device::Sampling::has_w_tiles).
        W = 1,
        X = 2,
        Y = 3,
    }

    struct Alignment {
        TWO = 0,
        FOUR = 1,
        EIGHT = 2,
        SIXTEEN = 3,
    }

    struct Channel {
        ZERO = 0,
        ONE = 1,
        RED = 4,
        GREEN = 5,
        BLUE = 6,
        ALPHA = 7,
    }

    struct Filter {
        NEAREST = 0,
        LINEAR = 1,
    }

    struct MipFilter {
        NONE = 0,
        NEAREST = 1,
        LINEAR = 3,
    }

    /// What lies outside an image.
    struct AddressMode {
        REPEAT = 0,
        MIRROR = 1,
        EDGE = 2,
        CUBE = 3,
        BORDER = 4,
        MIRROR_ONCE = 5,
    }

    /// A bit for each axis when minifying, and one when magnifying.
    struct AddressRounding {
        NONE = 0,
        ALL = 0x3f,
    }

    /// The formats that the driver uses, with the codes of Mesa's `isl.h`.
    struct SurfaceFormat {
        RGBA32_FLOAT = 0x000,
        RGBA32_SINT = 0x001,
        RGBA32_UINT = 0x002,
        RGBA16_UNORM = 0x080,
        RGBA16_SNORM = 0x081,
        RGBA16_SINT = 0x082,
        RGBA16_UINT = 0x083,
        RGBA16_FLOAT = 0x084,
        RG32_FLOAT = 0x085,
        RG32_SINT = 0x086,
        RG32_UINT = 0x087,
        BGRA8_UNORM = 0x0c0,
        BGRA8_SRGB = 0x0c1,
        RGBA8_UNORM = 0x0c7,
        RGBA8_SRGB = 0x0c8,
        RGBA8_SNORM = 0x0c9,
        RGBA8_SINT = 0x0ca,
        RGBA8_UINT = 0x0cb,
        RG16_UNORM = 0x0cc,
        RG16_SNORM = 0x0cd,
        RG16_SINT = 0x0ce,
        RG16_UINT = 0x0cf,
        RG16_FLOAT = 0x0d0,
        R32_SINT = 0x0d6,
        R32_UINT = 0x0d7,
        R32_FLOAT = 0x0d8,
        I32_FLOAT = 0x0e3,
        L32_FLOAT = 0x0e4,
        A32_FLOAT = 0x0e5,
        RG8_UNORM = 0x106,
        RG8_SNORM = 0x107,
        RG8_SINT = 0x108,
        RG8_UINT = 0x109,
        R16_UNORM = 0x10a,
        R16_SNORM = 0x10b,
        R16_SINT = 0x10c,
        R16_UINT = 0x10d,
        R16_FLOAT = 0x10e,
        I16_UNORM = 0x111,
        L16_UNORM = 0x112,
        A16_UNORM = 0x113,
        I16_FLOAT = 0x115,
        L16_FLOAT = 0x116,
        A16_FLOAT = 0x117,
        R8_UNORM = 0x140,
        R8_SNORM = 0x141,
        R8_SINT = 0x142,
        R8_UINT = 0x143,
        A8_UNORM = 0x144,
        I8_UNORM = 0x145,
        L8_UNORM = 0x146,
        YUYV = 0x182,
        VYUY = 0x183,
        YVYU = 0x18f,
        UYVY = 0x190,
        /// Bytes, for untyped messages.
        RAW = 0x1ff,
    }
}

impl Alignment {
    pub const fn pixels(self) -> u32 {
        2 << self.0
    }
}

impl Channel {
    /// Each channel returns itself.
    pub const IDENTITY: [Channel; 4] =
        [Channel::RED, Channel::GREEN, Channel::BLUE, Channel::ALPHA];

    /// Its index in a colour, unless it is a constant.
    pub const fn index(self) -> Option<usize> {
        (self.0 as usize).checked_sub(Channel::RED.0 as usize)
    }
}
