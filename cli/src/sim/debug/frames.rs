//! The calls that lead to a statement. All are inlined, so its scope tells them.

use gen_binary::Description;
use gen_binary::lines::Location;
use gen_binary::symbols::Variable;

pub struct Frame<'a> {
    pub function: &'a str,
    pub location: Location,
    /// Its blocks from the innermost out, and last the function's own scope.
    scopes: Vec<usize>,
}

/// The innermost first.
pub fn frames_at(description: &Description, site: usize) -> Vec<Frame<'_>> {
    let mut frames = Vec::new();
    let mut location = description.sites[site].location;
    let mut scopes = Vec::new();
    for (number, scope) in description.enclosing(description.sites[site].scope) {
        scopes.push(number);
        if let Some(function) = &scope.function {
            frames.push(Frame { function, location, scopes: std::mem::take(&mut scopes) });
            location = scope.call.unwrap_or_default();
        }
    }
    frames
}

impl Frame<'_> {
    pub fn own_scope(&self) -> usize {
        self.scopes[self.scopes.len() - 1]
    }

    /// Those of inner blocks come first.
    pub fn variables<'d>(&self, description: &'d Description) -> Vec<&'d Variable> {
        let is_declared = |variable: &&Variable| {
            let declared = variable.declared;
            variable.parameter != 0
                || declared.file != self.location.file
                || declared.line <= self.location.line
        };
        let of_scope = |&scope| description.variables.iter().filter(move |it| it.scope == scope);
        self.scopes.iter().flat_map(of_scope).filter(is_declared).collect()
    }
}
