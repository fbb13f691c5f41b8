//! Turns a Rust function that returns a `Result` into a C entry point.

use super::handle::{Handle, publish};
use crate::core::error::Result;
use crate::core::objects::Ref;
use libc::c_void;

pub use macro_rules_attribute::apply;

/// Makes an `unsafe extern "C" fn` of the function under `#[apply(entry_point)]`.
///
/// The function and its parameters have the specification's names, which errors quote. Each
/// parameter's type is a [`Parameter`](super::parameter::Parameter), which gives its type in C and
/// checks it. `#[len(count)]` ties an array to the parameter that counts it.
///
/// The parameters that whole families of calls share are left out, and follow from the signature:
///
/// | Signature | Adds in C | Returns in C |
/// |---|---|---|
/// | First an `Enqueue` | `command_queue` first, and the wait list and `event` last | |
/// | `-> Result` | | The status |
/// | `-> Result<Info>` | `param_value_size`, `param_value`, `param_value_size_ret` | The status |
/// | `-> Result<NoStatus<T>>` | | The `T`, or its default after a failure |
/// | `-> Result<impl Made>` | `errcode_ret` | The pointer, or null after a failure |
///
/// Before a function that takes an `Enqueue`, `#[recorded_as(NAME)]` makes its twin of
/// `cl_khr_command_buffer` too. `#[recorded]` makes only the twin, under the function's name.
macro_rules! entry_point {
    (#[recorded_as($twin:ident)] fn $name:ident $parameters:tt -> Result $body:block) => {
        entry_point! { fn $name $parameters -> Result $body }
        entry_point! { #[recorded] fn $twin $parameters -> Result $body }
    };

    (
        #[recorded]
        fn $name:ident(
            $enqueue:ident: Enqueue $(, $(#[len($len:ident)])? $parameter:ident: $type:ty)* $(,)?
        ) -> Result $body:block
    ) => {
        entry_point! {
            fn $name(
                command_buffer: $crate::core::objects::Ref<$crate::core::objects::CommandBuffer>,
                command_queue: *mut libc::c_void,
                properties: $crate::api::support::input::PropertyList<cl_properties>,
                $($(#[len($len)])? $parameter: $type,)*
                num_sync_points_in_wait_list: cl_uint,
                #[len(num_sync_points_in_wait_list)]
                sync_point_wait_list: $crate::api::support::input::Array<cl_sync_point_khr>,
                sync_point: $crate::api::support::output::Out<cl_sync_point_khr>,
                mutable_handle: *mut libc::c_void,
            ) -> Result {
                let $enqueue = Enqueue::recording($crate::api::support::command::Recording {
                    command_buffer,
                    command_queue,
                    properties,
                    sync_point_wait_list,
                    sync_point,
                    mutable_handle,
                })?;
                $body
            }
        }
    };

    (
        $(#[$attribute:meta])*
        fn $name:ident(
            $enqueue:ident: Enqueue $(, $(#[len($len:ident)])? $parameter:ident: $type:ty)* $(,)?
        ) -> Result $(<$made:ty>)? $body:block
    ) => {
        entry_point! {
            $(#[$attribute])*
            fn $name(
                command_queue: $crate::core::objects::Ref<$crate::core::objects::Queue>,
                $($(#[len($len)])? $parameter: $type,)*
                num_events_in_wait_list: cl_uint,
                #[len(num_events_in_wait_list)]
                event_wait_list:
                    $crate::api::support::handle::Handles<$crate::core::objects::Event>,
                event: $crate::api::support::output::Out<cl_event>,
            ) -> Result $(<$made>)? {
                let $enqueue = Enqueue::new(command_queue, event).after_list(&event_wait_list)?;
                $body
            }
        }
    };

    (
        $(#[$attribute:meta])*
        fn $name:ident(
            $($(#[len($len:ident)])? $parameter:ident: $type:ty),* $(,)?
        ) -> Result<Info> $body:block
    ) => {
        entry_point! {
            $(#[$attribute])*
            fn $name(
                $($(#[len($len)])? $parameter: $type,)*
                param_value_size: usize,
                #[len(param_value_size)] param_value: $crate::api::support::info::Reply,
                param_value_size_ret: $crate::api::support::output::Out<usize>,
            ) -> Result {
                let answer = || -> Result<Info> { $body };
                param_value.send(answer()?, &param_value_size_ret)
            }
        }
    };

    (
        $(#[$attribute:meta])*
        fn $name:ident(
            $($(#[len($len:ident)])? $parameter:ident: $type:ty),* $(,)?
        ) -> Result $body:block
    ) => {
        $(#[$attribute])*
        pub unsafe extern "C" fn $name($($parameter: entry_point!(@in_c $type)),*) -> cl_int {
            entry_point!(@run $name($($parameter: $type [$($len)?])*) $body)
        }
    };

    (
        $(#[$attribute:meta])*
        fn $name:ident(
            $($(#[len($len:ident)])? $parameter:ident: $type:ty),* $(,)?
        ) -> Result<NoStatus<$returned:ty>> $body:block
    ) => {
        $(#[$attribute])*
        pub unsafe extern "C" fn $name($($parameter: entry_point!(@in_c $type)),*) -> $returned {
            let mut returned = NoStatus::default();
            entry_point!(@run $name($($parameter: $type [$($len)?])*) {
                let body = || -> Result<NoStatus<$returned>> { $body };
                returned = body()?;
                Ok(())
            });
            returned.0
        }
    };

    (
        $(#[$attribute:meta])*
        fn $name:ident(
            $($(#[len($len:ident)])? $parameter:ident: $type:ty),* $(,)?
        ) -> Result<$made:ty> $body:block
    ) => {
        $(#[$attribute])*
        pub unsafe extern "C" fn $name(
            $($parameter: entry_point!(@in_c $type),)*
            errcode_ret: *mut cl_int,
        ) -> *mut libc::c_void {
            let mut made = std::ptr::null_mut();
            let status = entry_point!(@run $name($($parameter: $type [$($len)?])*) {
                let body = || -> Result<$made> { $body };
                $crate::api::support::entry::Made::hand_over(body()?, &mut made)
            });
            // SAFETY: the application promises that `errcode_ret` is null or has room for a status.
            unsafe { $crate::api::support::output::Out::errcode_ret(errcode_ret) }.put(status);
            made
        }
    };

    (@in_c $type:ty) => { <$type as $crate::api::support::parameter::Parameter>::C };

    (@run $name:ident($($parameter:ident: $type:ty [$($len:ident)?])*) $body:block) => {
        $crate::api::support::call::Call::run(stringify!($name), |call| {
            use $crate::api::support::parameter;
            $(
                let label = parameter::Label {
                    name: stringify!($parameter),
                    len: { $(parameter::Count { name: stringify!($len), value: $len })? },
                };
                // SAFETY: the parameter's type states what the specification makes the application
                // promise of this argument, and the value lasts only for the body.
                let received = unsafe { parameter::Parameter::receive($parameter, label, call) };
                #[allow(unused_variables, reason = "some arguments are only checked, or counts")]
                let $parameter: $type = received?;
            )*
            $body
        })
    };
}

pub(crate) use entry_point;

/// What a call returns that has no way to give a status.
#[derive(Default)]
pub struct NoStatus<T>(pub T);

/// What a call returns as a pointer, with its status in `errcode_ret`.
pub trait Made {
    fn hand_over(self, pointer: &mut *mut c_void) -> Result;
}

impl<T> Made for Ref<T> {
    fn hand_over(self, pointer: &mut Handle) -> Result {
        *pointer = publish(self);
        Ok(())
    }
}

impl Made for *mut c_void {
    fn hand_over(self, pointer: &mut *mut c_void) -> Result {
        *pointer = self;
        Ok(())
    }
}
