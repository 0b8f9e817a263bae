//! How the size in a dispatch packet becomes groups.

use crate::registers::{COMPUTE_NUM_THREAD, COMPUTE_START, Registers};
use crate::{Error, field, flag};

/// The groups of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The id of the first group.
    pub first: [u32; 3],
    /// The number of groups.
    pub groups: [u32; 3],
    /// Where the threads end, if the last groups are partial.
    pub thread_limit: Option<[u32; 3]>,
}

/// What a packet's size means along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The id of the first group.
    pub first: u32,
    /// How much of the size one group covers.
    pub divisor: u32,
    /// How many threads one unit of the size stands for.
    pub scale: u32,
    /// How many threads the last group lacks.
    pub shortfall: u32,
}

impl Tally {
    /// Reads the registers.
    pub fn read(registers: &Registers, initiator: u32) -> [Self; 3] {
        std::array::from_fn(|axis| {
            let threads = registers[COMPUTE_NUM_THREAD.at(axis)];
            let (full, partial) = (field(threads, 0, 16).max(1), threads >> 16);
            let first = if flag(initiator, 2) { 0 } else { registers[COMPUTE_START.at(axis)] };
            let shortfall = if flag(initiator, 1) && partial != 0 { full.saturating_sub(partial) } else { 0 };
            match flag(initiator, 5) {
                true => Self { first, divisor: full, scale: 1, shortfall: 0 },
                false => Self { first, divisor: 1, scale: full, shortfall },
            }
        })
    }
}

impl Grid {
    /// More groups than this would keep any GPU busy until it is reset.
    pub const MAX_GROUPS: u64 = 1 << 26;

    /// The groups that a packet's size stands for.
    pub fn new(registers: &Registers, initiator: u32, size: [u32; 3]) -> Self {
        let (mut grid, mut limit, mut partial) =
            (Self { first: [0; 3], groups: [0; 3], thread_limit: None }, [0; 3], false);
        for (axis, tally) in Tally::read(registers, initiator).into_iter().enumerate() {
            let end = size[axis].div_ceil(tally.divisor);
            (grid.first[axis], grid.groups[axis]) = (tally.first, end.saturating_sub(tally.first));
            limit[axis] = size[axis].saturating_mul(tally.scale).saturating_sub(tally.shortfall);
            partial |= limit[axis] != end.saturating_mul(tally.divisor * tally.scale);
        }
        Self { thread_limit: partial.then_some(limit), ..grid }
    }

    /// The number of groups in all, unless it passes the limit.
    pub fn count(&self) -> Result<u64, Error> {
        let groups = self.groups.into_iter().fold(1_u64, |all, count| all.saturating_mul(count.into()));
        Error::check_limit("the number of groups", groups, Self::MAX_GROUPS).map(|()| groups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_groups_are_refused() {
        let count = |size| Grid::new(&Registers::default(), 1, size).count();
        assert_eq!(count([1 << 13, 1 << 13, 1]), Ok(Grid::MAX_GROUPS));
        assert_eq!(count([u32::MAX, u32::MAX, 0]), Ok(0));
        assert!(count([u32::MAX; 3]).unwrap_err().to_string().contains("groups"));
    }
}
