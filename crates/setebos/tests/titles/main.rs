//! Builds titles from C, and runs them with the command line as a user would.

mod harness;
mod input;
mod kernel;
