//! Samplers.

use super::ext::{self, Subject};
use super::support::entry::{apply, entry_point};
use super::support::handle::{Reference, publish, reference_count};
use super::support::info::Info;
use super::support::input::PropertyList;
use crate::core::error::{Result, bail, ensure, error};
use crate::core::objects::{Context, Object, Ref, Sampler};
use crate::core::program::sampler::Levels;
use gen_binary::features::Feature;
use opencl_sys::*;

/// A sampler as the application describes it.
struct Modes {
    normalized_coords: cl_bool,
    addressing_mode: cl_addressing_mode,
    filter_mode: cl_filter_mode,
    levels: Levels,
}

#[apply(entry_point)]
fn clCreateSampler(
    context: Ref<Context>,
    normalized_coords: cl_bool,
    addressing_mode: cl_addressing_mode,
    filter_mode: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    let modes = Modes { normalized_coords, addressing_mode, filter_mode, levels: Levels::DEFAULT };
    create(context, modes, Vec::new())
}

#[apply(entry_point)]
fn clCreateSamplerWithProperties(
    context: Ref<Context>,
    properties: PropertyList<cl_sampler_properties>,
) -> Result<Ref<Sampler>> {
    let list = properties.read(CL_INVALID_VALUE)?;
    let mut modes = Modes {
        normalized_coords: CL_TRUE,
        addressing_mode: CL_ADDRESS_CLAMP,
        filter_mode: CL_FILTER_NEAREST,
        levels: Levels::DEFAULT,
    };
    let has_levels = context.device.offers(Feature::KhrMipmapImage);
    for &[name, value] in list.as_chunks().0 {
        let mode = match name.try_into() {
            Ok(CL_SAMPLER_NORMALIZED_COORDS) => &mut modes.normalized_coords,
            Ok(CL_SAMPLER_ADDRESSING_MODE) => &mut modes.addressing_mode,
            Ok(CL_SAMPLER_FILTER_MODE) => &mut modes.filter_mode,
            Ok(CL_SAMPLER_MIP_FILTER_MODE) if has_levels => &mut modes.levels.filter,
            Ok(CL_SAMPLER_LOD_MIN) if has_levels => {
                modes.levels.least = level(value);
                continue;
            }
            Ok(CL_SAMPLER_LOD_MAX) if has_levels => {
                modes.levels.greatest = level(value);
                continue;
            }
            _ => bail!(CL_INVALID_VALUE, "properties has the unknown name {name:#x}"),
        };
        *mode = value.try_into().map_err(|_| {
            error!(CL_INVALID_VALUE, "properties has the unknown value {value:#x} for {name:#x}")
        })?;
    }
    create(context, modes, list)
}

/// The low dword holds a float's bits, as Intel's driver has it.
fn level(value: cl_sampler_properties) -> f32 {
    f32::from_bits(value as u32)
}

fn create(
    context: Ref<Context>,
    Modes { normalized_coords, addressing_mode, filter_mode, levels }: Modes,
    property_list: Vec<cl_sampler_properties>,
) -> Result<Ref<Sampler>> {
    ensure!(
        normalized_coords <= CL_TRUE,
        CL_INVALID_VALUE,
        "normalized_coords is {normalized_coords}, and neither CL_FALSE nor CL_TRUE"
    );
    ensure!(
        (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&addressing_mode),
        CL_INVALID_VALUE,
        "addressing_mode is the unknown {addressing_mode:#x}"
    );
    for (name, mode) in [("filter_mode", filter_mode), ("the filter of levels", levels.filter)] {
        let is_known = matches!(mode, CL_FILTER_NEAREST | CL_FILTER_LINEAR);
        ensure!(is_known, CL_INVALID_VALUE, "{name} is the unknown {mode:#x}");
    }
    Ok(Object::new(Sampler {
        normalized_coordinates: normalized_coords == CL_TRUE,
        addressing: addressing_mode,
        filter: filter_mode,
        levels,
        property_list,
        context,
    }))
}

#[apply(entry_point)]
fn clRetainSampler(sampler: Ref<Sampler>) -> Result {
    publish(sampler);
    Ok(())
}

#[apply(entry_point)]
fn clReleaseSampler(sampler: Reference<Sampler>) -> Result {
    sampler.release()
}

#[apply(entry_point)]
fn clGetSamplerInfo(sampler: Ref<Sampler>, param_name: cl_sampler_info) -> Result<Info> {
    Ok(match param_name {
        CL_SAMPLER_REFERENCE_COUNT => Info::uint(reference_count(&sampler)),
        CL_SAMPLER_CONTEXT => Info::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => Info::bool(sampler.normalized_coordinates),
        CL_SAMPLER_ADDRESSING_MODE => Info::uint(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => Info::uint(sampler.filter),
        CL_SAMPLER_MIP_FILTER_MODE => Info::uint(sampler.levels.filter),
        CL_SAMPLER_LOD_MIN => Info::array(&[sampler.levels.least]),
        CL_SAMPLER_LOD_MAX => Info::array(&[sampler.levels.greatest]),
        CL_SAMPLER_PROPERTIES => Info::array(&sampler.property_list),
        _ => return ext::answer(Subject::Sampler(&sampler), param_name),
    })
}
