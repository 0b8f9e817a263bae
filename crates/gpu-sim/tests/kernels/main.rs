//! Runs small kernels through the command processor and the simulator.

mod dry_runs;
mod execution;
mod kernel;
mod pointers;
