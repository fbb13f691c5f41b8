//! Reads commands while the GPU stands still, and carries them out.

use super::breakpoints::{Breakpoint, Breakpoints, Stride, plan_to_start};
use super::command::{Command, HELP, Motion, Radix};
use super::frames::{Frame, frames_at};
use super::values::Evaluator;
use anyhow::{Context, Result, ensure};
use gen_binary::lines::Location;
use gen_binary::symbols::Variable;
use gen_binary::{REGISTER_BYTES, Record};
use gen_sim::remote::{Halt, ItemState, Notice, Reason};
use gen_sim::{WorkItem, name_of_item, printable};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use std::io::Write;

const PROMPT: &str = "(cruller) ";
/// On either side of the current one.
const LISTED_LINES: u32 = 5;

/// Where the first stop is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    FirstLine,
    FirstBug,
}

/// Why the debugger is done before the program is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The program is to end too.
    Quit,
    /// It runs on alone.
    EndOfInput,
}

pub struct Debugger {
    editor: DefaultEditor,
    breakpoints: Breakpoints,
    waits_for_first_line: bool,
    /// What an empty line repeats.
    last_motion: Option<Motion>,
    values_printed: usize,
}

/// The kernel while it stands still, and what the user has chosen in it.
struct Stop {
    record: Record,
    constants: Option<u64>,
    halt: Halt,
    item: WorkItem,
    /// Absent if that work-item is at no line.
    site: Option<usize>,
    frame: usize,
}

/// A reader that has gone away is no reason to end the program.
fn say(text: &str) {
    let lines = Vec::from_iter(text.lines().map(printable));
    writeln!(std::io::stdout(), "{}", lines.join("\n")).ok();
}

impl Debugger {
    pub fn new(start: Start) -> Result<Self> {
        Ok(Self {
            editor: DefaultEditor::new()?,
            breakpoints: Breakpoints::default(),
            waits_for_first_line: start == Start::FirstLine,
            last_motion: None,
            values_printed: 0,
        })
    }

    /// Returns once the GPU runs again, or the user is done and it still stands.
    pub fn attend(&mut self, notice: Notice, halt: Halt) -> Option<(Ending, Halt)> {
        let Notice { record, reason, constants } = notice;
        let (item, site) = match reason {
            Reason::Launch => {
                let plan = match self.waits_for_first_line {
                    true => plan_to_start(&record),
                    false => self.breakpoints.plan(&record, None),
                };
                halt.resume(plan).ok();
                return None;
            }
            Reason::Statement { item, site } | Reason::Bug { item, site } => (item, Some(site)),
            Reason::Ended { item } => (item, None),
        };
        let mut stop = Stop { record, constants, halt, item, site, frame: 0 };
        say(&self.arrival(&mut stop, reason));
        loop {
            let command = match self.read() {
                None => return Some((Ending::EndOfInput, stop.halt)),
                Some(Ok(Command::Quit)) => return Some((Ending::Quit, stop.halt)),
                Some(Ok(Command::Go(motion))) => {
                    let depth = stop.frames().ok().map(|frames| frames.len() - stop.frame);
                    let has_ended = stop.state().is_ok_and(|state| state.has_ended);
                    let stride = Stride::of(motion, stop.item, depth).filter(|_| !has_ended);
                    stop.halt.resume(self.breakpoints.plan(&stop.record, stride)).ok();
                    return None;
                }
                Some(command) => command,
            };
            match command.and_then(|command| self.obey(command, &mut stop)) {
                Ok(answer) => say(&answer),
                Err(error) => say(&format!("error: {error}")),
            }
        }
    }

    fn arrival(&mut self, stop: &mut Stop, reason: Reason) -> String {
        let hit = stop.site.and_then(|site| self.breakpoints.hit(&stop.record, stop.item, site));
        let heading = match (reason, hit) {
            (Reason::Bug { .. }, _) => "Stopped at the bug, ".into(),
            (_, Some(number)) => format!("Breakpoint {number}, "),
            _ if self.waits_for_first_line => {
                "Stopped at the first line; `help` lists the commands.\n".into()
            }
            _ => String::new(),
        };
        self.waits_for_first_line = false;
        heading + &stop.position()
    }

    /// Gives nothing at the end of the input.
    fn read(&mut self) -> Option<Result<Command>> {
        loop {
            let line = match self.editor.readline(PROMPT) {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => continue,
                Err(_) => return None,
            };
            if !line.trim().is_empty() {
                self.editor.add_history_entry(&line).ok();
                let command = line.parse();
                self.last_motion =
                    if let Ok(Command::Go(motion)) = command { Some(motion) } else { None };
                return Some(command);
            } else if let Some(motion) = self.last_motion {
                return Some(Ok(Command::Go(motion)));
            }
        }
    }

    fn obey(&mut self, command: Command, stop: &mut Stop) -> Result<String> {
        let lines = |lines: Vec<String>, otherwise: &str| {
            if lines.is_empty() { otherwise.into() } else { lines.join("\n") }
        };
        Ok(match command {
            Command::Break(target, item) => {
                let anywhere = stop.record.description.sites.last().map(|site| site.location);
                let here = stop.location().ok().or(anywhere).unwrap_or_default();
                let breakpoint = Breakpoint::new(target, item, &stop.record, here);
                let mut place = breakpoint.to_string();
                if breakpoint.sites(&stop.record).is_empty() {
                    place += ". This kernel has no code there, but a later one may";
                }
                format!("Breakpoint {} at {place}", self.breakpoints.add(breakpoint))
            }
            Command::Delete(None) => {
                self.breakpoints.set.clear();
                "Deleted all breakpoints".into()
            }
            Command::Delete(Some(number)) => {
                let removed = self.breakpoints.set.remove(&number);
                removed.with_context(|| format!("there is no breakpoint {number}"))?;
                format!("Deleted breakpoint {number}")
            }
            Command::Breakpoints => {
                let rows =
                    self.breakpoints.set.iter().map(|(number, it)| format!("{number}: {it}"));
                lines(rows.collect(), "No breakpoints")
            }
            Command::Backtrace => {
                let rows = (0..stop.frames()?.len()).map(|frame| stop.describe_frame(frame));
                lines(rows.collect::<Result<_>>()?, "")
            }
            Command::Frame(frame) => stop.choose_frame(frame.or(Some(stop.frame)))?,
            Command::Up => stop.choose_frame(Some(stop.frame + 1))?,
            Command::Down => stop.choose_frame(stop.frame.checked_sub(1))?,
            Command::Print(radix, text) => {
                let mut evaluator = stop.evaluator(stop.frame)?;
                let value = evaluator.evaluate(&text.parse()?)?;
                let shown = evaluator.show(value, radix)?;
                self.values_printed += 1;
                format!("${} = {shown}", self.values_printed)
            }
            Command::Item(item) => stop.choose_item(item)?,
            Command::Locals => lines(stop.listed(stop.frame, |it| it.parameter == 0)?, "No locals"),
            Command::Arguments => {
                lines(stop.listed(stop.frame, |it| it.parameter != 0)?, "No arguments")
            }
            Command::Registers(register) => stop.registers(register)?,
            Command::List => {
                let Location { file, line } = stop.location()?;
                let around = line.saturating_sub(LISTED_LINES)..=line + LISTED_LINES;
                let rows = around.filter_map(|line| stop.numbered_line(Location { file, line }));
                lines(rows.collect(), "The program came without its source")
            }
            Command::Help => HELP.into(),
            Command::Go(_) | Command::Quit => unreachable!("these end the stop"),
        })
    }
}

impl Stop {
    fn state(&mut self) -> Result<ItemState> {
        let state = self.halt.find(self.item)?;
        state.with_context(|| format!("{} is not running", name_of_item(self.item)))
    }

    fn frames(&self) -> Result<Vec<Frame<'_>>> {
        let site =
            self.site.with_context(|| format!("{} is not running", name_of_item(self.item)))?;
        Ok(frames_at(&self.record.description, site))
    }

    fn location(&self) -> Result<Location> {
        Ok(self.frames()?[self.frame].location)
    }

    fn numbered_line(&self, location: Location) -> Option<String> {
        Some(format!("{}\t{}", location.line, self.record.description.line(location)?))
    }

    fn position(&mut self) -> String {
        let item = name_of_item(self.item);
        let has_ended = self.state().is_ok_and(|state| state.has_ended);
        let Ok(frames) = self.frames() else {
            let state = if has_ended {
                "has ended"
            } else {
                "is not running. `step` waits for its next line"
            };
            return format!("{item} {state}");
        };
        let Frame { function, location, .. } = frames[self.frame];
        let text = self.numbered_line(location).unwrap_or_default();
        format!("{item} in {function} at {}\n{text}", self.record.name_of(location))
    }

    fn choose_frame(&mut self, frame: Option<usize>) -> Result<String> {
        let count = self.frames()?.len();
        self.frame = frame.filter(|&frame| frame < count).context("there is no such frame")?;
        let text = self.numbered_line(self.location()?).unwrap_or_default();
        Ok(format!("{}\n{text}", self.describe_frame(self.frame)?))
    }

    fn choose_item(&mut self, item: Option<WorkItem>) -> Result<String> {
        let Some(item) = item else {
            let ItemState { local_id, group_id, thread, lane, .. } = self.state()?;
            let ids = format!("local id {local_id:?} of group {group_id:?}");
            return Ok(format!(
                "{}: {ids}, lane {lane} of thread {thread}",
                name_of_item(self.item)
            ));
        };
        if item != self.item {
            self.site = self.halt.find(item)?.filter(|it| !it.has_ended).and_then(|it| it.site);
            self.item = item;
            self.frame = 0;
        }
        Ok(self.position())
    }

    fn describe_frame(&mut self, frame: usize) -> Result<String> {
        let arguments = self.listed(frame, |it| it.parameter != 0)?.join(", ").replace(" = ", "=");
        let Frame { function, location, .. } = self.frames()?[frame];
        Ok(format!("#{frame}  {function} ({arguments}) at {}", self.record.name_of(location)))
    }

    /// A name that the frame lacks may be a caller's, a local array's or the program's.
    fn evaluator(&mut self, frame: usize) -> Result<Evaluator<'_>> {
        self.frames()?;
        let description = &self.record.description;
        let frames = self.site.map(|site| frames_at(description, site)).unwrap_or_default();
        let variables = frames[frame..].iter().flat_map(|it| it.variables(description)).collect();
        Ok(Evaluator {
            description,
            variables,
            constants: self.constants,
            item: self.item,
            halt: &mut self.halt,
        })
    }

    /// `NAME = VALUE` for some of a frame's own variables.
    fn listed(&mut self, frame: usize, is_wanted: fn(&Variable) -> bool) -> Result<Vec<String>> {
        let own = self.frames()?[frame].variables(&self.record.description).len();
        let mut evaluator = self.evaluator(frame)?;
        let mut variables = evaluator.variables[..own].to_vec();
        variables.retain(|variable| is_wanted(variable));
        variables.sort_by_key(|variable| variable.parameter);
        let row = |variable: &Variable| {
            let shown =
                evaluator.variable(variable).and_then(|it| evaluator.show(it, Radix::Decimal));
            format!("{} = {}", variable.name, shown.unwrap_or_else(|error| format!("<{error}>")))
        };
        Ok(variables.into_iter().map(row).collect())
    }

    fn registers(&mut self, wanted: Option<usize>) -> Result<String> {
        let ItemState { thread, lane, simd, registers, .. } = self.state()?;
        let registers = Vec::from_iter(registers.chunks(REGISTER_BYTES as usize).enumerate());
        ensure!(wanted.is_none_or(|number| number < registers.len()), "there is no such register");
        let mut text = format!("Thread {thread}, in which this is lane {lane} of {simd}:");
        for (number, bytes) in
            registers.into_iter().filter(|it| wanted.is_none_or(|own| own == it.0))
        {
            text += &format!("\nr{number:<4}");
            let dwords = bytes.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword));
            text.extend(dwords.map(|dword| format!(" {dword:08x}")));
        }
        Ok(text)
    }
}
