//! Tests that start from Gen IR text. The tests in `utests` run the generated code.

mod arithmetic;
mod generation;
mod layout;
mod passes;
mod text;

use crate::ir::Function;

fn parse(body: &str) -> Function {
    let function: Function = format!("kernel test local 0 private 64\n{body}").parse().unwrap();
    function.verify().unwrap();
    function
}

/// The operations' names, in order.
fn operations(function: &Function) -> Vec<String> {
    function.insts().map(|inst| inst.op.to_string()).collect()
}
