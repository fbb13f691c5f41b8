//! Counts the users of objects that several buffers stand for: imported dma-bufs, and areas.

use super::object::Object;
use super::placement::Area;
use crate::kernel::DmaBuf;
use memmap2::MmapRaw;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// What an imported object needs for as long as it lives.
#[derive(Debug)]
pub(crate) struct Import {
    pub object: Object,
    pub dma_buf: Arc<DmaBuf>,
    /// The exporter's, if i915 would not map the object.
    pub _mapping: Option<MmapRaw>,
}

/// What letting go of an object leaves.
pub(crate) enum Release {
    StillUsed,
    /// The import, if it is one, must be kept until the object is destroyed.
    Unused(Option<Import>),
}

#[derive(Debug, Default)]
pub(crate) struct Sharing {
    /// By handle.
    users: FxHashMap<u32, usize>,
    /// By handle.
    imports: FxHashMap<u32, Import>,
    /// Each [`Area`]'s newest object while it has users, and the size that was asked of it.
    areas: [Option<(Object, u64)>; 2],
}

impl Sharing {
    /// Adds a user to the import that has this handle, if there is one.
    pub fn join_import(&mut self, handle: u32) -> Option<(Object, Arc<DmaBuf>)> {
        let import = self.imports.get(&handle)?;
        *self.users.entry(handle).or_default() += 1;
        Some((import.object, import.dma_buf.clone()))
    }

    pub fn is_import(&self, handle: u32) -> bool {
        self.imports.contains_key(&handle)
    }

    /// Records an import with one user.
    pub fn add_import(&mut self, import: Import) {
        self.users.insert(import.object.handle, 1);
        self.imports.insert(import.object.handle, import);
    }

    /// Adds a user to the area's newest object, if that has at least `size` bytes.
    pub fn join_area(&mut self, area: Area, size: u64) -> Option<(Object, u64)> {
        let (object, size) = self.areas[area as usize].filter(|&(_, room)| room >= size)?;
        *self.users.entry(object.handle).or_default() += 1;
        Some((object, size))
    }

    /// Records an area's newest object, with one user.
    pub fn add_area(&mut self, area: Area, object: Object, size: u64) {
        self.users.insert(object.handle, 1);
        self.areas[area as usize] = Some((object, size));
    }

    /// Takes a user from an object. One that is not shared has no other.
    pub fn leave(&mut self, handle: u32) -> Release {
        let Some(users) = self.users.get_mut(&handle) else { return Release::Unused(None) };
        *users -= 1;
        if *users != 0 {
            return Release::StillUsed;
        }
        self.users.remove(&handle);
        for newest in &mut self.areas {
            newest.take_if(|(object, _)| object.handle == handle);
        }
        Release::Unused(self.imports.remove(&handle))
    }
}

#[cfg(test)]
mod tests {
    use super::super::object::Owner;
    use super::super::placement::Placement;
    use super::*;
    use std::ptr::NonNull;

    fn scratch(handle: u32) -> Object {
        let owner = Owner::Device(Placement::Area(Area::Scratch));
        let memory = NonNull::dangling();
        Object { handle, size: 8192, address: 0, memory, owns_mapping: false, owner }
    }

    #[test]
    fn an_area_is_shared_while_it_is_large_enough_and_in_use() {
        let mut sharing = Sharing::default();
        let join = |sharing: &mut Sharing, area, size| {
            sharing.join_area(area, size).map(|(object, size)| (object.handle, size))
        };
        sharing.add_area(Area::Scratch, scratch(1), 100);
        assert_eq!(join(&mut sharing, Area::Scratch, 50), Some((1, 100)));
        assert_eq!(join(&mut sharing, Area::Scratch, 101), None);
        assert_eq!(join(&mut sharing, Area::Private, 1), None);

        sharing.add_area(Area::Scratch, scratch(2), 200);
        assert!(matches!(sharing.leave(1), Release::StillUsed));
        assert!(matches!(sharing.leave(1), Release::Unused(None)));
        assert_eq!(join(&mut sharing, Area::Scratch, 1), Some((2, 200)));

        assert!(matches!(sharing.leave(2), Release::StillUsed));
        assert!(matches!(sharing.leave(2), Release::Unused(None)));
        assert_eq!(join(&mut sharing, Area::Scratch, 1), None);
    }
}
