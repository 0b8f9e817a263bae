//! Files.

mod aio;
mod descriptors;
mod paths;
mod poll;
