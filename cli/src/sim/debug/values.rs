//! Evaluates expressions in a work-item's frame, and shows their values.

use super::command::Radix;
use super::expression::Expression;
use anyhow::{Context, Result, bail, ensure};
use gen_binary::symbols::{Home, Shape, Type, Variable};
use gen_binary::{Description, LOCAL_TAG, PRIVATE_TAG};
use gen_sim::WorkItem;
use gen_sim::remote::Halt;

/// Of one value, as gdb's limit is.
const MOST_NUMBERS: usize = 200;

/// Types go by their numbers in the kernel's description.
#[derive(Clone, Copy)]
pub enum Value {
    Stored { address: u64, ty: usize },
    Row { address: u64, element: usize, length: u64 },
    Pointer { address: u64, target: usize },
    Integer(i128),
    Real(f64),
}

pub struct Evaluator<'a> {
    pub description: &'a Description,
    /// Those in sight, the innermost first.
    pub variables: Vec<&'a Variable>,
    pub constants: Option<u64>,
    pub item: WorkItem,
    pub halt: &'a mut Halt,
}

fn name_of_address(address: u64) -> String {
    match (address >> 32) as u32 {
        LOCAL_TAG => format!("local {:#x}", address as u32),
        PRIVATE_TAG => format!("private {:#x}", address as u32),
        _ => format!("{address:#x}"),
    }
}

/// The lane that a vector's `.x` or `.s7` names.
fn lane_named(name: &str) -> Option<u64> {
    let by_letter = ["x", "y", "z", "w"].iter().position(|letter| *letter == name);
    let by_digit = name.strip_prefix(['s', 'S']).filter(|digit| digit.len() == 1);
    by_letter.map(|lane| lane as u64).or_else(|| u64::from_str_radix(by_digit?, 16).ok())
}

impl<'a> Evaluator<'a> {
    fn ty(&self, number: usize) -> &'a Type {
        &self.description.types[number]
    }

    pub fn variable(&self, variable: &Variable) -> Result<Value> {
        let tagged = |tag: u32, offset: u32| u64::from(tag) << 32 | u64::from(offset);
        let address = variable.home.and_then(|home| match home {
            Home::Private(offset) => Some(tagged(PRIVATE_TAG, offset)),
            Home::Local(offset) => Some(tagged(LOCAL_TAG, offset)),
            Home::Constants(offset) => Some(self.constants? + u64::from(offset)),
        });
        let address =
            address.with_context(|| format!("{} is not kept in memory", variable.name))?;
        Ok(Value::Stored { address, ty: variable.ty })
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        match expression {
            &Expression::Number(number) => Ok(Value::Integer(number)),
            Expression::Variable(name) => {
                let found = self.variables.iter().find(|variable| variable.name == *name);
                self.variable(found.with_context(|| format!("there is no variable {name} here"))?)
            }
            Expression::Unary(operator, operand) => {
                let operand = self.evaluate(operand)?;
                self.unary(*operator, operand)
            }
            Expression::Binary(operator, left, right) => {
                let operands = [self.evaluate(left)?, self.evaluate(right)?];
                self.binary(*operator, operands)
            }
            Expression::Index(base, index) => {
                let operands = [self.evaluate(base)?, self.evaluate(index)?];
                let element = self.binary('+', operands)?;
                self.unary('*', element)
            }
            Expression::Member(whole, name) => {
                let whole = self.evaluate(whole)?;
                self.member(whole, name).with_context(|| format!("it has no member {name}"))
            }
        }
    }

    fn member(&self, whole: Value, name: &str) -> Option<Value> {
        let Value::Stored { address, ty } = whole else { return None };
        let (offset, ty) = match self.ty(ty).shape {
            Shape::Struct(ref members) => {
                members.iter().find(|member| member.name == name).map(|it| (it.offset, it.ty))?
            }
            Shape::Vector { element, length } => {
                let lane = lane_named(name).filter(|&lane| lane < length)?;
                (lane * self.ty(element).bytes, element)
            }
            _ => return None,
        };
        Some(Value::Stored { address: address.wrapping_add(offset), ty })
    }

    fn unary(&mut self, operator: char, operand: Value) -> Result<Value> {
        match (operator, operand) {
            ('-', _) => self.binary('-', [Value::Integer(0), operand]),
            ('&', Value::Stored { address, ty }) => Ok(Value::Pointer { address, target: ty }),
            ('&', _) => bail!("only what is in memory has an address"),
            _ => match self.loaded(operand)? {
                Value::Pointer { address, target } => Ok(Value::Stored { address, ty: target }),
                _ => bail!("that is neither a pointer nor an array"),
            },
        }
    }

    fn binary(&mut self, operator: char, [left, right]: [Value; 2]) -> Result<Value> {
        use Value::*;
        let right = self.loaded(right)?;
        if operator == '@' {
            let (Stored { address, ty }, Integer(length @ 1..)) = (left, right) else {
                bail!("`@` takes an element and a count, as in a[0]@4");
            };
            return Ok(Row { address, element: ty, length: length as u64 });
        }
        let real = |value| match value {
            Integer(number) => Ok(number as f64),
            Real(number) => Ok(number),
            _ => bail!("`{operator}` does not apply to that"),
        };
        Ok(match (operator, self.loaded(left)?, right) {
            ('+' | '-', Pointer { address, target }, Integer(count)) => {
                let count = if operator == '-' { count.wrapping_neg() } else { count };
                let bytes = (count as u64).wrapping_mul(self.ty(target).bytes);
                Pointer { address: address.wrapping_add(bytes), target }
            }
            (_, Integer(a), Integer(b)) => Integer(match operator {
                '+' => a.wrapping_add(b),
                '-' => a.wrapping_sub(b),
                '*' => a.wrapping_mul(b),
                '/' => a.checked_div(b).context("division by zero")?,
                _ => a.checked_rem(b).context("division by zero")?,
            }),
            ('+', a, b) => Real(real(a)? + real(b)?),
            ('-', a, b) => Real(real(a)? - real(b)?),
            ('*', a, b) => Real(real(a)? * real(b)?),
            ('/', a, b) => Real(real(a)? / real(b)?),
            _ => bail!("`{operator}` takes whole numbers"),
        })
    }

    fn bits(&mut self, address: u64, bytes: u64) -> Result<u64> {
        ensure!((1..=8).contains(&bytes), "numbers of {bytes} bytes cannot be shown");
        let found = self.halt.read(self.item, address, bytes as usize)?;
        let found =
            found.with_context(|| format!("cannot read memory at {}", name_of_address(address)))?;
        Ok(found.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)))
    }

    /// A number or a pointer, as C makes of a value in an expression.
    fn loaded(&mut self, value: Value) -> Result<Value> {
        let Value::Stored { address, ty } = value else { return Ok(value) };
        let &Type { bytes, ref shape, .. } = self.ty(ty);
        Ok(match *shape {
            Shape::Signed => {
                let bits = self.bits(address, bytes)?;
                let unused = 64 - 8 * bytes;
                Value::Integer(((bits << unused) as i64 >> unused).into())
            }
            Shape::Unsigned | Shape::Boolean => Value::Integer(self.bits(address, bytes)?.into()),
            Shape::Float => Value::Real(match (bytes, self.bits(address, bytes)?) {
                (2, bits) => half::f16::from_bits(bits as u16).into(),
                (4, bits) => f32::from_bits(bits as u32).into(),
                (_, bits) => f64::from_bits(bits),
            }),
            Shape::Pointer(target) => {
                Value::Pointer { address: self.bits(address, bytes)?, target }
            }
            Shape::Array { element, .. } | Shape::Vector { element, .. } => {
                Value::Pointer { address, target: element }
            }
            Shape::Struct(_) | Shape::Opaque => bail!("that is neither a number nor a pointer"),
        })
    }

    pub fn show(&mut self, value: Value, radix: Radix) -> Result<String> {
        self.show_within(value, radix, &mut { MOST_NUMBERS })
    }

    fn show_within(&mut self, value: Value, radix: Radix, room: &mut usize) -> Result<String> {
        match (value, radix) {
            (Value::Stored { address, ty }, _) => self.show_stored(address, ty, radix, room),
            (Value::Row { address, element, length }, _) => {
                let mut elements = Vec::new();
                for index in 0..length {
                    if *room == 0 || elements.len() == MOST_NUMBERS {
                        elements.push("...".into());
                        break;
                    }
                    let address = address.wrapping_add(index * self.ty(element).bytes);
                    elements.push(self.show_stored(address, element, radix, room)?);
                }
                Ok(format!("{{{}}}", elements.join(", ")))
            }
            (Value::Pointer { address, target }, _) => {
                let name = Some(self.ty(target).name.as_str()).filter(|name| !name.is_empty());
                Ok(format!("({} *) {}", name.unwrap_or("void"), name_of_address(address)))
            }
            (Value::Integer(number), Radix::Decimal) => Ok(number.to_string()),
            (Value::Integer(number), Radix::Hexadecimal) => Ok(format!("{:#x}", number as u64)),
            (Value::Real(number), _) => Ok(format!("{number:?}")),
        }
    }

    fn show_stored(
        &mut self,
        address: u64,
        ty: usize,
        radix: Radix,
        room: &mut usize,
    ) -> Result<String> {
        let &Type { bytes, ref shape, ref name } = self.ty(ty);
        match *shape {
            Shape::Array { element, length } | Shape::Vector { element, length } => {
                return self.show_within(Value::Row { address, element, length }, radix, room);
            }
            Shape::Struct(ref members) => {
                let mut shown = Vec::new();
                for member in members {
                    let address = address.wrapping_add(member.offset);
                    let value = self.show_stored(address, member.ty, radix, room)?;
                    shown.push(format!("{} = {value}", member.name));
                }
                return Ok(format!("{{{}}}", shown.join(", ")));
            }
            Shape::Opaque => return Ok(format!("<{name}>")),
            _ => *room = room.saturating_sub(1),
        }
        match (shape, self.loaded(Value::Stored { address, ty })?) {
            (_, Value::Integer(_) | Value::Real(_)) if radix == Radix::Hexadecimal => {
                Ok(format!("{:#x}", self.bits(address, bytes)?))
            }
            (Shape::Boolean, Value::Integer(number)) => Ok((number != 0).to_string()),
            // A float has fewer digits.
            (_, Value::Real(number)) if bytes < 8 => Ok(format!("{:?}", number as f32)),
            (_, value) => self.show_within(value, radix, room),
        }
    }
}
