//! From ids to the values that they stand for.

use super::{Entity, Reader};
use crate::error::{Error, Result};
use crate::instruction::{Id, Instruction};
use crate::value::{Form, Value};

impl Reader<'_> {
    /// A value that is about to be written.
    pub(super) fn value(&mut self, id: Id) -> Result<Value> {
        let value = match self.entity(id)? {
            Entity::Value(value) => value.clone(),
            Entity::BuiltIn(variable) => {
                let variable = variable.clone();
                self.body.built_ins.entry(id).or_insert(variable).copy.clone()
            }
            _ => return Err(Error::WrongEntity { id, expected: "a value" }),
        };
        if let Form::Sampler(bits) = value.form {
            self.body.samplers.insert(bits);
        }
        self.output.spend(value.text_length())?;
        Ok(value)
    }

    /// The first `N` operands.
    pub(super) fn values<const N: usize>(
        &mut self,
        instruction: &Instruction,
    ) -> Result<[Value; N]> {
        let values = self.all_values(&instruction.operands::<N>()?)?;
        Ok(std::array::from_fn(|index| values[index].clone()))
    }

    pub(super) fn all_values(&mut self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// An integer that must be a constant.
    pub(super) fn number(&self, id: Id) -> Result<u64> {
        match self.entity(id)? {
            Entity::Value(Value { ty, form: Form::Bits(bits) }) if ty.is_integer() => {
                Ok(*bits as u64)
            }
            _ => Err(Error::WrongEntity { id, expected: "a constant integer" }),
        }
    }
}
