//! Lays out the variables that all of a program's kernels share.

use super::pointer::displacement;
use crate::error::Problem;
use crate::llvm::{AddressSpace, Layout, Module, Opcode, Value, ValueKind};
use gen_binary::Constants;
use rustc_hash::FxHashMap;

const DATA_LIMIT: u64 = 256 << 20;

/// Block reads need this.
const LEAST_ALIGNMENT: u32 = 16;

pub struct Data<'m> {
    pub constants: Constants,
    layout: Layout<'m>,
    offsets: FxHashMap<Value<'m>, u32>,
}

impl<'m> Data<'m> {
    pub fn lay_out(module: &'m Module) -> Result<Data<'m>, Problem> {
        let layout = module.layout();
        let mut data =
            Data { constants: Constants::default(), layout, offsets: FxHashMap::default() };
        let shared =
            || module.variables().filter(|variable| variable.ty().space() != AddressSpace::Local);
        let defined = || shared().filter_map(|variable| Some((variable, variable.initializer()?)));
        let mut end = 0u64;
        for (variable, _) in defined() {
            let start = end.next_multiple_of(variable.alignment().max(LEAST_ALIGNMENT).into());
            end = start.saturating_add(layout.size(variable.value_type()));
            if end > DATA_LIMIT {
                return Err(Problem::TooMuchData { limit: DATA_LIMIT });
            }
            data.offsets.insert(variable, start as u32);
        }
        data.constants.bytes.resize(end.next_multiple_of(LEAST_ALIGNMENT.into()) as usize, 0);
        for (variable, initializer) in defined() {
            data.write(data.offsets[&variable].into(), initializer).map_err(|cause| {
                Problem::Initializer { variable: variable.name(), cause: Box::new(cause) }
            })?;
        }
        Ok(data)
    }

    pub fn offset(&self, variable: Value<'m>) -> Result<u32, Problem> {
        let undefined = || Problem::UndefinedVariable(variable.name());
        self.offsets.get(&variable).copied().ok_or_else(undefined)
    }

    fn write(&mut self, offset: u64, value: Value<'m>) -> Result<(), Problem> {
        let ty = value.ty();
        if value.is_undefined() || value.is_zero() {
            return Ok(());
        }
        if ty.member_count().is_some() && value.opcode().is_none() {
            for (index, member) in (0..).map_while(|index| Some((index, value.member(index)?))) {
                self.write(offset + self.layout.member_offset(ty, index.into()), member)?;
            }
            return Ok(());
        }
        for start in (0..ty.bits()).step_by(64) {
            let (bits, is_address) = self.evaluate(value, start)?;
            let at = offset as usize + start as usize / 8;
            let size = (ty.bits() - start).min(64).div_ceil(8) as usize;
            self.constants.bytes[at..at + size].copy_from_slice(&bits.to_le_bytes()[..size]);
            self.constants.relocations.extend(is_address.then_some(at as u32));
        }
        Ok(())
    }

    /// Up to 64 bits from `start`, and whether they count from the data's address.
    fn evaluate(&self, value: Value<'m>, start: u32) -> Result<(u64, bool), Problem> {
        use Opcode::*;
        let bits = value.ty().bits();
        match (value.kind(), value.opcode()) {
            _ if value.is_number() => Ok((value.bit_field(start, (bits - start).min(64)), false)),
            (ValueKind::LLVMConstantPointerNullValueKind, _) => Ok((0, false)),
            (ValueKind::LLVMGlobalVariableValueKind, _) => Ok((self.offset(value)?.into(), true)),
            (_, Some(LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr)) if bits == 64 => {
                self.evaluate(value.operand(0), 0)
            }
            (_, Some(LLVMGetElementPtr)) => {
                let (base, is_address) = self.evaluate(value.operand(0), 0)?;
                Ok((base.wrapping_add(displacement(self.layout, value).0), is_address))
            }
            _ => Err(Problem::UnknownValue),
        }
    }
}
