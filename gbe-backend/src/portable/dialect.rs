//! Rewrites the text of LLVM IR so that LLVM 19 parses it.
//!
//! The lists are what `LLToken.h`, `Attributes.td` and `LLParser.cpp` gained up to LLVM 22, but for
//! what belongs to other targets. Nearly all of it is hints, without which a module means the same.

/// With any operands in brackets.
const LATER_HINTS: &[&str] = &[
    "captures",
    "coro_elide_safe",
    "dead_on_return",
    "nocreateundeforpoison",
    "nodivergencesource",
    "noext",
    "samesign",
    "sanitize_alloc_token",
    "sanitize_realtime",
    "sanitize_realtime_blocking",
    "sanitize_type",
];

/// Of `memory(…)`.
const LATER_LOCATIONS: &[&str] = &["errnomem", "target_mem"];

/// Of debug information's nodes.
const LATER_FIELDS: &[&str] =
    &["atomGroup", "atomRank", "column", "dataSize", "enumKind", "keyInstructions"];

const FAST_MATH_FLAGS: &[&str] =
    &["afn", "arcp", "contract", "fast", "ninf", "nnan", "nsz", "reassoc"];

pub fn oldest(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    text.split_inclusive('\n').for_each(|line| rewrite(line, &mut result));
    result
}

fn rewrite(line: &str, result: &mut String) {
    let start = result.len();
    // LLVM 19 has no fast-math flags on conversions, nor on what gives a struct.
    let mut drops_flags = line.contains("{ ");
    let mut rest = line;
    while let Some(token) = take_token(&mut rest) {
        let is_key = rest.starts_with(':');
        match token {
            // These hints lost an operand.
            _ if token.starts_with("@llvm.lifetime.") => return result.truncate(start),
            _ if is_key && is_later_field(line, token) => {
                rest = &rest[rest.find([',', ')']).unwrap_or(rest.len())..];
                result.truncate(result.trim_end_matches([',', ' ']).len());
            }
            _ if is_key => *result += token,
            _ if LATER_HINTS.contains(&token) => drop(take_brackets(&mut rest)),
            _ if drops_flags && FAST_MATH_FLAGS.contains(&token) => {}
            "memory" => {
                let effects = take_brackets(&mut rest);
                let is_later = LATER_LOCATIONS.iter().any(|location| effects.contains(location));
                result.extend([token, if is_later { "(readwrite)" } else { effects }]);
            }
            "ptrtoaddr" => *result += "ptrtoint",
            _ => {
                drops_flags |= matches!(token, "fptrunc" | "fpext");
                *result += token;
            }
        }
    }
}

/// Of the nodes with a column, only a label's is new.
fn is_later_field(line: &str, key: &str) -> bool {
    line.starts_with('!')
        && LATER_FIELDS.contains(&key)
        && (key != "column" || line.contains("!DILabel("))
}

/// A string, a word with any sigil, or one other character.
fn take_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_.$-@%!#".contains(c);
    let length = match rest.chars().next()? {
        '"' => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
        first if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
        first => first.len_utf8(),
    };
    Some(take(rest, length))
}

fn take_brackets<'a>(rest: &mut &'a str) -> &'a str {
    let end = rest.starts_with('(').then(|| rest.find(')')).flatten();
    take(rest, end.map_or(0, |end| end + 1))
}

fn take<'a>(rest: &mut &'a str, length: usize) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(length);
    taken
}
