//! Declarations that clang lacks: Intel's, and those of newer extensions.
//!
//! Each is added only when a compilation has missed it: they take time to read, and programs for
//! other drivers define some of the names themselves.

use gen_binary::features::{self, Feature};
use gen_device::Family;

/// How the names of Intel's sub-group functions start.
pub const SUB_GROUP_PREFIX: &str = "intel_sub_group_";

pub struct Extra {
    /// What clang's errors say of a program that needs it.
    pub sign: &'static str,
    pub declarations: fn(&Family) -> String,
}

pub const EXTRAS: [Extra; 9] = [
    Extra { sign: SUB_GROUP_PREFIX, declarations: |_| include_str!("../builtins/intel.h").into() },
    Extra { sign: "'dot", declarations: dot_products },
    Extra { sign: "'ctz'", declarations: ctz },
    Extra { sign: "no matching function for call to 'native_", declarations: native_functions },
    // Beignet has these in every version of OpenCL C.
    Extra {
        sign: "undeclared identifier 'get_simd_size'",
        declarations: |_| "#define get_simd_size get_max_sub_group_size\n".into(),
    },
    Extra {
        sign: "undeclared identifier 'get_local_linear_id'",
        declarations: |_| linear_id("local"),
    },
    Extra {
        sign: "undeclared identifier 'get_global_linear_id'",
        declarations: |_| linear_id("global"),
    },
    Extra { sign: "undeclared identifier 'work_group_", declarations: work_group_functions },
    // Intel's takes a pointer to anything. Ours does nothing.
    Extra {
        sign: "'prefetch'",
        declarations: |_| "#define prefetch(p, n) ((void)(p), (void)(n))\n".into(),
    },
];

/// Overloads for each scalar and its vectors, whose arguments and result have one type.
fn overloads(name: &str, arity: usize, scalars: &[&str]) -> String {
    let lanes = ["", "2", "3", "4", "8", "16"];
    let declare = |ty: String| {
        let parameters = vec![ty.as_str(); arity].join(", ");
        format!("{ty} __attribute__((overloadable, const)) {name}({parameters});\n")
    };
    scalars.iter().flat_map(|scalar| lanes.map(|n| format!("{scalar}{n}"))).map(declare).collect()
}

fn linear_id(range: &str) -> String {
    format!("size_t __attribute__((overloadable, const)) get_{range}_linear_id(void);\n")
}

/// OpenCL C has it from 2.0 on.
fn ctz(_: &Family) -> String {
    overloads("ctz", 1, &["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"])
}

/// The pragmas that enable the family's floating-point types, and their names.
fn float_types(family: &Family) -> (String, Vec<&'static str>) {
    let mut text = String::new();
    let mut scalars = vec!["float"];
    for (extension, scalar) in [(Feature::KhrFp16, "half"), (Feature::KhrFp64, "double")] {
        if features::offers(family, extension) {
            text += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
            scalars.push(scalar);
        }
    }
    (text, scalars)
}

fn work_group_functions(family: &Family) -> String {
    let (mut text, floats) = float_types(family);
    let mut declare = |result: &str, function: String| {
        text +=
            &format!("{result} __attribute__((overloadable, convergent)) work_group_{function};\n");
    };
    declare("int", "any(int)".into());
    declare("int", "all(int)".into());
    declare("void", "barrier(uint)".into());
    for ty in floats.into_iter().chain(["int", "uint", "long", "ulong"]) {
        for dimensions in 1..=3 {
            declare(ty, format!("broadcast({ty}{})", ", size_t".repeat(dimensions)));
        }
        for kind in ["reduce", "scan_inclusive", "scan_exclusive"] {
            for operation in ["add", "min", "max"] {
                declare(ty, format!("{kind}_{operation}({ty})"));
            }
        }
    }
    text
}

/// Those of `cl_khr_integer_dot_product`. They would hide clang's own, so those are here too.
fn dot_products(family: &Family) -> String {
    let (mut text, floats) = float_types(family);
    let mut declare = |result: &str, function: String| {
        text += &format!("{result} __attribute__((overloadable, const)) {function};\n");
    };
    for ty in floats {
        for lanes in ["", "2", "3", "4"] {
            declare(ty, format!("dot({ty}{lanes}, {ty}{lanes})"));
        }
    }
    for (sum, a, b, signs) in [
        ("uint", "uchar4", "uchar4", "uu"),
        ("int", "char4", "char4", "ss"),
        ("int", "uchar4", "char4", "us"),
        ("int", "char4", "uchar4", "su"),
    ] {
        declare(sum, format!("dot({a}, {b})"));
        declare(sum, format!("dot_acc_sat({a}, {b}, {sum})"));
        declare(sum, format!("dot_4x8packed_{signs}_{sum}(uint, uint)"));
        declare(sum, format!("dot_acc_sat_4x8packed_{signs}_{sum}(uint, uint, {sum})"));
    }
    text
}

/// OpenCL C has them only for `float`.
fn native_functions(family: &Family) -> String {
    let (mut text, scalars) = float_types(family);
    let unary = "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan".split(' ');
    for (name, arity) in unary.map(|name| (name, 1)).chain([("divide", 2), ("powr", 2)]) {
        text += &overloads(&format!("native_{name}"), arity, &scalars);
    }
    text
}
