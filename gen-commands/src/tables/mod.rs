//! The layout of every structure in each encoding.

mod gen11;
mod gen12;
mod gen7;
mod gen75;
mod gen8;
mod gen9;

use gen_device::Encoding;

use crate::model::{Declared, Field};
use crate::structures::{media::*, pipeline::*, registers::*, state::*, streamer::*};

/// Calls `user` with an encoding's table. Each arm has its own copy of an inlined `user`, in which
/// the positions are constants.
#[inline(always)]
pub fn with_table<R>(encoding: Encoding, user: impl FnOnce(&'static Table) -> R) -> R {
    match encoding {
        Encoding::Gen7 => user(&gen7::GEN7),
        Encoding::Gen75 => user(&gen75::GEN75),
        Encoding::Gen8 => user(&gen8::GEN8),
        Encoding::Gen9 => user(&gen9::GEN9),
        Encoding::Gen11 => user(&gen11::GEN11),
        Encoding::Gen12 => user(&gen12::GEN12),
    }
}

/// A structure that the tables describe.
pub trait Tabled: Declared {
    fn layout(table: &Table) -> &Self::Layout;
}

/// A test of any structure.
#[cfg(test)]
pub trait Check {
    fn run<S: Tabled + PartialEq + std::fmt::Debug>(&mut self, encoding: Encoding);
}

macro_rules! table {
    ($($entry:ident: $structure:ident,)*) => {
        pub struct Table {
            $($entry: <$structure as Field>::Layout,)*
        }

        $(impl Tabled for $structure {
            #[inline(always)]
            fn layout(table: &Table) -> &Self::Layout {
                &table.$entry
            }
        })*

        #[cfg(test)]
        pub fn check_each_structure(encoding: Encoding, check: &mut impl Check) {
            $(check.run::<$structure>(encoding);)*
        }
    };
}

table! {
    noop: Noop,
    user_interrupt: UserInterrupt,
    arbitration_check: ArbitrationCheck,
    arbitration_on_off: ArbitrationOnOff,
    batch_end: BatchEnd,
    predicate: Predicate,
    math: Math,
    alu_instruction: AluInstruction,
    semaphore_wait: SemaphoreWait,
    store_immediate: StoreImmediate,
    data: Data,
    load_register_immediate: LoadRegisterImmediate,
    register_write: RegisterWrite,
    store_register: StoreRegister,
    load_register: LoadRegister,
    copy_register: CopyRegister,
    copy_memory: CopyMemory,
    batch_start: BatchStart,

    base_address: BaseAddress,
    system_routine: SystemRoutine,
    save_area: SaveArea,
    compute_mode: ComputeMode,
    vertex_statistics: VertexStatistics,
    pipeline_select: PipelineSelect,
    color_calculator: ColorCalculator,
    binding_pool: BindingPool,
    render_state: RenderState,
    pipe_control: PipeControl,
    primitive: Primitive,

    front_end: FrontEnd,
    load_constants: LoadConstants,
    load_descriptors: LoadDescriptors,
    media_flush: MediaFlush,
    walker: Walker,

    descriptor: Descriptor,
    binding_entry: BindingEntry,
    surface: SurfaceState,
    sampler: SamplerState,
    border_color: BorderColor,
    integer_border_color: IntegerBorderColor,

    predicate_result: PredicateResult,
    preemption_control: PreemptionControl,
    binding_pool_mode: BindingPoolMode,
    l3_partition: L3Partition,
    barrier_mode: BarrierMode,
    l3_queues: L3Queues,
    l3_ways: L3Ways,
    l3_read_only_ways: L3ReadOnlyWays,
    l3_atomics: L3Atomics,
    l3_shortcut: L3Shortcut,
    sampler_mode: SamplerMode,
    debug_control: DebugControl,
    row_control: RowControl,
    row_atomics: RowAtomics,
}
