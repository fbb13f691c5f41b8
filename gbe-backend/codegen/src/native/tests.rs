//! What the text tests under `filetests/` cannot show: bytes, and code too long to read.

use super::{Code, branch_reach, encode, errata};
use crate::error::Error;
use crate::ir::Location;
use gen_device::{Family, Gpu};
use gen_isa::Compaction;

const END: &str = "(W) send (8|M0) null:ud r127 0x27 0x2000010 {EOT}";

fn family(name: &str) -> &'static Family {
    Gpu::by_name(name).unwrap().family
}

/// The code of `text`, and then of the thread's end.
fn parse(text: &str) -> Code {
    let code: Code = format!("{text}\n{END}").parse().unwrap();
    code.verify().unwrap();
    code
}

fn encoded(code: Code, gpu: &str, compaction: Compaction) -> Result<gen_binary::Code, Error> {
    let mut binary = gen_binary::Code::default();
    encode(code, family(gpu), compaction, &mut binary).map(|()| binary)
}

fn disassembled(binary: &gen_binary::Code, gpu: &str) -> Vec<String> {
    let program = gen_isa::decode_all(family(gpu).encoding, &binary.instructions).unwrap();
    program.iter().map(|decoded| decoded.instruction.to_string()).collect()
}

#[test]
fn distances_and_lines_follow_compaction() {
    let text = "L0:
        add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d
    L1:
        line 3 of file 0
        add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d
        line 9 of file 1
        add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d
        (f0.0) goto (8|M0) L2 L1
    L2:
        line 3 of file 0";
    let outer = Location { file: 0, line: 3 };
    let inner = Location { file: 1, line: 9 };
    for (compaction, add_bytes) in [(Compaction::On, 8), (Compaction::Off, 16)] {
        let binary = encoded(parse(text), "skl", compaction).unwrap();
        let goto = format!("(f0.0) goto.b (8|M0) 16 -{}", 2 * add_bytes);
        assert_eq!(disassembled(&binary, "skl")[3], goto);
        assert_eq!(
            binary.lines.rows,
            [(0, outer), (2 * add_bytes, inner), (3 * add_bytes + 16, outer)]
        );
        assert_eq!(binary.statistics.instructions, 5);
    }
}

#[test]
fn illegal_code_is_an_internal_error() {
    let wide = "add (16|M0) r6.0<1>:f r2.0<8;8,1>:f 1.0:f";
    let after_pow = format!("math.pow (8|M0) r8.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f\n{wide}");
    for (gpu, text, complaint) in [
        ("skl", "mov (32|M0) r4.0<1>:d 0:w", "`mov (32|M0) r4.0<1>:d 0:w` breaks rule 2:"),
        ("skl", &after_pow, "breaks rule 18:"),
        ("hsw", "cmp (8|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 0:w", "breaks rule 20:"),
        ("skl", "mov (8|M0) r3.0<1>:d r[a0.0,512]<1,0>:d", "does not fit its field"),
    ] {
        match encoded(parse(&format!("L0:\n{text}")), gpu, Compaction::On) {
            Err(Error::Internal(message)) => assert!(message.contains(complaint), "{message}"),
            _ => panic!("{gpu} accepts {text}"),
        }
    }
}

#[test]
fn a_jump_that_may_be_far_is_made_without_its_predicate() {
    let ivy_bridge = family("ivb");
    let start_of = |instruction_count: usize| {
        let filling = "nop\n".repeat(instruction_count - 2);
        let mut code = parse(&format!("L0:\n(W&f0.1) jmpi L2\nL1:\n{filling}L2:"));
        (errata::FAR_JUMPS.run)(&mut code, ivy_bridge);
        code.verify().unwrap();
        disassembled(&encoded(code, "ivb", Compaction::On).unwrap(), "ivb")[..2].to_vec()
    };
    let reach = branch_reach(ivy_bridge);
    assert_eq!(start_of(reach), ["(W&f0.1) jmpi 262112", "nop"]);
    assert_eq!(start_of(reach + 1), ["(W&~f0.1) jmpi 32", "(W) jmpi 262128"]);
}
