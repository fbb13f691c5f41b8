//! A workload for each maths function, in `float` and in `double`.

use super::list::{Program, Workload};
use utests::stack::checkout;

/// Of `x` and `y`, which lie between 0 and 1, and of the integers `n` and `i`.
const EXPRESSIONS: &str = "x/y 1/x sqrt(x) rsqrt(x) cbrt(x) hypot(x,y) \
    exp(x) exp2(x) exp10(x) expm1(x) log(x) log2(x) log10(x) log1p(x) \
    pow(x,y) powr(x,y) pown(x,n) rootn(x,n) sin(x) cos(x) tan(x) sinpi(x) cospi(x) \
    asin(x) acos(x) atan(x) atan2(x,y) sinh(x) cosh(x) tanh(x) asinh(x) acosh(x+1) atanh(x) \
    erf(x) erfc(x) lgamma(x) tgamma(x) fmod(x,y) floor(x*9) round(x*9) ldexp(x,i)";
const ITEMS: usize = 8192;
const ROUNDS: u32 = 8;

/// OpenCL C's name for each type, and that of the lists.
pub const TYPES: [(&str, &str); 2] = [("float", "f32"), ("double", "f64")];

pub fn workloads((ty, element): (&str, &str)) -> Vec<Workload> {
    let file = checkout().join("xtask/benchmarks/maths.cl");
    let workload = |expression: &str| Workload {
        name: format!("{ty} {expression}"),
        program: Program {
            file: Some(file.clone()),
            embedded: None,
            options: format!("-DT={ty} -DEXPRESSION={expression}"),
        },
        kernel: "evaluate".into(),
        global: vec![ITEMS],
        local: vec![64],
        arguments: vec![
            format!("{element}[{}]", ITEMS + 1),
            format!("{element}[{ITEMS}]"),
            format!("u32={ROUNDS}"),
        ],
    };
    EXPRESSIONS.split_whitespace().map(workload).collect()
}
