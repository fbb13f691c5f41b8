//! Why a kernel gives no code.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    #[error("the kernel needs {needed} {what}, and the limit is {limit}")]
    Limit { what: &'static str, needed: u32, limit: u32 },
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn limit(what: &'static str, needed: u32, limit: u32) -> Error {
        Error::Limit { what, needed, limit }
    }
}
