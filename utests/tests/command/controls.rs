//! Where the back end's controls come from, and what `-g` gives the tools.

use crate::desk::Desk;
use utests::*;

const SOURCE: &str = "#include \"é half.h\"
kernel void k(global float *v) {
    float x = v[get_global_id(0)];
    for (int i = 0; i < v[0]; i++)
        x = halve(x);
    v[get_global_id(0)] = sqrt(x);
}
";

fn desk() -> Desk {
    let desk = Desk::with_source(SOURCE);
    desk.write("é half.h", "float halve(float x) {\n    return x * 0.5f;\n}\n");
    desk
}

#[test]
fn flags_beat_options_which_beat_variables() {
    let desk = desk();
    let sources = ["OCL_SIMD_WIDTH", "CRULLER_SIMD", "CRULLER_OPTIONS", "--options", "--simd"];
    for winner in 0..sources.len() {
        let mut command = desk.cruller("compile -t skl --emit asm -o - k.cl");
        for (rank, source) in sources[..=winner].iter().enumerate() {
            let prefix =
                if source.to_lowercase().ends_with("options") { "-cruller-simd=" } else { "" };
            let value = format!("{prefix}{}", if rank == winner { 8 } else { 16 });
            if source.starts_with("--") {
                command.args([source, &*value]);
            } else {
                command.env(source, value);
            }
        }
        assert!(succeed(&mut command).contains("SIMD8"), "{}", sources[winner]);
    }
}

#[test]
fn a_switch_needs_no_value() {
    let assembly =
        |flag| succeed(&mut desk().cruller(&format!("compile -t skl --emit asm -o - {flag} k.cl")));
    assert!(assembly("--software-masks").contains("endif"));
    assert!(!assembly("--software-masks=off").contains("endif"));
}

#[test]
fn a_bad_value_is_named_with_its_source() {
    let desk = desk();
    assert!(
        desk.refusal("compile -t skl -o k.bin --calls=often k.cl")
            .contains("auto, never or always")
    );
    for (variable, value) in [("CRULLER_UNROLL_THRESHOLD", "many"), ("CRULLER_OPTIONS", "-many")] {
        let output =
            desk.cruller("compile -t skl -o k.bin k.cl").env(variable, value).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && log.contains(variable) && log.contains(value), "{log}");
    }
}

#[test]
fn disassembly_and_dwarf_show_source_lines() {
    let desk = desk();
    succeed(&mut desk.cruller("compile -t skl -o k.bin --options -g k.cl"));
    let listing = succeed(&mut desk.cruller("disasm k.bin"));
    for (heading, opcode) in
        [("é half.h:2: return x * 0.5f;", "mul"), ("k.cl:6: v[get", "math.sqt")]
    {
        let code = |part: &str| part.split("\n//").next().unwrap().contains(opcode);
        assert!(listing.split(heading).skip(1).any(code), "{heading}\n{listing}");
    }

    let dwarf = |flag| {
        succeed(stack::llvm_tool("llvm-dwarfdump").arg(flag).arg(desk.0.path().join("k.bin")))
    };
    assert!(dwarf("--verify").contains("No errors"));
    assert!(dwarf("--debug-line").contains("half.h"));
    assert!(dwarf("--lookup=0").contains("DW_AT_name\t(\"k\")"));
}

#[test]
fn the_simulator_names_lines_in_errors_and_profiles() {
    let desk = desk();
    let demo = |flags: &str| {
        let mut command = desk.cruller(&format!("sim {flags} --"));
        let output = command.arg(installation().command()).arg("demo").env("CRULLER_OPTIONS", "-g");
        String::from_utf8(output.output().unwrap().stderr).unwrap()
    };
    assert!(demo("--watchdog 1").contains("(program.cl:"));
    let summary = demo("--summary --report report.json");
    assert!(summary.contains("mandelbrot") && summary.contains("program.cl:"), "{summary}");
    let report: serde_json::Value = serde_json::from_slice(&desk.read("report.json")).unwrap();
    for launch in report["launches"].as_array().unwrap() {
        let counts =
            launch["lines"].as_array().unwrap().iter().map(|line| line["instructions"].as_u64());
        assert_eq!(counts.sum::<Option<u64>>(), launch["instructions"].as_u64());
    }
}
