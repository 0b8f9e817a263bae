//! Runs SPIR-V on the CPU, and finds its pointers and races.
//!
//! A [`Module`] is compiled to a [`Program`], which a [`Device`] runs over its buffers. The [`Report`] says which
//! physical pointers were used and which input bytes each came from, and which accesses race in Vulkan's memory model.
//! [`script`] does all that from a description in JSON.
//!
//! ```
//! use setebos_spirv_sim::{Contents, Device, Dispatch, Module, Program, Settings};
//!
//! let module = Module::parse(br#"
//!     OpMemoryModel PhysicalStorageBuffer64 GLSL450
//!     OpEntryPoint GLCompute %main "main" %constants
//!     OpExecutionMode %main LocalSize 1 1 1
//!     OpMemberDecorate %block 0 Offset 8
//!     %void = OpTypeVoid      %function = OpTypeFunction %void
//!     %uint = OpTypeInt 32 0  %target = OpTypePointer PhysicalStorageBuffer %uint
//!     %block = OpTypeStruct %target
//!     %to_block = OpTypePointer PushConstant %block  %constants = OpVariable %to_block PushConstant
//!     %seven = OpConstant %uint 7
//!     %main = OpFunction %void None %function  %start = OpLabel
//!     %all = OpLoad %block %constants  %pointer = OpCompositeExtract %target %all 0
//!     OpStore %pointer %seven Aligned 4
//!     OpReturn  OpFunctionEnd
//! "#)?;
//! let mut device = Device::default();
//! let target = device.add_buffer("target", 4, Contents::Zeros)?;
//! device.map(0x1_0000, 4, target.at(0))?;
//! let constants = device.add_buffer("constants", 16, Contents::Bytes([0, 0x1_0000].map(u64::to_le_bytes).concat()))?;
//!
//! let program = Program::new(module, &Settings::default(), &device)?;
//! let report = device.run(&program, &Dispatch { push_constants: Some(constants.at(0)), ..Dispatch::default() })?;
//! assert_eq!((report.pointers[0].value, report.pointers[0].sources[0].place), (0x1_0000, constants.at(8)));
//! assert_eq!(device.changes().next(), Some((target.at(0), &[7, 0, 0, 0][..])));
//! # Ok::<(), setebos_spirv_sim::Error>(())
//! ```

mod alu;
mod compile;
mod device;
mod dispatch;
mod error;
mod float;
mod graph;
pub mod image;
pub mod limits;
mod module;
mod program;
mod provenance;
mod race;
mod report;
mod run;
pub mod script;
mod table;

pub use device::{BufferId, Contents, Device, Host, PAGE_BYTES, Place};
pub use dispatch::{Binding, BindingPoint, Dispatch, Input, Slot};
pub use error::{Error, Fault, InvocationId, Site};
pub use limits::Limits;
pub use module::Module;
pub use program::{Entry, Program, Settings};
pub use report::{Cause, Descriptor, Number, Output, Party, Pointer, Race, Report, Source};
pub use rspirv::spirv::BuiltIn;
