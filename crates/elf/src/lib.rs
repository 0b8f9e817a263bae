//! Reads and writes the console's executables (ELF, bare or inside a SELF) and `param.json`.
//!
//! Nothing here touches guest memory. [`Module::parse`] checks a file once, so that a loader can trust every range and
//! index that it is handed. [`pack`] goes the other way, from what clang and lld made.

mod container;
mod dynamic;
mod error;
mod module;
pub mod pack;
mod param;
mod raw;
mod relocation;
mod symbol;

pub use container::{Container, SelfMagic};
pub use dynamic::{Layout, Library, ModuleName};
pub use error::Error;
pub use module::{Access, Kind, MAX_IMAGE_SIZE, Module, Segment, Span, TlsTemplate, Vaddr};
pub use param::{MAX_PARAM_SIZE, Param, ParamError};
pub use relocation::{Relocation, RelocationKind};
pub use symbol::{Binding, Symbol, SymbolKind};
