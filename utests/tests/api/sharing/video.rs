//! `cl_intel_va_api_media_sharing`, with the surfaces of Intel's two VA drivers.

use super::libva::Display;
use super::{hand_over, invert, inverted, inverter, noise, packed, size_of_image, transfer};
use crate::support::*;
use gen_device::{Encoding, FAMILIES};
use std::ffi::CStr;

const ACQUIRE: &CStr = c"clEnqueueAcquireVA_APIMediaSurfacesINTEL";
const RELEASE: &CStr = c"clEnqueueReleaseVA_APIMediaSurfacesINTEL";
const INVALID_ADAPTER: cl_int = -1098;
const INVALID_SURFACE: cl_int = -1099;
const ALREADY_ACQUIRED: cl_int = -1100;
const NOT_ACQUIRED: cl_int = -1101;
const CONTEXT_DISPLAY: cl_context_properties = 0x4097;
const MEM_SURFACE: cl_mem_info = 0x4098;
const IMAGE_PLANE: cl_image_info = 0x4099;

fn devices(source: u32, display: *mut c_void, set: u32) -> Outcome<cl_device_id> {
    type Entry = unsafe extern "C" fn(
        cl_platform_id,
        u32,
        *mut c_void,
        u32,
        u32,
        *mut cl_device_id,
        *mut u32,
    ) -> cl_int;
    let entry: Entry = extension_function(c"clGetDeviceIDsFromVA_APIMediaAdapterINTEL");
    let mut id = null_mut();
    match call!(entry(device().platform(), source, display, set, 1, &mut id, null_mut())) {
        CL_SUCCESS => Ok(id),
        error => Err(error),
    }
}

/// A context and its queue, made as ffmpeg makes them.
fn open(display: *mut c_void) -> Outcome<(cl_context, cl_command_queue)> {
    let list = [CONTEXT_DISPLAY, display as isize, CL_CONTEXT_INTEROP_USER_SYNC, 0, 0];
    let context = make!(clCreateContext(list.as_ptr(), 1, &device().id(), None, null_mut()))?;
    let echoed: [isize; 5] = query!(clGetContextInfo(context, CL_CONTEXT_PROPERTIES));
    assert_eq!(echoed, list);
    Ok((context, make!(clCreateCommandQueue(context, device().id(), 0))?))
}

fn image(context: cl_context, flags: cl_mem_flags, surface: &u32, plane: u32) -> Outcome<cl_mem> {
    type Entry =
        unsafe extern "C" fn(cl_context, cl_mem_flags, *const u32, u32, *mut cl_int) -> cl_mem;
    let entry: Entry = extension_function(c"clCreateFromVA_APIMediaSurfaceINTEL");
    make!(entry(context, flags, surface, plane))
}

fn with_driver(test: &mut Isolated, driver: &'static str) {
    test.variables = vec![("LIBVA_DRIVER_NAME", driver), ("LIBVA_MESSAGING_LEVEL", "0")];
}

fn invert_a_frame(display: &Display, fourcc: &[u8; 4], size: [usize; 2]) {
    let (context, queue) = open(display.raw).unwrap();
    let kernel = inverter(context);
    let [from, to] = [(); 2].map(|()| display.surface(fourcc, size));
    for plane in 0..2 {
        let [width, height] = size.map(|side| side.div_ceil(1 << plane));
        let row_bytes = width << plane << usize::from(fourcc == b"P010");
        let pixels = noise(row_bytes * height);
        let what = format!("{} {plane}", fourcc.escape_ascii());
        display.with_plane(from, plane, |rows, pitch| {
            let rows = rows.chunks_mut(pitch).zip(pixels.chunks(row_bytes));
            rows.for_each(|(row, pixels)| row[..row_bytes].copy_from_slice(pixels));
        });
        let images = [(CL_MEM_READ_ONLY, from), (CL_MEM_WRITE_ONLY, to)];
        let images = images.map(|(flags, id)| image(context, flags, &id, plane as u32).unwrap());
        assert_eq!(size_of_image(images[0]), [width, height]);

        hand_over(ACQUIRE, queue, &images).unwrap();
        assert_same(&transfer(queue, images[0], None).unwrap(), &pixels, &what);
        invert(queue, kernel, images[0], images[1]).unwrap();
        hand_over(RELEASE, queue, &images).unwrap();
        let found =
            display.with_plane(to, plane, |rows, pitch| packed(rows, pitch, row_bytes, height));
        assert_same(&found, &inverted(&pixels), &what);
    }
}

#[test]
fn kernels_read_and_write_the_planes_of_surfaces_on_every_gpu() {
    let mut test = isolated(|| {
        let display = Display::open();
        assert_eq!(devices(0x4094, display.raw, 0x4095), Ok(device().id()));
        invert_a_frame(&display, b"NV12", [200, 90]);
        invert_a_frame(&display, b"P010", [136, 72]);
    });
    // iHD does not know chv. On the others it needs a video engine, which is not simulated.
    const BEYOND_IHD: [&str; 5] = ["chv", "tgl", "adls", "adlp", "adln"];
    for family in FAMILIES {
        let knows = [
            ("i965", family.encoding < Encoding::Gen11),
            ("iHD", family.encoding >= Encoding::Gen8 && !BEYOND_IHD.contains(&family.name)),
        ];
        for (driver, _) in knows.into_iter().filter(|&(_, knows)| knows) {
            with_driver(&mut test, driver);
            assert_eq!(test.run(&["--gpu", family.name]), "");
        }
    }
}

#[test]
fn misuse_gives_the_specified_errors_and_leaks_nothing() {
    let mut test = isolated(|| {
        let has_libva = || std::fs::read_to_string("/proc/self/maps").unwrap().contains("libva");
        step_once();
        assert!(!has_libva());
        let mut not_a_display = [0u64; 64];
        assert_eq!(open(out(&mut not_a_display)), Err(INVALID_ADAPTER));
        assert_eq!(devices(0x4094, null_mut(), 0x4096), Err(CL_DEVICE_NOT_FOUND));

        let display = Display::open();
        assert_eq!(devices(0x4095, display.raw, 0x4096), Err(CL_INVALID_VALUE));
        let (context, queue) = open(display.raw).unwrap();
        let [surface, rgb] = [b"NV12", b"BGRA"].map(|fourcc| display.surface(fourcc, [64, 64]));
        let plain = make!(clCreateBuffer(context, 0, 4, null_mut())).unwrap();
        let kernel = inverter(context);
        let before = files_and_mappings();
        assert_eq!(image(context, CL_MEM_USE_HOST_PTR, &surface, 0), Err(CL_INVALID_VALUE));
        assert_eq!(image(context, 0, &surface, 2), Err(CL_INVALID_VALUE));
        assert_eq!(image(context, 0, &0x1234_5678, 0), Err(INVALID_SURFACE));
        assert_eq!(image(context, 0, &rgb, 0), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
        assert_eq!(image(device().context(), 0, &surface, 0), Err(INVALID_SURFACE));

        let [luma, chroma] = [0, 1].map(|plane| image(context, 0, &surface, plane).unwrap());
        let told: (usize, u32) = (
            query!(clGetMemObjectInfo(chroma, MEM_SURFACE)),
            query!(clGetImageInfo(chroma, IMAGE_PLANE)),
        );
        assert_eq!(told, (&raw const surface as usize, 1));
        assert_eq!(query_bytes!(clGetMemObjectInfo(plain, MEM_SURFACE)), Err(INVALID_SURFACE));

        assert_eq!(transfer(queue, luma, None), Err(NOT_ACQUIRED));
        assert_eq!(invert(queue, kernel, luma, chroma), Err(NOT_ACQUIRED));
        assert_eq!(hand_over(ACQUIRE, device().queue(), &[luma]), Err(CL_INVALID_CONTEXT));
        assert_eq!(hand_over(ACQUIRE, queue, &[luma, plain]), Err(CL_INVALID_MEM_OBJECT));
        hand_over(ACQUIRE, queue, &[luma]).unwrap();
        assert_eq!(hand_over(ACQUIRE, queue, &[chroma, luma]), Err(ALREADY_ACQUIRED));
        assert_eq!(hand_over(RELEASE, queue, &[luma, chroma]), Err(NOT_ACQUIRED));
        assert_eq!(status_of(hand_over(RELEASE, queue, &[luma]).unwrap()), CL_COMPLETE);
        [luma, chroma].into_iter().for_each(|image| check!(clReleaseMemObject(image)));
        assert_eq!(files_and_mappings(), before);
    });
    for driver in ["i965", "iHD"] {
        with_driver(&mut test, driver);
        assert_eq!(test.run(&["--gpu", "skl"]), "");
    }
}

#[test]
fn a_long_film_leaves_nothing_behind_on_an_atom() {
    let mut test = isolated(|| {
        let display = Display::open();
        let (context, queue) = open(display.raw).unwrap();
        let kernel = inverter(context);
        let size = [64, 32];
        let surfaces = [(); 3].map(|()| display.surface(b"P010", size));
        let pixels = noise(2 * 64 * 32);
        let play = |frames: usize| {
            for frame in 0..frames {
                let images =
                    [frame, frame + 1].map(|n| image(context, 0, &surfaces[n % 3], 0).unwrap());
                let acquired = hand_over(ACQUIRE, queue, &images).unwrap();
                if frame == 0 {
                    transfer(queue, images[0], Some(&pixels)).unwrap();
                }
                invert(queue, kernel, images[0], images[1]).unwrap();
                let released = hand_over(RELEASE, queue, &images).unwrap();
                [acquired, released].into_iter().for_each(|event| check!(clReleaseEvent(event)));
                images.into_iter().for_each(|image| check!(clReleaseMemObject(image)));
            }
            let last = surfaces[frames % 3];
            let found = display.with_plane(last, 0, |rows, pitch| packed(rows, pitch, 128, 32));
            assert_same(&found, &pixels, frames);
            files_and_mappings()
        };
        // A few batches are kept for reuse, and the last frame may still be on its way out.
        let before = play(6);
        play(600);
        eventually(|| files_and_mappings() <= before + 6);
    });
    with_driver(&mut test, "iHD");
    assert_eq!(test.run(&["--gpu", "glk"]), "");
}

#[test]
fn without_libva_only_sharing_fails() {
    let mut test = isolated(|| {
        assert_eq!(open(out(&mut [0u64; 64])), Err(INVALID_ADAPTER));
        assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains("libva"));
        step_once();
    });
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/broken-libva");
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(format!("{folder}/libva.so.2"), "not a library").unwrap();
    test.variables = vec![("LD_LIBRARY_PATH", folder)];
    assert_eq!(test.run(&[]), "");
}
