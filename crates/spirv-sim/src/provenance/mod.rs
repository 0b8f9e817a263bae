//! Where values come from.
//!
//! Each register and each dword of memory has a [`Tag`] of a fixed size, so a long run needs no more memory than a
//! short one over the same bytes.

mod flow;
mod tag;
mod uses;

pub(crate) use flow::propagate;
pub(crate) use tag::Tag;
pub(crate) use uses::{Use, Uses};
