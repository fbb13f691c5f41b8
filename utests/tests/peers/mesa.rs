//! Mesa's OpenGL drivers, crocus and iris, run compute shaders on the simulator.

use crate::egl::{Egl, ITEMS, MESA_VARIABLES};
use crate::mesa_listing;
use crate::rerun::rerun;
use gen_device::{Encoding, Gpu};
use std::env;
use utests::assert_same;

const IN_CHILD: &str = "CRULLER_TEST_MESA";
/// A name, shaders that run in turn, and what `data[i]` must then be.
type Case = (&'static str, &'static [&'static str], fn(u32) -> u32);

const CASES: &[Case] = &[
    (
        "shared memory",
        &["shared uint tile[64];
           void main() { tile[i % 64u] = data[i]; barrier(); data[i] = tile[63u - i % 64u]; }"],
        |i| (i ^ 63).pow(2),
    ),
    (
        "atomics",
        &["shared uint most;
           void main() {
               most = 0u; barrier(); atomicMax(most, i); barrier();
               atomicAdd(data[i % 4u], most);
           }"],
        |i| i * i + if i < 4 { 16 * (0..ITEMS / 64).map(|group| 64 * group + 63).sum::<u32>() } else { 0 },
    ),
    (
        "scratch",
        &["void main() {
               uint table[160];
               for (uint k = 0u; k < 160u + data[0]; k++) table[(k * 7u + i) % 160u] = k;
               data[i] = table[(i % 50u * 7u + i) % 160u] * min(i, 1u);
           }"],
        |i| i % 50,
    ),
    (
        "divergence and division",
        &["void main() {
               uint value = data[i], steps = 0u;
               while (value > 1u) { if (value % 5u == 4u) break; value /= i % 3u + 2u; steps++; }
               data[i] = steps + uint(round(sqrt(float(i * i))));
           }"],
        |i| {
            let values = std::iter::successors(Some(i * i), |value| Some(value / (i % 3 + 2)));
            values.take_while(|&value| value > 1 && value % 5 != 4).count() as u32 + i
        },
    ),
    (
        "integer multiplication and division",
        &["void main() {
               uint wide = data[i] * 0x9e3779b9u, high, low;
               int signedHigh, signedLow;
               umulExtended(wide, wide + i, high, low);
               imulExtended(int(wide), -77 - int(i), signedHigh, signedLow);
               data[i] = (high ^ low) + uint(signedHigh) + uint(int(wide) / (int(i) + 3)) + wide % (i + 1u)
                   + bitfieldInsert(bitfieldExtract(wide, 5, 20), uint(findMSB(i)), 8, 6);
           }"],
        |i| {
            let wide = (i * i).wrapping_mul(0x9e37_79b9);
            let product = u64::from(wide) * u64::from(wide.wrapping_add(i));
            let signed = i64::from(wide as i32) * (-77 - i64::from(i));
            let field = wide >> 5 & 0xf_c0ff | (i.checked_ilog2().unwrap_or(63) << 8);
            let quotient = (wide as i32 / (i as i32 + 3)) as u32;
            let terms = [(product >> 32 ^ product) as u32, (signed >> 32) as u32, quotient, wide % (i + 1), field];
            terms.into_iter().fold(0, u32::wrapping_add)
        },
    ),
    (
        "maths",
        &["void main() {
               float x = float(data[i]) + 1.0, angle = float(i) / 100.0;
               float one = pow(abs(sin(angle)) + 1e-9, 2.0) + cos(angle) * cos(angle);
               float y = fma(exp2(log2(x)), inversesqrt(x) / sqrt(x), one) + fract(x / 4.0);
               data[i] = packHalf2x16(vec2(round(4.0 * y), unpackHalf2x16(i).x));
           }"],
        |i| i << 16 | (0x4800 + 0x80 * ((i * i + 1) % 4)),
    ),
    (
        "doubles",
        &["void main() {
               double x = double(data[i]) * 4294967296.0lf + double(i);
               if (i % 3u == 0u) x = fma(x, 0.5lf, x * 0.5lf) + 1.0lf;
               data[i] = uint(x - double(float(data[i])) * 4294967296.0lf);
           }"],
        |i| i + u32::from(i % 3 == 0),
    ),
    (
        "images",
        &[
            "layout(rgba8, binding = 0) writeonly uniform image2D image;
             void main() { imageStore(image, here, vec4(here * 2, 0, 255) / 255.0); }",
            "layout(rgba8, binding = 0) readonly uniform image2D image;
             void main() { data[i] = packUnorm4x8(imageLoad(image, here.x < 31 ? here + ivec2(1, 0) : here)); }",
        ],
        |i| 0xff00_0000 | (i / 32) << 9 | (i % 32 + 1).min(31) << 1,
    ),
    (
        "linear sampling of the same image",
        &["layout(binding = 0) uniform sampler2D image;
           void main() { data[i] = uint(round(255.0 * textureLod(image, (vec2(here) + vec2(1, 0.5)) / vec2(32, 16), 0.0).r)); }"],
        |i| if i % 32 == 31 { 31 } else { i % 32 * 2 + 1 },
    ),
];

#[test]
fn mesa_is_right_on_the_simulator() {
    if env::var_os(IN_CHILD).is_some() {
        let egl = Egl::start();
        // Without a GPU, Mesa quietly uses the CPU.
        assert!(egl.renderer().starts_with("Mesa Intel(R)"), "{}", egl.renderer());
        for (name, shaders, expected) in CASES {
            assert_same(&egl.run(shaders), &Vec::from_iter((0..ITEMS).map(expected)), name);
        }
        return std::mem::forget(egl);
    }
    let shaders: usize = CASES.iter().map(|(_, shaders, _)| shaders.len()).sum();
    for gpu in ["ivb", "byt", "hsw", "chv", "skl", "tgl"] {
        let variables = [
            (IN_CHILD, "1"),
            // Compressed images are cleared and resolved by drawing, which is not simulated.
            ("INTEL_DEBUG", "noccs,cs,hex"),
        ];
        let variables = [&variables[..], &MESA_VARIABLES].concat();
        let (launches, log) =
            rerun("mesa::mesa_is_right_on_the_simulator", gpu, "none", &variables);
        assert_eq!(launches, shaders, "{gpu}");
        let encoding = Gpu::by_name(gpu).unwrap().family.encoding;
        if encoding < Encoding::Gen8 {
            assert!(mesa_listing::check(encoding, &log) > 300, "{gpu}");
        }
    }
}
