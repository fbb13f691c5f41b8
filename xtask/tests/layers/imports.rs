//! Finds the imports between a crate's modules that go upward or in a circle.

use crate::source::{GLOB, LAYER_MARK, Module, Modules, Names};
use std::collections::{BTreeMap, BTreeSet};

/// From one module to a sibling, with the first place that makes the import. A folder stands for
/// all that is in it.
type Imports = BTreeMap<(Names, Names), String>;

pub fn offences(modules: &Modules) -> Vec<String> {
    let mut offences = Vec::new();
    let mut imports = Imports::new();
    for (name, module) in modules {
        for (path, line) in &module.paths {
            let place = format!("{}:{line}", module.file.display());
            let Some(target) = resolve(modules, name, name, path) else { continue };
            let shared = name.iter().zip(&target).take_while(|(a, b)| a == b).count();
            if shared < name.len() && shared < target.len() {
                let siblings = (name[..=shared].to_vec(), target[..=shared].to_vec());
                imports.entry(siblings).or_insert(place);
            } else if shared < name.len() && path.last().is_some_and(|last| last == GLOB) {
                offences.push(format!("{place}: a parent's `*` hides what is imported"));
            }
        }
    }
    for ((from, to), place) in &imports {
        let import = format!("{place}: {} imports {}", from.join("::"), to.join("::"));
        if modules[from].layer < modules[to].layer {
            offences.push(format!("{import}, which is in a higher layer"));
        } else if modules[from].layer == modules[to].layer && leads(&imports, to, from) {
            offences.push(format!("{import}, which leads back to it"));
        }
    }
    offences
}

/// A crate of more than a few modules says which is above which.
pub fn missing_layers(modules: &Modules) -> Option<String> {
    const FEW: usize = 5;
    let outermost = || modules.iter().filter(|(name, _)| name.len() == 1).map(|(_, module)| module);
    let root = modules[&Vec::new()].file.display();
    (outermost().count() > FEW && outermost().any(|module| module.layer == 0))
        .then(|| format!("{root}: a `{LAYER_MARK}` comment must precede the modules"))
}

fn leads(imports: &Imports, start: &Names, goal: &Names) -> bool {
    let mut seen = BTreeSet::from([start]);
    let mut pending = vec![start];
    while let Some(module) = pending.pop() {
        let next = imports.keys().filter(|(from, _)| from == module).map(|(_, to)| to);
        pending.extend(next.filter(|to| seen.insert(to)));
    }
    seen.contains(goal)
}

/// The module that `user` reaches through a path which is written in `scope`, unless that is in
/// another crate. What a parent passes on to it counts as coming from its source.
fn resolve(modules: &Modules, user: &Names, scope: &Names, path: &[String]) -> Option<Names> {
    let mut reached = scope.clone();
    for (index, segment) in path.iter().enumerate() {
        let child = [&reached[..], std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => reached.clear(),
            "super" => drop(reached.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => reached = child,
            _ if !user.starts_with(&reached) || (index > 0 && reached == *user) => break,
            _ => match source_of(modules, user, &reached, segment) {
                Some(source) => {
                    let whole = [&source, &path[index + 1..]].concat();
                    return resolve(modules, user, &reached, &whole);
                }
                None if index == 0 => return None,
                None => break,
            },
        }
    }
    Some(reached)
}

/// The path from which a module has imported a name.
fn source_of(modules: &Modules, user: &Names, scope: &Names, name: &str) -> Option<Names> {
    let Module { bindings, globs, .. } = &modules[scope];
    // `use name;` passes on a macro of the module's own, and `use name::name;` a crate's item.
    let bound = bindings.get(name).filter(|source| source[0] != name);
    let offers = |glob: &&Names| {
        let source = resolve_glob(modules, user, scope, glob);
        source.is_some_and(|source| modules[&source].items.iter().any(|item| item == name))
    };
    let through_glob = || Some([&globs.iter().find(offers)?[..], &[name.to_owned()]].concat());
    bound.cloned().or_else(through_glob)
}

/// Only a glob that starts in this crate is followed, so the search ends.
fn resolve_glob(modules: &Modules, user: &Names, scope: &Names, glob: &Names) -> Option<Names> {
    let is_child = modules.contains_key(&[&scope[..], &glob[..1]].concat());
    let is_ours = is_child || ["crate", "self", "super"].contains(&glob[0].as_str());
    is_ours.then(|| resolve(modules, user, scope, glob)).flatten()
}
