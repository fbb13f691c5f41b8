//! Lets the lanes of a divergent branch meet before they join the other side of a uniform one.
//!
//! A block's parameters vary if some lanes can wait there while others arrive. LLVM gives nested
//! branches one join, which would make a loop's counter vary, and its barriers need soft masks.

use crate::analysis::uniformity::Uniformity;
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Edge, Function, Operand, Terminator};
use std::collections::BTreeMap;

/// How many dominators above an edge its divergent branch is looked for.
const REACH: usize = 16;

pub fn split_joins(function: &mut Function) {
    let cfg = Cfg::new(function);
    let uniformity = Uniformity::estimate(function);
    for &join in &cfg.order {
        let top = cfg.immediate_dominator(join);
        let sources = cfg.predecessors(join);
        let diverges = |block: BlockId| uniformity.diverges(&function[block].terminator);
        let has_scalar = function[join].params.iter().any(|&param| uniformity.is_uniform(param));
        if sources.len() < 3 || !has_scalar || diverges(top) {
            continue;
        }
        let mut by_branch: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
        for &source in sources.iter().filter(|&&source| cfg.rank(source) < cfg.rank(join)) {
            let above =
                std::iter::successors(Some(source), |&it| Some(cfg.immediate_dominator(it)));
            let between = above.take(REACH).take_while(|&block| block != top);
            if let Some(outermost) = between.filter(|&block| diverges(block)).last() {
                by_branch.entry(outermost).or_default().push(source);
            }
        }
        for group in by_branch.values().filter(|group| group.len() > 1) {
            add_meeting(function, group, join);
        }
    }
}

/// Leads the edges from `sources` to `join` through a new block, which takes only what differs.
fn add_meeting(function: &mut Function, sources: &[BlockId], join: BlockId) {
    let edges = sources.iter().flat_map(|&source| function[source].terminator.edges());
    let passed: Vec<Vec<Operand>> =
        edges.filter(|edge| edge.target == join).map(|edge| edge.args.clone()).collect();
    let differs = |place: usize| passed.iter().any(|args| args[place] != passed[0][place]);
    let meeting = function.add_block();
    let onward = |(place, &arg): (usize, &Operand)| match differs(place) {
        true => function.add_param(meeting, function.type_of(arg)).into(),
        false => arg,
    };
    let args = passed[0].iter().enumerate().map(onward).collect();
    function[meeting].terminator = Terminator::Jump(Edge { target: join, args });
    for &source in sources {
        for edge in
            function[source].terminator.edges_mut().iter_mut().filter(|it| it.target == join)
        {
            let kept = edge.args.iter().enumerate().filter(|&(place, _)| differs(place));
            *edge = Edge { target: meeting, args: kept.map(|(_, &arg)| arg).collect() };
        }
    }
}
