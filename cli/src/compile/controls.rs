//! A flag of `cruller compile` for each of the back end's controls.

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use gen_binary::controls::{CONTROLS, Choice};

pub struct ControlFlags(Vec<Choice>);

impl ControlFlags {
    /// `options` with the flags' choices after them, where they win.
    pub fn after(&self, options: String) -> String {
        self.0.iter().fold(options, |options, choice| options + " " + &choice.option())
    }
}

impl FromArgMatches for ControlFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = CONTROLS.iter().filter_map(|control| matches.get_one(control.name));
        Ok(ControlFlags(given.cloned().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| self.0.extend(flags.0))
    }
}

impl Args for ControlFlags {
    fn augment_args(command: Command) -> Command {
        command.args(CONTROLS.iter().map(|control| {
            let expected = control.expected;
            let flag = Arg::new(control.name)
                .long(control.name)
                .value_name("VALUE")
                .help_heading("Back-end controls")
                .help(format!("{} ({expected})", control.help))
                .value_parser(move |text: &str| {
                    control.with(text).ok_or_else(|| format!("expected {expected}"))
                });
            if control.is_switch() {
                flag.num_args(0..=1).require_equals(true).default_missing_value("on")
            } else {
                flag
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
