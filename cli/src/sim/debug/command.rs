//! The debugger's commands.

use anyhow::{Context, Result, bail};
use gen_sim::WorkItem;

pub const HELP: &str = "\
break [FILE:]LINE | FUNCTION [item X[,Y[,Z]]]
                     Stop there, for one work-item or for any
delete [N]           Remove a breakpoint, or all
continue, run        Go on to a breakpoint or a bug
step, next, finish   Go to the work-item's next line: into calls, over them, or out of this one
backtrace            Show the calls; frame N, up and down choose one
print[/x] EXPR       Show a value, such as n, tile[y][x], p->v.x, *a or a[i + 1]@4
item [X[,Y[,Z]]]     Show or change the work-item, by its global id
info locals | args | breakpoints | registers [rN]
list                 Show the lines around this one
quit                 End the program";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Continue,
    Step,
    Next,
    Finish,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Radix {
    Decimal,
    Hexadecimal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Here,
    Line { file: Option<String>, line: u32 },
    Function(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Break(Target, Option<WorkItem>),
    Delete(Option<usize>),
    Go(Motion),
    Backtrace,
    Frame(Option<usize>),
    Up,
    Down,
    Print(Radix, String),
    Item(Option<WorkItem>),
    Locals,
    Arguments,
    Breakpoints,
    Registers(Option<usize>),
    List,
    Help,
    Quit,
}

const ITEM_WORDS: [&str; 3] = ["item", "work-item", "thread"];

fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn number(text: &str) -> Result<Option<usize>> {
    let parse = || text.parse().with_context(|| format!("`{text}` is not a number"));
    (!text.is_empty()).then(parse).transpose()
}

fn work_item(text: &str) -> Result<Option<WorkItem>> {
    let ids = text.split([',', ' ', '(', ')']).filter(|id| !id.is_empty()).map(str::parse);
    match ids.collect::<Result<Vec<u32>, _>>().as_deref() {
        Ok([]) => Ok(None),
        Ok(&[x]) => Ok(Some([x, 0, 0])),
        Ok(&[x, y]) => Ok(Some([x, y, 0])),
        Ok(&[x, y, z]) => Ok(Some([x, y, z])),
        _ => bail!("`{text}` is not a global id, such as 5 or 5,2"),
    }
}

fn breakpoint(text: &str) -> Result<Command> {
    let padded = format!(" {text}");
    let halves = ITEM_WORDS.iter().find_map(|word| padded.rsplit_once(&format!(" {word} ")));
    let (place, item) = halves.unwrap_or((text, ""));
    let place = place.trim();
    let (file, last) = place.rsplit_once(':').map_or((None, place), |(file, it)| (Some(file), it));
    let target = match last.parse() {
        Ok(line) => Target::Line { file: file.map(String::from), line },
        Err(_) if place.is_empty() => Target::Here,
        Err(_) if place.chars().all(|it| it.is_alphanumeric() || it == '_') => {
            Target::Function(place.into())
        }
        Err(_) => bail!("`{place}` is not a line or a function. Try: break 12 item 5"),
    };
    Ok(Command::Break(target, work_item(item)?))
}

impl std::str::FromStr for Command {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Command> {
        use Command::*;
        let (word, rest) = split_word(text.trim());
        Ok(match word {
            "break" | "b" => breakpoint(rest)?,
            "delete" | "d" => Delete(number(rest)?),
            "continue" | "c" | "run" | "r" => Go(Motion::Continue),
            "step" | "s" => Go(Motion::Step),
            "next" | "n" => Go(Motion::Next),
            "finish" | "fin" => Go(Motion::Finish),
            "backtrace" | "bt" | "where" => Backtrace,
            "frame" | "f" => Frame(number(rest)?),
            "up" => Up,
            "down" => Down,
            "print" | "p" => Print(Radix::Decimal, rest.into()),
            "print/x" | "p/x" => Print(Radix::Hexadecimal, rest.into()),
            _ if ITEM_WORDS.contains(&word) => Item(work_item(rest)?),
            "info" | "i" | "show" => match split_word(rest) {
                ("locals", _) => Locals,
                ("args", _) => Arguments,
                ("breakpoints" | "break" | "b", _) => Breakpoints,
                ("registers" | "r", name) => {
                    Registers(number(name.trim_start_matches(['$', 'r']))?)
                }
                _ => bail!("`{word}` takes locals, args, breakpoints or registers"),
            },
            "list" | "l" => List,
            "help" | "h" => Help,
            "quit" | "q" | "kill" => Quit,
            _ => bail!("there is no command `{word}`. Try: help"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_breakpoint_has_a_place_and_may_have_a_work_item() {
        let line = |file: Option<&str>, line| Target::Line { file: file.map(String::from), line };
        for (text, target, item) in [
            ("b 12", line(None, 12), None),
            ("break my dir/a.h:3 item 5, 2", line(Some("my dir/a.h"), 3), Some([5, 2, 0])),
            ("break größe thread (1, 2, 3)", Target::Function("größe".into()), Some([1, 2, 3])),
            ("break item 7", Target::Here, Some([7, 0, 0])),
        ] {
            assert_eq!(text.parse::<Command>().unwrap(), Command::Break(target, item));
        }
        assert!("break 12 item -1".parse::<Command>().is_err());
        assert!("break 12 if x".parse::<Command>().is_err());
    }
}
