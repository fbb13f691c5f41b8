//! The decorations that change what a program does, or that help to compile it.

use super::Reader;
use crate::error::{Error, Result, require};
use crate::instruction::{Id, Instruction};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, LinkageType};
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Decorations {
    pub alignment: Option<u32>,
    /// A constant that holds the alignment.
    pub alignment_id: Option<Id>,
    pub built_in: Option<u32>,
    pub linkage: Option<(Rc<str>, LinkageType)>,
    pub rounding: Option<u32>,
    pub specialization: Option<u32>,
    pub fast_math: u32,
    pub by_value: bool,
    pub constant: bool,
    pub no_contraction: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    pub no_write: bool,
    pub packed: bool,
    pub restrict: bool,
    pub saturated: bool,
    pub volatile: bool,
}

impl Decorations {
    fn add(&mut self, instruction: &Instruction) -> Result {
        let [_, kind] = instruction.operands()?;
        let operand = || instruction.operands().map(|[_, _, operand]| operand);
        match Decoration::from_u32(kind) {
            Some(Decoration::Alignment) => self.alignment = Some(operand()?),
            Some(Decoration::AlignmentId) => self.alignment_id = Some(operand()?),
            Some(Decoration::BuiltIn) => self.built_in = Some(operand()?),
            Some(Decoration::FPRoundingMode) => self.rounding = Some(operand()?),
            Some(Decoration::SpecId) => self.specialization = Some(operand()?),
            Some(Decoration::FPFastMathMode) => self.fast_math = operand()?,
            Some(Decoration::Constant) => self.constant = true,
            Some(Decoration::NoContraction) => self.no_contraction = true,
            Some(Decoration::NoSignedWrap) => self.no_signed_wrap = true,
            Some(Decoration::NoUnsignedWrap) => self.no_unsigned_wrap = true,
            Some(Decoration::CPacked) => self.packed = true,
            Some(Decoration::Restrict) => self.restrict = true,
            Some(Decoration::SaturatedConversion) => self.saturated = true,
            Some(Decoration::Volatile) => self.volatile = true,
            Some(Decoration::FuncParamAttr) => {
                match FunctionParameterAttribute::from_u32(operand()?) {
                    Some(FunctionParameterAttribute::ByVal) => self.by_value = true,
                    Some(FunctionParameterAttribute::NoAlias) => self.restrict = true,
                    Some(FunctionParameterAttribute::NoWrite) => self.no_write = true,
                    _ => {}
                }
            }
            Some(Decoration::LinkageAttributes) => {
                let (name, rest) = instruction.text(2)?;
                let Some(kind) = rest.first().copied().and_then(LinkageType::from_u32) else {
                    return Err(Error::UnknownLinkage(name));
                };
                self.linkage = Some((name.into(), kind));
            }
            _ => {}
        }
        Ok(())
    }

    fn join(&mut self, group: Decorations) {
        macro_rules! join {
            ($($value:ident)*; $($flag:ident)*) => {
                $(self.$value = group.$value.or(self.$value.take());)*
                $(self.$flag |= group.$flag;)*
            };
        }
        join!(alignment alignment_id built_in linkage rounding specialization;
            fast_math by_value constant no_contraction no_signed_wrap no_unsigned_wrap no_write
            packed restrict saturated volatile);
    }
}

impl Reader<'_> {
    pub(super) fn decorate(&mut self, instruction: &Instruction) -> Result {
        let [target] = instruction.operands()?;
        self.decorations.entry(target).or_default().add(instruction)
    }

    pub(super) fn decorate_group(&mut self, instruction: &Instruction) -> Result {
        let [group] = instruction.operands()?;
        let group = self.decorations_of(group);
        for &target in instruction.rest(1) {
            self.decorations.entry(target).or_default().join(group.clone());
        }
        Ok(())
    }

    pub(super) fn decorations_of(&self, id: Id) -> Decorations {
        self.decorations.get(&id).cloned().unwrap_or_default()
    }

    pub(super) fn stated_alignment(&self, id: Id) -> Result<Option<u64>> {
        let Decorations { alignment, alignment_id, .. } = self.decorations_of(id);
        let computed = alignment_id.map(|id| self.number(id)).transpose()?;
        checked_alignment(computed.or(alignment.map(u64::from)).unwrap_or(0))
    }
}

/// Producers write 0 for none.
pub fn checked_alignment(bytes: u64) -> Result<Option<u64>> {
    require!(bytes == 0 || bytes.is_power_of_two(), Error::Alignment(bytes));
    Ok((bytes != 0).then_some(bytes))
}
