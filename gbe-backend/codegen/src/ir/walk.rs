//! Depth-first search, for graphs of blocks and of calls.

use rustc_hash::FxHashSet;
use std::hash::Hash;

/// The nodes that `start` reaches, each after all that the search found through it.
pub fn postorder<Node: Copy + Eq + Hash, Next: Iterator<Item = Node>>(
    start: Node,
    successors: impl Fn(Node) -> Next,
) -> Vec<Node> {
    let mut seen = FxHashSet::from_iter([start]);
    let mut order = Vec::new();
    let mut path = vec![(start, successors(start))];
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => path.push((next, successors(next))),
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

/// Successors are tried last first, which leaves a branch's first target ahead of its second.
pub fn reverse_postorder<Node: Copy + Eq + Hash, Next: DoubleEndedIterator<Item = Node>>(
    start: Node,
    successors: impl Fn(Node) -> Next,
) -> Vec<Node> {
    let mut order = postorder(start, |node| successors(node).rev());
    order.reverse();
    order
}
