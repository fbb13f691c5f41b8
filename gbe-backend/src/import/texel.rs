//! Addressing modes in arithmetic, for a sampler that cannot apply them to integer formats.
//! The formulas are those of the OpenCL specification, for the nearest texel.

use super::emit::Emitter;
use super::image::float;
use crate::builtins::ImageType;
use gbe_codegen::ir::{Alu, Cond, Convert, Input, Op, Operand, Type};

/// A sampler's `CLK_` bits.
const NORMALIZED: u64 = 1;
const ADDRESSING: u64 = 0xe;
const CLAMP: u64 = 4;
const REPEAT: u64 = 6;
const MIRRORED_REPEAT: u64 = 8;

impl Emitter {
    /// Turns `coordinates` into the integers to fetch from. A fetch outside gives the border.
    pub(super) fn find_texel(
        &mut self,
        index: u16,
        ty: ImageType,
        sampler: Operand,
        coordinates: &mut [Operand],
    ) {
        let mode = self.with_constant(Alu::And, sampler, ADDRESSING);
        let spatial = coordinates.len() - usize::from(ty.is_array());
        for (place, coordinate) in coordinates.iter_mut().enumerate() {
            let is_layer = place == spatial;
            let axis = if is_layer { 2 } else { place as u8 };
            let size = self.op(Op::Input(Input::ImageSize { index, axis }), Type::I32, &[]);
            let mut texel = *coordinate;
            if self.type_of(texel) == Type::F32 {
                let whole = if is_layer {
                    self.alu(Alu::RoundToEven, &[texel])
                } else {
                    self.texels_from_start(texel, size, sampler, mode)
                };
                texel = self.op(Convert::FloatToSigned, Type::I32, &[whole]);
            }
            let last = self.with_constant(Alu::Sub, size, 1u32);
            let inside = self.alu(Alu::MinS, &[texel, last]);
            let inside = self.alu(Alu::MaxS, &[inside, Operand::i32(0)]);
            let has_border = self.compare_with(Cond::Eq, mode, CLAMP);
            *coordinate = if is_layer { inside } else { self.select(has_border, texel, inside) };
        }
    }

    fn texels_from_start(
        &mut self,
        x: Operand,
        size: Operand,
        sampler: Operand,
        mode: Operand,
    ) -> Operand {
        let start = self.alu(Alu::Floor, &[x]);
        let repeated = self.alu(Alu::FSub, &[x, start]);
        let half = self.alu(Alu::FMul, &[x, float(0.5)]);
        let pair = self.alu(Alu::RoundToEven, &[half]);
        let mirrored = self.alu(Alu::Fma, &[pair, float(-2.0), x]);
        let mirrored = self.alu(Alu::FAbs, &[mirrored]);
        let mut wrapped = x;
        for (wanted, value) in [(REPEAT, repeated), (MIRRORED_REPEAT, mirrored)] {
            let applies = self.compare_with(Cond::Eq, mode, wanted);
            wrapped = self.select(applies, value, wrapped);
        }
        let size = self.op(Convert::SignedToFloat, Type::F32, &[size]);
        let scaled = self.alu(Alu::FMul, &[wrapped, size]);
        let flag = self.with_constant(Alu::And, sampler, NORMALIZED);
        let is_normalized = self.compare_with(Cond::Ne, flag, 0);
        let texels = self.select(is_normalized, scaled, x);
        self.alu(Alu::Floor, &[texels])
    }
}
