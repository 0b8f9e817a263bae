//! AMPR: command buffers that read files (APR) and map memory (AMM) while the title does other things.
//!
//! The console's encoding of the commands is not public, so they have one of our own, in records of the same sizes.

mod buffer;
mod builders;
mod command;
mod execute;
mod files;
mod submit;

const LIBRARY: &str = "libSceAmpr";
