//! `OpLine` as LLVM's debug locations, which errors and `-g` use.

use super::function::Function;
use super::{Entity, Reader};
use crate::error::{Error, Result};
use crate::instruction::Id;
use crate::output::quoted;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Lines {
    /// Whether the module has any. If so, LLVM wants a location on every call.
    pub present: bool,
    /// What follows each instruction.
    pub current: String,
    unit: Option<String>,
    function: String,
    files: FxHashMap<Id, String>,
}

impl Reader<'_> {
    fn file(&mut self, id: Id) -> Result<String> {
        if let Some(file) = self.lines.files.get(&id) {
            return Ok(file.clone());
        }
        let Entity::Text(name) = self.entity(id)? else {
            return Err(Error::WrongEntity { id, expected: "a file's name" });
        };
        let file =
            self.output.node(format!(r#"!DIFile(filename: {}, directory: ".")"#, quoted(name)));
        self.lines.files.insert(id, file.clone());
        Ok(file)
    }

    /// Starts a function, and gives what its first line needs.
    pub(super) fn enter_scope(&mut self, function: &Function) -> Result<String> {
        if !self.lines.present {
            return Ok(String::new());
        }
        let (file, line) = match function.line {
            Some([file, line, _]) => (self.file(file)?, line),
            None => {
                (self.output.node(r#"!DIFile(filename: "program.spv", directory: ".")"#.into()), 0)
            }
        };
        let unit = self.lines.unit.get_or_insert_with(|| {
            let unit = self.output.distinct_node(|_| {
                format!(
                    "!DICompileUnit(language: DW_LANG_OpenCL, file: {file}, emissionKind: NoDebug)"
                )
            });
            let version = self.output.node(r#"!{i32 2, !"Debug Info Version", i32 3}"#.into());
            self.output.add(format_args!(
                "!llvm.dbg.cu = !{{{unit}}}\n!llvm.module.flags = !{{{version}}}"
            ));
            unit
        });
        self.lines.function = self.output.distinct_node(|_| {
            format!(
                "!DISubprogram(scope: {file}, file: {file}, line: {line}, \
                 type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: {unit})"
            )
        });
        Ok(format!(" !dbg {}", self.lines.function))
    }

    /// `place` is a file, a line and a column.
    pub(super) fn set_line(&mut self, place: Option<[u32; 3]>) -> Result {
        if !self.lines.present {
            return Ok(());
        }
        let function = self.lines.function.clone();
        let location = match place {
            None => format!("!DILocation(line: 0, scope: {function})"),
            Some([file, line, column]) => {
                let file = self.file(file)?;
                let column = column.min(u16::MAX.into());
                let scope = format!(
                    "!DILexicalBlockFile(scope: {function}, file: {file}, discriminator: 0)"
                );
                let scope = self.output.node(scope);
                format!("!DILocation(line: {line}, column: {column}, scope: {scope})")
            }
        };
        self.lines.current = format!(", !dbg {}", self.output.node(location));
        Ok(())
    }
}
