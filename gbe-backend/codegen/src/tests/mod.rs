//! Tests over many generated inputs. Each pass has its own under `filetests/`, and the tests in
//! `utests` run the generated code.

mod arithmetic;
mod generation;

use crate::ir::Function;
use gen_device::{Family, Gpu};

fn family(name: &str) -> &'static Family {
    Gpu::by_name(name).unwrap().family
}

fn skylake() -> &'static Family {
    family("skl")
}

fn parse(body: &str) -> Function {
    let function: Function = format!("kernel test local 0 private 64\n{body}").parse().unwrap();
    function.verify().unwrap();
    function
}
