//! Why a shader cannot be translated.

/// Why a shader cannot be translated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The stage or the device rules the shader out.
    #[error("the shader needs {0}")]
    Unsupported(&'static str),
}
