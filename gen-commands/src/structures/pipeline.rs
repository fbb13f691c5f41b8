//! The commands that the render engine's pipelines share, and the few of the 3D pipeline that
//! compute work meets.

use crate::model::{Opcode, codes, commands, group};

commands! {
    /// The bindless heaps of Gen9 and later are left as they are.
    struct BaseAddress: BaseAddressLayout = ("STATE_BASE_ADDRESS", Opcode::render(0, 1, 0x01)) {
        /// Scratch, and stateless accesses.
        general: Heap,
        stateless_cache_policy: u32,
        /// Binding tables and surfaces. It has no limit.
        surface: Heap,
        /// Descriptors, samplers and loaded constants.
        dynamic: Heap,
        /// Walkers' payloads.
        indirect: Heap,
        instruction: Heap,
    }

    struct SystemRoutine: SystemRoutineLayout = ("STATE_SIP", Opcode::render(0, 1, 0x02)) {}

    struct SaveArea: SaveAreaLayout = ("GPGPU_CSR_BASE_ADDRESS", Opcode::render(0, 1, 0x04)) {}

    /// Source: NEO, `hw_cmds_generated_gen12lp.inl`.
    struct ComputeMode: ComputeModeLayout = ("STATE_COMPUTE_MODE", Opcode::render(0, 1, 0x05)) {
        coherence: Coherence,
    }

    struct VertexStatistics: VertexStatisticsLayout =
        ("3DSTATE_VF_STATISTICS", Opcode::render(1, 0, 0x0b)) {}

    struct PipelineSelect: PipelineSelectLayout = ("PIPELINE_SELECT", Opcode::render(1, 1, 0x04)) {
        pipeline: Pipeline,
        /// The bits of `pipeline` that take effect.
        pipeline_mask: PipelineMask,
        gates_media_sampler_clock: bool,
    }

    struct ColorCalculator: ColorCalculatorLayout =
        ("3DSTATE_CC_STATE_POINTERS", Opcode::render(3, 0, 0x0e))
    {
        is_valid: bool,
    }

    struct BindingPool: BindingPoolLayout =
        ("3DSTATE_BINDING_TABLE_POOL_ALLOC", Opcode::render(3, 1, 0x19))
    {
        is_enabled: bool,
        address: u64,
    }

    /// Any other state of the 3D pipeline.
    struct RenderState: RenderStateLayout = ("3DSTATE", Opcode::render(3, 0, 0).and_all_below(25)) {
        opcode: u32,
    }

    struct PipeControl: PipeControlLayout = ("PIPE_CONTROL", Opcode::render(3, 2, 0x00)) {
        /// The streamer waits for earlier work: the "CS stall".
        stall: bool,
        scoreboard_stall: bool,
        depth_stall: bool,
        /// The "DC flush".
        flush_data: bool,
        /// The "HDC pipeline flush".
        flush_port: bool,
        flush_depth: bool,
        flush_render_target: bool,
        invalidate_state: bool,
        invalidate_constants: bool,
        invalidate_textures: bool,
        invalidate_instructions: bool,
        interrupt: bool,
        /// What is written to `address` at the end.
        post_sync: PostSync,
        /// `address` is a register's offset.
        writes_register: bool,
        /// `address` lies in the kernel's status page.
        writes_status_page: bool,
        /// `address` is in the kernel's global table.
        is_global: bool,
        address: u64,
        value: u64,
    }

    struct Primitive: PrimitiveLayout = ("3DPRIMITIVE", Opcode::render(3, 3, 0x00)) {
        vertices: u32,
    }
}

group! {
    /// A range of addresses that offsets in commands and state are relative to.
    struct Heap: HeapLayout {
        sets_base: bool,
        base: u64,
        cache_policy: u32,
        sets_limit: bool,
        /// Its size where a GPU [has heap sizes](gen_device::Commands::has_heap_sizes). Otherwise
        /// the address of its end, or 0 for none.
        limit: u64,
    }
}

impl Heap {
    pub const MAX_LIMIT: u64 = (1 << 32) - 4096;
}

codes! {
    struct Pipeline {
        RENDER = 0,
        MEDIA = 1,
        GPGPU = 2,
    }

    struct PipelineMask {
        NONE = 0,
        ALL = 3,
    }

    /// Whether stateless accesses keep in step with other processors' caches as they happen.
    struct Coherence {
        AS_ASKED = 0,
        NOT_WITH_THE_CPU = 1,
        NONE = 2,
    }

    struct PostSync {
        NONE = 0,
        VALUE = 1,
        DEPTH_COUNT = 2,
        TIMESTAMP = 3,
    }
}
