//! What ALU instructions compute.

use std::collections::BTreeSet;

use crate::bench::*;

const LOAD_TWO: &str = "add (16|M0) r4.0<1>:d r1.0<8;8,1>:d 64:w
    send (16|M0) r20:w r1 0xC 0x04205E00
    send (16|M0) r22:w r4 0xC 0x04205E00
    mov (16|M0) r10.0<1>:d 0:w\n";

fn mode(bits: u32) -> String {
    format!("(W) mov (1|M0) cr0.0<1>:ud {bits:#x}:ud {{Switch}}\n")
}

/// Runs code that finds the pairs in r20 and r22, and leaves its results in r10.
fn binary(code: &str, a: &[u32], b: &[u32]) -> Vec<u32> {
    let bench = Bench::new(&format!("{LOAD_TWO}{code}\n{STORE}")).input(a);
    bench.with(|bench| bench.data[16..][..b.len()].copy_from_slice(b)).results()[..a.len()].to_vec()
}

/// The 64 bits that scalar code leaves in r10.
fn scalar(code: &str) -> u64 {
    let results = binary(code, &[0, 0], &[]);
    u64::from(results[1]) << 32 | u64::from(results[0])
}

const EDGES: [u32; 16] = [
    0,
    1,
    2,
    31,
    33,
    0x7fff,
    0x8000,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    0xffff_ffff,
    0x3f80_0000,
    0x7f80_0000,
    0x7fc0_0000,
    0xc049_0fdb,
    0x0080_0000,
];

#[test]
fn integer_operations_match_the_hosts() {
    type Reference = fn(u32, u32) -> u32;
    let high = "(W) mul (8|M0) acc0.0<1>:d r20.0<8;8,1>:d r22.0<16;8,2>:uw
        mach (8|M0) r10.0<1>:d A:d B:d {AccWrEn}";
    let cases: [(&str, Reference); 11] = [
        ("add (8|M0) (sat)r10.0<1>:d A:d B:d", |a, b| (a as i32).saturating_add(b as i32) as u32),
        ("add (8|M0) (sat)r10.0<1>:ud A:ud -B:ud", u32::saturating_sub),
        ("avg (8|M0) r10.0<1>:ud A:ud B:ud", |a, b| {
            (u64::from(a) + u64::from(b)).div_ceil(2) as u32
        }),
        (high, |a, b| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32),
        (
            "addc (8|M0) r12.0<1>:ud A:ud B:ud {AccWrEn}\n mov (8|M0) r10.0<1>:ud acc0.0<8;8,1>:ud",
            |a, b| a.overflowing_add(b).1.into(),
        ),
        ("math.irem (8|M0) r10.0<1>:ud A:ud B:ud", |a, b| a.checked_rem(b).unwrap_or(u32::MAX)),
        ("lzd (8|M0) r10.0<1>:ud A:ud", |a, _| a.leading_zeros()),
        ("cbit (8|M0) r10.0<1>:ud A:ud", |a, _| a.count_ones()),
        ("bfrev (8|M0) r10.0<1>:ud A:ud", |a, _| a.reverse_bits()),
        ("asr (8|M0) r10.0<1>:d A:d B:d", |a, b| (a as i32).wrapping_shr(b) as u32),
        ("cmp (8|M0) (lt)f0.0 r10.0<1>:d A:d B:ud", |a, b| {
            u32::from(i64::from(a as i32) < b.into()).wrapping_neg()
        }),
    ];
    for (code, reference) in cases {
        let code = code.replace("A:", "r20.0<8;8,1>:").replace("B:", "r22.0<8;8,1>:");
        for (a, b) in
            [(&EDGES[..8], &EDGES[8..]), (&EDGES[8..], &EDGES[..8]), (&EDGES[6..14], &EDGES[7..15])]
        {
            assert_eq!(
                binary(&code, a, b),
                Vec::from_iter(a.iter().zip(b).map(|(&a, &b)| reference(a, b))),
                "{code}"
            );
        }
    }
}

#[test]
fn wide_integers_keep_all_their_bits() {
    assert_eq!(
        scalar(
            "(W) mov (1|M0) r4.0<1>:d -3:w\n (W) mul (1|M0) r10.0<1>:q r4.0<0;1,0>:d 0x7fffffff:d"
        ),
        (-3i64 * 0x7fff_ffff) as u64
    );
    assert_eq!(
        scalar("(W) mov (1|M0) r4.0<1>:q -2:q\n (W) shr (1|M0) r10.0<1>:uq r4.0<0;1,0>:uq 97:w"),
        (u64::MAX - 1) >> 33
    );
}

#[test]
fn each_rounding_mode_rounds_its_way() {
    let one = 1f64.to_bits();
    let cases: [(&str, [u64; 4]); 6] = [
        (
            "(W) mov (1|M0) r10.0<1>:f -16777219:d",
            [0xcb80_0002, 0xcb80_0001, 0xcb80_0002, 0xcb80_0001],
        ),
        (
            "(W) mov (1|M0) r10.0<1>:f 0x7fffffbfffffffff:q",
            [0x5eff_ffff, 0x5f00_0000, 0x5eff_ffff, 0x5eff_ffff],
        ),
        ("(W) mov (1|M0) r10.0<1>:hf 70000.0:f", [0x7c00, 0x7c00, 0x7bff, 0x7bff]),
        (
            "(W) mov (1|M0) r4.0<1>:f 1.0:f\n (W) add (1|M0) r10.0<1>:f r4.0<0;1,0>:f -1e-30:f",
            [0x3f80_0000, 0x3f80_0000, 0x3f7f_ffff, 0x3f7f_ffff],
        ),
        (
            "(W) mov (1|M0) r4.0<1>:f 1.0:f\n (W) add (1|M0) r10.0<1>:f r4.0<0;1,0>:f -1.0:f",
            [0, 0, 0x8000_0000, 0],
        ),
        (
            "(W) mov (1|M0) r4.0<1>:df 1.0:df\n (W) mov (1|M0) r4.1<1>:df 1e-100:df
            (W) mad (1|M0) r10.0<1>:df r4.0<0;0>:df r4.1<0;0>:df r4.1<0>:df",
            [one, one + 1, one, one],
        ),
    ];
    for (code, expected) in cases {
        assert_eq!(
            [0, 1, 2, 3].map(|rounding| scalar(&(mode(rounding << 4) + code))),
            expected,
            "{code}"
        );
    }
}

#[test]
fn denormals_are_flushed_unless_cr0_keeps_them() {
    let double = "mul (8|M0) r10.0<1>:f r20.0<8;8,1>:f 2.0:f";
    assert_eq!(binary(double, &[3, 0x8000_0003], &[]), [0, 0x8000_0000]);
    assert_eq!(binary(&(mode(0x80) + double), &[3, 0x8000_0003], &[]), [6, 0x8000_0006]);
    assert_eq!(binary("mov (8|M0) r10.0<1>:f r20.0<8;8,1>:f", &[3], &[]), [3]);
}

/// What `Rule::InexactMath` describes.
#[test]
fn math_is_perturbed_within_its_documented_error() {
    type Function = fn(f64) -> f64;
    const ULP: f64 = f32::EPSILON as f64;
    let functions: [(&str, Function, f64); 6] = [
        ("inv", f64::recip, ULP),
        ("sqt", f64::sqrt, ULP),
        ("rsqt", |x| x.sqrt().recip(), 3.0 * ULP),
        ("exp", f64::exp2, 3.0 * ULP),
        ("log", f64::log2, 4.0 * ULP),
        ("sin", f64::sin, 0.0008),
    ];
    let inputs = Vec::from_iter((0..16).map(|lane| (2.1 + 0.37 * lane as f32).to_bits()));
    for (name, exact, relative_error) in functions {
        let code = format!("{LOAD}math.{name} (16|M0) r10.0<1>:f r10.0<8;8,1>:f\n{STORE}");
        let run = |seed| {
            Bench::new(&code).input(&inputs).with(|bench| bench.settings.seed = seed).results()
                [..16]
                .to_vec()
        };
        let outcomes: BTreeSet<_> = [0, 1, 2, 3, 3].map(run).into();
        assert!((2..=4).contains(&outcomes.len()), "{name} depends on the seed alone");
        for (&input, &result) in outcomes.iter().flat_map(|results| inputs.iter().zip(results)) {
            let exact = exact(f32::from_bits(input).into());
            let result = f64::from(f32::from_bits(result));
            assert!(
                (result - exact).abs() <= relative_error * exact.abs(),
                "{name}: {result} for {exact}"
            );
        }
    }
    assert_eq!(
        binary("math.sqt (8|M0) r10.0<1>:f r20.0<8;8,1>:f", &[49f32.to_bits()], &[]),
        [7f32.to_bits()]
    );
}

#[test]
fn a_vector_immediate_lies_beside_its_destination() {
    assert_eq!(binary("mov (4|M0) r10.0<1>:d 0x0F070400:v", &[0; 4], &[]), [0, 4, 7, u32::MAX]);
}

#[test]
fn every_source_is_read_before_the_destination_is_written() {
    let code = "add (16|M0) r21.0<1>:d r20.0<8;8,1>:d 1:w\n mov (16|M0) r10.0<1>:d r21.0<8;8,1>:d";
    assert_eq!(binary(code, &EDGES, &[]), EDGES.map(|value| value.wrapping_add(1)));
}

#[test]
fn indirect_sources_take_an_address_for_each_lane() {
    let code =
        "add (16|M0) r4.0<2>:uw r22.0<2;1,0>:uw 640:uw\n (W) mov (16|M0) a0.0<1>:uw r4.0<2;1,0>:uw
        mov (16|M0) r10.0<1>:d r[a0.0,0]<1,0>:d";
    assert_eq!(binary(code, &[10, 11, 12, 13], &[12, 0, 4, 4]), [13, 10, 11, 11]);
}

#[test]
fn a_scattered_move_writes_the_lanes_of_its_immediate() {
    let code = "(W) mov (1|M0) a0.0<1>:uw 320:uw
        smov (16|M0) r[a0.0,0]<1>:d r20.1<0;1,0>:d 0x5:uw";
    assert_eq!(binary(code, &[10, 11, 12, 13], &[]), [11, 0, 11, 0]);
}
