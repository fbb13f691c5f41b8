//! Reads a crate's tree of modules, and the paths that each one names.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub const LAYER_MARK: &str = "// Layer:";
pub const GLOB: &str = "*";

pub type Names = Vec<String>;

/// By their names below the root.
pub type Modules = BTreeMap<Names, Module>;

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    /// How many layer marks precede its declaration.
    pub layer: usize,
    /// Every path of more than one segment, in a `use` or in code, with its line.
    pub paths: Vec<(Names, usize)>,
    /// What `use` declarations bind, but for globs.
    pub bindings: BTreeMap<String, Names>,
    /// The modules from which it imports everything.
    pub globs: Vec<Names>,
    /// The items that it defines itself.
    pub items: Vec<String>,
}

/// Leaves out the modules called `tests`, which may reach anywhere.
pub fn read_crate(root: &Path) -> Modules {
    let mut modules = Modules::new();
    read_file(&mut modules, Vec::new(), root, root.parent().unwrap());
    modules
}

fn read_file(modules: &mut Modules, name: Names, file: &Path, children: &Path) {
    let text = fs::read_to_string(file).unwrap();
    modules.entry(name.clone()).or_default().file = file.to_owned();
    Reader { modules, name, text: &text, children }.read(text.parse().unwrap());
}

struct Reader<'a> {
    modules: &'a mut Modules,
    name: Names,
    text: &'a str,
    /// The folder of its children's files.
    children: &'a Path,
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        self.modules.get_mut(&self.name).unwrap()
    }

    /// It reads tokens and not syntax, so that paths in macros count too.
    fn read(&mut self, stream: TokenStream) {
        const ITEMS: [&str; 8] =
            ["const", "enum", "fn", "static", "struct", "trait", "type", "union"];
        let tokens = Vec::from_iter(stream);
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Group(group), _) => {
                    self.read(group.stream());
                    after
                }
                (TokenTree::Ident(word), [TokenTree::Ident(name), body, after @ ..])
                    if word == "mod" =>
                {
                    self.read_child(&name.to_string(), body);
                    after
                }
                (TokenTree::Ident(word), _) if word == "use" => {
                    self.read_path(Vec::new(), after, Place::Use)
                }
                (TokenTree::Ident(word), [TokenTree::Ident(name), ..])
                    if ITEMS.iter().any(|item| word == item) =>
                {
                    self.module().items.push(name.to_string());
                    after
                }
                (TokenTree::Ident(_), _) => self.read_path(Vec::new(), rest, Place::Code),
                _ => after,
            };
        }
    }

    fn read_child(&mut self, child: &str, body: &TokenTree) {
        if child == "tests" {
            return;
        }
        let name = [&self.name[..], &[child.to_owned()]].concat();
        let above = self.text.lines().take(body.span().start().line);
        let layer = above.filter(|line| line.starts_with(LAYER_MARK)).count();
        let file = self.module().file.clone();
        self.modules.insert(name.clone(), Module { file, layer, ..Module::default() });

        let children = &self.children.join(child);
        if let TokenTree::Group(inline) = body {
            Reader { modules: self.modules, name, text: self.text, children }.read(inline.stream());
        } else {
            // A `#[path]` leads to another crate's file, which is checked there.
            let files = [children.with_extension("rs"), children.join("mod.rs")];
            if let Some(file) = files.iter().find(|file| file.exists()) {
                read_file(self.modules, name, file, children);
            }
        }
    }

    /// Returns the tokens that follow the path, or the tree of paths.
    fn read_path<'t>(
        &mut self,
        mut path: Names,
        tokens: &'t [TokenTree],
        place: Place,
    ) -> &'t [TokenTree] {
        let [first, after @ ..] = tokens else { return tokens };
        let line = first.span().start().line;
        match first {
            TokenTree::Group(list) if list.delimiter() == Delimiter::Brace => {
                for branch in Vec::from_iter(list.stream()).split(|token| is(token, ",")) {
                    self.read_path(path.clone(), branch, place);
                }
                return after;
            }
            TokenTree::Ident(name) if name == "self" && !path.is_empty() => {}
            TokenTree::Ident(name) => path.push(name.to_string()),
            _ if is(first, GLOB) => {
                self.module().globs.push(path.clone());
                path.push(GLOB.to_owned());
                self.module().paths.push((path, line));
                return after;
            }
            _ => {}
        }
        match after {
            [a, b, after @ ..] if is(a, ":") && is(b, ":") => {
                return self.read_path(path, after, place);
            }
            _ if place == Place::Code || path.is_empty() => {}
            [word, alias, ..] if is(word, "as") => {
                self.module().bindings.insert(alias.to_string(), path.clone());
            }
            _ => drop(self.module().bindings.insert(path[path.len() - 1].clone(), path.clone())),
        }
        if path.len() > 1 {
            self.module().paths.push((path, line));
        }
        after
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Use,
    Code,
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}
