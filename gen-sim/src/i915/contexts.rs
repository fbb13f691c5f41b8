//! Contexts, their parameters and their reset statistics.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use nix::errno::Errno;

use super::device::Call;
use super::file::UserContext;
use super::flags::ContextFlags;
use super::reply::{Reply, valid};
use super::uapi;
use super::user::User;
use crate::base::lock;
use crate::base::settings::KernelVersion;

const GTT_SIZE: u64 = 0x3;
const NO_ERROR_CAPTURE: u64 = 0x4;
const BANNABLE: u64 = 0x5;
const PRIORITY: u64 = 0x6;
const RECOVERABLE: u64 = 0x8;
const VM: u64 = 0x9;
const ENGINES: u64 = 0xa;
const PERSISTENCE: u64 = 0xb;

/// Parameters that are only kept: id, first Linux release, default.
const STORED: [(u64, KernelVersion, u64); 4] = [
    (NO_ERROR_CAPTURE, KernelVersion(4, 8), 0),
    (BANNABLE, KernelVersion(4, 11), 1),
    (PRIORITY, KernelVersion(4, 15), 0),
    (PERSISTENCE, KernelVersion(5, 5), 1),
];

impl UserContext {
    /// How many engines its engine map has, if it has one.
    pub fn engine_count(&self) -> Option<u64> {
        lock(&self.parameters).get(&ENGINES).copied()
    }

    pub fn priority(&self) -> i64 {
        lock(&self.parameters).get(&PRIORITY).map_or(0, |value| value.cast_signed())
    }
}

impl Call<'_> {
    pub(super) fn context(&self, id: u32) -> Reply<Arc<UserContext>> {
        if id == 0 {
            Ok(self.file.default_context.clone())
        } else {
            lock(&self.file.contexts).get(id)
        }
    }

    pub(super) fn context_create(&self, create: &mut uapi::ContextCreate) -> Reply {
        let known = if self.since(5, 2) { ContextFlags::all() } else { ContextFlags::empty() };
        valid(known.contains(create.flags))?;
        let context = Arc::new(UserContext::default());
        let mut next = if create.flags.contains(ContextFlags::USE_EXTENSIONS) {
            create.extensions
        } else {
            User::default()
        };
        while !next.is_null() {
            valid(next.read::<uapi::Extension>(0)?.name == 0)?;
            let extension: uapi::SetParamExtension = next.read(0)?;
            self.set_parameter(&context, &extension.param)?;
            next = extension.base.next;
        }
        create.id = lock(&self.file.contexts).add(context);
        Ok(())
    }

    pub(super) fn context_destroy(&self, destroy: &mut uapi::Handle) -> Reply {
        let context = lock(&self.file.contexts).get(destroy.handle)?;
        if lock(&context.parameters).get(&PERSISTENCE) == Some(&0) {
            context.hardware.banned.store(true, SeqCst);
        }
        lock(&self.file.contexts).remove(destroy.handle)
    }

    fn stored_default(&self, param: u64) -> Reply<u64> {
        let known =
            STORED.iter().find(|&&(id, since, _)| id == param && since <= self.settings().kernel);
        known.map(|&(_, _, default)| default).ok_or(Errno::EINVAL)
    }

    pub(super) fn context_getparam(&self, param: &mut uapi::ContextParam) -> Reply {
        let context = self.context(param.id)?;
        param.size = 0;
        param.value = match param.param {
            GTT_SIZE if self.since(4, 5) => self.settings().address_space_bytes(),
            RECOVERABLE if self.since(5, 1) => {
                (!context.hardware.unrecoverable.load(SeqCst)).into()
            }
            VM if self.since(5, 3) => self.add_address_space()?.into(),
            id => lock(&context.parameters).get(&id).copied().unwrap_or(self.stored_default(id)?),
        };
        Ok(())
    }

    pub(super) fn context_setparam(&self, param: &mut uapi::ContextParam) -> Reply {
        self.set_parameter(&*self.context(param.id)?, param)
    }

    fn set_parameter(&self, context: &UserContext, param: &uapi::ContextParam) -> Reply {
        let value = match param.param {
            RECOVERABLE if self.since(5, 1) => {
                context.hardware.unrecoverable.store(param.value == 0, SeqCst);
                return Ok(());
            }
            // A batch sees only its own objects, so address spaces need no state.
            VM if self.since(5, 3) => {
                return lock(&self.file.address_spaces).get(param.value as u32);
            }
            ENGINES if self.since(5, 3) => {
                // Two dwords of extensions come before the engines; 0 is the first render engine.
                let dwords: Vec<u32> = User(param.value).read_all(param.size / 4)?;
                let engines = dwords.get(2..).ok_or(Errno::EINVAL)?;
                if engines.iter().any(|&engine| engine != 0) {
                    return Err(Errno::ENOENT);
                }
                engines.len() as u64
            }
            // Linux cancels work by preempting it (`__context_set_persistence`).
            PERSISTENCE
                if self.since(5, 5)
                    && param.value == 0
                    && !self.family().commands.has_preemption_control =>
            {
                return Err(Errno::ENODEV);
            }
            // `validate_priority`, for a process without `CAP_SYS_NICE`.
            PRIORITY if self.since(4, 15) => match param.value.cast_signed() {
                _ if !self.family().has_private_address_space => return Err(Errno::ENODEV),
                -1023..=0 => param.value,
                1..=1023 => return Err(Errno::EPERM),
                _ => return Err(Errno::EINVAL),
            },
            id => self.stored_default(id).map(|_| param.value)?,
        };
        lock(&context.parameters).insert(param.param, value);
        Ok(())
    }

    pub(super) fn vm_create(&self, space: &mut uapi::AddressSpace) -> Reply {
        valid(space.flags == 0)?;
        self.add_address_space().map(|id| space.id = id)
    }

    fn add_address_space(&self) -> Reply<u32> {
        let is_possible = self.settings().has_private_address_space();
        is_possible.then(|| lock(&self.file.address_spaces).add(())).ok_or(Errno::ENODEV)
    }

    pub(super) fn vm_destroy(&self, space: &mut uapi::AddressSpace) -> Reply {
        lock(&self.file.address_spaces).remove(space.id)
    }

    pub(super) fn get_reset_stats(&self, stats: &mut uapi::ResetStats) -> Reply {
        valid(stats.flags == 0 && stats.pad == 0)?;
        let active = self.context(stats.id)?.hardware.guilty_resets.load(SeqCst);
        // Linux tells only administrators the global count.
        *stats = uapi::ResetStats { active, resets: 0, pending: 0, ..*stats };
        Ok(())
    }
}
