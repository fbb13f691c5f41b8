//! Gives a launch the code that was compiled for its sizes and integers.

use super::launch::Launch;
use super::range::Region;
use super::walker::Walker;
use crate::core::device::compiler::{Binary, Compilation, first_error};
use crate::core::device::gpu::Gpu;
use crate::core::lock;
use crate::core::memory::addresses::Addresses;
use crate::core::program::executable::Executable;
use crate::core::program::variants::{Facts, Pending, Stage};
use crate::os;
use crate::os::settings::{SETTINGS, Specialize};
use gen_binary::protocol::Job;
use gen_binary::{Input, Setting, Template};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A shorter launch is mostly the walker's overhead, and is spared the search for a variant.
const LEAST_NANOSECONDS: u64 = 20_000;
/// The time of a build. A kernel that has run that long is likely to run many times longer.
const BUILD_NANOSECONDS: u64 = 4_000_000;
const NANOSECONDS_PER_TEMPLATE_BYTE: u64 = 500;

/// The process builds one variant at a time.
static IS_BUILDING: AtomicBool = AtomicBool::new(false);

/// Whatever goes wrong, the general code still serves.
pub fn specialized(general: Launch, gpu: &Gpu, addresses: &Addresses) -> Launch {
    let launch_of = |variant: Arc<Executable>| {
        Launch::new(gpu, addresses, &variant, 0, general.values.clone(), general.range).ok()
    };
    variant(&general, gpu).and_then(launch_of).unwrap_or(general)
}

fn variant(launch: &Launch, gpu: &Gpu) -> Option<Arc<Executable>> {
    let template = launch.signature().code.template.as_ref()?;
    let time = match SETTINGS.specialize {
        Specialize::Never => return None,
        Specialize::Always => None,
        Specialize::Auto => Some(
            launch.pace().likely_time(launch.threads()).filter(|&it| it >= LEAST_NANOSECONDS)?,
        ),
    };
    let facts = facts(launch, template);
    let mut variants = lock(&launch.executable.variants[launch.index]);
    let stage = match (variants.find(&facts), time) {
        (Some(stage), _) => stage,
        (None, None) => {
            let built = build(prepare(launch, gpu, template, &facts));
            variants.add(facts, Stage::Building(Arc::new(built.into())))
        }
        (None, Some(time)) => {
            let price =
                BUILD_NANOSECONDS + NANOSECONDS_PER_TEMPLATE_BYTE * template.ir.len() as u64;
            let facts = variants.earn(&facts, time, price)?;
            let pending = start(|| prepare(launch, gpu, template, &facts))?;
            variants.add(facts, Stage::Building(pending))
        }
    };
    if let Stage::Building(pending) = stage {
        let load = |binary| {
            let loaded = launch.executable.load_variant(gpu, launch.index, binary);
            loaded.inspect_err(|error| tracing::warn!("no variant: {}", error.reason())).ok()
        };
        let loaded = pending.get()?.clone().and_then(load);
        *stage = loaded.map_or(Stage::Failed, |variant| Stage::Loaded(Arc::new(variant)));
    }
    if let Stage::Loaded(variant) = stage { Some(variant.clone()) } else { None }
}

fn facts(launch: &Launch, template: &Template) -> Facts {
    let range = &launch.range;
    let is_uniform = (0..3).all(|axis| range.global[axis].is_multiple_of(range.local[axis]));
    let whole_groups = Region { group_size: range.local, ..Default::default() };
    let walker = Walker { launch, private: None, printf: None };
    let value_of = |&Setting { input, bytes }: &Setting| {
        let mut place = [0; size_of::<u64>()];
        walker.write_input(input, &whole_groups, place.get_mut(..bytes as usize)?);
        let value = u64::from_le_bytes(place);
        match input {
            Input::LocalSize(_) => is_uniform.then_some(value),
            // The surface of code that reads no offset starts at the pointer itself.
            Input::SurfaceOffset { .. } => (value == 0).then_some(value),
            _ => Some(value),
        }
    };
    template.settings.iter().map(value_of).collect()
}

fn prepare(launch: &Launch, gpu: &Gpu, template: &Template, facts: &Facts) -> Compilation {
    let kernel = Box::new(launch.signature().clone());
    let known = template.settings.iter().zip(facts);
    let facts: Vec<_> = known.filter_map(|(&setting, &value)| Some((setting, value?))).collect();
    tracing::info!("specialising kernel {} for {} values", kernel.name, facts.len());
    gpu.device.prepare(&launch.executable.binary.options, Job::Specialize { kernel, facts })
}

fn build(compilation: Compilation) -> Option<Binary> {
    let (log, binary) = compilation.run();
    binary.inspect_err(|_| tracing::warn!("no variant: {}", first_error(&log))).ok()
}

/// Gives nothing while another build is under way.
fn start(prepare: impl FnOnce() -> Compilation) -> Option<Pending> {
    if IS_BUILDING.swap(true, Relaxed) {
        return None;
    }
    let compilation = prepare();
    let pending = Pending::default();
    let end = |pending: &Pending, binary| {
        pending.get_or_init(|| binary);
        IS_BUILDING.store(false, Relaxed);
    };
    let own = pending.clone();
    if os::spawn_thread("cruller-variant", move || end(&own, build(compilation))).is_err() {
        end(&pending, None);
    }
    Some(pending)
}
