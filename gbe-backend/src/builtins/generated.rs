//! Writes the body of each overload. One that cannot be written stays undefined.

use super::mangling::{Parameter, Signature, library_form};
use super::{Library, call_by_lane, call_resizing};
use crate::llvm::{AddressSpace, Builder, IntPredicate, Module, Opcode, Type, Value};

/// In the order of the constants in `library/gen.h`.
#[derive(Clone, Copy)]
enum Rounding {
    Nearest,
    Zero,
    Positive,
    Negative,
}

/// Takes any rounding suffix off a name.
fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    use Rounding::*;
    let suffixes = [("_rte", Nearest), ("_rtz", Zero), ("_rtp", Positive), ("_rtn", Negative)];
    let found =
        suffixes.iter().find_map(|&(text, mode)| Some((name.strip_suffix(text)?, Some(mode))));
    found.unwrap_or((name, None))
}

fn without_lanes(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// Goes on only if the overload is one that exists.
fn require(is_valid: bool) -> Option<()> {
    is_valid.then_some(())
}

struct Overload<'a, 'b, 'm> {
    library: &'a mut Library<'b>,
    module: &'m Module,
    function: Value<'m>,
    parameters: &'a [Parameter<'a>],
    arguments: Vec<Value<'m>>,
    result: Type,
}

impl Library<'_> {
    pub(super) fn define(&mut self, module: &Module, function: Value, signature: &Signature) {
        let arguments: Vec<Value> = function.parameters().collect();
        let result = function.value_type().result();
        let parameters = &signature.parameters;
        let mut overload =
            Overload { library: self, module, function, parameters, arguments, result };
        let (name, rounding) = split_rounding(signature.name);
        match (without_lanes(name), overload.arguments.len()) {
            ("vload" | "vload_half" | "vloada_half", 2) => overload.load(name),
            ("vstore" | "vstore_half" | "vstorea_half", 3) => overload.store(name, rounding),
            ("any" | "all", 1) => overload.reduce(name),
            ("shuffle", 2 | 3) => overload.shuffle(),
            ("async_work_group_copy", 4) | ("async_work_group_strided_copy", 5) => overload.copy(),
            ("wait_group_events", 2) => overload.wait(),
            ("prefetch", 2) => overload.prefetch(),
            (_, 1 | 2) if name.starts_with("intel_sub_group_block_") => overload.block(),
            (_, 1) if name.starts_with("convert_") => overload.convert(name, rounding),
            _ => overload.by_lane(name).or_else(|| overload.whole()),
        };
    }
}

impl<'m> Overload<'_, '_, 'm> {
    fn find(&mut self, name: &str, parameters: &str) -> Option<Value<'m>> {
        self.library.find(self.module, name, parameters)
    }

    /// The type of an argument that is a number, or a vector of them.
    fn number(&self, index: usize) -> Option<Type> {
        let parameter = self.parameters[index];
        (parameter.is_number() && !parameter.is_pointer).then(|| self.arguments[index].ty())
    }

    /// The scalar type of the numbers that an argument points to.
    fn element(&self, index: usize) -> Option<Type> {
        let parameter = self.parameters[index];
        (parameter.is_number() && parameter.is_pointer)
            .then(|| parameter.scalar_type(self.module.context))
    }

    fn is_size(&self, index: usize) -> bool {
        self.number(index) == Some(self.module.context.integer(64))
    }

    /// Whether a scalar function gives a lane of the result, if need be as a float for a half.
    fn gives_lane(&self, callee: Value) -> bool {
        let context = self.module.context;
        let given = callee.value_type().result();
        let wanted = self.result.scalar();
        given == wanted || given == context.float() && wanted == context.half()
    }

    /// Nothing may fail once this is called.
    fn body(&self, write: impl FnOnce(&Builder<'m>) -> Option<Value<'m>>) -> Option<()> {
        let builder = Builder::defining(self.module.context, self.function);
        builder.finish(write(&builder).filter(|_| !self.result.is_void()));
        Some(())
    }

    /// The library has this very overload.
    fn whole(&mut self) -> Option<()> {
        let callee = self.library.declare(self.module, &self.function.name())?;
        if callee.value_type() != self.function.value_type() {
            return None;
        }
        self.body(|builder| Some(builder.call(callee, &self.arguments)))
    }

    /// Applies the scalar function to each lane. A scalar argument serves every lane.
    fn by_lane(&mut self, name: &str) -> Option<()> {
        let is_vector = self.parameters.iter().any(|parameter| parameter.lanes > 1);
        let mixes_lanes = !self.result.is_vector() || name.ends_with("normalize");
        if is_vector && mixes_lanes {
            return None;
        }
        let lanes = self.result.lanes();
        require(self.parameters.iter().all(|parameter| [1, lanes].contains(&parameter.lanes)))?;
        let own = library_form(self.parameters.iter().copied());
        let widened =
            library_form(self.parameters.iter().map(|parameter| parameter.half_as_float()));
        let is_relaxed = self.library.settings.relaxed_math;
        let prefixes = [is_vector.then_some("vector_"), is_relaxed.then_some("relaxed_"), Some("")];
        let callee = [own, widened].iter().find_map(|scalars| {
            let mut prefixes = prefixes.iter().flatten();
            prefixes.find_map(|prefix| self.find(&format!("{prefix}{name}"), scalars))
        })?;
        require(self.gives_lane(callee))?;
        self.body(|builder| {
            Some(builder.gather(self.result, |lane| {
                let lanes =
                    self.arguments.iter().zip(self.parameters).map(|(&argument, parameter)| {
                        if !parameter.is_pointer {
                            return builder.lane(argument, lane);
                        }
                        let element = parameter.scalar_type(builder.context);
                        builder.generic(builder.index(element, argument, builder.int(lane)))
                    });
                call_resizing(builder, callee, lanes, self.result.scalar())
            }))
        })
    }

    fn convert(&mut self, name: &str, rounding: Option<Rounding>) -> Option<()> {
        let (name, saturate) = name.strip_suffix("_sat").map_or((name, false), |name| (name, true));
        let callee = self.conversion(without_lanes(name), self.parameters[0].scalar)?;
        require(self.gives_lane(callee) && self.number(0)?.lanes() == self.result.lanes())?;
        let default =
            if self.result.scalar().is_float() { Rounding::Nearest } else { Rounding::Zero };
        self.body(|builder| {
            let mode = rounding.unwrap_or(default) as u32;
            let arguments = [self.arguments[0], builder.int(saturate.into()), builder.int(mode)];
            Some(call_by_lane(builder, callee, &arguments, self.result))
        })
    }

    fn conversion(&mut self, name: &str, from: &str) -> Option<Value<'m>> {
        self.find(name, &format!("{from}jj"))
    }

    /// Where the vector at `offset` starts in the last argument, and its alignment.
    fn vector_address(
        &self,
        builder: &Builder<'m>,
        name: &str,
        lanes: u32,
        offset: Value<'m>,
    ) -> (Value<'m>, u32) {
        let last = self.arguments.len() - 1;
        let element = self.parameters[last].scalar_type(builder.context);
        let is_aligned = name.contains("a_half");
        let stride = if is_aligned { lanes.next_power_of_two() } else { lanes };
        let index = builder.binary(Opcode::LLVMMul, offset, builder.long(stride.into()));
        let alignment = element.bits() / 8 * if is_aligned { stride } else { 1 };
        (builder.index(element, self.arguments[last], index), alignment)
    }

    fn load(&self, name: &str) -> Option<()> {
        let context = self.module.context;
        let [stored, loaded] = [self.element(1)?, self.result.scalar()];
        let widens = stored == context.half() && loaded.is_float();
        require(self.is_size(0) && (stored == loaded || widens))?;
        self.body(|builder| {
            let lanes = self.result.lanes();
            let (address, alignment) = self.vector_address(builder, name, lanes, self.arguments[0]);
            let data = builder.load(stored.with_lanes(lanes), address, alignment);
            Some(builder.cast(Opcode::LLVMFPExt, data, self.result))
        })
    }

    fn store(&mut self, name: &str, rounding: Option<Rounding>) -> Option<()> {
        let [given, stored] = [self.number(0)?.scalar(), self.element(2)?];
        require(self.is_size(1) && self.result.is_void())?;
        let to_half = if name.contains("half") {
            require(given.is_float() && stored == self.module.context.half())?;
            Some(self.conversion("convert_half", self.parameters[0].scalar)?)
        } else {
            require(given == stored)?;
            None
        };
        self.body(|builder| {
            let mut data = self.arguments[0];
            let lanes = data.ty().lanes();
            if let Some(to_half) = to_half {
                let mode = rounding.unwrap_or(Rounding::Nearest) as u32;
                let arguments = [data, builder.int(0), builder.int(mode)];
                let halves = builder.context.half().with_lanes(lanes);
                data = call_by_lane(builder, to_half, &arguments, halves);
            }
            let (address, alignment) = self.vector_address(builder, name, lanes, self.arguments[1]);
            builder.store(data, address, alignment);
            None
        })
    }

    /// A sub-group's block read or write, in which the lanes' elements alternate.
    fn block(&mut self) -> Option<()> {
        let is_write = self.arguments.len() == 2;
        let data = if is_write { self.number(1)? } else { self.result };
        require(data.scalar() == self.element(0)? && self.result.is_void() == is_write)?;
        let index_of_row = self.find("sub_group_block_index", "j")?;
        let start_of_block = self.find("sub_group_block_start", "PU3AS4vj")?;
        self.body(|builder| {
            let element = self.parameters[0].scalar_type(builder.context);
            let bytes = element.bits() / 8;
            // A read needs no more, even of longs.
            let alignment = bytes.min(4);
            let written = self.arguments.get(1).map_or(0, |data| data.ty().lanes() * bytes);
            let own = self.arguments[0];
            let start = builder.call(start_of_block, &[builder.generic(own), builder.int(written)]);
            let start = builder.cast(Opcode::LLVMAddrSpaceCast, start, own.ty());
            let address = |row| {
                let index = builder.call(index_of_row, &[builder.int(row)]);
                builder.index(element, start, index)
            };
            let Some(&data) = self.arguments.get(1) else {
                let load = |row| builder.load(element, address(row), alignment);
                return Some(builder.gather(self.result, load));
            };
            for row in 0..data.ty().lanes() {
                builder.store(builder.lane(data, row), address(row), alignment);
            }
            None
        })
    }

    /// `any` and `all` test the lanes' sign bits.
    fn reduce(&self, name: &str) -> Option<()> {
        require(self.number(0)?.scalar().is_integer() && self.result.is_integer())?;
        let opcode = if name == "any" { Opcode::LLVMOr } else { Opcode::LLVMAnd };
        self.body(|builder| {
            let vector = self.arguments[0];
            let lanes = (0..vector.ty().lanes()).map(|lane| builder.lane(vector, lane));
            let signs = lanes.reduce(|a, b| builder.binary(opcode, a, b))?;
            let is_set = builder.compare(IntPredicate::LLVMIntSLT, signs, signs.zero_like());
            Some(builder.cast(Opcode::LLVMZExt, is_set, self.result))
        })
    }

    /// Both `shuffle` and `shuffle2`.
    fn shuffle(&self) -> Option<()> {
        let (&mask, sources) = self.arguments.split_last()?;
        let [source, indices] = [self.number(0)?, self.number(sources.len())?];
        require(source.is_vector() && sources.iter().all(|other| other.ty() == source))?;
        require(indices.is_vector() && indices.scalar().is_integer())?;
        require(self.result == source.scalar().with_lanes(indices.lanes()))?;
        let lanes = u64::from(source.lanes());
        self.body(|builder| {
            Some(builder.gather(self.result, |lane| {
                let index = builder.lane(mask, lane);
                let bits = |bits| builder.binary(Opcode::LLVMAnd, index, index.like(bits));
                let first = builder.extract(sources[0], bits(lanes - 1));
                sources.get(1).map_or(first, |&second| {
                    let in_first =
                        builder.compare(IntPredicate::LLVMIntEQ, bits(lanes), index.zero_like());
                    builder.select(in_first, first, builder.extract(second, bits(lanes - 1)))
                })
            }))
        })
    }

    /// The copy is done at once, so its event means nothing.
    fn copy(&mut self) -> Option<()> {
        let element = self.element(0)?;
        let event = self.arguments.len() - 1;
        require(self.element(1)? == element && (2..event).all(|index| self.is_size(index)))?;
        require(self.result == self.arguments[event].ty())?;
        let bytes = element.bits() / 8 * self.parameters[0].lanes.next_power_of_two();
        let unit = super::lower::unit_code(bytes);
        let callee = self.find("group_copy", &format!("PU3AS4{unit}S0_mjmm"))?;
        self.body(|builder| {
            let &[to, from, count, ref stride @ .., event] = &self.arguments[..] else {
                return None;
            };
            // Only the global side has a stride.
            let dense = builder.long(1);
            let stride = stride.first().copied().unwrap_or(dense);
            let [to_stride, from_stride] = match to.ty().space() {
                AddressSpace::Global => [stride, dense],
                _ => [dense, stride],
            };
            let to = builder.generic(to);
            let from = builder.generic(from);
            let units = builder.int(bytes.div_ceil(4));
            builder.call(callee, &[to, from, count, units, to_stride, from_stride]);
            Some(event)
        })
    }

    fn prefetch(&self) -> Option<()> {
        require(self.parameters[0].is_pointer && self.result.is_void())?;
        self.body(|_| None)
    }

    fn wait(&mut self) -> Option<()> {
        require(self.parameters[1].is_pointer && self.result.is_void())?;
        let callee = self.find("group_wait", "v")?;
        self.body(|builder| Some(builder.call(callee, &[])))
    }
}
