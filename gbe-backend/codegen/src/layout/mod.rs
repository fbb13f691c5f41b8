//! The one order in which a thread runs the blocks, and how its lanes part and meet again.

mod order;
pub mod structure;

pub use order::{run, shape_loops};

use crate::analysis::{frontier::Frontiers, uniformity::Uniformity};
use crate::ir::cfg::Cfg;
use structure::Structure;

/// What is known of a function whose blocks are in their final order.
pub struct Layout {
    pub cfg: Cfg,
    pub loop_depths: Vec<u32>,
    pub uniformity: Uniformity,
    pub frontiers: Frontiers,
}

/// How a function's lanes part and meet again.
pub enum Masks {
    Goto,
    Structured(Structure),
    Software,
}

impl Masks {
    pub fn is_software(&self) -> bool {
        matches!(self, Masks::Software)
    }
}
