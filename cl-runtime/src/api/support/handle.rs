//! Translation between handles and objects, and the application's reference counts.
//!
//! The application promises that a handle is null or alive. It may be of any kind, and any
//! driver's.
//!
//! | A parameter of type | Takes |
//! |---|---|
//! | `Ref<T>`, [`Named<T>`] | The handle of a `T` |
//! | `Option<Ref<T>>` | That, or null |
//! | `Vec<Named<T>>` | An array of at least one |
//! | [`Handles<T>`] | An array that the body checks |
//! | [`Reference<T>`] | A handle to release |

use super::call::Call;
use super::input::{Array, UserData};
use super::parameter::{Count, Label, Parameter};
use crate::core::callbacks::{Destructors, releasing};
use crate::core::device::Device;
use crate::core::error::{Result, bail, ensure, error};
use crate::core::objects::{
    CommandBuffer, Context, Event, Header, Kernel, Kind, Memory, Object, Platform, Program, Queue,
    Ref, Sampler, Semaphore,
};
use libc::c_void;
use opencl_sys::*;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub type Handle = *mut c_void;
/// A function that is called with a handle and the application's data.
pub type Callback = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

/// A kind of object, as errors see it.
pub trait Handled: Kind + Sized {
    /// As in "queue is not a command queue".
    const NOUN: &str;

    /// The context that hears of errors in calls on the object.
    fn context(object: &Ref<Self>) -> Option<&Ref<Context>>;
}

macro_rules! handled {
    ($($kind:ident, $noun:literal, |$object:pat_param| $context:expr;)*) => {$(
        impl Handled for $kind {
            const NOUN: &str = $noun;

            fn context($object: &Ref<Self>) -> Option<&Ref<Context>> {
                $context
            }
        }
    )*};
}

handled! {
    Platform, "a platform", |_| None;
    Device, "a device", |_| None;
    Context, "a context", |context| Some(context);
    Queue, "a command queue", |queue| Some(&queue.context);
    CommandBuffer, "a command buffer", |buffer| Some(&buffer.queue.context);
    Event, "an event", |event| Some(&event.context);
    Memory, "a memory object", |memory| Some(&memory.context);
    Sampler, "a sampler", |sampler| Some(&sampler.context);
    Semaphore, "a semaphore", |semaphore| Some(&semaphore.context);
    Program, "a program", |program| Some(&program.context);
    Kernel, "a kernel", |kernel| Some(&kernel.program.context);
}

/// The header of a `T`. Errors call the handle `name`.
///
/// # Safety
/// `handle` is null, or a live handle of any kind from any driver.
#[inline]
unsafe fn header<'a, T: Handled>(handle: Handle, name: &dyn Display) -> Result<&'a Header> {
    ensure!(!handle.is_null(), T::INVALID, "{name} is null");
    // SAFETY: the handle is alive, and the ICD loader makes every driver's objects start with a
    // pointer to a dispatch table.
    let is_ours =
        handle.cast::<Header>().is_aligned() && Header::is_ours(unsafe { *handle.cast() });
    ensure!(is_ours, T::INVALID, "{name}, {handle:p}, is not a handle of this platform");
    // SAFETY: every object with our dispatch table starts with a header.
    let header = unsafe { &*handle.cast::<Header>() };
    ensure!(header.is::<T>(), T::INVALID, "{name}, {handle:p}, is not {}", T::NOUN);
    Ok(header)
}

/// The `T` behind a handle. Errors call the handle `name`.
///
/// # Safety
/// `handle` is null, or a live handle of any kind from any driver.
#[inline]
pub unsafe fn object<T: Handled>(handle: Handle, name: &dyn Display) -> Result<Ref<T>> {
    // SAFETY: `header` asks of the handle just what this function does.
    let header = unsafe { header::<T>(handle, name) }?;
    ensure!(
        T::SURVIVES_FORK || !header.is_inherited(),
        CL_OUT_OF_RESOURCES,
        "{name} was made before a fork, and only the parent process can use it"
    );
    let object = handle.cast_const().cast::<Object<T>>();
    // SAFETY: the header's tag shows that this is the pointer of a live `Ref<T>`.
    unsafe {
        Arc::increment_strong_count(object);
        Ok(Arc::from_raw(object))
    }
}

/// The object's handle, without a reference.
pub fn handle<T>(object: &Ref<T>) -> Handle {
    Arc::as_ptr(object).cast_mut().cast()
}

/// Gives the application a reference.
pub fn publish<T>(object: Ref<T>) -> Handle {
    object.header.references.fetch_add(1, Relaxed);
    Arc::into_raw(object).cast_mut().cast()
}

pub fn reference_count<T>(object: &Ref<T>) -> cl_uint {
    object.header.references.load(Relaxed)
}

/// Has `pfn_notify` called once the object, whose `destructors` these are, has gone.
pub fn add_destructor<T: Kind>(
    object: &Ref<T>,
    destructors: &Destructors,
    context: &Context,
    pfn_notify: Callback,
    user_data: UserData,
) -> Result {
    let Some(notify) = pfn_notify else { bail!(CL_INVALID_VALUE, "pfn_notify is null") };
    // This keeps a new object from getting the handle before the callback has seen it.
    let object = Arc::downgrade(object);
    // SAFETY: the application gave `notify` to be called with this handle and its `user_data`.
    let call = move || unsafe { notify(object.as_ptr().cast_mut().cast(), user_data.get()) };
    destructors.push(&context.scheduler.callbacks, Box::new(call))
}

impl<T: Handled> Parameter for Ref<T> {
    type C = Handle;
    type Len = ();

    #[inline]
    unsafe fn receive(handle: Handle, label: Label, call: &Call) -> Result<Self> {
        // SAFETY: the application promises that the handle is null or alive.
        let object = unsafe { object::<T>(handle, &label.name) }?;
        T::context(&object).inspect(|context| call.concerns(context));
        Ok(object)
    }
}

impl<T: Handled> Parameter for Option<Ref<T>> {
    type C = Handle;
    type Len = ();

    unsafe fn receive(handle: Handle, label: Label, call: &Call) -> Result<Self> {
        // SAFETY: the application promises that a handle which is not null is alive.
        (!handle.is_null()).then(|| unsafe { Ref::receive(handle, label, call) }).transpose()
    }
}

/// A parameter, or one item of it.
#[derive(Clone, Copy)]
pub struct Name {
    parameter: &'static str,
    index: Option<usize>,
}

impl Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.parameter)?;
        self.index.map_or(Ok(()), |index| write!(out, "[{index}]"))
    }
}

/// An object with its parameter's name, for checks that several parameters share.
pub struct Named<T> {
    pub object: Ref<T>,
    pub name: Name,
}

impl<T> Deref for Named<T> {
    type Target = Ref<T>;

    fn deref(&self) -> &Ref<T> {
        &self.object
    }
}

impl<T: Handled> Parameter for Named<T> {
    type C = Handle;
    type Len = ();

    #[inline]
    unsafe fn receive(handle: Handle, label: Label, call: &Call) -> Result<Self> {
        // SAFETY: the application promises that the handle is null or alive.
        let object = unsafe { Ref::receive(handle, label, call) }?;
        Ok(Named { object, name: Name { parameter: label.name, index: None } })
    }
}

/// Null, or as many handles as another argument counts.
pub struct Handles<T> {
    handles: Array<Handle>,
    kind: PhantomData<T>,
}

impl<T> Parameter for Handles<T> {
    type C = *const Handle;
    type Len = Count<cl_uint>;

    unsafe fn receive(handles: Self::C, label: Label<Self::Len>, call: &Call) -> Result<Self> {
        // SAFETY: the application promises as many handles as it counts, unless it passes null.
        let handles = unsafe { Array::receive(handles, label, call) }?;
        Ok(Handles { handles, kind: PhantomData })
    }
}

impl<T: Handled> Handles<T> {
    /// Each object in turn. If the count disagrees with the pointer, the call fails with `code`.
    pub fn each(&self, code: cl_int) -> Result<impl Iterator<Item = Result<Named<T>>>> {
        Ok(self.handles.optional(code)?.iter().enumerate().map(|(index, &handle)| {
            let name = Name { parameter: self.handles.name(), index: Some(index) };
            // SAFETY: the application promises that each handle of the array is null or alive.
            Ok(Named { object: unsafe { object(handle, &name) }?, name })
        }))
    }

    /// The objects of an array that may be absent.
    pub fn optional(&self) -> Result<Vec<Named<T>>> {
        self.each(CL_INVALID_VALUE)?.collect()
    }

    /// The objects of an array that must not be empty.
    pub fn required(&self) -> Result<Vec<Named<T>>> {
        self.handles.required()?;
        self.optional()
    }
}

impl<T: Handled> Parameter for Vec<Named<T>> {
    type C = *const Handle;
    type Len = Count<cl_uint>;

    unsafe fn receive(handles: Self::C, label: Label<Self::Len>, call: &Call) -> Result<Self> {
        // SAFETY: the application promises as many handles as it counts, each null or alive.
        let objects = unsafe { Handles::<T>::receive(handles, label, call) }?.required()?;
        T::context(&objects[0]).inspect(|context| call.concerns(context));
        Ok(objects)
    }
}

/// One of the application's references, which it is giving up. Nothing else in the call may hold
/// the object or its context, so that they go within [`Reference::release`].
pub struct Reference<T> {
    /// The header of a live `T`.
    handle: Handle,
    name: &'static str,
    kind: PhantomData<T>,
}

impl<T: Handled> Parameter for Reference<T> {
    type C = Handle;
    type Len = ();

    unsafe fn receive(handle: Handle, label: Label, call: &Call) -> Result<Self> {
        // SAFETY: the application promises that the handle is null or alive.
        let header = unsafe { header::<T>(handle, &label.name) }?;
        let reference = Reference { handle, name: label.name, kind: PhantomData };
        let will_fail = header.references.load(Relaxed) == 0;
        if will_fail && let Some(object) = reference.object() {
            T::context(&object).inspect(|context| call.concerns(context));
        }
        Ok(reference)
    }
}

impl<T: Handled> Reference<T> {
    fn header(&self) -> &Header {
        // SAFETY: `receive` found a header at the handle, which lasts until it is released.
        unsafe { &*self.handle.cast() }
    }

    /// The object, unless it is a parent process's.
    pub fn object(&self) -> Option<Ref<T>> {
        // SAFETY: the handle is alive until it is released.
        unsafe { object(self.handle, &self.name) }.ok()
    }

    pub fn release(self) -> Result {
        // Destroying a parent's object would close the handles that the parent still uses.
        if self.header().is_inherited() {
            return Ok(());
        }
        let references = &self.header().references;
        references.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).map_err(|_| {
            error!(T::INVALID, "{} has been released as often as it was retained", self.name)
        })?;
        let object = self.handle.cast_const().cast::<Object<T>>();
        // SAFETY: the count was above 0, so `publish` made a strong reference for this to give up.
        releasing(|| unsafe { Arc::decrement_strong_count(object) });
        Ok(())
    }
}
