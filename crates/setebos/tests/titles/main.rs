//! Builds titles from C, and runs them with the command line as a user would.

mod diagnosis;
mod harness;
mod input;
mod kernel;
mod modules;
