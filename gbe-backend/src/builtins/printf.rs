//! `printf`: each call writes a record, which the runtime formats.

use super::{LIBRARY_PREFIX, Library, OPERATION_PREFIX, call_resizing};
use crate::llvm::{AddressSpace, Builder, IntPredicate, Module, Opcode, Type, Value};
use gen_binary::printf::{BUFFER_BYTES, LANE_BYTES, Shape, WORD_BYTES};

impl Library<'_> {
    /// Gives the calls that it has replaced. One that passes a struct is left, and so reported as
    /// undefined.
    pub(super) fn replace_printf<'m>(
        &mut self,
        module: &'m Module,
        printf: Value<'m>,
    ) -> Vec<Value<'m>> {
        let claim = self.find(module, "printf_claim", "jj").expect("the library has it");
        let float_bits = self.find(module, "printf_bits", "f").expect("the library has it");
        let int = self.context.integer(32);
        let is_supported = |call: &Value| call.ty() == int && call.arguments().all(is_printable);
        let calls: Vec<_> = printf.calls().filter(is_supported).collect();
        for &call in &calls {
            let arguments: Vec<_> = call.arguments().collect();
            let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
            let name = format!("{LIBRARY_PREFIX}printf");
            let writer = module.add_function(&name, int.function_of(&types));
            define_writer(module, writer, claim, float_bits);
            call.replace_with(Builder::before(self.context, call).call(writer, &arguments));
        }
        calls
    }
}

fn is_printable(argument: Value) -> bool {
    let scalar = argument.ty().scalar();
    scalar.member_count().is_none() && !scalar.is_foreign_float()
}

fn define_writer(module: &Module, writer: Value, claim: Value, float_bits: Value) {
    let builder = Builder::defining(module.context, writer);
    let sizes = writer.parameters().map(|value| WORD_BYTES + value.ty().lanes() * LANE_BYTES);
    let size = builder.int(WORD_BYTES + sizes.sum::<u32>());
    let record = builder.call(claim, &[size, builder.int(BUFFER_BYTES)]);
    let full = builder.add_block(writer);
    let fits = builder.add_block(writer);
    let is_full = builder.compare(IntPredicate::LLVMIntEQ, record, record.zero_like());
    builder.branch(is_full, full, fits);
    builder.continue_in(full);
    builder.finish(Some(builder.int(u32::MAX)));

    builder.continue_in(fits);
    let mut offset = 0;
    let mut write = |value| {
        let address = builder.index(module.context.integer(8), record, builder.int(offset));
        builder.store(value, address, WORD_BYTES);
        offset += value.ty().bits() / 8;
    };
    write(size);
    for value in writer.parameters() {
        let lanes = value.ty().lanes();
        let bits = value.ty().bits();
        write(builder.int(Shape { lanes: lanes as u16, bits: bits as u16 }.to_word()));
        for lane in 0..lanes {
            write(widen(module, &builder, builder.lane(value, lane), float_bits));
        }
    }
    builder.finish(Some(builder.int(0)));
}

fn widen<'m>(
    module: &'m Module,
    builder: &Builder<'m>,
    lane: Value<'m>,
    float_bits: Value<'m>,
) -> Value<'m> {
    let ty = lane.ty();
    let long = module.context.integer(64);
    if ty.is_float() {
        let is_double = ty.bits() == 64;
        return if is_double {
            lane
        } else {
            call_resizing(builder, float_bits, [lane].into_iter(), long)
        };
    }
    if !ty.is_pointer() {
        let resize = if ty.bits() > 64 { Opcode::LLVMTrunc } else { Opcode::LLVMZExt };
        return builder.cast(resize, lane, long);
    }
    let address = builder.cast(Opcode::LLVMPtrToInt, lane, long);
    if ty.space() != AddressSpace::Constant {
        return address;
    }
    let name = format!("{OPERATION_PREFIX}constants_address");
    let base = module.function(&name).unwrap_or_else(|| {
        let base = module.add_function(&name, long.function_of(&[]));
        ["memory", "nounwind", "willreturn"].into_iter().for_each(|name| base.add_attribute(name));
        base
    });
    builder.binary(Opcode::LLVMSub, address, builder.call(base, &[]))
}
