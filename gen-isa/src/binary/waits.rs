//! The byte that holds an annotation (Mesa's `brw_eu_defines.h`).

use super::{Outcome, require};
use crate::{Annotation, Instruction, LONGEST_DISTANCE, TOKEN_COUNT, TokenUse};

/// The high half of a byte that has a token alone.
const KINDS: [(TokenUse, u32); 3] =
    [(TokenUse::Result, 2), (TokenUse::Sources, 3), (TokenUse::Set, 4)];
/// The same for a token with a distance, which is added to it.
const COMBINED: u32 = 8;

fn combined_use(instruction: &Instruction) -> TokenUse {
    if instruction.is_out_of_order() { TokenUse::Set } else { TokenUse::Result }
}

pub fn encode(instruction: &Instruction) -> Outcome<u32> {
    let Annotation { distance, token } = instruction.annotation;
    require(distance <= LONGEST_DISTANCE, "a distance is at most 7")?;
    let Some((token, usage)) = token else { return Ok(distance.into()) };
    require(usize::from(token) < TOKEN_COUNT, "no such token")?;
    let kind = match KINDS.iter().find(|(known, _)| *known == usage) {
        Some(&(_, kind)) if distance == 0 => kind,
        _ if usage == combined_use(instruction) => COMBINED + u32::from(distance),
        _ => return Err("this use of a token does not go with a distance"),
    };
    Ok(kind << 4 | u32::from(token))
}

pub fn decode(instruction: &Instruction, byte: u32) -> Outcome<Annotation> {
    let low = byte as u8 & 0xf;
    Ok(match byte >> 4 {
        0 if low <= LONGEST_DISTANCE => Annotation { distance: low, token: None },
        kind @ COMBINED.. => Annotation {
            distance: (kind - COMBINED) as u8,
            token: Some((low, combined_use(instruction))),
        },
        kind => {
            let (usage, _) =
                KINDS.iter().find(|(_, known)| *known == kind).ok_or("unknown annotation")?;
            Annotation { distance: 0, token: Some((low, *usage)) }
        }
    })
}
