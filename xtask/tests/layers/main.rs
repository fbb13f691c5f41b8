//! No import goes upward or in a circle, between crates or inside one.
//!
//! A `lib.rs` or `mod.rs` declares its modules in layers, the lowest first, each under a
//! `// Layer:` comment. A module may import from its own layer and from those before it.

mod imports;
mod source;

use serde::Deserialize;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The crates that users' programs and tests stand on, and the crates of ours that each may use.
/// The driver must not know the simulator, nor the code generator LLVM.
const MAY_USE: [(&str, &[&str]); 13] = [
    ("gen-device", &[]),
    ("gen-isa", &["gen-device"]),
    ("gen-binary", &["gen-device"]),
    ("gen-commands", &["gen-device"]),
    ("gbe-codegen", &["gen-device", "gen-isa", "gen-binary"]),
    ("gbe-spirv", &["gen-device", "gen-binary"]),
    ("gbe-backend", &["gen-device", "gen-isa", "gen-binary", "gbe-codegen", "gbe-spirv"]),
    ("drm-intel", &["gen-device", "gen-commands"]),
    ("cl-runtime", &["gen-device", "gen-binary", "drm-intel"]),
    ("gen-sim", &["gen-device", "gen-isa", "gen-commands", "gen-binary"]),
    ("cruller-sim", &["gen-sim"]),
    ("cl-client", &[]),
    ("workloads", &["cl-client"]),
];
/// The crates at the top, which may use any other.
const TOOLS: [&str; 4] = ["cruller", "fuzz", "utests", "xtask"];

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    /// Only the workspace's crates have one.
    path: Option<PathBuf>,
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
    src_path: PathBuf,
}

fn packages() -> Vec<Package> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata = utests::stack::output(&mut cargo).unwrap();
    serde_json::from_str::<Workspace>(&metadata).unwrap().packages
}

#[test]
fn each_crate_uses_only_those_that_it_may() {
    for Package { name, dependencies, .. } in packages() {
        if TOOLS.contains(&name.as_str()) {
            continue;
        }
        let row = MAY_USE.iter().find(|(listed, _)| *listed == name);
        let (_, allowed) = row.unwrap_or_else(|| panic!("{name} needs a row in MAY_USE"));
        let is_linked = |used: &&Dependency| used.kind.as_deref() != Some("dev");
        for used in dependencies.iter().filter(is_linked).filter(|used| used.path.is_some()) {
            assert!(allowed.contains(&used.name.as_str()), "{name} may not use {}", used.name);
        }
    }
}

#[test]
fn no_import_goes_upward_or_in_a_circle() {
    let mut offences = Vec::new();
    for target in packages().iter().flat_map(|package| &package.targets) {
        let modules = source::read_crate(&target.src_path);
        offences.extend(imports::offences(&modules));
        if target.kind != ["test"] {
            offences.extend(imports::missing_layers(&modules));
        }
    }
    assert!(offences.is_empty(), "\n{}\n", offences.join("\n"));
}

/// The offences of a crate with these files, without their places.
fn offences_of(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let offences = imports::offences(&source::read_crate(&folder.path().join("lib.rs")));
    offences.iter().map(|offence| offence.split_once(": ").unwrap().1.to_owned()).collect()
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    let root = "// Layer: low\nmod low;\n// Layer: high\nmod high;\n\
                pub use high::Named as Alias;\npub use high::*;";
    let high = "use crate::low::Thing; pub struct Named; pub fn globbed() {}";
    let offences = |low| offences_of(&[("lib.rs", root), ("low.rs", low), ("high.rs", high)]);
    assert_eq!(offences("pub struct Thing; mod tests { use crate::high::Named; }"), [""; 0]);
    for low in [
        "use crate::high::Named;",
        "use crate::{low::Thing, high::{self}};",
        "use super::high as renamed;",
        "use crate::Alias;",
        "fn f() { crate::globbed() }",
        "fn f() { println!(\"{}\", crate::high::Named::<u8>::NAME) }",
        "macro_rules! m { () => { $crate::high::globbed() } }",
        "mod inner { use super::super::high::Named; }",
    ] {
        assert_eq!(offences(low), ["low imports high, which is in a higher layer"], "{low}");
    }
    assert_eq!(offences("use super::*;"), ["a parent's `*` hides what is imported"]);
}

#[test]
fn a_circle_is_found_at_any_depth() {
    let offences = offences_of(&[
        ("lib.rs", "mod folder;"),
        ("folder/mod.rs", "mod a; mod b; mod c; mod outside; struct Shared;"),
        ("folder/a.rs", "use super::{Shared, b::deep::B};"),
        ("folder/b/mod.rs", "pub mod deep;"),
        ("folder/b/deep.rs", "use crate::folder::c::C;"),
        ("folder/c.rs", "use super::a::A;"),
        ("folder/outside.rs", "use super::a::A;"),
    ]);
    let back = |from, to| format!("folder::{from} imports folder::{to}, which leads back to it");
    assert_eq!(offences, [back("a", "b"), back("b", "c"), back("c", "a")]);
}
