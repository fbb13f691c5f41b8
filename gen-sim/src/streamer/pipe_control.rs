//! PIPE_CONTROL: stalls, flushes, invalidations and the writes that follow them.

use gen_commands::pipeline::{PipeControl, PostSync};

use super::Streamer;
use crate::base::watch::ReadOnlyCache;
use crate::base::{Outcome, Rule, require};

impl Streamer<'_> {
    pub(super) fn pipe_control(&mut self, control: PipeControl) -> Outcome {
        self.check_stall(&control)?;
        // Invalidation happens at once, so a running walker can fill the caches again.
        if control.invalidate_constants {
            self.maintenance.invalidated[ReadOnlyCache::Constant as usize] = self.ended;
        }
        if control.invalidate_textures {
            self.maintenance.invalidated[ReadOnlyCache::Texture as usize] = self.ended;
        }
        if control.invalidate_state || control.invalidate_textures {
            self.state_is_cached = !self.running.is_empty();
            self.state_is_stale = false;
        }
        if control.stall {
            self.stall()?;
        }
        if control.flush_data {
            self.maintenance.flushed = self.ended;
        }
        let value = match control.post_sync {
            PostSync::NONE => return Ok(()),
            PostSync::VALUE => control.value,
            PostSync::TIMESTAMP => self.timestamp(),
            // No pixels are ever drawn.
            _ => 0,
        };
        let is_aligned = control.address.is_multiple_of(8);
        require!(is_aligned, Rule::PipeControl, "a post-sync write is qword-aligned");
        self.store(control.address, &value.to_le_bytes())
    }

    /// Where a PIPE_CONTROL must have a CS stall, and what must come with one.
    fn check_stall(&mut self, control: &PipeControl) -> Outcome {
        let rules = &self.family.flushes;
        let writes = control.post_sync != PostSync::NONE;
        let flushes = writes
            || control.flush_data
            || control.flush_depth
            || control.flush_render_target
            || control.depth_stall;
        let needs_companion = rules.stall_needs_companion && !rules.survives_bare_stall;
        require!(
            !(needs_companion && control.stall) || flushes || control.scoreboard_stall,
            Rule::PipeControl,
            "a CS stall comes with a flush, another stall or a post-sync write"
        );
        self.controls_without_stall =
            if control.stall { 0 } else { self.controls_without_stall + u32::from(flushes) };
        require!(
            !rules.needs_every_fourth_stall || self.controls_without_stall < 4,
            Rule::PipeControl,
            "every fourth PIPE_CONTROL has a CS stall"
        );
        require!(
            control.depth_stall || !(rules.depth_flush_needs_depth_stall && control.flush_depth),
            Rule::PipeControl,
            "a depth flush comes with a depth stall"
        );
        if !self.image.is_gpgpu {
            return Ok(());
        }
        require!(
            control.stall || !(rules.flush_needs_stall && flushes),
            Rule::PipeControl,
            "a flush or a post-sync write needs a CS stall"
        );
        require!(
            control.stall
                || !(rules.texture_invalidation_needs_stall && control.invalidate_textures),
            Rule::PipeControl,
            "texture invalidation needs a CS stall"
        );
        require!(
            !(rules.needs_stall_before_write && writes) || self.running.is_empty(),
            Rule::PipeControl,
            "a separate PIPE_CONTROL with CS stall comes between a walker and a post-sync write"
        );
        Ok(())
    }

    pub(super) fn require_drained(&self, rule: Rule, change: &str) -> Outcome {
        let drained = self.running.is_empty() && self.maintenance.flushed == self.ended;
        require!(drained, rule, "a CS stall and a DC flush come between a walker and {change}");
        Ok(())
    }
}
