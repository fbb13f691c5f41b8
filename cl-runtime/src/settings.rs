//! The environment variables that the runtime reads. The compiler reads its own.

use std::env;
use std::sync::LazyLock;
use tracing::Level;

pub struct Settings {
    /// `CRULLER_LOG`: the most detailed level to write to standard error.
    pub log: Option<Level>,
    /// `OCL_OUTPUT_BUILD_LOG`: write every build's log to standard error.
    pub print_build_logs: bool,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    log: env::var("CRULLER_LOG").ok().and_then(|level| level.parse().ok()),
    print_build_logs: env::var("OCL_OUTPUT_BUILD_LOG").is_ok_and(|on| !matches!(&*on, "" | "0")),
});

/// The library has its own copy of both hooks, so the application's are left alone.
pub fn start_logging() {
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    if let Some(level) = SETTINGS.log {
        let logger = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr);
        logger.without_time().try_init().ok();
    }
}
