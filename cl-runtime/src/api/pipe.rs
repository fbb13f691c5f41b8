//! Creating pipes, and queries about them.

use super::support::entry::{apply, entry_point};
use super::support::flags::check_flags;
use super::support::info::Info;
use super::support::input::PropertyList;
use crate::core::error::{Result, bail, ensure};
use crate::core::memory::storage::{MemoryKind, Storage};
use crate::core::objects::{Context, Memory, Ref};
use gen_binary::pipe::{MAX_PACKET_BYTES, MAX_PACKETS};
use opencl_sys::*;

const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

#[apply(entry_point)]
fn clCreatePipe(
    context: Ref<Context>,
    flags: cl_mem_flags,
    pipe_packet_size: cl_uint,
    pipe_max_packets: cl_uint,
    properties: PropertyList<cl_pipe_properties>,
) -> Result<Ref<Memory>> {
    check_flags(flags, FLAGS)?;
    ensure!(
        properties.read(CL_INVALID_VALUE)?.is_empty(),
        CL_INVALID_VALUE,
        "properties is not null"
    );
    for (name, value, limit) in [
        ("pipe_packet_size", pipe_packet_size, MAX_PACKET_BYTES),
        ("pipe_max_packets", pipe_max_packets, MAX_PACKETS),
    ] {
        ensure!(
            (1..=limit).contains(&value),
            CL_INVALID_PIPE_SIZE,
            "{name} is {value}, and must be 1 to {limit}"
        );
    }
    let storage = Storage::for_pipe(&context.gpu, pipe_packet_size, pipe_max_packets)?;
    Ok(Memory::new(context, if flags == 0 { FLAGS } else { flags }, Vec::new(), storage, None))
}

#[apply(entry_point)]
fn clGetPipeInfo(pipe: Ref<Memory>, param_name: cl_pipe_info) -> Result<Info> {
    let MemoryKind::Pipe { packet_bytes, capacity } = pipe.kind else {
        return Err(pipe.in_place_of("a pipe"));
    };
    Ok(match param_name {
        CL_PIPE_PACKET_SIZE => Info::uint(packet_bytes),
        CL_PIPE_MAX_PACKETS => Info::uint(capacity),
        CL_PIPE_PROPERTIES => Info::empty(),
        _ => bail!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a query about a pipe"),
    })
}
