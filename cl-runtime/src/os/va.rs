//! What the runtime needs from libva, behind safe functions. It is loaded when first needed.

use libc::{c_char, c_int, c_void};
use std::ffi::CStr;
use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::LazyLock;

pub type SurfaceId = u32;
type Status = c_int;

const SUCCESS: Status = 0;
const INVALID_SURFACE: Status = 6;

/// `VADRMPRIMESurfaceDescriptor`.
#[repr(C)]
#[derive(Default)]
struct Descriptor {
    fourcc: [u8; 4],
    size: [u32; 2],
    object_count: u32,
    objects: [Object; 4],
    layer_count: u32,
    layers: [Layer; 4],
}

#[repr(C)]
#[derive(Default)]
struct Object {
    fd: c_int,
    size: u32,
    modifier: u64,
}

#[repr(C)]
#[derive(Default)]
struct Layer {
    format: u32,
    plane_count: u32,
    objects: [u32; 4],
    offsets: [u32; 4],
    pitches: [u32; 4],
}

/// `VADisplayAttribute`.
#[repr(C)]
#[derive(Default)]
struct Attribute {
    kind: c_int,
    limits: [i32; 2],
    value: u32,
    flags: u32,
    reserved: [u32; 4],
}

struct Library {
    is_valid: unsafe extern "C" fn(*mut c_void) -> c_int,
    vendor: unsafe extern "C" fn(*mut c_void) -> *const c_char,
    attributes: unsafe extern "C" fn(*mut c_void, *mut Attribute, c_int) -> Status,
    sync: unsafe extern "C" fn(*mut c_void, SurfaceId) -> Status,
    export: unsafe extern "C" fn(*mut c_void, SurfaceId, u32, u32, *mut Descriptor) -> Status,
    _loaded: libloading::Library,
}

static LIBRARY: LazyLock<Result<Library, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: the application has the library loaded already, and the types are those of `va.h`.
    unsafe {
        let library = libloading::Library::new("libva.so.2")?;
        Ok(Library {
            is_valid: *library.get("vaDisplayIsValid")?,
            vendor: *library.get("vaQueryVendorString")?,
            attributes: *library.get("vaGetDisplayAttributes")?,
            sync: *library.get("vaSyncSurface")?,
            export: *library.get("vaExportSurfaceHandle")?,
            _loaded: library,
        })
    }
});

/// Where one plane of a surface lies.
pub struct Plane {
    pub memory: OwnedFd,
    /// As `drm_fourcc.h` numbers them.
    pub modifier: u64,
    pub offset: usize,
    pub pitch: usize,
}

pub struct Export {
    pub fourcc: [u8; 4],
    /// Of the first plane.
    pub size: [usize; 2],
    /// `None` if the surface has no such plane.
    pub plane: Option<Plane>,
}

#[derive(Debug, thiserror::Error)]
#[error("{call} failed for VA surface {surface}, with status {status}")]
pub struct Error {
    call: &'static str,
    surface: SurfaceId,
    status: Status,
}

impl Error {
    /// The display has no such surface.
    pub fn is_bad_surface(&self) -> bool {
        self.status == INVALID_SURFACE
    }
}

fn check(call: &'static str, surface: SurfaceId, status: Status) -> Result<(), Error> {
    if status == SUCCESS { Ok(()) } else { Err(Error { call, surface, status }) }
}

/// The application's connection to a VA driver.
pub struct Display {
    raw: *mut c_void,
    library: &'static Library,
}

// SAFETY: libva's calls may come from any thread.
unsafe impl Send for Display {}
// SAFETY: the VA driver locks its own state, and a display's fields never change.
unsafe impl Sync for Display {}

impl Display {
    /// The display, if it is initialised and may be that of this GPU.
    ///
    /// # Safety
    /// `raw` is null, or points at a structure that lasts as long as the result is used.
    pub unsafe fn of_gpu(raw: *mut c_void, pci_id: u16) -> Option<Display> {
        const PCI_ID: c_int = 21;
        let library = LIBRARY.as_ref().inspect_err(|error| tracing::warn!("{error}")).ok()?;
        let mut id = Attribute { kind: PCI_ID, ..Attribute::default() };
        // SAFETY: libva checks the structure's mark first, and its string lasts as the display does.
        let (vendor, tells_id) = unsafe {
            let vendor = ((library.is_valid)(raw) != 0).then(|| (library.vendor)(raw));
            let vendor = CStr::from_ptr(vendor.filter(|vendor| !vendor.is_null())?);
            (vendor.to_string_lossy(), (library.attributes)(raw, &mut id, 1) == SUCCESS)
        };
        // The drivers that do not tell know no GPU but the processor's own.
        let is_ours = vendor.starts_with("Intel")
            && (!tells_id || id.flags == 0 || id.value as u16 == pci_id);
        if !is_ours {
            tracing::warn!("the VA display is another GPU's: {vendor}");
        }
        is_ours.then_some(Display { raw, library })
    }

    /// Sleeps until the VA driver's work on the surface is done.
    pub fn wait(&self, surface: SurfaceId) -> Result<(), Error> {
        // SAFETY: the display is valid, and the driver checks the surface.
        check("vaSyncSurface", surface, unsafe { (self.library.sync)(self.raw, surface) })
    }

    pub fn export(&self, surface: SurfaceId, plane: usize) -> Result<Export, Error> {
        const DMA_BUF: u32 = 0x4000_0000;
        const READ_WRITE_SEPARATE_LAYERS: u32 = 7;
        let mut found = Descriptor::default();
        // SAFETY: the display is valid, and the descriptor is of the type that `DMA_BUF` asks for.
        check("vaExportSurfaceHandle", surface, unsafe {
            (self.library.export)(
                self.raw,
                surface,
                DMA_BUF,
                READ_WRITE_SEPARATE_LAYERS,
                &mut found,
            )
        })?;
        let objects = found.objects.iter().take(found.object_count as usize);
        // SAFETY: the export made these descriptors for us.
        let objects =
            Vec::from_iter(objects.map(|it| (unsafe { OwnedFd::from_raw_fd(it.fd) }, it)));
        let layer = found.layers.iter().take(found.layer_count as usize).nth(plane);
        let plane = layer.and_then(|layer| {
            let (memory, object) = objects.into_iter().nth(layer.objects[0] as usize)?;
            let offset = layer.offsets[0] as usize;
            let pitch = layer.pitches[0] as usize;
            Some(Plane { memory, modifier: object.modifier, offset, pitch })
        });
        Ok(Export { fourcc: found.fourcc, size: found.size.map(|side| side as usize), plane })
    }
}
