//! The memory that a kernel reaches other than through its arguments.

use super::pointer::Pointer;
use crate::core::memory::addresses::Addresses;
use crate::core::memory::shared::UnifiedKind;

/// The application's lists of pointers. Setting one leaves the others as they are.
#[derive(Clone, Copy)]
pub enum List {
    Virtual,
    Unified,
    Device,
}

#[derive(Clone, Default)]
pub struct Indirect {
    /// By [`List`].
    lists: [Vec<usize>; 3],
    /// The kernel may reach every allocation of these.
    kinds: Vec<UnifiedKind>,
}

impl Indirect {
    pub fn set_list(&mut self, list: List, addresses: Vec<usize>) {
        self.lists[list as usize] = addresses;
    }

    pub fn allow(&mut self, kind: UnifiedKind) {
        self.forbid(kind);
        self.kinds.push(kind);
    }

    pub fn forbid(&mut self, kind: UnifiedKind) {
        self.kinds.retain(|&allowed| allowed != kind);
    }

    /// A pointer into each allocation that a launch may reach at present.
    pub fn pointers(&self, addresses: &Addresses) -> impl Iterator<Item = Pointer> {
        let listed = self.lists.iter().flatten().map(|&address| Pointer::at(address, addresses));
        listed.chain(addresses.shared.of_kinds(&self.kinds).into_iter().map(Pointer::to_start_of))
    }
}
