//! Linux's command parser, which decides whether a Gen7 batch may write registers.
//!
//! Source: Linux's `i915_cmd_parser.c`.

use std::ops::Range;

use gen_commands::pipeline::PostSync;
use gen_commands::registers::{
    GENERAL_COUNT, L3Atomics, L3Queues, L3ReadOnlyWays, L3Ways, RowAtomics, general,
};
use gen_commands::streamer::LoadRegisterImmediate;
use gen_commands::{Command, Kind, Register, Repeating, Structure};
use gen_device::{Family, L3Control};

use super::commands::{self, dwords_of};
use crate::base::memory::Span;

/// The registers on the list: statistics and the timestamp, the predicate's sources, draw and
/// dispatch parameters, and stream output.
const LISTED: [Range<u32>; 9] = [
    0x2290..0x2298,
    0x2300..0x2360,
    0x2400..0x2410,
    0x2420..0x2424,
    0x2430..0x2444,
    0x2500..0x250c,
    0x5200..0x5220,
    0x5240..0x5260,
    0x5280..0x5290,
];

/// Why a batch runs unprivileged.
pub type Objection = String;

/// A batch that Linux refuses, because it does not end within its length.
pub struct Unending;

/// Whether an immediate load writes no bits but those that `allowed` has.
fn writes_only(family: &Family, value: Option<u32>, allowed: impl Structure) -> bool {
    let allowed = allowed.pack(family.encoding).ok();
    value.zip(allowed).is_some_and(|(value, allowed)| value & !allowed[0] == 0)
}

/// `value` is what an immediate load writes.
fn admits(family: &Family, register: u32, value: Option<u32>) -> bool {
    match register {
        L3Queues::OFFSET | L3Ways::OFFSET | L3ReadOnlyWays::OFFSET => true,
        _ if LISTED.iter().any(|range| range.contains(&register)) => true,
        _ if family.commands.l3 != L3Control::Haswell => false,
        L3Atomics::OFFSET => writes_only(family, value, L3Atomics { are_disabled: true }),
        RowAtomics::OFFSET => writes_only(family, value, RowAtomics { are_disabled: true }),
        _ => (general(0)..general(GENERAL_COUNT)).contains(&register),
    }
}

fn objection(family: &Family, kind: Kind, dwords: &[u32]) -> Option<Objection> {
    let unlisted = |register: u32, value| {
        (!admits(family, register, value))
            .then(|| format!("register {register:#x} is not on its list"))
    };
    let is_privileged = match kind.unpack(family.encoding, dwords) {
        Command::LoadRegisterImmediate(_) => {
            return LoadRegisterImmediate::items(family.encoding, dwords)
                .find_map(|write| unlisted(write.register, Some(write.value)));
        }
        Command::CopyRegister(copy) => {
            return unlisted(copy.from, None).or_else(|| unlisted(copy.to, None));
        }
        Command::LoadRegister(load) if !load.is_global => return unlisted(load.register, None),
        Command::StoreRegister(store) if !store.is_global => return unlisted(store.register, None),
        Command::LoadRegister(_)
        | Command::StoreRegister(_)
        | Command::BatchStart(_)
        | Command::UserInterrupt(_)
        | Command::ArbitrationOnOff(_) => true,
        Command::StoreImmediate(store) => store.is_global,
        Command::FrontEnd(front_end) => front_end.gateway_register_access != 0,
        Command::PipeControl(control) => {
            let writes = control.post_sync != PostSync::NONE;
            control.writes_register
                || control.interrupt
                || writes && (control.is_global || control.writes_status_page)
        }
        _ => false,
    };
    is_privileged.then(|| format!("it does not pass this {}", kind.name()))
}

/// Reads the commands that the submission's length covers.
pub fn scan(family: &Family, batch: Span) -> Result<Option<Objection>, Unending> {
    if batch.len() == 0 {
        return Ok(Some("the batch's length is 0".to_owned()));
    }
    let mut bytes = vec![0; batch.len()];
    batch.read(0, &mut bytes);
    let dwords = dwords_of(&bytes);
    let mut rest = &dwords[..];
    loop {
        match commands::identify(family, *rest.first().ok_or(Unending)?) {
            // The streamer reports what it does not know.
            None | Some((Kind::BatchEnd, _)) => return Ok(None),
            Some((kind, length)) => {
                let command = rest.split_off(..length).ok_or(Unending)?;
                if let Some(objection) = objection(family, kind, command) {
                    return Ok(Some(objection));
                }
            }
        }
    }
}
