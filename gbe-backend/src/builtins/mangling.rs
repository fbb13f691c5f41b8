//! The part of the Itanium C++ name mangling that OpenCL C's overloads use.

use crate::llvm::{Context, Type, Value};

/// A parameter, or if it is a pointer, what it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter<'a> {
    /// Mangled, such as `f` for float. Enumerations count as `i`.
    pub scalar: &'a str,
    pub lanes: u32,
    pub is_pointer: bool,
}

impl Parameter<'_> {
    pub fn half_as_float(self) -> Self {
        if self.scalar == "Dh" && !self.is_pointer {
            Parameter { scalar: "f", ..self }
        } else {
            self
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self.scalar, "Dh" | "f" | "d" | "c" | "h" | "s" | "t" | "i" | "j" | "l" | "m")
    }

    pub fn scalar_type(&self, context: Context) -> Type {
        match self.scalar {
            "Dh" => context.half(),
            "f" => context.float(),
            "d" => context.double(),
            "b" | "c" | "h" => context.integer(8),
            "s" | "t" => context.integer(16),
            "i" | "j" => context.integer(32),
            _ => context.integer(64),
        }
    }
}

/// One lane of each, mangled as the library takes them: pointers are generic and unqualified.
pub fn library_form<'a>(parameters: impl Iterator<Item = Parameter<'a>>) -> String {
    let mut pointees = Vec::new();
    let mangle = |Parameter { scalar, is_pointer, .. }| {
        match pointees.iter().position(|&pointee| pointee == scalar) {
            _ if !is_pointer => scalar.to_owned(),
            // Each pointer numbers two types: its qualified pointee, and itself.
            Some(earlier) => format!("S{}_", 2 * earlier),
            None => {
                pointees.push(scalar);
                format!("PU3AS4{scalar}")
            }
        }
    };
    parameters.map(mangle).collect()
}

pub struct Signature<'a> {
    pub name: &'a str,
    pub parameters: Vec<Parameter<'a>>,
}

impl<'a> Signature<'a> {
    pub fn parse(mangled: &'a str) -> Option<Signature<'a>> {
        if matches!(mangled, "__to_global" | "__to_local" | "__to_private") {
            // Clang calls these by their plain names.
            let pointer = Parameter { scalar: "v", lanes: 1, is_pointer: true };
            return Some(Signature { name: mangled, parameters: vec![pointer] });
        }
        let mut parser = Parser { rest: mangled.strip_prefix("_Z")?, seen: Vec::new() };
        let name = parser.identifier()?;
        let mut parameters = Vec::new();
        while !parser.rest.is_empty() {
            parameters.push(parser.parameter()?);
        }
        Some(Signature { name, parameters })
    }

    /// Whether the function has these numbers and pointers. A program can give it any symbol.
    pub fn describes(&self, context: Context, function: Value) -> bool {
        let is_void = |parameter: &&Parameter| parameter.scalar == "v" && !parameter.is_pointer;
        let parameters = || self.parameters.iter().filter(|parameter| !is_void(parameter));
        let suits = |(parameter, value): (&Parameter, Value)| {
            let ty = value.ty();
            if parameter.is_pointer {
                return ty.is_pointer();
            }
            !parameter.is_number()
                || ty.scalar() == parameter.scalar_type(context) && ty.lanes() == parameter.lanes
        };
        parameters().count() == function.parameters().count()
            && parameters().zip(function.parameters()).all(suits)
    }
}

/// The name that the source gives a function. An `L` marks a static one.
pub fn source_name(symbol: &str) -> &str {
    let parser = (symbol.strip_prefix("_ZL").or(symbol.strip_prefix("_Z")))
        .map(|rest| Parser { rest, seen: Vec::new() });
    parser.and_then(|mut parser| parser.identifier()).unwrap_or(symbol)
}

struct Parser<'a> {
    rest: &'a str,
    /// The compound types so far, which later ones refer back to.
    seen: Vec<Parameter<'a>>,
}

impl<'a> Parser<'a> {
    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until_underscore(&mut self) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_once('_')?;
        Some(taken)
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let length = self.take(digits)?.parse().ok()?;
        self.take(length)
    }

    fn parameter(&mut self) -> Option<Parameter<'a>> {
        let plain = |scalar| Parameter { scalar, lanes: 1, is_pointer: false };
        let compound = if self.skip("P") {
            Parameter { is_pointer: true, ..self.parameter()? }
        } else if self.skip("U7_Atomic") {
            self.parameter()?
        } else if self.rest.starts_with(['U', 'V', 'K']) {
            if self.skip("U") {
                self.identifier()?;
            }
            self.rest = self.rest.trim_start_matches(['V', 'K']);
            self.parameter()?
        } else if self.skip("Dv") {
            let lanes = self.until_underscore()?.parse().ok()?;
            Parameter { lanes, ..self.parameter()? }
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            let name = self.identifier()?;
            plain(if name.starts_with("memory_") { "i" } else { name })
        } else if self.skip("S") {
            let index = match self.until_underscore()? {
                "" => 0,
                number => usize::from_str_radix(number, 36).ok()? + 1,
            };
            return self.seen.get(index).copied();
        } else {
            return self.take(if self.rest.starts_with('D') { 2 } else { 1 }).map(plain);
        };
        self.seen.push(compound);
        Some(compound)
    }
}
