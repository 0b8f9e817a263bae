//! Tests of the simulator, through modules that glslang compiles and ones written as assembly.

mod arithmetic;
mod assembly;
mod dispatches;
mod extensions;
mod images;
mod lavapipe;
mod pointers;
mod races;
mod refusals;
mod stages;
mod tools;
mod unknowns;
