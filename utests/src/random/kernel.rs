//! A whole random kernel: its text, and how it is cut down.

use super::generator::{Declaration, Parts, generate};
use super::interface::PARAMETERS;
use super::tree::{Level, Tree};
use super::types::MIXED;
use std::collections::HashSet;

/// About how many statements a kernel has.
pub const DEFAULT_SIZE: u32 = 40;

#[derive(Clone)]
pub struct RandomKernel(Parts);

impl RandomKernel {
    pub fn new(seed: u64, size: u32) -> Self {
        Self(generate(seed, size))
    }

    pub fn source(&self) -> String {
        let Parts { geometry, globals, extra_parameters, locals, body } = &self.0;
        let body = with_used(locals, body.text());
        let extra = String::from_iter(extra_parameters.iter().map(|it| format!(",\n    {it}")));
        let kernel = format!("kernel void random({PARAMETERS}{extra})\n{{\n{body}}}\n");
        indent(&format!("{geometry}\n{MIXED}\n{}", with_used(globals, kernel)))
    }

    /// This kernel with its `index`th node made simpler in each possible way, or `None` past the
    /// last node. Only nodes of this level change.
    fn simplifications(&self, index: usize, level: Level) -> Option<Vec<Self>> {
        let node = self.clone().node(index)?.clone();
        let replacements = if node.level() == level { node.replacements() } else { vec![] };
        let replace = |replacement| {
            let mut simpler = self.clone();
            *simpler.node(index)? = replacement;
            Some(simpler)
        };
        replacements.into_iter().map(replace).collect()
    }

    fn node(&mut self, mut index: usize) -> Option<&mut Tree> {
        let Parts { globals, locals, body, .. } = &mut self.0;
        let declarations =
            locals.iter_mut().chain(globals).map(|declaration| &mut declaration.text);
        [body].into_iter().chain(declarations).find_map(|tree| tree.nth(&mut index))
    }
}

/// Cuts `kernel` down, as far as `still_fails` holds for its text.
pub fn reduce(mut kernel: RandomKernel, mut still_fails: impl FnMut(&str) -> bool) -> RandomKernel {
    let mut source = kernel.source();
    loop {
        let before = source.len();
        for level in [Level::Statement, Level::Expression] {
            let mut index = 0;
            while let Some(candidates) = kernel.simplifications(index, level) {
                let smaller = candidates.into_iter().find(|candidate| {
                    let text = candidate.source();
                    text.len() < source.len() && still_fails(&text)
                });
                match smaller {
                    Some(smaller) => {
                        source = smaller.source();
                        kernel = smaller;
                    }
                    None => index += 1,
                }
            }
        }
        if source.len() == before {
            return kernel;
        }
    }
}

/// `text`, after those declarations that it needs.
fn with_used(declarations: &[Declaration], text: String) -> String {
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned).collect()
    };
    let mut used: HashSet<_> = words(&text).into_iter().collect();
    let mut parts = vec![text];
    for declaration in declarations.iter().rev() {
        if used.contains(&declaration.name) {
            let text = declaration.text.text();
            used.extend(words(&text));
            parts.push(text);
        }
    }
    parts.into_iter().rev().collect()
}

fn indent(text: &str) -> String {
    let mut depth = 0;
    let indented = text.lines().map(|line| {
        depth -= usize::from(line.starts_with('}'));
        let line = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with("{\n"));
        line
    });
    indented.collect()
}
