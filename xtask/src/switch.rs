//! The flags `--optimize` and `--debug-info`.

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Switch {
    On,
    Off,
}

/// What they add to every build's options.
pub fn build_options(optimize: Switch, debug_info: Switch) -> &'static str {
    match (optimize, debug_info) {
        (Switch::On, Switch::Off) => "",
        (Switch::On, Switch::On) => "-g",
        (Switch::Off, Switch::Off) => "-cl-opt-disable",
        (Switch::Off, Switch::On) => "-cl-opt-disable -g",
    }
}
