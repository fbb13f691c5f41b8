//! Constants, and the names of what instructions compute.

use crate::error::{Error, Result, require};
use crate::output::list;
use crate::types::{Kind, Type, struct_text};
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

#[derive(Clone)]
pub enum Form {
    /// A name, or a constant expression on addresses.
    Text(Rc<str>),
    /// A number or a boolean.
    Bits(u128),
    /// With about the length of their text, which can be exponential in the module's.
    Members(Rc<[Value]>, usize),
    Null,
    Undefined,
    /// Its `CLK_` bits. Each function that uses it makes it first.
    Sampler(u32),
}

/// It is displayed with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub form: Form,
}

impl Value {
    pub fn text(ty: &Type, text: impl Display) -> Value {
        Value { ty: ty.clone(), form: Form::Text(text.to_string().into()) }
    }

    /// In every lane. Bits past the type's width are dropped.
    pub fn number(ty: &Type, bits: u128) -> Value {
        let form = Form::Bits(bits & u128::MAX.unbounded_shr(128 - ty.bits()));
        let lane = Value { ty: ty.scalar().clone(), form };
        if ty.lanes() == 1 { lane } else { Value::composite(ty, vec![lane; ty.lanes() as usize]) }
    }

    pub fn int(number: u32) -> Value {
        Value::number(&Type::integer(32), number.into())
    }

    pub fn long(number: u64) -> Value {
        Value::number(&Type::integer(64), number.into())
    }

    pub fn composite(ty: &Type, members: Vec<Value>) -> Value {
        if let [lane] = &members[..]
            && ty.is_scalar()
        {
            return lane.clone();
        }
        let length = members.iter().map(Value::text_length).fold(0, usize::saturating_add);
        Value { ty: ty.clone(), form: Form::Members(members.into(), length) }
    }

    pub fn null(ty: &Type) -> Value {
        if ty.bits() == 0 {
            Value { ty: ty.clone(), form: Form::Null }
        } else {
            Value::number(ty, 0)
        }
    }

    pub fn undefined(ty: &Type) -> Value {
        Value { ty: ty.clone(), form: Form::Undefined }
    }

    /// The same value, under a type that LLVM spells the same.
    pub fn retyped(self, ty: &Type) -> Result<Value> {
        require!(
            self.ty == *ty,
            Error::Mismatch { found: self.ty.to_string(), needed: ty.to_string() }
        );
        Ok(Value { ty: ty.clone(), ..self })
    }

    pub fn bits(&self) -> Option<u128> {
        if let Form::Bits(bits) = self.form { Some(bits) } else { None }
    }

    pub fn text_length(&self) -> usize {
        const NUMBER_AND_COMMA: usize = 16;
        let own = match &self.form {
            Form::Text(text) => text.len(),
            Form::Members(_, length) => *length,
            _ => 0,
        };
        own.saturating_add(self.ty.text_length() + NUMBER_AND_COMMA)
    }

    /// Without its type.
    pub fn bare(&self) -> impl Display {
        fmt::from_fn(move |out| match (&self.form, &self.ty.kind) {
            (Form::Text(text), _) => out.write_str(text),
            // LLVM's own spelling of floats would quieten a signalling NaN.
            (Form::Bits(bits), Kind::Float(width)) => {
                write!(out, "bitcast (i{width} {bits} to {})", self.ty)
            }
            (Form::Bits(bits), _) => write!(out, "{bits}"),
            (Form::Members(lanes, _), Kind::Vector(..)) => write!(out, "<{}>", list(lanes)),
            (Form::Members(members, _), Kind::Struct { packing, .. }) => {
                struct_text(members, *packing).fmt(out)
            }
            (Form::Members(elements, _), _) => write!(out, "[{}]", list(elements)),
            (Form::Null, _) => out.write_str("zeroinitializer"),
            (Form::Undefined, _) => out.write_str("undef"),
            (Form::Sampler(bits), _) => write!(out, "%sampler.{bits}"),
        })
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.bare())
    }
}
