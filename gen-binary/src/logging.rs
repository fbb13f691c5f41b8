//! The log that `CRULLER_LOG` asks for, which the driver and the compiler set up alike.

use tracing::Level;
use tracing_subscriber::fmt::MakeWriter;

/// The most detailed level to report, if any.
pub fn level() -> Option<Level> {
    std::env::var("CRULLER_LOG").ok()?.parse().ok()
}

/// Sends events to `writer`. Does nothing unless a [`level`] is set.
pub fn start(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    if let Some(level) = level() {
        let logger = tracing_subscriber::fmt().with_max_level(level).with_writer(writer);
        logger.without_time().try_init().ok();
    }
}
