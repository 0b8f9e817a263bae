//! Files.

mod descriptors;
mod paths;
mod poll;
