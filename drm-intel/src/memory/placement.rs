//! What a buffer is for, which decides where it goes and whose memory it counts as.

/// A new buffer may hold what an earlier one of the same device left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// The application's, anywhere.
    Data,
    /// The same, for an image in tiles. A GPU with no shared cache may not snoop those (the Bay
    /// Trail and Broxton manuals, RENDER_SURFACE_STATE), so the CPU must announce its accesses.
    Tiled,
    /// The application's, at its CPU address, so that pointers mean the same on both sides.
    Shared,
    /// Code, within 32 bits.
    Low,
    /// The driver's, anywhere, and in an object of its own.
    Working,
    /// The driver's, for a copy on its way, which it can do without.
    Staging,
    Area(Area),
}

/// Memory whose contents last for one launch, so that all launches can share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// Within 32 bits.
    Scratch,
    Private,
}

impl Placement {
    pub(crate) fn is_for_application(self) -> bool {
        matches!(self, Placement::Data | Placement::Tiled | Placement::Shared)
    }

    pub(crate) fn is_low(self) -> bool {
        matches!(self, Placement::Low | Placement::Area(Area::Scratch))
    }

    pub(crate) fn is_cached(self) -> bool {
        matches!(self, Placement::Data | Placement::Tiled | Placement::Working | Placement::Staging)
    }

    pub(crate) fn may_be_packed(self) -> bool {
        matches!(self, Placement::Data | Placement::Shared | Placement::Low)
    }

    /// A pointer to the end of shared memory must not be one to the start of the next.
    pub(crate) fn room_for(self, size: u64) -> u64 {
        size + u64::from(self == Placement::Shared)
    }
}
