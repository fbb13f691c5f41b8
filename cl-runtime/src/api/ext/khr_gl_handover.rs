//! Acquiring and releasing OpenGL's objects. i915 orders the two APIs' batches, so an object that
//! is shared in place needs only a flush. A copy is made in the call, where OpenGL can be used.

use crate::api::support::command::Enqueue;
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::handle::{Handles, Named};
use crate::core::command::Command;
use crate::core::command::operand::Operand;
use crate::core::error::{Error, Result, bail, error};
use crate::core::memory::origin::{GlObject, GlSharing, Handover, Source};
use crate::core::memory::view::View;
use crate::core::objects::{Context, Memory};
use crate::os::gl::{self, Refusal};
use crate::os::span::Span;
use opencl_sys::*;

pub fn gl_of(context: &Context) -> Result<&gl::Context> {
    context
        .gl
        .as_ref()
        .ok_or_else(|| error!(CL_INVALID_CONTEXT, "the context was made without CL_GL_CONTEXT_KHR"))
}

pub fn object_of(memory: &Memory) -> Result<GlObject> {
    match memory.import.as_ref().map(|import| &import.source) {
        Some(&Source::Gl(object)) => Ok(object),
        _ => {
            Err(error!(CL_INVALID_GL_OBJECT, "the memory object was not made from one of OpenGL's"))
        }
    }
}

fn checked(enqueue: &Enqueue, objects: &Handles<Memory>) -> Result<Vec<(Named<Memory>, GlObject)>> {
    let check = |memory: Named<Memory>| {
        enqueue.check_context(&memory.context, memory.name)?;
        let object = object_of(&memory).map_err(|error| error.about(memory.name))?;
        Ok((memory, object))
    };
    objects.optional()?.into_iter().map(check).collect()
}

fn cannot_copy(memory: &Named<Memory>) -> Error {
    error!(
        CL_INVALID_GL_OBJECT,
        "{} is shared through a copy, so its OpenGL context must be current in the calling thread, \
         and the object must keep its size",
        memory.name
    )
}

/// The bytes of a copy, tightly packed.
fn packed_bytes(memory: &Memory) -> usize {
    memory.as_image().map_or(memory.size(), |image| image.host_layout.slice_pitch * image.size[2])
}

fn copy(memory: &Memory, handover: Handover, packed: Span) -> Command {
    fn towards<T>(handover: Handover, own: T, packed: T) -> (T, T) {
        if handover == Handover::Acquire { (own, packed) } else { (packed, own) }
    }
    let Some(image) = memory.as_image() else {
        let own = Operand::of(&memory.storage, memory.data.clone());
        let (target, source) = towards(handover, own, Operand::host(packed));
        return Command::Copy { target, source };
    };
    let own = Operand::of(&memory.storage, View::new(memory.data.clone(), image.layout, [0; 3]));
    let packed = Operand::host(View::new(packed, image.host_layout, [0; 3]));
    let (target, source) = towards(handover, own, packed);
    Command::CopyPixels { target, source, region: image.size }
}

#[apply(entry_point)]
fn clEnqueueAcquireGLObjects(
    enqueue: Enqueue,
    num_objects: cl_uint,
    #[len(num_objects)] mem_objects: Handles<Memory>,
) -> Result {
    let mut enqueue = enqueue;
    let context = enqueue.context().clone();
    let gl = gl_of(&context)?;
    let mut in_place = Vec::new();
    let mut copies = Vec::new();
    for (memory, GlObject { object, sharing }) in checked(&enqueue, &mem_objects)? {
        let bytes = match sharing {
            GlSharing::InPlace => {
                in_place.push(object);
                continue;
            }
            GlSharing::CopyOfBytes => gl.read_buffer(object.name),
            GlSharing::CopyOfPixels(pixels) => gl.read_texture(object, pixels),
        };
        let bytes = bytes
            .filter(|it| it.len() == packed_bytes(&memory))
            .ok_or_else(|| cannot_copy(&memory))?;
        copies.push(copy(&memory, Handover::Acquire, Span::owned(bytes)));
    }
    // A context is not for two threads at once. Where another has it, the application has finished.
    match gl.is_current().then(|| gl.submit(&in_place)) {
        Some(Ok(())) => {}
        None | Some(Err(Refusal::Unsupported)) => gl.finish_current(),
        Some(Err(_)) => {
            bail!(CL_INVALID_GL_OBJECT, "one of the objects has been deleted or changed in OpenGL")
        }
    }
    copies.into_iter().try_for_each(|command| enqueue.prepend(command).map(drop))?;
    enqueue.submit(CL_COMMAND_ACQUIRE_GL_OBJECTS, Command::Nothing)
}

#[apply(entry_point)]
fn clEnqueueReleaseGLObjects(
    enqueue: Enqueue,
    num_objects: cl_uint,
    #[len(num_objects)] mem_objects: Handles<Memory>,
) -> Result {
    let mut enqueue = enqueue;
    let queue = enqueue.queue().clone();
    let gl = gl_of(&queue.context)?;
    for (memory, GlObject { object, sharing }) in checked(&enqueue, &mem_objects)? {
        if matches!(sharing, GlSharing::InPlace) || memory.flags == CL_MEM_READ_ONLY {
            continue;
        }
        let packed = Span::owned(vec![0; packed_bytes(&memory)]);
        let read = enqueue.prepend(copy(&memory, Handover::Release, packed.clone()))?;
        queue.context.scheduler.wait(&read);
        read.result()?;
        let written = match sharing {
            GlSharing::CopyOfPixels(pixels) => gl.write_texture(object, pixels, &packed.to_vec()),
            _ => gl.write_buffer(object.name, &packed.to_vec()),
        };
        written.ok_or_else(|| cannot_copy(&memory))?;
    }
    enqueue.submit(CL_COMMAND_RELEASE_GL_OBJECTS, Command::Nothing)?;
    // OpenGL's batches wait only for work that i915 has.
    queue.submit_all();
    Ok(())
}
