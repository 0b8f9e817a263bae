//! Runs small kernels through the command processor and the simulator.

mod execution;
mod kernel;
mod pointers;
