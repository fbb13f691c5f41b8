//! What an extension declares.

use crate::api::support::info::{Info, Version};
use crate::core::device::Device;
use crate::core::error::Result;
use crate::core::objects::{Context, Event, Kernel, Memory, Platform, Program, Queue, Sampler};
use gen_binary::features::Feature;
use libc::c_void;
use opencl_sys::cl_uint;

pub struct Extension {
    pub identity: Identity,
    pub functions: &'static [Function],
    /// Gives `None` for a query that is not the extension's.
    pub answer: fn(Subject, cl_uint) -> Result<Option<Info>>,
}

/// An extension's name, version and availability.
pub enum Identity {
    /// Kernels do not see the extension.
    Api { name: &'static str, version: Version, is_offered: fn(&Device) -> bool },
    /// Kernels do, so the compiler must agree on all three.
    Language(Feature),
}

pub struct Function {
    pub name: &'static str,
    pub address: *mut c_void,
}

/// The [`Function`]s of these entry points.
macro_rules! functions {
    ($($name:ident),* $(,)?) => {
        &[$($crate::api::ext::extension::Function {
            name: stringify!($name),
            address: $name as *mut libc::c_void,
        }),*]
    };
}

pub(super) use functions;

impl Extension {
    /// An extension of the API alone that every device offers, with no functions or answers.
    pub const fn of_api(name: &'static str, version: Version) -> Extension {
        Extension::new(Identity::Api { name, version, is_offered: |_| true })
    }

    /// An extension that kernels see, with no functions or answers.
    pub const fn of_language(feature: Feature) -> Extension {
        Extension::new(Identity::Language(feature))
    }

    const fn new(identity: Identity) -> Extension {
        Extension { identity, functions: &[], answer: |_, _| Ok(None) }
    }

    pub fn is_offered(&self, device: &Device) -> bool {
        match self.identity {
            Identity::Api { is_offered, .. } => is_offered(device),
            Identity::Language(feature) => device.offers(feature),
        }
    }

    /// The name and version, unless `gen_binary::features` lists them.
    pub fn api_name(&self) -> Option<(&'static str, Version)> {
        match self.identity {
            Identity::Api { name, version, .. } => Some((name, version)),
            Identity::Language(_) => None,
        }
    }
}

/// What a query is about. There is one for each `clGet...Info` call that extensions add to.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Platform(&'a Platform),
    Device(&'a Device),
    Context(&'a Context),
    Queue(&'a Queue),
    Event(&'a Event),
    Memory(&'a Memory),
    Image(&'a Memory),
    Sampler(&'a Sampler),
    Program(&'a Program),
    Kernel(&'a Kernel),
    WorkGroup(&'a Kernel),
    SubGroup(&'a Kernel),
}

impl<'a> Subject<'a> {
    pub fn device(self) -> &'a Device {
        match self {
            Subject::Platform(platform) => &platform.device,
            Subject::Device(device) => device,
            Subject::Context(context) => context.device,
            Subject::Queue(queue) => queue.context.device,
            Subject::Event(event) => event.context.device,
            Subject::Memory(memory) | Subject::Image(memory) => memory.context.device,
            Subject::Sampler(sampler) => sampler.context.device,
            Subject::Program(program) => program.context.device,
            Subject::Kernel(kernel) | Subject::WorkGroup(kernel) | Subject::SubGroup(kernel) => {
                kernel.program.context.device
            }
        }
    }
}
