//! Samplers.

use super::handle::{Handle, object, publish, reference_count};
use super::info::{Info, info_entry};
use super::{bare, ensure};
use super::{create, property_list};
use crate::core::error::Result;
use crate::core::objects::{Context, Object, Ref, Sampler};
use opencl_sys::*;

fn new(
    context: Ref<Context>,
    [normalized, addressing, filter]: [cl_uint; 3],
    property_list: Vec<cl_sampler_properties>,
) -> Result<Handle> {
    let modes = CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT;
    let is_filter = matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR);
    ensure(normalized <= CL_TRUE && modes.contains(&addressing) && is_filter, CL_INVALID_VALUE)?;
    let normalized_coordinates = normalized == CL_TRUE;
    Ok(publish(Object::new(Sampler {
        normalized_coordinates,
        addressing,
        filter,
        property_list,
        context,
    })))
}

pub unsafe extern "C" fn with_modes(
    context: cl_context,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    error: *mut cl_int,
) -> cl_sampler {
    // SAFETY: the contract.
    unsafe { create(error, || new(object(context)?, [normalized, addressing, filter], Vec::new())) }
}

pub unsafe extern "C" fn with_properties(
    context: cl_context,
    properties: *const cl_sampler_properties,
    error: *mut cl_int,
) -> cl_sampler {
    const NAMES: [cl_sampler_info; 3] =
        [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    // SAFETY: the contract.
    unsafe {
        create(error, || {
            let (context, list) = (object(context)?, property_list(properties, CL_INVALID_VALUE)?);
            let mut modes = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
            for &[name, value] in list.as_chunks().0 {
                let index = NAMES
                    .iter()
                    .position(|&known| name == u64::from(known))
                    .ok_or_else(|| bare(CL_INVALID_VALUE))?;
                modes[index] = value.try_into().map_err(|_| bare(CL_INVALID_VALUE))?;
            }
            new(context, modes, list)
        })
    }
}

info_entry!(get_info, info);

fn info(sampler: &Ref<Sampler>, name: cl_sampler_info) -> Result<Info> {
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Info::uint(reference_count(sampler)),
        CL_SAMPLER_CONTEXT => Info::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => Info::bool(sampler.normalized_coordinates),
        CL_SAMPLER_ADDRESSING_MODE => Info::uint(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => Info::uint(sampler.filter),
        CL_SAMPLER_PROPERTIES => Info::array(&sampler.property_list),
        _ => return Err(bare(CL_INVALID_VALUE)),
    })
}
