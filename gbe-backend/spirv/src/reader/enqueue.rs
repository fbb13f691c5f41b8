//! Device-side enqueue: blocks, ranges, queues and their events.

use super::Reader;
use super::builtin::ANY_EFFECT;
use crate::error::{Error, Result, require};
use crate::instruction::{Id, Instruction};
use crate::types::Sign::Unsigned;
use crate::types::{Space, Type};
use crate::value::Value;
use rspirv::spirv::Op;

/// OpenCL C's `ndrange_t`.
const RANGE: &str = "{ i32, [3 x i64], [3 x i64], [3 x i64] }";

impl Reader<'_> {
    pub(super) fn enqueue(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Option<Value>> {
        use Op::*;
        let name = match instruction.op {
            EnqueueKernel => return self.enqueue_kernel(instruction, ty).map(Some),
            BuildNDRange => return self.build_range(instruction, ty).map(Some),
            GetKernelWorkGroupSize => "work_group_size",
            GetKernelPreferredWorkGroupSizeMultiple => "preferred_work_group_size_multiple",
            GetKernelNDrangeSubGroupCount => "sub_group_count_for_ndrange",
            GetKernelNDrangeMaxSubGroupSize => "max_sub_group_size_for_ndrange",
            _ => return self.event_function(instruction, ty),
        };
        let mut arguments = Vec::new();
        let has_range = name.ends_with("ndrange");
        if has_range {
            let [range] = self.values(instruction)?;
            arguments.push(self.in_memory(range)?);
        }
        let [first, second] = instruction.operands()?;
        arguments.push(self.block_address(if has_range { second } else { first })?);
        arguments.push(Value::null(&Type::pointer(Space::Generic)));
        self.call(&format!("__get_kernel_{name}_impl"), ty, &arguments, ANY_EFFECT).map(Some)
    }

    fn event_function(&mut self, instruction: &Instruction, ty: &Type) -> Result<Option<Value>> {
        let name = match instruction.op {
            Op::EnqueueMarker => "enqueue_marker",
            Op::GetDefaultQueue => "get_default_queue",
            Op::CreateUserEvent => "create_user_event",
            Op::RetainEvent => "retain_event",
            Op::ReleaseEvent => "release_event",
            Op::IsValidEvent => "is_valid_event",
            Op::SetUserEventStatus => "set_user_event_status",
            Op::CaptureEventProfilingInfo => "capture_event_profiling_info",
            _ => return Ok(None),
        };
        let mut arguments = self.all_values(instruction.words)?;
        if instruction.op == Op::EnqueueMarker {
            for events in arguments.iter_mut().skip(2) {
                *events = self.generic(events.clone())?;
            }
        }
        // The library is searched by name and type, so the mangling needs no parameters.
        self.call(&format!("_Z{}{name}v", name.len()), ty, &arguments, ANY_EFFECT).map(Some)
    }

    fn block_address(&mut self, function: Id) -> Result<Value> {
        let symbol = self.function(function)?.symbol;
        self.kernels.has_blocks = true;
        let generic = Type::pointer(Space::Generic);
        Ok(Value::text(&generic, format_args!("addrspacecast (ptr {symbol} to {generic})")))
    }

    /// Khronos's translator gives a pointer where the specification has a value.
    fn in_memory(&mut self, range: Value) -> Result<Value> {
        if range.ty.is_pointer() {
            return Ok(range);
        }
        let place = self.temporary(RANGE)?;
        self.emit(&Type::void(), format_args!("store {range}, {place}, align 8"))?;
        Ok(place)
    }

    fn temporary(&mut self, ty: &str) -> Result<Value> {
        self.emit(&Type::pointer(Space::Private), format_args!("alloca {ty}, align 8"))
    }

    fn enqueue_kernel(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        const FIXED_OPERANDS: usize = 10;
        let [queue, flags, range, waits, wait_list, event] = self.values(instruction)?;
        let [.., block, captured, bytes, alignment] = instruction.operands::<FIXED_OPERANDS>()?;
        let sizes = self.all_values(instruction.rest(FIXED_OPERANDS))?;
        let list = self.temporary(&format!("[{} x i64]", sizes.len()))?;
        for (index, mut size) in sizes.iter().cloned().enumerate() {
            if size.ty.is_pointer() {
                size = self.emit(&Type::integer(64), format_args!("load i64, {size}"))?;
            }
            let size = self.resize(size, 64, Unsigned)?;
            let place =
                self.emit(&list.ty, format_args!("getelementptr i64, {list}, i32 {index}"))?;
            self.emit(&Type::void(), format_args!("store {size}, {place}"))?;
        }
        let captured = self.value(captured)?;
        let arguments = [
            queue,
            flags,
            self.in_memory(range)?,
            waits,
            self.generic(wait_list)?,
            self.generic(event)?,
            self.block_address(block)?,
            self.generic(captured)?,
            self.value(bytes)?,
            self.value(alignment)?,
            Value::int(sizes.len() as u32),
            list,
        ];
        self.call("__enqueue_kernel_sized", ty, &arguments, ANY_EFFECT)
    }

    fn build_range(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let [global, local, offset] = self.values(instruction)?;
        // The sides are integers, or arrays of them.
        let dimensions = global.ty.scalars;
        require!(dimensions <= 3, Error::UnsuitableOperand(global.ty.to_string()));
        let start = format_args!("insertvalue {ty} zeroinitializer, i32 {dimensions}, 0");
        let mut range = self.emit(ty, start)?;
        for (field, sides) in (1..).zip([offset, global, local]) {
            for axis in 0..dimensions {
                let side = match sides.ty.is_integer() {
                    true => sides.clone(),
                    false => {
                        self.emit(&Type::integer(64), format_args!("extractvalue {sides}, {axis}"))?
                    }
                };
                range =
                    self.emit(ty, format_args!("insertvalue {range}, {side}, {field}, {axis}"))?;
            }
        }
        Ok(range)
    }
}
