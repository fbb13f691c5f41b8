//! How a test ends.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Pass,
    Skip,
    BuildFailure,
    RunFailure,
    /// It ran out of time.
    Unfinished,
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        self >= Self::BuildFailure
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Skip => "skip",
            Self::BuildFailure => "build failure",
            Self::RunFailure => "run failure",
            Self::Unfinished => "unfinished",
        }
    }
}
