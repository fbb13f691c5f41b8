//! Tiling, formats, typed messages, media blocks and the sampler.

use crate::bench::*;

pub const R32_FLOAT: u32 = 216;
pub const R32_UINT: u32 = 215;
const RGBA8_UNORM: u32 = 199;
/// The image starts this many dwords into the data.
const IMAGE: usize = 1024;

pub fn image(
    code: &str,
    format: u32,
    tiling: u32,
    [width, height, pitch]: [u32; 3],
    pixels: &[u32],
) -> Bench {
    Bench::new(code).with(|bench| {
        bench.data = vec![0; 16 * IMAGE];
        bench.data[IMAGE..][..pixels.len()].copy_from_slice(pixels);
        bench.surface = [0; 16];
        bench.surface[..4].copy_from_slice(&[
            1 << 29 | format << 18 | tiling << 12,
            0,
            (height - 1) << 16 | (width - 1),
            pitch - 1,
        ]);
        bench.surface[7] = 0x0977_0000;
        bench.surface[8] = DATA + 4 * IMAGE as u32;
    })
}

#[test]
fn a_pixel_lands_where_its_tiling_puts_it() {
    let write = "(W) mov (8|M0) r4.0<1>:d 133:w
        (W) mov (8|M0) r5.0<1>:d 9:w
        (W) mov (8|M0) r6.0<1>:d 77:w
        (W) sends (1|M0) null r4 r6 0x4C 0x04035E01";
    // Byte 532 of row 9, with rows of 1024 bytes.
    for (tiling, byte) in
        [(0, 9 * 1024 + 532), (2, 3 * 4096 + 512 + 20), (3, 4 * 4096 + 512 + 9 * 16 + 4)]
    {
        let data = image(write, R32_UINT, tiling, [256, 32, 1024], &[]).results();
        assert_eq!(
            data.iter().position(|&value| value == 77),
            Some(IMAGE + byte / 4),
            "tiling {tiling}"
        );
    }
}

#[test]
fn typed_messages_convert_and_clamp() {
    let code = "(W) mov (8|M0) r4.0<1>:d 0:w
        (W) mov (8|M0) r20.0<1>:f 0.2:f
        (W) mov (8|M0) r21.0<1>:f -1.0:f
        (W) mov (8|M0) r22.0<1>:f 9.0:f
        (W) mov (8|M0) r23.0<1>:f 0.5:f
        (W) sends (1|M0) null r4 r20 0x10C 0x02035001
        (W) send (1|M0) r10 r4 0xC 0x02215A01\n";
    let data = image(&format!("{code}{STORE}"), RGBA8_UNORM, 0, [1, 1, 4], &[]).results();
    assert_eq!((data[IMAGE], data[0], data[8]), (0x80ff_0033, 0.2f32.to_bits(), 1f32.to_bits()));
}

/// Fields of the sampler's state.
const NEAREST: u32 = 0;
const LINEAR: u32 = 1 << 17 | 1 << 14;
const NORMALIZED: u32 = 0;
const IN_TEXELS: u32 = 1 << 10;

/// Samples the row 10, 20, 30, 40, whose border is 99.
fn sample(filter: u32, coordinates: u32, mode: u32, at: &[f32]) -> Vec<f32> {
    let code = format!(
        "{LOAD}mov (16|M0) r12.0<1>:f 0.5:f
            send (16|M0) r20:w r10 0x2 0x08258001
            mov (16|M0) r10.0<1>:d r20.0<8;8,1>:d\n{STORE}"
    );
    let bench = image(&code, R32_FLOAT, 0, [4, 1, 16], &[10.0, 20.0, 30.0, 40.0].map(f32::to_bits))
        .with(|bench| {
            bench.sampler = [filter, 0, BORDER, coordinates | mode << 6 | 2 << 3];
            bench.border = [99f32.to_bits(); 4];
        });
    let data = bench.input(&Vec::from_iter(at.iter().map(|at| at.to_bits()))).results();
    data[..at.len()].iter().map(|&bits| f32::from_bits(bits)).collect()
}

#[test]
fn address_modes_follow_opencls_definitions() {
    let at = [-0.3, 0.3, 1.1, 1.9];
    assert_eq!(sample(NEAREST, NORMALIZED, 0, &at), [30.0, 20.0, 10.0, 40.0], "repeat");
    assert_eq!(sample(NEAREST, NORMALIZED, 1, &at), [20.0, 20.0, 40.0, 10.0], "mirror");
    assert_eq!(sample(NEAREST, NORMALIZED, 2, &at), [10.0, 20.0, 40.0, 40.0], "edge");
    assert_eq!(sample(NEAREST, NORMALIZED, 4, &at), [99.0, 20.0, 99.0, 99.0], "border");
}

#[test]
fn linear_filtering_blends_neighbours_and_the_border() {
    assert_eq!(sample(LINEAR, IN_TEXELS, 4, &[0.5, 1.0, 2.75, 4.0]), [10.0, 15.0, 32.5, 69.5]);
}

#[test]
fn a_media_block_repeats_the_edge() {
    let code = "(W) mov (1|M0) r4.0<1>:d 4:w
        (W) mov (1|M0) r4.1<1>:d -1:w
        (W) mov (1|M0) r4.2<1>:d 0x20007:d
        (W) send (8|M0) r10 r4 0xC 0x02190001\n";
    let data = image(&format!("{code}{STORE}"), R32_UINT, 0, [2, 2, 8], &[1, 2, 3, 4]).results();
    assert_eq!(data[..6], [2, 2, 2, 2, 4, 4]);
}

#[test]
fn a_media_block_takes_the_width_in_dwords() {
    const R8_UINT: u32 = 0x143;
    let code = "(W) mov (2|M0) r4.0<1>:d 0:w
        (W) mov (1|M0) r4.2<1>:d 15:w
        (W) send (8|M0) r10 r4 0xC 0x02190001\n";
    let pixels = [0x0403_0201, 0x0807_0605, 99, 99];
    let data = image(&format!("{code}{STORE}"), R8_UINT, 0, [2, 1, 16], &pixels).results();
    assert_eq!(data[..4], [pixels[0], pixels[1], 0x0808_0808, 0x0808_0808]);
}
