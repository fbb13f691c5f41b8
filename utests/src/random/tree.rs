//! Source text as a tree that knows how it can be made smaller.

use super::types::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// May be deleted, or replaced by one of its blocks.
    Statement,
    /// A list of statements.
    Block,
    /// May be replaced by a constant or by an operand.
    Integer(Int),
    /// Holds a whole number of at most [`FLOAT_LIMIT`], so that arithmetic on it is exact.
    Float,
    /// Text that must stay, such as the target of an assignment.
    Fixed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Statement,
    Expression,
}

pub const FLOAT_LIMIT: u32 = 2048;

#[derive(Clone, Debug)]
pub struct Tree {
    role: Role,
    /// Each `@` stands for the next child.
    template: String,
    children: Vec<Tree>,
}

/// `tree!(role, "format with {names} and @", children...)`
macro_rules! tree {
    ($role:expr, $template:literal $(, $child:expr)* $(,)?) => {
        $crate::random::tree::Tree::new($role, format!($template), vec![$($child),*])
    };
}
pub(super) use tree;

impl Tree {
    pub fn new(role: Role, template: String, children: Vec<Tree>) -> Self {
        assert_eq!(template.matches('@').count(), children.len(), "{template}");
        Self { role, template, children }
    }

    pub fn list(role: Role, separator: &str, children: Vec<Tree>) -> Self {
        Self::new(role, vec!["@"; children.len()].join(separator), children)
    }

    pub fn block(statements: Vec<Tree>) -> Self {
        Self::list(Role::Block, "", statements)
    }

    pub fn text(&self) -> String {
        let mut children = self.children.iter().map(Tree::text);
        self.template
            .split('@')
            .map(|part| part.to_owned() + &children.next().unwrap_or_default())
            .collect()
    }

    /// The node that comes `index` places on in a walk that meets parents before children.
    pub fn nth(&mut self, index: &mut usize) -> Option<&mut Tree> {
        if *index == 0 {
            return Some(self);
        }
        *index -= 1;
        self.children.iter_mut().find_map(|child| child.nth(index))
    }

    pub fn level(&self) -> Level {
        match self.role {
            Role::Statement | Role::Block => Level::Statement,
            Role::Integer(_) | Role::Float | Role::Fixed => Level::Expression,
        }
    }

    /// What could stand in this node's place, smallest first.
    pub fn replacements(&self) -> Vec<Tree> {
        let role = self.role;
        let children = |role| self.children.iter().filter(move |child| child.role == role).cloned();
        match role {
            Role::Fixed => Vec::new(),
            Role::Statement => [tree!(role, "")].into_iter().chain(children(Role::Block)).collect(),
            Role::Block => {
                let (front, back) = self.children.split_at(self.children.len() / 2);
                let halves = if front.len() < 2 { vec![] } else { vec![front, back] };
                [&[][..]].into_iter().chain(halves).map(|part| Tree::block(part.to_vec())).collect()
            }
            Role::Float => [tree!(role, "1.0f")].into_iter().chain(children(role)).collect(),
            Role::Integer(ty) => {
                let operands = self.children.iter().filter_map(|child| match child.role {
                    Role::Integer(from) if from == ty => Some(child.clone()),
                    Role::Integer(from) if from.lanes == 1 && ty.lanes == 1 => {
                        Some(tree!(role, "({ty})@", child.clone()))
                    }
                    _ => None,
                });
                [tree!(role, "({ty})1")].into_iter().chain(operands).collect()
            }
        }
    }
}
