//! `printf`: each call writes a record, which the runtime formats.

use super::{LIBRARY_PREFIX, Library, OPERATION_PREFIX, call_resizing};
use crate::llvm::{AddressSpace, Builder, IntPredicate, Module, Opcode, Type, Value};
use gen_binary::printf::{BUFFER_BYTES, LANE_BYTES, Shape, WORD_BYTES};

impl Library<'_> {
    /// A call that passes a struct is left, and so reported as undefined.
    pub(super) fn replace_printf(&mut self, module: &Module, printf: Value) {
        let claim = self.find(module, "printf_claim", "jj").expect("the library has it");
        let float_bits = self.find(module, "printf_bits", "f").expect("the library has it");
        for call in printf.users().filter(|user| user.callee() == Some(printf)).collect::<Vec<_>>()
        {
            let arguments: Vec<Value> = call.arguments().collect();
            let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
            if call.ty() != self.context.integer(32)
                || types.iter().any(|ty| {
                    ty.scalar().member_count().is_some() || ty.scalar().is_foreign_float()
                })
            {
                continue;
            }
            let writer = module
                .add_function(&format!("{LIBRARY_PREFIX}printf"), call.ty().function_of(&types));
            define_writer(module, writer, claim, float_bits);
            call.replace_with(Builder::before(self.context, call).call(writer, &arguments));
            call.erase();
        }
    }
}

fn define_writer(module: &Module, writer: Value, claim: Value, float_bits: Value) {
    let builder = Builder::defining(module.context, writer);
    let sizes = writer.parameters().map(|value| WORD_BYTES + value.ty().lanes() * LANE_BYTES);
    let size = builder.int(WORD_BYTES + sizes.sum::<u32>());
    let record = builder.call(claim, &[size, builder.int(BUFFER_BYTES)]);
    let (full, fits) = (builder.add_block(writer), builder.add_block(writer));
    builder.branch(
        builder.compare(IntPredicate::LLVMIntEQ, record, record.ty().zero()),
        full,
        fits,
    );
    builder.continue_in(full);
    builder.finish(Some(builder.int(u32::MAX)));

    builder.continue_in(fits);
    let mut offset = 0;
    let mut write = |value: Value| {
        let address = builder.index(module.context.integer(8), record, builder.int(offset));
        builder.store(value, address, WORD_BYTES);
        offset += value.ty().bits() / 8;
    };
    write(size);
    for value in writer.parameters() {
        let (lanes, bits) = (value.ty().lanes(), value.ty().bits());
        write(builder.int(Shape { lanes: lanes as u16, bits: bits as u16 }.to_word()));
        (0..lanes)
            .for_each(|lane| write(widen(module, &builder, builder.lane(value, lane), float_bits)));
    }
    builder.finish(Some(builder.int(0)));
}

fn widen(module: &Module, builder: &Builder, lane: Value, float_bits: Value) -> Value {
    let (ty, long) = (lane.ty(), module.context.integer(64));
    if ty.is_float() {
        let is_double = ty.bits() == 64;
        return if is_double {
            lane
        } else {
            call_resizing(builder, float_bits, [lane].into_iter(), long)
        };
    }
    if !ty.is_pointer() {
        return builder.cast(
            if ty.bits() > 64 { Opcode::LLVMTrunc } else { Opcode::LLVMZExt },
            lane,
            long,
        );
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
