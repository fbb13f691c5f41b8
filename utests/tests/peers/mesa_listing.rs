//! Mesa's disassembly of its own Gen7 kernels, which our decoder must agree with.

use std::collections::HashMap;

use gen_device::Encoding;
use gen_isa::{Decoded, Opcode};

/// The columns that `INTEL_DEBUG=hex` fills with an instruction's bytes.
const HEX_COLUMNS: usize = 48;

/// Mesa's names, and ours.
const WORDS: [(&str, &str); 17] = [
    ("z", "eq"),
    ("nz", "ne"),
    ("g", "gt"),
    ("l", "lt"),
    ("sqrt", "sqt"),
    ("rsq", "rsqt"),
    ("intdiv", "iqot"),
    ("intmod", "irem"),
    ("AccWrEnable", "AccWrEn"),
    ("switch", "Switch"),
    ("sampler", "0x2"),
    ("gateway", "0x3"),
    ("render", "0x5"),
    ("thread_spawner", "0x7"),
    ("const", "0x9"),
    ("data", "0xA"),
    ("dp", "0xC"),
];

fn ours(word: &str) -> &str {
    WORDS.iter().find(|(mesas, _)| *mesas == word).map_or(word, |(_, ours)| ours)
}

/// From `-g2.8<8,8,1>UW` or `0x0008UW` to our syntax.
fn operand(text: &str, opcode: Opcode) -> String {
    let Some((name, rest)) = text.split_once('<') else {
        let types = ["UD", "UW", "UV", "DF", "VF", "D", "W", "V", "F"];
        let ty = types.iter().find(|ty| text.ends_with(*ty)).expect(text);
        return format!("{}:{}", &text[..text.len() - ty.len()], ty.to_lowercase());
    };
    let (region, ty) = rest.split_once('>').expect(text);
    let region = match region {
        "4,4,1" if opcode.is_three_source() => "1".to_owned(),
        _ => region.replacen(',', ";", 1),
    };
    format!("{}<{region}>:{}", name.replacen('g', "r", 1), ty.to_lowercase())
}

/// The operands of any instruction but a branch.
fn operands(opcode: Opcode, words: &[&str], saturation: &str) -> String {
    if opcode.is_send() {
        let whole = |text| {
            operand(text, opcode).replace("<1>", "").replace("<8;8,1>", "").replace("<0;1,0>", "")
        };
        let descriptor = u32::from_str_radix(&words[2][2..], 16).expect(words[2]) & !(1 << 31);
        return format!(
            "{} {} {} {descriptor:#x}",
            whole(words[0]),
            whole(words[1]),
            ours(words[3])
        );
    }
    if opcode == Opcode::Wait {
        return operand(&words[0].replace("<1>", "<0,1,0>"), opcode);
    }
    let is_used = |&(index, word): &(usize, &&str)| index == 0 || !word.starts_with("null");
    let used = words.iter().enumerate().filter(is_used);
    let operands = Vec::from_iter(used.map(|(_, word)| operand(word, opcode)));
    let operands = format!("{saturation}{}", operands.join(" "));
    // These operands have the types of others only in name.
    match opcode {
        Opcode::Dim => operands.replace(":f", ":df"),
        Opcode::F16to32 | Opcode::F32to16 => operands.replace(":uw", ":w"),
        _ => operands,
    }
}

/// An instruction in our syntax, and the labels that it names.
fn translate(text: &str) -> (String, Vec<&str>) {
    let (body, options) = text.split_once('{').expect(text);
    let mut masks = Vec::new();
    let mut first_lane = 0;
    let mut kept = Vec::new();
    for option in options.split_whitespace() {
        match option.as_bytes() {
            b"WE_all" => masks.push("W".to_owned()),
            &[place @ b'1'..=b'8', unit] => {
                let lanes = match unit {
                    b'N' => 4,
                    b'Q' => 8,
                    _ => 16,
                };
                first_lane = (place - b'1') * lanes;
            }
            b"align1" | b"align16" | b"compacted" | b"};" => {}
            _ => kept.push(ours(option)),
        }
    }
    let predicate = body.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    masks.extend(predicate.map(|(flag, _)| flag.replace('+', "").replace('-', "~")));
    let (head, rest) = predicate.map_or(body, |(_, rest)| rest).trim().split_once('(').expect(text);
    let (lanes, rest) = rest.split_once(')').expect(text);
    let saturation = if head.contains(".sat") { "(sat)" } else { "" };
    let head = head.replace(".sat", "");
    let (name, condition) = match (head.split_once(' '), head.split_once('.')) {
        (Some((_, function)), _) => (format!("math.{}", ours(function)), String::new()),
        (_, Some((name, test))) => {
            let (test, flag) = test.split_once('.').unwrap_or((test, "f0.0"));
            (name.to_owned(), format!("({}){flag}", ours(test)))
        }
        _ => (head.clone(), String::new()),
    };
    let opcode = Opcode::from_name(name.split('.').next().unwrap()).expect(text);
    let words = Vec::from_iter(rest.split("/*").next().unwrap().split_whitespace());
    let labels = Vec::from_iter(words.iter().copied().filter(|word| word.starts_with("LABEL")));
    let operands =
        if opcode.is_branch() { labels.join(" ") } else { operands(opcode, &words, saturation) };
    let masks = if masks.is_empty() { String::new() } else { format!("({})", masks.join("&")) };
    (
        format!(
            "{masks} {name} ({lanes}|M{first_lane}) {condition} {operands} {{{}}}",
            kept.join(",")
        ),
        labels,
    )
}

fn check_kernel(encoding: Encoding, text: &str) -> usize {
    let mut code = Vec::new();
    let mut theirs = Vec::new();
    let mut places = HashMap::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let (hex, text) = line.split_at_checked(HEX_COLUMNS).unwrap_or(("", line));
        let bytes: Result<Vec<_>, _> =
            hex.split_whitespace().map(|byte| u8::from_str_radix(byte, 16)).collect();
        if let Some(bytes) = bytes.ok().filter(|bytes| bytes.len() >= 8) {
            code.extend(bytes);
            // A message's options are on the next line.
            let rest = if text.contains('{') { "" } else { lines.next().unwrap() };
            theirs.push([text, rest].concat());
        } else if let Some(label) = line.strip_suffix(':') {
            places.insert(label, code.len());
        }
    }
    let program = gen_isa::decode_all(encoding, &code).unwrap();
    let listing = gen_isa::parse(&gen_isa::listing(&program)).unwrap();
    assert_eq!(program.len(), theirs.len());
    for ((Decoded { offset, instruction, .. }, ours), text) in
        program.iter().zip(listing.instructions()).zip(&theirs)
    {
        let (translated, labels) = translate(text);
        let parsed = gen_isa::parse(&translated).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(ours.to_string(), parsed.instructions()[0].to_string(), "{text}");
        for (label, distance) in labels.iter().zip([instruction.jip, instruction.uip]) {
            assert_eq!(offset.wrapping_add_signed(distance as isize), places[label], "{text}");
        }
    }
    program.len()
}

/// Compares every kernel in what Mesa printed, and counts their instructions.
pub fn check(encoding: Encoding, log: &str) -> usize {
    let kernels = log.split("Native code for").skip(1);
    kernels.map(|text| check_kernel(encoding, text.split("NIR (").next().unwrap())).sum()
}
