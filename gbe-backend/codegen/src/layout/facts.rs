//! What is known of a function whose blocks are in their final order.

use crate::analysis::{frontier::Frontiers, uniformity::Uniformity};
use crate::ir::{Function, VerifyError};
use std::fmt::{self, Display, Formatter};

pub struct Layout {
    pub loop_depths: Vec<u32>,
    pub uniformity: Uniformity,
    pub frontiers: Frontiers,
}

impl Layout {
    /// Checks what emission counts on.
    pub fn verify(&self, function: &Function) -> Result<(), VerifyError> {
        for id in function.block_ids() {
            let block = &function[id];
            let is_last = id.index() + 1 == function.blocks.len();
            let problem = if is_last != block.successors().next().is_none() {
                "the last block, and no other, returns"
            } else if block.successors().filter(|&target| target <= id).count() > 1 {
                "both edges lead back"
            } else if self.frontiers.waiting(id).first().is_some_and(|&nearest| nearest <= id) {
                "lanes wait at an earlier block"
            } else {
                continue;
            };
            return Err(VerifyError { block: id, text: block.terminator.to_string(), problem });
        }
        Ok(())
    }

    /// The facts, as comments to follow the function's text.
    pub fn comments(&self, function: &Function) -> impl Display {
        fmt::from_fn(move |f| {
            let values = function.blocks.iter().flat_map(|block| block.definitions());
            write_list(f, "uniform", values.filter(|&value| self.uniformity.is_uniform(value)))?;
            for id in function.block_ids() {
                let heading = format!("while {id} runs, lanes may wait at");
                write_list(f, &heading, self.frontiers.waiting(id))?;
            }
            write_list(f, "after soft-masked barriers", self.frontiers.resumptions())
        })
    }
}

/// Writes nothing for an empty list.
fn write_list(
    f: &mut Formatter<'_>,
    heading: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> fmt::Result {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { Ok(()) } else { writeln!(f, "; {heading}: {}", items.join(", ")) }
}
