//! The kinds of kernel on which other drivers' compilers have died, hung or given wrong answers.

use crate::support::code;
use utests::*;

const WIDTHS: [&str; 3] = ["-cruller-simd=8", "-cruller-simd=16", "-cruller-simd=32"];

#[test]
fn three_hundred_longs_stay_live_across_a_loop() {
    const LIVE: usize = 300;
    const ITEMS: usize = 37;
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..LIVE).map(line));
    let source = format!(
        "#define SWAP(x) as_ulong(as_uchar8(x).s76543210)
        kernel void stir(global const ulong *in, global ulong *out, int rounds) {{
            size_t id = get_global_id(0);
            ulong table[16], sum = 0;
            for (int i = 0; i < 16; i++) table[i] = in[i];
            {} for (int round = 0; round < rounds; round++) {{ {} table[v0 & 15] += v1; }} {}
            out[id] = sum;
        }}",
        each(&|n| format!("ulong v{n} = in[id + {n}];\n")),
        each(&|n| {
            let next = (n + 1) % LIVE;
            let by = n % 63 + 1;
            match n % 10 {
                0 => format!("v{n} = SWAP(v{n}) ^ table[v{next} & 15];\n"),
                _ => format!("v{n} = rotate(v{n}, {by}ul) + v{next};\n"),
            }
        }),
        each(&|n| format!("sum = rotate(sum, 7ul) ^ v{n};\n")),
    );
    let mut random = fastrand::Rng::with_seed(1);
    let input = Vec::from_iter((0..LIVE + ITEMS).map(|_| random.u64(..)));
    let expected = Vec::from_iter((0..ITEMS).map(|id| {
        let mut table = input[..16].to_vec();
        let mut v = input[id..][..LIVE].to_vec();
        for _ in 0..3 {
            for n in 0..LIVE {
                let next = v[(n + 1) % LIVE];
                v[n] = match n % 10 {
                    0 => v[n].swap_bytes() ^ table[next as usize & 15],
                    _ => v[n].rotate_left(n as u32 % 63 + 1).wrapping_add(next),
                };
            }
            table[v[0] as usize & 15] = table[v[0] as usize & 15].wrapping_add(v[1]);
        }
        v.iter().fold(0u64, |sum, value| sum.rotate_left(7) ^ value)
    }));
    for options in WIDTHS {
        let program = build(&source, options);
        let out = buffer(&[0u64; ITEMS]);
        run(&program, "stir", &[&buffer(&input), &out, &3], &[ITEMS], &[]);
        assert_same(&read(&out), &expected, options);
    }
}

#[test]
fn pbkdf2_gives_the_published_keys() {
    // RFC 6070. Of the longer key only the first block is here.
    let vectors = [
        ("password", "salt", 1u32, "0c60c80f961f0e71f3a9b524af6012062fe037a6"),
        ("password", "salt", 2, "ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957"),
        ("password", "salt", 4096, "4b007901b765489abead49d926f721d065a429c1"),
        (
            "passwordPASSWORDpassword",
            "saltSALTsaltSALTsaltSALTsaltSALTsalt",
            4096,
            "3d2eec4fe41c849b80c8d83662c0e44a8b291a96",
        ),
    ];
    let block = |start: &[u8], bits: usize| -> [u32; 16] {
        let byte = |at: usize| start.get(at).copied().unwrap_or(0);
        let mut words =
            std::array::from_fn(|i| u32::from_be_bytes([0, 1, 2, 3].map(|j| byte(4 * i + j))));
        words[15] = bits as u32;
        words
    };
    let keys = buffer(&vectors.map(|(key, ..)| block(key.as_bytes(), 0)));
    let salts = buffer(&vectors.map(|(_, salt, ..)| {
        block(&[salt.as_bytes(), &[0, 0, 0, 1, 0x80]].concat(), 8 * (64 + salt.len() + 4))
    }));
    for options in ["", WIDTHS[0]] {
        let program = build(&kernel_source("pbkdf2.cl"), options);
        let states = buffer(&[[0u32; 20]; 4]);
        let remaining = buffer(&vectors.map(|it| it.2 - 1));
        run(&program, "begin", &[&states, &keys, &salts], &[4], &[]);
        (0..5).for_each(|_| run(&program, "iterate", &[&states, &remaining, &1000u32], &[4], &[]));
        for (state, (.., expected)) in read(&states).iter().zip(vectors) {
            assert_eq!(
                String::from_iter(state[15..].iter().map(|word| format!("{word:08x}"))),
                expected
            );
        }
    }
}

#[test]
fn nested_long_multiplications_grow_the_code_no_faster_than_the_source() {
    let source = |steps: usize| {
        let levels = (1..=5).map(|n| {
            format!("Wide f{n}(Wide a, Wide b) {{ return f{0}(f{0}(a, b), a); }}\n", n - 1)
        });
        format!(
            "typedef struct {{ uint limb[4]; }} Wide;
            Wide f0(Wide a, Wide b) {{
                Wide product = {{0}};
                for (int i = 0; i < 4; i++) {{
                    ulong carry = 0;
                    for (int j = 0; i + j < 4; j++) {{
                        carry += (ulong)a.limb[i] * b.limb[j] + product.limb[i + j];
                        product.limb[i + j] = carry, carry >>= 32;
                    }}
                }}
                return product;
            }}
            {} kernel void k(global Wide *x) {{ x += get_global_id(0); Wide a = *x, b = a; {} *x = a; }}",
            String::from_iter(levels),
            "a = f5(a, b);".repeat(steps),
        )
    };
    fn host(level: u32, a: u128, b: u128) -> u128 {
        if level == 0 { a.wrapping_mul(b) } else { host(level - 1, host(level - 1, a, b), a) }
    }
    let mut random = fastrand::Rng::with_seed(1);
    let input = Vec::from_iter((0..19).map(|_| random.u128(..) | 1));
    let sizes = [1, 2, 4, 8].map(|steps| {
        let program = build(&source(steps), "");
        let values = buffer(&input);
        run(&program, "k", &[&values], &[input.len()], &[]);
        let expected = input.iter().map(|&b| (0..steps).fold(b, |a, _| host(5, a, b)));
        assert_same(&read(&values), &Vec::from_iter(expected), steps);
        code(&program, "k").statistics.instructions
    });
    assert!(sizes.windows(2).all(|pair| 2 * pair[1] < 5 * pair[0]), "{sizes:?}");
}

#[test]
fn extreme_integers_become_doubles_in_divergent_lanes() {
    let source = "kernel void k(global const long *in, global double *out) {
        size_t id = get_global_id(0);
        long x = in[id / 5];
        switch (id % 5) {
            case 0: out[id] = x; break;
            case 1: out[id] = (ulong)x; break;
            case 2: out[id] = (int)x; break;
            case 3: out[id] = (uint)x;
        }
    }";
    let input = [
        0,
        -1,
        1,
        i64::MIN,
        i64::MAX,
        i32::MIN.into(),
        i32::MAX.into(),
        (1 << 53) + 1,
        -(1 << 53) - 3,
    ];
    let expected =
        input.map(|x: i64| [x as f64, x as u64 as f64, (x as i32).into(), (x as u32).into(), 0.5]);
    for options in variants() {
        run_or_refuse("cl_khr_fp64", source, options, |program| {
            let out = buffer(&vec![0.5f64; 5 * input.len()]);
            run(program, "k", &[&buffer(&input), &out], &[5 * input.len()], &[]);
            assert_same(&read(&out), expected.as_flattened(), options);
        });
    }
}
