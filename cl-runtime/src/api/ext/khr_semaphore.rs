//! `cl_khr_semaphore`, and `cl_khr_external_semaphore` for sync files.

use super::extension::{Extension, Subject, functions};
use crate::api::support::command::Enqueue;
use crate::api::support::entry::{apply, entry_point};
use crate::api::support::handle::{Handles, Named, Reference, publish, reference_count};
use crate::api::support::info::{Info, Reply};
use crate::api::support::input::PropertyList;
use crate::api::support::output::Out;
use crate::api::support::semaphore_properties::{SYNC_FILE, SemaphoreProperties};
use crate::core::command::Command;
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure, error};
use crate::core::objects::{Context, Payload, Ref, Semaphore};
use drm_intel::SyncFile;
use opencl_sys::*;
use std::os::fd::{BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};

pub const EXTENSION: Extension = Extension {
    functions: functions![
        clCreateSemaphoreWithPropertiesKHR,
        clEnqueueSignalSemaphoresKHR,
        clEnqueueWaitSemaphoresKHR,
        clGetSemaphoreInfoKHR,
        clRetainSemaphoreKHR,
        clReleaseSemaphoreKHR,
        clGetSemaphoreHandleForTypeKHR,
        clReImportSemaphoreSyncFdKHR,
    ],
    answer,
    ..Extension::of_api("cl_khr_semaphore", (1, 0, 0))
};

/// A sync file that has been signalled.
const SIGNALLED: RawFd = -1;

fn answer(subject: Subject, name: cl_uint) -> Result<Option<Info>> {
    Ok(Some(match (subject, name) {
        (Subject::Platform(_), CL_PLATFORM_SEMAPHORE_TYPES_KHR)
        | (Subject::Device(_), CL_DEVICE_SEMAPHORE_TYPES_KHR) => {
            Info::uint(CL_SEMAPHORE_TYPE_BINARY_KHR)
        }
        (
            Subject::Platform(_),
            CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR
            | CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
        )
        | (
            Subject::Device(_),
            CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR
            | CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
        ) => Info::uint(SYNC_FILE),
        _ => return Ok(None),
    }))
}

/// # Safety
/// If `descriptor` is a sync file's, the application is giving it up.
unsafe fn import(descriptor: RawFd) -> Result<Option<SyncFile>> {
    if descriptor == SIGNALLED {
        return Ok(None);
    }
    // SAFETY: the number is not -1, and goes only to the kernel, which refuses any other file.
    let file = SyncFile::duplicate(unsafe { BorrowedFd::borrow_raw(descriptor) });
    let file = file.map_err(|why| {
        error!(CL_INVALID_VALUE, "descriptor {descriptor} is closed, or is no sync file: {why}")
    })?;
    // SAFETY: the descriptor has proved to be open, and a sync file's, so it is the driver's.
    drop(unsafe { OwnedFd::from_raw_fd(descriptor) });
    Ok(Some(file))
}

#[apply(entry_point)]
fn clCreateSemaphoreWithPropertiesKHR(
    context: Ref<Context>,
    sema_props: SemaphoreProperties,
) -> Result<Ref<Semaphore>> {
    // SAFETY: by naming the descriptor in `sema_props`, the application gives it up.
    let file = sema_props.sync_file.map(|descriptor| unsafe { import(descriptor) }).transpose();
    let file = file.map_err(|error| error.with_status(CL_INVALID_PROPERTY))?;
    let semaphore = Semaphore::new(context, sema_props.list, sema_props.export);
    file.into_iter().for_each(|file| semaphore.import(file));
    Ok(semaphore)
}

#[apply(entry_point)]
fn clReImportSemaphoreSyncFdKHR(
    sema_object: Ref<Semaphore>,
    reimport_props: PropertyList<cl_properties>,
    fd: cl_int,
) -> Result {
    let properties = reimport_props.read(CL_INVALID_VALUE)?;
    ensure!(properties.len() <= 1, CL_INVALID_VALUE, "reimport_props is not empty");
    // SAFETY: the application gives up `fd`.
    sema_object.import(unsafe { import(fd) }?);
    Ok(())
}

#[apply(entry_point)]
fn clGetSemaphoreHandleForTypeKHR(
    sema_object: Ref<Semaphore>,
    device: Option<Ref<Device>>,
    handle_type: cl_external_semaphore_handle_type_khr,
    handle_size: usize,
    #[len(handle_size)] handle_ptr: Reply,
    handle_size_ret: Out<usize>,
) -> Result {
    ensure!(
        handle_type == SYNC_FILE && sema_object.is_exportable,
        CL_INVALID_VALUE,
        "the semaphore was not made to export handles of type {handle_type:#x}"
    );
    let descriptor = match handle_ptr.place_for(size_of::<RawFd>())? {
        Some(_) => OwnedFd::from(sema_object.export()?).into_raw_fd(),
        None => SIGNALLED,
    };
    handle_ptr.send(Info::int(descriptor), &handle_size_ret)
}

fn checked(enqueue: &Enqueue, objects: &Handles<Semaphore>) -> Result<Vec<Named<Semaphore>>> {
    let semaphores = objects.required()?;
    semaphores.iter().try_for_each(|it| enqueue.check_context(&it.context, it.name))?;
    enqueue.check_wait_list()?;
    Ok(semaphores)
}

#[apply(entry_point)]
fn clEnqueueSignalSemaphoresKHR(
    enqueue: Enqueue,
    num_sema_objects: cl_uint,
    #[len(num_sema_objects)] sema_objects: Handles<Semaphore>,
    sema_payload_list: *const cl_semaphore_payload_khr,
) -> Result {
    let semaphores = checked(&enqueue, &sema_objects)?;
    let signal = enqueue.submit_observed(CL_COMMAND_SEMAPHORE_SIGNAL_KHR, Command::Nothing)?;
    semaphores.iter().try_for_each(|semaphore| semaphore.signal_after(signal.clone()))
}

#[apply(entry_point)]
fn clEnqueueWaitSemaphoresKHR(
    enqueue: Enqueue,
    num_sema_objects: cl_uint,
    #[len(num_sema_objects)] sema_objects: Handles<Semaphore>,
    sema_payload_list: *const cl_semaphore_payload_khr,
) -> Result {
    let mut enqueue = enqueue;
    let semaphores = checked(&enqueue, &sema_objects)?;
    let payloads = Vec::from_iter(semaphores.iter().map(|semaphore| semaphore.take()));
    let mut files = Vec::new();
    for payload in payloads.iter().cloned() {
        match payload {
            Payload::Command(signal) => enqueue.follow(signal),
            Payload::File(file) => files.extend(file),
        }
    }
    let command = if files.is_empty() { Command::Nothing } else { Command::Await(files) };
    let wait = enqueue.submit_observed(CL_COMMAND_SEMAPHORE_WAIT_KHR, command)?;
    semaphores.iter().zip(payloads).for_each(|(it, payload)| it.note_wait(payload, wait.clone()));
    Ok(())
}

#[apply(entry_point)]
fn clRetainSemaphoreKHR(sema_object: Ref<Semaphore>) -> Result {
    publish(sema_object);
    Ok(())
}

#[apply(entry_point)]
fn clReleaseSemaphoreKHR(sema_object: Reference<Semaphore>) -> Result {
    sema_object.release()
}

#[apply(entry_point)]
fn clGetSemaphoreInfoKHR(
    sema_object: Ref<Semaphore>,
    param_name: cl_semaphore_info_khr,
) -> Result<Info> {
    const EXPORT_TYPES: cl_semaphore_info_khr = CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR as _;
    Ok(match param_name {
        CL_SEMAPHORE_CONTEXT_KHR => Info::handle(&sema_object.context),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => Info::uint(reference_count(&sema_object)),
        CL_SEMAPHORE_PROPERTIES_KHR => Info::array(&sema_object.properties),
        CL_SEMAPHORE_TYPE_KHR => Info::uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_PAYLOAD_KHR => Info::ulong(sema_object.is_signalled().into()),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => Info::handle(sema_object.context.device),
        CL_SEMAPHORE_EXPORTABLE_KHR => Info::bool(sema_object.is_exportable),
        EXPORT_TYPES if sema_object.is_exportable => Info::uint(SYNC_FILE),
        EXPORT_TYPES => Info::empty(),
        _ => bail!(CL_INVALID_VALUE, "param_name {param_name:#x} is not a query about a semaphore"),
    })
}
