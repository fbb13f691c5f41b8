//! The part of C's expressions that `print` takes, with gdb's `@`.

use anyhow::{Result, bail, ensure};

/// Bounds the recursion of the parser, and of whatever walks its trees.
const MOST_CHARACTERS: usize = 500;
/// The binary operators, from the loosest binding to the tightest.
const LEVELS: [&str; 3] = ["@", "+-", "*/%"];

#[derive(Debug, PartialEq)]
pub enum Expression {
    Number(i128),
    Variable(String),
    /// One of `-`, `*` and `&`.
    Unary(char, Box<Expression>),
    Binary(char, Box<Expression>, Box<Expression>),
    Index(Box<Expression>, Box<Expression>),
    Member(Box<Expression>, String),
}

impl std::str::FromStr for Expression {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Expression> {
        ensure!(text.len() <= MOST_CHARACTERS, "an expression has at most {MOST_CHARACTERS} bytes");
        let mut parser = Parser(text);
        let expression = parser.binary(0)?;
        ensure!(parser.0.trim().is_empty(), "cannot read `{}`", parser.0.trim());
        Ok(expression)
    }
}

/// Holds what is left to read.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn take(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn take_any(&mut self, operators: &str) -> Option<char> {
        operators.chars().find(|operator| self.take(&operator.to_string()))
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        ensure!(self.take(token), "`{token}` is missing");
        Ok(())
    }

    fn word(&mut self) -> Result<&'a str> {
        let text = self.0.trim_start();
        let end = text.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(text.len());
        ensure!(end > 0, "a name or a number is missing");
        self.0 = &text[end..];
        Ok(&text[..end])
    }

    fn binary(&mut self, level: usize) -> Result<Expression> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take_any(operators) {
            left = Expression::Binary(operator, left.into(), self.binary(level + 1)?.into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression> {
        if let Some(operator) = self.take_any("-*&") {
            return Ok(Expression::Unary(operator, self.unary()?.into()));
        }
        let mut value = self.primary()?;
        loop {
            value = if self.take("[") {
                let index = self.binary(0)?;
                self.expect("]")?;
                Expression::Index(value.into(), index.into())
            } else if self.take("->") {
                Expression::Member(Expression::Unary('*', value.into()).into(), self.word()?.into())
            } else if self.take(".") {
                Expression::Member(value.into(), self.word()?.into())
            } else {
                return Ok(value);
            };
        }
    }

    fn primary(&mut self) -> Result<Expression> {
        if self.take("(") {
            let inner = self.binary(0)?;
            return self.expect(")").map(|()| inner);
        }
        let word = self.word()?;
        if !word.starts_with(|it: char| it.is_ascii_digit()) {
            return Ok(Expression::Variable(word.into()));
        }
        match word.strip_prefix("0x").map_or(word.parse(), |digits| u64::from_str_radix(digits, 16))
        {
            Ok(number) => Ok(Expression::Number(number.into())),
            Err(_) => bail!("`{word}` is not a whole number"),
        }
    }
}
