//! Pipes. Their instructions have the operands of the functions that clang calls.

use super::Reader;
use super::builtin::ANY_EFFECT;
use crate::error::Result;
use crate::instruction::Instruction;
use crate::types::{Kind, Type};
use crate::value::Value;
use gen_binary::PipeEnd;
use rspirv::spirv::Op;

impl Reader<'_> {
    pub(super) fn pipe(&mut self, instruction: &Instruction, ty: &Type) -> Result<Option<Value>> {
        use Op::*;
        let name = match instruction.op {
            IsValidReserveId => "_Z19is_valid_reserve_id13ocl_reserveid",
            ReadPipe => "__read_pipe_2",
            WritePipe => "__write_pipe_2",
            ReservedReadPipe => "__read_pipe_4",
            ReservedWritePipe => "__write_pipe_4",
            ReserveReadPipePackets | GroupReserveReadPipePackets => "__reserve_read_pipe",
            ReserveWritePipePackets | GroupReserveWritePipePackets => "__reserve_write_pipe",
            CommitReadPipe | GroupCommitReadPipe => "__commit_read_pipe",
            CommitWritePipe | GroupCommitWritePipe => "__commit_write_pipe",
            GetNumPipePackets => "__get_pipe_num_packets",
            GetMaxPipePackets => "__get_pipe_max_packets",
            _ => return Ok(None),
        };
        let has_scope = matches!(
            instruction.op,
            GroupReserveReadPipePackets
                | GroupReserveWritePipePackets
                | GroupCommitReadPipe
                | GroupCommitWritePipe
        );
        let mut arguments = self.all_values(instruction.rest(has_scope.into()))?;
        for packet in arguments.iter_mut().filter(|argument| argument.ty.is_pointer()) {
            *packet = self.generic(packet.clone())?;
        }
        let symbol = match (instruction.op, arguments.first().map(|pipe| &pipe.ty.kind)) {
            _ if has_scope => format!("__{}{}", self.group_prefix(instruction)?, &name[1..]),
            (GetNumPipePackets | GetMaxPipePackets, Some(Kind::Pipe(PipeEnd::Writing))) => {
                format!("{name}_wo")
            }
            (GetNumPipePackets | GetMaxPipePackets, _) => format!("{name}_ro"),
            _ => name.into(),
        };
        self.call(&symbol, ty, &arguments, ANY_EFFECT).map(Some)
    }
}
