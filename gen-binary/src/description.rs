//! What tools can learn of a kernel's source, besides its lines.

use crate::lines::Location;
use crate::probes::{Object, Origin, Site};
use crate::symbols::{Scope, Type, Variable};
use serde::{Deserialize, Serialize};

/// Its locations refer to the files of the kernel's [`LineTable`](crate::lines::LineTable).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    /// The lines that have code, and those around them, in order.
    pub text: Vec<(Location, String)>,
    pub types: Vec<Type>,
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
    pub sites: Vec<Site>,
    pub objects: Vec<Object>,
    pub origins: Vec<Origin>,
}

impl Description {
    pub fn is_empty(&self) -> bool {
        *self == Description::default()
    }

    /// Whether all that it refers to is in it, as anything from a compiler is.
    pub fn is_sound(&self) -> bool {
        use crate::symbols::Shape::*;
        let is_type = |number: usize| number < self.types.len();
        let is_scope = |number: usize| number < self.scopes.len();
        self.types.iter().all(|ty| match &ty.shape {
            &(Pointer(inner) | Array { element: inner, .. } | Vector { element: inner, .. }) => {
                is_type(inner)
            }
            Struct(members) => members.iter().all(|member| is_type(member.ty)),
            Signed | Unsigned | Float | Boolean | Opaque => true,
        }) && self.scopes.iter().enumerate().all(|(number, scope)| scope.parent < Some(number))
            && self.variables.iter().all(|it| is_type(it.ty) && is_scope(it.scope))
            && self.sites.iter().all(|site| is_scope(site.scope))
    }

    pub fn line(&self, location: Location) -> Option<&str> {
        let found = self.text.binary_search_by_key(&location, |line| line.0).ok()?;
        Some(&self.text[found].1)
    }

    /// A scope and those around it, out to the kernel's.
    pub fn enclosing(&self, scope: usize) -> impl Iterator<Item = (usize, &Scope)> {
        let numbered = |number: usize| Some((number, self.scopes.get(number)?));
        std::iter::successors(numbered(scope), move |(_, inner)| numbered(inner.parent?))
    }
}
