//! The PIPE_CONTROLs that the driver sends.

use gen_commands::pipeline::PipeControl;
use gen_device::Family;

/// Every one stalls, which meets all the rules that ask for a stall.
pub const STALL: PipeControl = PipeControl { stall: true, ..PipeControl::ZERO };
/// Waits for earlier walkers, and makes their writes visible.
pub const DRAIN: PipeControl = PipeControl { flush_data: true, ..STALL };
pub const FLUSH_ALL: PipeControl =
    PipeControl { flush_depth: true, flush_render_target: true, ..DRAIN };
pub const INVALIDATE_DATA: PipeControl =
    PipeControl { invalidate_constants: true, invalidate_textures: true, ..STALL };
pub const INVALIDATE_ALL: PipeControl =
    PipeControl { invalidate_state: true, invalidate_instructions: true, ..INVALIDATE_DATA };

/// Adds the flushes that a family needs with one of those.
#[inline(always)]
pub fn completed(family: &Family, mut control: PipeControl) -> PipeControl {
    control.flush_data |= family.flushes.stall_needs_companion;
    // There typed writes pass through the render cache.
    control.flush_render_target |= control.flush_data && family.messages.needs_render_cache_fence;
    control.flush_port = control.flush_data && family.flushes.has_port_flush;
    control.depth_stall = control.flush_depth && family.flushes.depth_flush_needs_depth_stall;
    control
}
