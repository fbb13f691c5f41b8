//! Reads the lists of programs and workloads, whose format `docs/performance.md` gives.

use anyhow::{Context, Result, bail};
use cl_client::Format;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Serialize, Deserialize)]
pub struct Program {
    /// `None` for CLBlast, whose routines bring their own kernels.
    pub file: Option<PathBuf>,
    /// If the file is a library, some text by which to find the source among its strings.
    pub embedded: Option<String>,
    /// For CLBlast in a list of programs, the routine.
    pub options: String,
}

impl Program {
    pub fn name(&self) -> String {
        let name = self.file.as_ref().and_then(|file| file.file_name());
        name.map_or(self.options.clone(), |name| name.display().to_string())
    }

    pub fn source(&self) -> Result<String> {
        let Some(file) = &self.file else { return Ok(String::new()) };
        let bytes =
            std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        let text = String::from_utf8_lossy(&bytes);
        let Some(mark) = &self.embedded else { return Ok(text.into_owned()) };
        let source = text.split('\0').find(|text| text.contains(mark) && text.contains("kernel "));
        Ok(source.with_context(|| format!("no source in {} has `{mark}`", file.display()))?.into())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Workload {
    pub name: String,
    pub program: Program,
    pub kernel: String,
    pub global: Vec<usize>,
    /// Empty if the driver chooses.
    pub local: Vec<usize>,
    pub arguments: Vec<String>,
}

#[derive(Default)]
pub struct List {
    pub programs: Vec<Program>,
    pub workloads: Vec<Workload>,
}

impl List {
    pub fn read(path: &Path, share: &Path) -> Result<List> {
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let folder = std::path::absolute(path)?.with_file_name("");
        let mut list = List::default();
        let mut named = HashMap::new();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let line = line.replace("$SHARE", &share.display().to_string());
            (list.add(line.trim(), &folder, &mut named))
                .with_context(|| format!("{}:{}", path.display(), index + 1))?;
        }
        Ok(list)
    }

    fn add(
        &mut self,
        line: &str,
        folder: &Path,
        named: &mut HashMap<String, String>,
    ) -> Result<()> {
        let heading = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let words: Vec<&str> = heading.unwrap_or(line).split_whitespace().collect();
        match words[..] {
            [] => {}
            _ if line.starts_with('#') => {}
            [file, ref options @ ..] if heading.is_some() => {
                let (file, embedded) = file
                    .split_once('#')
                    .map_or((file, None), |(file, mark)| (file, Some(mark.into())));
                let file = (file != "CLBlast").then(|| folder.join(file));
                let own =
                    file.iter().filter_map(|file| Some(format!("-I{}", file.parent()?.display())));
                let given =
                    options.iter().map(|&word| named.get(word).cloned().unwrap_or(word.into()));
                let options = own.chain(given).collect::<Vec<_>>().join(" ");
                self.programs.push(Program { file, embedded, options });
            }
            ["options", name, ref options @ ..] => {
                drop(named.insert(name.into(), options.join(" ")))
            }
            [kernel, global, local, ref arguments @ ..] => {
                arguments.iter().try_for_each(|text| Argument::parse(text).map(drop))?;
                self.workloads.push(Workload {
                    name: kernel.into(),
                    program: self.programs.last().context("no [FILE] precedes this")?.clone(),
                    kernel: kernel.into(),
                    global: sizes(global)?,
                    local: if local == "-" { Vec::new() } else { sizes(local)? },
                    arguments: arguments.iter().map(|&text| text.into()).collect(),
                });
            }
            _ => bail!("expected a kernel, a global size, a local size and arguments"),
        }
        Ok(())
    }
}

fn sizes(text: &str) -> Result<Vec<usize>> {
    text.split('x').map(|size| size.parse().with_context(|| format!("bad size `{text}`"))).collect()
}

/// How two drivers' results may differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Float,
    Double,
    Exact,
    /// By rounding.
    NormalizedByte,
}

pub enum Argument {
    Value(Vec<u8>),
    Local(usize),
    Buffer(Element, Vec<u8>),
    Image(Element, Format, [usize; 2], Vec<u8>),
}

impl Argument {
    pub fn parse(text: &str) -> Result<Argument> {
        Argument::seeded(text, 0)
    }

    /// `seed` makes the random contents.
    pub fn seeded(text: &str, seed: u64) -> Result<Argument> {
        let bad = || format!("bad argument `{text}`");
        if let Some((ty, values)) = text.split_once('=') {
            let bits = |value: &str| match ty {
                "f32" => value.parse().ok().map(f32::to_le_bytes),
                "u32" => value.parse().ok().map(u32::to_le_bytes),
                _ => None,
            };
            let values: Option<Vec<_>> = values.split(',').map(bits).collect();
            return Ok(Argument::Value(values.with_context(bad)?.concat()));
        }
        let [ty, size, rule] = text.split(['[', ']']).collect::<Vec<_>>()[..] else { bail!(bad()) };
        let size = sizes(size)?;
        let mut rng = fastrand::Rng::with_seed(seed);
        let count: usize = size.iter().product();
        let mut floats = |count| (0..count).flat_map(|_| rng.f32().to_le_bytes()).collect();
        let shape = || size.clone().try_into().ok().with_context(bad);
        let number = || rule[1..].parse::<u32>().with_context(bad);
        Ok(match (ty, rule.chars().next()) {
            ("local", None) => Argument::Local(count),
            ("f32", None) => Argument::Buffer(Element::Float, floats(count)),
            ("f64", None) => {
                let bytes = (0..count).flat_map(|_| rng.f64().to_le_bytes()).collect();
                Argument::Buffer(Element::Double, bytes)
            }
            ("r32f", None) => {
                Argument::Image(Element::Float, Format::R32Float, shape()?, floats(count))
            }
            ("rgba32f", None) => {
                Argument::Image(Element::Float, Format::Rgba32Float, shape()?, floats(4 * count))
            }
            ("rgba8", None) => {
                let bytes = (0..4 * count).map(|_| rng.u8(..)).collect();
                Argument::Image(Element::NormalizedByte, Format::Rgba8, shape()?, bytes)
            }
            ("u8", None) => {
                Argument::Buffer(Element::Exact, (0..count).map(|_| rng.u8(..)).collect())
            }
            ("u32", kind @ (None | Some('<' | '*'))) => {
                let number = if kind.is_some() { number()? } else { u32::MAX };
                let word = |i| {
                    if kind == Some('*') { i as u32 * number } else { rng.u32(..number.max(1)) }
                };
                Argument::Buffer(
                    Element::Exact,
                    (0..count).map(word).flat_map(u32::to_le_bytes).collect(),
                )
            }
            _ => bail!(bad()),
        })
    }
}
