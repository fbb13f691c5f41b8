//! Results that the language leaves open, `printf`, long blocks and many arguments.
//!
//! The macros that differ on the host are defined for it in `host_builtins.cl`.

use super::Generator;
use super::context::{Spread, Want};
use crate::random::interface::OUTPUTS_PER_ITEM;
use crate::random::tree::Role::{self, Fixed, Statement};
use crate::random::tree::{Tree, tree};
use crate::random::types::*;

/// Each name, and the rest of its definition.
pub const MACROS: [(&str, &str); 5] = [
    ("OPEN", "(is_open, value) (value)"),
    ("PAIR_FORMAT", " \"%v2hld\""),
    ("PAIR", "(vector) vector"),
    ("TIMES_4", "(text) text text text text"),
    ("TIMES_256", "(text) TIMES_4(TIMES_4(TIMES_4(TIMES_4(text))))"),
];

/// With the fixed ones, these fit the 1,024 bytes that every device takes.
const MOST_EXTRA_ARGUMENTS: usize = 100;
const MOST_VECTOR_ARGUMENTS: usize = 3;

impl Generator {
    /// Computes a value that may be unspecified, and takes `b` in its place where it is.
    pub fn unspecified(&mut self, ty: Int, a: Tree, b: Tree, want: Want) -> Tree {
        let lowest = 1u64 << (ty.bits - 1);
        let wrapping = ty.wrapping();
        let (setup, is_open, value) = match self.rng.u32(..8) {
            0 => {
                let scale = self.pick(&[-3, 5, ty.bits as i32 - 9, ty.bits as i32 - 2, 120]);
                let setup = tree!(Fixed, "float real = @ * 0x1p{scale}f;", self.float(want));
                let top = ty.bits - u32::from(ty.signed);
                let bottom = if ty.signed { format!("-0x1p{top}f") } else { "0".into() };
                let is_open = format!("!(real >= {bottom} && real < 0x1p{top}f)");
                (setup, is_open, format!("left ^ ({ty})real"))
            }
            1 => {
                let vector = ty.with_lanes(self.pick(&[2, 3, 4]));
                let lanes = self.integer(vector, want.deeper());
                let index = self.index(8, want);
                let setup = tree!(Fixed, "{vector} lanes = @; uint at = @;", lanes, index);
                (setup, format!("at >= {}", vector.lanes), "left ^ lanes[at]".into())
            }
            2 => {
                let setup = tree!(Fixed, "uint3 three = (uint3)(1, (uint)right, (uint)left);");
                (setup, "(right & 7) == 0".into(), "(uint)as_ulong2(three).y".into())
            }
            3 => {
                let setup = tree!(Fixed, "{ty} unset; if (right & 1) unset = left;");
                (setup, "!(right & 1)".into(), "unset".into())
            }
            _ => {
                let op = self.pick(&["/", "%"]);
                let setup = tree!(
                    Fixed,
                    "{ty} divisor = ({wrapping})(right & 3) - 1; if (right & 4) left = {lowest:#x};"
                );
                let overflows = format!(" || divisor == -1 && left == ({ty}){lowest:#x}");
                let is_open = format!("divisor == 0{}", if ty.signed { &overflows } else { "" });
                (setup, is_open, format!("left {op} divisor"))
            }
        };
        let choice = if self.rng.bool() {
            format!("{is_open} ? right : result")
        } else {
            format!("if ({is_open}) result = right; result")
        };
        tree!(
            Role::Integer(ty),
            "({{ {ty} left = @, right = @; @ {ty} result = OPEN({is_open}, {value}); ({ty})({{ {choice}; }}); }})",
            a,
            b,
            setup,
        )
    }

    /// Each line starts with its work-item's number. Few print, so that the buffer never fills.
    pub fn print(&mut self) -> Tree {
        let want = self.want(Spread::Varying);
        let residue = self.rng.u32(..8);
        let mut format = String::new();
        let mut arguments = vec![tree!(Fixed, "gid")];
        for _ in 0..self.rng.u32(..5) {
            let (conversion, argument) = match self.rng.u32(..6) {
                0 | 1 => (
                    self.pick(&["%f", "%+.2e", "%9g", "%a"]).into(),
                    // The sum leaves no zero negative, as `fmin` may or may not.
                    tree!(Fixed, "(@ + 4096.0f) * 0x1p-7f - 32.5f", self.float(want)),
                ),
                2 => (
                    "\" PAIR_FORMAT \"".into(),
                    tree!(Fixed, "PAIR((@))", self.integer(INT.with_lanes(2), want.deeper())),
                ),
                3 => ("%s".into(), tree!(Fixed, "@ ? \"yes\" : \"no\"", self.condition(want))),
                _ => {
                    let ty = self.scalar_type();
                    let length = ["hh", "h", "", "l"][ty.bits.ilog2() as usize - 3];
                    let flags = self.pick(&["", "08", "-5"]);
                    let letter = self.pick(&['d', 'u', 'x']);
                    (format!("%{flags}{length}{letter}"), self.integer(ty, want))
                }
            };
            format += &format!(" {conversion}");
            arguments.push(argument);
        }
        let arguments = Tree::list(Fixed, ", ", arguments);
        tree!(Statement, "if (gid % 8 == {residue}) printf(\"%u:{format}\\n\", @);\n", arguments)
    }

    /// Thousands of instructions with no branch, for the branches around them to jump over.
    pub fn long_block(&mut self) -> Tree {
        let steps = (0..self.pick(&[1, 2, 4, 14])).map(|_| {
            let shift = self.rng.u32(1..32);
            let addend = self.rng.u32(..) | 1;
            tree!(Statement, "p += (q ^ q >> {shift}) + {addend:#x}u; q ^= p + (p << 3); ")
        });
        let steps = Tree::block(steps.collect());
        let want = self.want(Spread::Varying);
        let (name, _) = self.pick(&self.names.varying.clone());
        let start = self.any_integer(want);
        let opening = if self.rng.bool() {
            tree!(Fixed, "if (@)", self.condition(want))
        } else {
            tree!(Fixed, "for (uint n = 0, count = @; n < count; n++)", self.index(3, want))
        };
        tree!(
            Statement,
            "@ {{\nuint p = {name}, q = @;\nTIMES_256(@)\n{name} ^= q;\n}}\n",
            opening,
            start,
            steps
        )
    }

    /// Their declarations, and statements that use those which are no plain variables.
    pub fn extra_arguments(&mut self) -> (Vec<String>, Vec<Tree>) {
        let mut declarations = Vec::new();
        let mut uses = Vec::new();
        let count = self.rng.usize(8..=MOST_EXTRA_ARGUMENTS);
        let buffer_share = self.rng.u32(..=10);
        let mut last_buffer = String::from("in");
        for index in 0..count {
            let name = self.fresh("extra");
            let slot = index % OUTPUTS_PER_ITEM;
            if index < MOST_VECTOR_ARGUMENTS {
                let ty = self.scalar_type().with_lanes(2);
                declarations.push(format!("{ty} {name}"));
                uses.push(tree!(Statement, "out[{slot}] += {name}.x ^ {name}.y >> 1;\n"));
            } else if self.rng.u32(..10) < buffer_share {
                let chosen = if self.one_in(4) {
                    format!("(gid & 1 ? {name} : {last_buffer})")
                } else {
                    name.clone()
                };
                declarations.push(format!("global const Mixed *{name}"));
                uses.push(tree!(Statement, "out[{slot}] += {chosen}->ui[gid % 3];\n"));
                last_buffer = name;
            } else {
                let ty = self.scalar_type();
                declarations.push(format!("{ty} {name}"));
                self.names.uniform.push((name, ty));
            }
        }
        (declarations, uses)
    }
}
