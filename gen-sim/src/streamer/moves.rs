//! Commands that move dwords between the batch, registers and memory.

use std::sync::atomic::{Ordering, fence};

use gen_commands::Repeating;
use gen_commands::streamer::{
    CopyMemory, CopyRegister, LoadRegister, LoadRegisterImmediate, StoreImmediate, StoreRegister,
};

use super::Streamer;
use crate::base::Outcome;

impl Streamer<'_> {
    /// Whether the hardware skips a command that reaches this register, as it does in an
    /// unprivileged batch.
    fn loses(&mut self, register: u32) -> bool {
        if self.objection.is_some() {
            self.lost_register.get_or_insert(register);
        }
        self.objection.is_some()
    }

    /// `dwords` is the whole command.
    pub(super) fn load_immediates(&mut self, dwords: &[u32]) -> Outcome {
        for write in LoadRegisterImmediate::items(self.family.encoding, dwords) {
            if !self.loses(write.register) {
                self.set_register(write.register, write.value)?;
            }
        }
        Ok(())
    }

    /// `dwords` is the whole command.
    pub(super) fn store_immediates(&mut self, store: StoreImmediate, dwords: &[u32]) -> Outcome {
        let data = StoreImmediate::items(self.family.encoding, dwords);
        self.store(store.address, &Vec::from_iter(data.flat_map(|data| data.value.to_le_bytes())))
    }

    pub(super) fn load_register(&mut self, load: LoadRegister) -> Outcome {
        if self.loses(load.register) {
            return Ok(());
        }
        self.set_register(load.register, self.load(load.address)?)
    }

    pub(super) fn store_register(&mut self, store: StoreRegister) -> Outcome {
        if self.loses(store.register) || store.is_predicated && !self.predicate() {
            return Ok(());
        }
        self.store(store.address, &self.register(store.register).to_le_bytes())
    }

    pub(super) fn copy_register(&mut self, copy: CopyRegister) -> Outcome {
        if self.loses(copy.from) {
            return Ok(());
        }
        self.set_register(copy.to, self.register(copy.from))
    }

    pub(super) fn copy_memory(&mut self, copy: CopyMemory) -> Outcome {
        let value = self.load(copy.from)?;
        self.store(copy.to, &value.to_le_bytes())
    }

    fn load(&self, address: u64) -> Outcome<u32> {
        self.history.check_streamer_read(address, &self.maintenance)?;
        self.memory.dwords(address).map(|[value]| value)
    }

    /// A driver may take a store as the sign to exit, so findings are written first.
    pub(super) fn store(&mut self, address: u64, bytes: &[u8]) -> Outcome {
        self.write_findings();
        fence(Ordering::SeqCst);
        self.memory.write(address, bytes)
    }
}
