//! Reachability over a relation between values.

use crate::ir::Value;

/// Pairs of a value and one that it leads to, and the values marked so far.
pub struct Closure {
    /// The values that `v` leads to are `targets[starts[v]..starts[v + 1]]`.
    starts: Vec<u32>,
    targets: Vec<Value>,
    marked: Vec<bool>,
}

impl Closure {
    pub fn new(value_count: usize, pairs: &[(Value, Value)]) -> Closure {
        let mut starts = vec![0; value_count + 1];
        for (from, _) in pairs {
            starts[from.index()] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut targets = vec![Value(0); pairs.len()];
        for &(from, to) in pairs {
            starts[from.index()] -= 1;
            targets[starts[from.index()] as usize] = to;
        }
        Closure { starts, targets, marked: vec![false; value_count] }
    }

    /// Marks the values, and all that they lead to.
    pub fn mark(&mut self, mut pending: Vec<Value>) {
        while let Some(value) = pending.pop() {
            let index = value.index();
            if !std::mem::replace(&mut self.marked[index], true) {
                let range = self.starts[index] as usize..self.starts[index + 1] as usize;
                pending.extend(&self.targets[range]);
            }
        }
    }

    pub fn is_marked(&self, value: Value) -> bool {
        self.marked[value.index()]
    }
}
