//! A queue's registers.

mod table;

use std::fmt;
use std::ops::{Add, Index};

use setebos_abi::GuestAddr;
pub use table::*;

use crate::Error;

/// A register, by its address in dwords.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register(pub u32);

impl Register {
    /// The start of the configuration registers.
    pub const CONFIG: Self = Self(0x2000);
    /// The start of the shader registers.
    pub const SHADER: Self = Self(0x2c00);
    /// The start of the context registers.
    pub const CONTEXT: Self = Self(0xa000);
    /// The start of the user configuration registers.
    pub const USER_CONFIG: Self = Self(0xc000);
}

impl Add<u32> for Register {
    type Output = Self;
    fn add(self, offset: u32) -> Self {
        Self(self.0.wrapping_add(offset))
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ROWS.iter().find_map(|(name, array, _)| Some((name, array.count, array.position(*self)?))) {
            Some((name, 1, _)) => f.write_str(name),
            Some((name, _, index)) => write!(f, "{name}[{index}]"),
            None => write!(f, "{:#06x}", self.0),
        }
    }
}

/// A register that each target, viewport or input has one of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterArray {
    first: Register,
    count: u32,
    stride: u32,
}

impl RegisterArray {
    /// One of the registers.
    pub const fn at(self, index: usize) -> Register {
        Register(self.first.0 + index as u32 * self.stride)
    }

    /// The index of `register`, if it is one of these.
    pub fn position(self, register: Register) -> Option<u32> {
        let distance = register.0.checked_sub(self.first.0)?;
        (distance % self.stride == 0 && distance / self.stride < self.count).then(|| distance / self.stride)
    }
}

bitflags::bitflags! {
    /// Parts of the drawing state whose registers have changed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Dirty: u8 {
        /// [`Targets`](crate::state::Targets).
        const TARGETS = 1;
        /// The shaders and their stages.
        const PROGRAMS = 2;
        /// [`Blending`](crate::state::Blending).
        const BLEND = 4;
        /// [`DepthStencil`](crate::state::DepthStencil).
        const DEPTH_STENCIL = 8;
        /// [`Raster`](crate::state::Raster).
        const RASTER = 16;
        /// [`Viewport`](crate::state::Viewport)s.
        const VIEWPORTS = 32;
    }
}

const REGISTERS: usize = 0x1_0000;
const CONTEXT_REGISTERS: usize = 0x400;
const CONTEXT: std::ops::Range<usize> = Register::CONTEXT.0 as usize..Register::CONTEXT.0 as usize + CONTEXT_REGISTERS;

static DEPENDENTS: [Dirty; REGISTERS] = {
    let mut dependents = [Dirty::empty(); REGISTERS];
    let mut row = 0;
    while row < ROWS.len() {
        let (_, array, dirty) = ROWS[row];
        let mut index = 0;
        while index < array.count as usize {
            dependents[array.at(index).0 as usize] = dirty;
            index += 1;
        }
        row += 1;
    }
    dependents
};

/// The values of a queue's registers, and which of the state derived from them is out of date.
#[derive(Clone)]
pub struct Registers {
    values: Box<[u32]>,
    dirty: Dirty,
}

impl Default for Registers {
    /// The values that a queue starts with. Recordings from a console draw correctly without setting these.
    fn default() -> Self {
        let mut registers = Self { values: vec![0; REGISTERS].into(), dirty: Dirty::all() };
        registers.clear_context();
        let defaults = [
            (CB_COLOR_CONTROL, 0x00cc_0010),
            (PA_CL_VTE_CNTL, 0x43f),
            (PA_SU_SC_MODE_CNTL, 0x240),
            (PA_SU_VTX_CNTL, 0x2d),
            (CB_BLEND_CONTROL.at(0), 0x2001_0001),
            (VGT_NUM_INSTANCES, 1),
            (GE_MAX_VTX_INDX, u32::MAX),
        ];
        for (register, value) in defaults {
            registers.values[register.0 as usize] = value;
        }
        registers
    }
}

impl Index<Register> for Registers {
    type Output = u32;
    #[inline]
    fn index(&self, register: Register) -> &u32 {
        self.values.get(register.0 as usize).unwrap_or(&0)
    }
}

impl Registers {
    /// Writes a register.
    #[inline]
    pub fn set(&mut self, register: Register, value: u32) -> Result<(), Error> {
        let Some(slot) = self.values.get_mut(register.0 as usize) else {
            return Err(Error::Reserved("register", register.0));
        };
        if *slot != value {
            *slot = value;
            self.dirty |= DEPENDENTS[register.0 as usize];
        }
        Ok(())
    }

    /// A register that holds a float.
    pub fn float(&self, register: Register) -> f32 {
        f32::from_bits(self[register])
    }

    /// The address, in units of 256 bytes, that a pair of registers holds.
    pub fn address(&self, low: Register, high: Register) -> GuestAddr {
        GuestAddr(u64::from(self[low]) << 8 | u64::from(self[high] & 0xff) << 40)
    }

    /// All of an array of consecutive registers.
    pub fn slice(&self, array: RegisterArray) -> &[u32] {
        &self.values[array.first.0 as usize..][..array.count as usize]
    }

    /// What has changed since the last call.
    pub fn take_dirty(&mut self) -> Dirty {
        std::mem::replace(&mut self.dirty, Dirty::empty())
    }

    pub(crate) fn context(&self) -> &[u32] {
        &self.values[CONTEXT]
    }

    pub(crate) fn restore_context(&mut self, saved: &[u32]) {
        self.values[CONTEXT].copy_from_slice(saved);
        self.dirty = Dirty::all();
    }

    /// Gives the context registers the values that `CLEAR_STATE` does. Drivers leave out writes of these.
    pub(crate) fn clear_state(&mut self) {
        self.clear_context();
        let values =
            [(SPI_PS_IN_CONTROL, 2), (CB_TARGET_MASK, u32::MAX), (CB_SHADER_MASK, u32::MAX), (PA_SU_VTX_CNTL, 5)];
        values.into_iter().for_each(|(register, value)| self.values[register.0 as usize] = value);
    }

    /// Zeroes the context registers, and opens the scissors and masks.
    fn clear_context(&mut self) {
        self.restore_context(&[0; CONTEXT_REGISTERS]);
        let mut set = |register: Register, value: u32| self.values[register.0 as usize] = value;
        let (no_offset, corner) = (0x8000_0000, 0x4000_4000);
        for register in [PA_SC_SCREEN_SCISSOR_BR, PA_SC_WINDOW_SCISSOR_BR, PA_SC_GENERIC_SCISSOR_BR] {
            set(register, corner);
        }
        set(PA_SC_WINDOW_SCISSOR_TL, no_offset);
        set(PA_SC_GENERIC_SCISSOR_TL, no_offset);
        set(PA_SC_CLIPRECT_RULE, 0xffff);
        (0..4).for_each(|index| set(PA_SC_CLIPRECT_BR.at(index), corner));
        (0..2).for_each(|index| set(PA_SC_AA_MASK.at(index), u32::MAX));
        for index in 0..16 {
            set(PA_SC_VPORT_SCISSOR_TL.at(index), no_offset);
            set(PA_SC_VPORT_SCISSOR_BR.at(index), corner);
            set(PA_SC_VPORT_ZMAX.at(index), 1.0_f32.to_bits());
        }
    }
}
