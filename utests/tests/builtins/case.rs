//! Applies expressions to lists of numbers of any type.

use crate::scalar::{FLOATS, Scalar, signed};
use std::fmt::Write;
use std::sync::LazyLock;
use utests::{
    Argument, Program, assert_refused_without, buffer, build, feature_of_type, has_type, read, run,
};

pub const WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 16];

/// Lists are a multiple of this long, which every width divides.
pub const BATCH: usize = 48;

static ABSENT_TYPES: LazyLock<Vec<Scalar>> =
    LazyLock::new(|| FLOATS.into_iter().filter(|ty| !has_type(ty.name)).collect());

/// Rows of arguments: every pair of edge cases, then about `count` random ones.
pub fn samples(types: &[Scalar], count: usize) -> Vec<Vec<u64>> {
    let mut rng = fastrand::Rng::with_seed(11);
    let mut rows = vec![Vec::new()];
    for ty in types {
        let edges = ty.edge_cases();
        let extend = |row: &Vec<u64>| -> Vec<Vec<u64>> {
            let choices =
                if row.len() < 2 { edges.clone() } else { vec![edges[rng.usize(..edges.len())]] };
            choices.into_iter().map(|edge| [&row[..], &[edge]].concat()).collect()
        };
        rows = rows.iter().flat_map(extend).collect();
    }
    let length = (rows.len() + count).next_multiple_of(BATCH);
    rows.resize_with(length, || types.iter().map(|ty| ty.random(&mut rng)).collect());
    rows
}

/// An expression in `x`, `y` and `z`. It may use `R`, its own type, and `CONVERT` to that, and
/// the variables `r` of that type and `n` of ints.
pub struct Case {
    pub expression: String,
    pub lanes: usize,
    pub result: Scalar,
    pub parameters: Vec<Scalar>,
    pub rows: Vec<Vec<u64>>,
}

impl Case {
    pub fn new(
        expression: &str,
        lanes: usize,
        result: Scalar,
        parameters: &[Scalar],
        count: usize,
    ) -> Case {
        let rows = samples(parameters, count);
        Case { expression: expression.into(), lanes, result, parameters: parameters.into(), rows }
    }

    /// Whether the device has all of its types.
    pub fn applies(&self) -> bool {
        !ABSENT_TYPES.iter().any(|&ty| self.uses(ty))
    }

    fn uses(&self, ty: Scalar) -> bool {
        self.result == ty || self.parameters.contains(&ty)
    }

    /// Whether the device may take one of the row's arguments for zero.
    pub fn may_flush(&self, row: &[u64]) -> bool {
        self.parameters.iter().zip(row).any(|(ty, &bits)| ty.may_flush(ty.real(bits)))
    }

    fn kernel(&self, index: usize) -> String {
        let lanes = self.lanes;
        let mut signature = String::new();
        let mut loads = String::new();
        for (ty, name) in self.parameters.iter().zip(["x", "y", "z"]) {
            write!(signature, ", global const {} *{name}s", ty.name).unwrap();
            let load = if lanes == 1 {
                format!("{name}s[i]")
            } else {
                format!("vload{lanes}(i, {name}s)")
            };
            write!(loads, "{} {name} = {load};", ty.vector(lanes)).unwrap();
        }
        let result = self.result.vector(lanes);
        let ints = signed(32).vector(lanes);
        let expression = self.expression.replace("CONVERT", &format!("convert_{result}"));
        let store =
            if lanes == 1 { "out[i] = r".into() } else { format!("vstore{lanes}(r, i, out)") };
        format!(
            "kernel void case{index}(global {} *out{signature}) {{
                size_t i = get_global_id(0); typedef {result} R; R r; {ints} n; {loads}
                r = ({expression}); {store};
            }}\n",
            self.result.name
        )
    }

    /// The result for each row, from the kernel that [`Case::kernel`] gave for this index.
    fn run(&self, program: &Program, index: usize) -> Vec<u64> {
        let mut buffers = vec![buffer(&vec![0xa5u8; self.rows.len() * self.result.size()])];
        for (column, ty) in self.parameters.iter().enumerate() {
            buffers.push(buffer(&ty.bytes(self.rows.iter().map(|row| row[column]))));
        }
        let arguments: Vec<&dyn Argument> = buffers.iter().map(|buffer| buffer as _).collect();
        run(program, &format!("case{index}"), &arguments, &[self.rows.len() / self.lanes], &[]);
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
        read(&buffers[0]).chunks(self.result.size()).map(number).collect()
    }

    pub fn describe(&self, row: &[u64]) -> String {
        let show = |(ty, &bits): (&Scalar, &u64)| {
            if ty.is_float() {
                format!("{:e} ({bits:#x})", ty.real(bits))
            } else {
                ty.whole(bits).to_string()
            }
        };
        let arguments: Vec<String> = self.parameters.iter().zip(row).map(show).collect();
        let ty = self.parameters[0].vector(self.lanes);
        format!("{} of {ty} {}", self.expression, arguments.join(", "))
    }
}

fn source(kernels: &str) -> String {
    format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{kernels}")
}

/// Each case's result for each of its rows. A case that does not apply has none, and the first
/// that uses each absent type must be refused.
pub fn evaluate<'a>(cases: impl IntoIterator<Item = &'a Case>, options: &str) -> Vec<Vec<u64>> {
    let cases: Vec<&Case> = cases.into_iter().collect();
    for &ty in ABSENT_TYPES.iter() {
        if let Some(case) = cases.iter().find(|case| case.uses(ty)) {
            let feature = feature_of_type(ty.name).unwrap();
            assert_refused_without(feature, &source(&case.kernel(0)), options);
        }
    }
    let applying = cases.iter().enumerate().filter(|(_, case)| case.applies());
    let kernels: String = applying.map(|(index, case)| case.kernel(index)).collect();
    let program = build(&source(&kernels), options);
    let results = |(index, case): (usize, &Case)| {
        if case.applies() { case.run(&program, index) } else { Vec::new() }
    };
    cases.into_iter().enumerate().map(results).collect()
}

/// Gives the right bits for a row, or `None` where any will do.
pub type Reference = Box<dyn Fn(&[u64]) -> Option<u64>>;

/// Checks every case, and reports the first wrong row of each. All NaNs count as one.
pub fn assert_exact(tests: Vec<(Case, Reference)>, options: &str) {
    let (cases, references): (Vec<_>, Vec<_>) = tests.into_iter().unzip();
    let mut faults = Vec::new();
    for ((case, reference), results) in cases.iter().zip(references).zip(evaluate(&cases, options))
    {
        let is_nan = |bits| case.result.is_float() && case.result.real(bits).is_nan();
        faults.extend(case.rows.iter().zip(results).find_map(|(row, actual)| {
            let expected = reference(row)?;
            let is_right = actual == expected || is_nan(actual) && is_nan(expected);
            let is_open = case.may_flush(row) || case.result.may_flush(case.result.real(expected));
            let fault = || format!("{} gave {actual:#x}, not {expected:#x}", case.describe(row));
            (!is_right && !is_open).then(fault)
        }));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
