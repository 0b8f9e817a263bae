//! Tests of whole translations: their modules, and their results on a Vulkan device.

mod c_programs;
mod control_flow;
mod images;
mod machine;
mod modules;
mod mutations;
mod mutator;
mod opcode_cases;
mod opcodes;
mod plans;
mod rounding;
mod tools;
