//! The resource plan.

use setebos_abi::GuestAddr;

use crate::Binder;

/// The classes of a draw's resources (buffer formats, image types), which choose among a program's modules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key(Vec<u32>);

/// What a plan yields. Keep one and reuse it: it stops allocating once it has grown.
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    table: Vec<u32>,
    key: Key,
}

impl Evaluation {
    /// The stage's table, to be copied to device memory. It may be empty.
    pub fn table(&self) -> &[u32] {
        &self.table
    }

    /// Which module to run.
    pub fn key(&self) -> &Key {
        &self.key
    }
}

/// The scalar code that yields a shader's descriptors, sliced out to run on the CPU.
#[derive(Clone, Debug, Default)]
pub struct Plan {}

impl Plan {
    /// Binds the resources of one draw. `user_data` starts at the stage's first user-data register; what is missing
    /// reads as zero. `code` is the address of the shader's first instruction.
    pub fn evaluate(&self, _user_data: &[u32], _code: GuestAddr, _binder: &mut impl Binder, out: &mut Evaluation) {
        out.table.clear();
    }
}
