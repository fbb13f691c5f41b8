//! The module's text.

use crate::error::{Error, Limit, Result, require};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

/// As clang has them.
pub const TRIPLE: &str = "spir64";
pub const DATA_LAYOUT: &str =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";

/// A constant may use another many times, so a small module can stand for an enormous text.
const ALLOWED_BYTES: usize = 64 << 20;
const ALLOWED_BYTES_PER_MODULE_BYTE: usize = 256;

pub struct Output {
    text: String,
    allowance: usize,
    /// The symbols that the module itself declares or defines.
    own_symbols: FxHashSet<String>,
    /// The declarations of built-in functions, by symbol.
    declarations: BTreeMap<String, String>,
    metadata: FxHashMap<String, usize>,
    next_number: usize,
}

impl Output {
    pub fn new(module_bytes: usize) -> Output {
        Output {
            text: format!("target datalayout = \"{DATA_LAYOUT}\"\ntarget triple = \"{TRIPLE}\"\n"),
            allowance: ALLOWED_BYTES + ALLOWED_BYTES_PER_MODULE_BYTE * module_bytes,
            own_symbols: FxHashSet::default(),
            declarations: BTreeMap::new(),
            metadata: FxHashMap::default(),
            next_number: 0,
        }
    }

    /// Accounts for text before it is written.
    pub fn spend(&mut self, bytes: usize) -> Result {
        let Some(left) = self.allowance.checked_sub(bytes) else { return Err(Limit::Text.into()) };
        self.allowance = left;
        Ok(())
    }

    pub fn add(&mut self, line: impl Display) {
        writeln!(self.text, "{line}").expect("a string takes anything");
    }

    /// A name for one of the module's own functions or variables, as LLVM spells it.
    pub fn claim_symbol(&mut self, name: &str) -> Result<String> {
        self.spend(name.len())?;
        require!(self.own_symbols.insert(name.into()), Error::SharedName(name.into()));
        Ok(format!("@{}", quoted(name)))
    }

    pub fn declare(&mut self, symbol: &str, declaration: impl Display) {
        if !self.own_symbols.contains(symbol) && !self.declarations.contains_key(symbol) {
            self.declarations.insert(symbol.into(), declaration.to_string());
        }
    }

    /// A number that no other node or unnamed constant has.
    pub fn fresh_number(&mut self) -> usize {
        self.next_number += 1;
        self.next_number
    }

    /// A reference to a node of metadata, which equal nodes share.
    pub fn node(&mut self, node: String) -> String {
        let number = self.metadata.get(&node).copied().unwrap_or_else(|| {
            let number = self.fresh_number();
            self.add(format_args!("!{number} = {node}"));
            self.metadata.insert(node, number);
            number
        });
        format!("!{number}")
    }

    /// A reference to a node that is like no other. `node` is given that reference.
    pub fn distinct_node(&mut self, node: impl FnOnce(&str) -> String) -> String {
        let reference = format!("!{}", self.fresh_number());
        self.add(format_args!("{reference} = distinct {}", node(&reference)));
        reference
    }

    pub fn finish(mut self) -> String {
        std::mem::take(&mut self.declarations).into_values().for_each(|line| self.add(line));
        self.text
    }
}

pub fn list(items: &[impl Display]) -> impl Display {
    fmt::from_fn(move |out| {
        for (index, item) in items.iter().enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            write!(out, "{separator}{item}")?;
        }
        Ok(())
    })
}

/// A string of LLVM's, in which any text stays text.
pub fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        text.bytes().try_for_each(|byte| match byte {
            b' '..=b'~' if !b"\"\\;".contains(&byte) => out.write_char(byte.into()),
            _ => write!(out, "\\{byte:02X}"),
        })?;
        out.write_char('"')
    })
}
