//! Random expressions. None has a side effect, and each binds at least as tightly as a cast.

use super::Generator;
use super::context::{Spread, Use, Want};
use crate::random::tree::{FLOAT_LIMIT, Role, Tree, tree};
use crate::random::types::*;

impl Generator {
    /// Mostly varying, but often enough uniform for scalar code to meet per-lane code.
    pub fn want(&mut self, spread: Spread) -> Want {
        let depth = self.rng.u32(1..=3);
        Want { depth, spread: self.sometimes_uniform(spread, 6) }
    }

    /// `spread`, or else uniform one time in `n`.
    pub fn sometimes_uniform(&mut self, spread: Spread, n: u32) -> Spread {
        if spread == Spread::Uniform || self.one_in(n) { Spread::Uniform } else { Spread::Varying }
    }

    pub fn scalar_type(&mut self) -> Int {
        let mut types = vec![INT, UINT, INT, UINT];
        if self.features.narrow {
            types.extend([CHAR, UCHAR, SHORT, USHORT]);
        }
        if self.features.wide {
            types.extend([LONG, ULONG]);
        }
        self.pick(&types)
    }

    pub fn vector_type(&mut self) -> Int {
        self.scalar_type().with_lanes(self.pick(&[2, 2, 3, 4, 4, 8, 16]))
    }

    /// A scalar of any integer type.
    pub fn any_integer(&mut self, want: Want) -> Tree {
        let ty = self.scalar_type();
        self.integer(ty, want)
    }

    pub fn constant(&mut self, ty: Int) -> Tree {
        let power = 1u64 << self.rng.u32(..ty.bits);
        let bits = match self.rng.u32(..8) {
            0..=2 => self.rng.u64(..20),
            3 => self.rng.u64(1..20).wrapping_neg(),
            4 => power - self.rng.u64(..2),
            5 => (1 << (ty.bits - 1)) - self.rng.u64(..2),
            _ => self.rng.u64(..),
        };
        let value = bits & (u64::MAX >> (64 - ty.bits));
        if ty.lanes == 1 {
            tree!(Role::Integer(ty), "({ty}){value:#x}")
        } else {
            let element = ty.with_lanes(1);
            tree!(Role::Integer(ty), "({ty})(({element}){value:#x})")
        }
    }

    pub fn integer(&mut self, ty: Int, want: Want) -> Tree {
        if ty.lanes > 1 {
            return self.vector(ty, want);
        }
        if want.depth == 0 {
            return self.leaf(ty, want);
        }
        let role = Role::Integer(ty);
        let wrapping = ty.wrapping();
        let want = Want { spread: self.sometimes_uniform(want.spread, 10), ..want.deeper() };
        let a = self.integer(ty, want);
        let b = if self.one_in(4) { self.constant(ty) } else { self.integer(ty, want) };
        match self.rng.u32(..24) {
            0 if self.features.unspecified => self.unspecified(ty, a, b, want),
            0..=6 => {
                let op = self.pick(&["+", "+", "-", "*"]);
                tree!(role, "({ty})(({wrapping})@ {op} ({wrapping})@)", a, b)
            }
            7..=9 => {
                let op = self.pick(&["^", "^", "|", "&", "^ ~", "& ~"]);
                tree!(role, "({ty})(@ {op} @)", a, b)
            }
            10 => tree!(role, "({ty})(({wrapping})@ << @)", a, b),
            11 => tree!(role, "({ty})(@ >> @)", a, b),
            12 => {
                // Signed arithmetic that cannot overflow, which the optimiser may rely on.
                let half = if ty.bits == 64 { INT } else { SHORT };
                let op = self.pick(&["+", "-", "*"]);
                let whole = if ty.bits == 64 { LONG } else { INT };
                tree!(role, "({ty})(({whole})({half})@ {op} ({whole})({half})@)", a, b)
            }
            13 => tree!(role, "({ty})(-({wrapping})@ + ({wrapping})@)", a, b),
            14 | 15 => tree!(role, "({ty})(@ ? @ : @)", self.condition(want), a, b),
            16 => tree!(role, "({ty})(@ ^ @)", a, self.condition(want)),
            17 | 18 if self.features.division => self.division(ty, a, b),
            19 | 20 if self.features.builtins => self.builtin(ty, a, b, want),
            21 if self.features.floats => tree!(role, "({ty})(@ ^ (int)@)", a, self.float(want)),
            22 if self.features.vectors => tree!(role, "({ty})(@ ^ @)", a, self.vector_part(want)),
            _ => tree!(role, "({ty})@", self.any_integer(Want { depth: want.depth + 1, ..want })),
        }
    }

    /// No divisor is 0 or -1.
    fn division(&mut self, ty: Int, a: Tree, b: Tree) -> Tree {
        let role = Role::Integer(ty);
        let op = self.pick(&["/", "%"]);
        let element = ty.with_lanes(1);
        match self.rng.u32(..4) {
            0 => tree!(role, "({ty})(@ {op} ((@ & ({element})~1) | ({element})2))", a, b),
            1 => tree!(role, "({ty})(@ {op} ((@ & ({element})63) + ({element})1))", a, b),
            _ => {
                let limit = 1u64 << (ty.bits - 1);
                let divisor = match self.rng.u32(..4) {
                    0 => 1 << self.rng.u32(1..ty.bits - 1),
                    1 => self.rng.u64(2..limit),
                    _ => self.rng.u64(2..128),
                };
                let sign = if self.one_in(4) { "-" } else { "" };
                tree!(role, "({ty})(@ {op} ({element}){sign}{divisor}L)", a)
            }
        }
    }

    fn builtin(&mut self, ty: Int, a: Tree, b: Tree, want: Want) -> Tree {
        let role = Role::Integer(ty);
        match self.rng.u32(..8) {
            0 => {
                let name = self.pick(&["abs", "clz", "popcount"]);
                // The minimum has no absolute value in its own type, so keep clear of it.
                tree!(role, "({ty})({name}(({ty})(@ | 1)) ^ @)", a, b)
            }
            1 => tree!(role, "convert_{ty}_sat(@)", self.any_integer(want)),
            2 => tree!(role, "({ty})mul24((uint)@ >> 8, (uint)@ & 0xffffff)", a, b),
            _ => {
                let name = self.pick(&[
                    "min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate",
                    "abs_diff",
                ]);
                tree!(role, "({ty}){name}(@, @)", a, b)
            }
        }
    }

    /// An `int` that is 0 or 1, each often enough.
    pub fn condition(&mut self, want: Want) -> Tree {
        let role = Role::Integer(INT);
        let inner = want.deeper();
        let op = self.pick(&["<", "<=", ">", ">="]);
        match self.rng.u32(..10) {
            0 | 1 if want.depth > 0 => {
                let op = self.pick(&["&&", "||", "&& !", "&", "|", "^"]);
                tree!(role, "(@ {op} @)", self.condition(inner), self.condition(inner))
            }
            2 if self.features.floats => {
                let op = self.pick(&[op, op, "==", "!="]);
                tree!(role, "(@ {op} @)", self.float(inner), self.float(inner))
            }
            3 if self.in_kernel && !want.is_uniform() => {
                let bound = self.rng.usize(..=self.geometry.group_size());
                tree!(role, "(lid {op} {bound})")
            }
            4..=6 => {
                let mask = self.pick(&[1, 2, 3, 4, 6, 16]);
                let op = self.pick(&["==", "!="]);
                tree!(role, "((@ & {mask}) {op} 0)", self.any_integer(inner))
            }
            _ => {
                let ty = self.scalar_type();
                tree!(role, "(@ {op} @)", self.integer(ty, inner), self.integer(ty, inner))
            }
        }
    }

    /// A `uint` below `limit`.
    pub fn index(&mut self, limit: u32, want: Want) -> Tree {
        if want.depth == 0 && !self.one_in(2) {
            let index = self.rng.u32(..limit);
            return tree!(Role::Fixed, "{index}u");
        }
        let value = self.any_integer(want.deeper());
        if self.features.division || limit.is_power_of_two() {
            tree!(Role::Fixed, "((uint)@ % {limit}u)", value)
        } else {
            tree!(Role::Fixed, "(((uint)@ & 255) * {limit}u >> 8)", value)
        }
    }

    pub fn float(&mut self, want: Want) -> Tree {
        let role = Role::Float;
        let inner = want.deeper();
        let limit = FLOAT_LIMIT;
        if want.depth == 0 {
            return match self.rng.u32(..4) {
                0 => {
                    let value = self.rng.i32(-9..40);
                    tree!(role, "({value}.0f)")
                }
                1 | 2 if !want.is_uniform() && !self.names.floats.is_empty() => {
                    let name = self.pick(&self.names.floats.clone());
                    tree!(role, "{name}")
                }
                _ => {
                    let from = self.scalar_type();
                    let narrow = self.pick(&[CHAR, UCHAR]);
                    tree!(role, "(float)({from})(({narrow})@ & 0x7ff)", self.any_integer(want))
                }
            };
        }
        let a = self.float(inner);
        let b = self.float(inner);
        match self.rng.u32(..7) {
            0 => tree!(role, "(float)((int)(@ * @ - @) % {limit})", a, b, self.float(inner)),
            1 => tree!(role, "fmin(fabs(@ + @), {limit}.0f)", a, b),
            2 => tree!(role, "fmax(-fabs(@ - @), -{limit}.0f)", a, b),
            3 => tree!(role, "(@ ? -@ : @)", self.condition(inner), a, b),
            4 => {
                let name = self.pick(&["fmin", "fmax"]);
                tree!(role, "{name}(@, @)", a, b)
            }
            5 => tree!(role, "trunc(fma(@, @, @) * 0x1p-12f)", a, b, self.float(inner)),
            _ => {
                let name = self.pick(&["floor", "ceil", "rint", "trunc"]);
                tree!(role, "{name}(@ * 0.25f + @ * 0.5f)", a, b)
            }
        }
    }

    /// A scalar made from a vector: one element, or all its bits.
    fn vector_part(&mut self, want: Want) -> Tree {
        let ty = self.vector_type();
        let vector = self.vector(ty, want);
        let bits = ty.bits * ty.lanes as u32;
        if bits <= 64 && bits.is_power_of_two() {
            let whole = Int { bits, ..UINT };
            tree!(Role::Integer(whole), "as_{whole}(@)", vector)
        } else {
            let lane = self.rng.usize(..ty.lanes);
            tree!(Role::Integer(ty.with_lanes(1)), "(@).s{lane:x}", vector)
        }
    }

    fn vector(&mut self, ty: Int, want: Want) -> Tree {
        let role = Role::Integer(ty);
        let inner = want.deeper();
        if want.depth == 0 {
            return self.vector_leaf(ty, want);
        }
        let a = self.vector(ty, inner);
        let b = self.vector(ty, inner);
        let wrapping = ty.wrapping();
        let mask = ty.to_signed();
        match self.rng.u32(..8) {
            0 => tree!(role, "(@ >> @)", a, b),
            1 => tree!(role, "(as_{mask}(@) < ({mask})0 ? @ : ~@)", self.vector(ty, inner), a, b),
            2 => tree!(role, "as_{ty}(@ <= @)", a, b),
            3 if self.features.division && ty.lanes == 2 => self.division(ty, a, b),
            4 => {
                let from = self.scalar_type().with_lanes(ty.lanes);
                tree!(role, "(@ ^ convert_{ty}(@))", a, self.vector(from, inner))
            }
            _ => {
                let op = self.pick(&["+", "-", "*", "^", "|", "<<"]);
                tree!(role, "as_{ty}(as_{wrapping}(@) {op} as_{wrapping}(@))", a, b)
            }
        }
    }

    fn vector_leaf(&mut self, ty: Int, want: Want) -> Tree {
        let role = Role::Integer(ty);
        let element = ty.with_lanes(1);
        let bits = ty.bits * ty.lanes as u32;
        match self.rng.u32(..8) {
            0..=3 if !want.is_uniform() && !self.names.vectors.is_empty() => {
                let (name, from) = self.pick(&self.names.vectors.clone());
                let lanes = (0..ty.lanes).map(|_| format!("{:x}", self.rng.usize(..from.lanes)));
                let swizzle: String = lanes.collect();
                tree!(role, "convert_{ty}({name}.s{swizzle})")
            }
            4 if ty.lanes <= 4 && self.in_kernel => {
                let lanes = ty.lanes;
                let address = self.vector_address(ty.lanes, want, Use::Read).0;
                tree!(role, "convert_{ty}(vload{lanes}(0, @))", address)
            }
            5 if bits <= 64 && bits.is_power_of_two() => {
                tree!(role, "as_{ty}(@)", self.integer(Int { bits, ..UINT }, want))
            }
            6 => tree!(role, "({ty})(@)", self.integer(element, want)),
            _ => {
                let elements = (0..ty.lanes).map(|_| self.integer(element, want)).collect();
                tree!(role, "({ty})(@)", Tree::list(Role::Fixed, ", ", elements))
            }
        }
    }
}
