//! Builds titles from C, and runs them with the command line as a user would.

mod debugger;
mod demo;
mod desktop;
mod diagnosis;
mod doom;
#[cfg(target_os = "linux")]
mod endings;
mod engine;
mod graphics;
mod harness;
#[cfg(target_os = "linux")]
mod inputs;
#[cfg(target_os = "linux")]
mod installed;
mod kernel;
mod launcher;
mod libc;
mod libraries;
#[cfg(target_os = "linux")]
mod limits;
mod lua;
mod media;
mod modules;
mod packaging;
mod playing;
mod ports;
mod posix;
mod scenes;
mod services;
mod shader;
mod simulator;
mod sweep;
mod wine;
