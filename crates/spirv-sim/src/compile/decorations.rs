//! The decorations and names of ids and members.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::module::{Id, Instruction};

type Target = (Id, Option<u32>);

#[derive(Default)]
pub(super) struct Decorations {
    /// Each with its first operand, or 0.
    words: FxHashMap<Target, FxHashMap<Decoration, u32>>,
    names: FxHashMap<Target, String>,
}

impl Decorations {
    /// Returns how many decorations it copied from a group, since one instruction can ask for millions.
    pub fn add(&mut self, it: Instruction<'_>) -> Result<u64> {
        let of_member = matches!(it.op, Op::MemberDecorate | Op::MemberName);
        let target = (it.id(0)?, of_member.then(|| it.word(1)).transpose()?);
        let it = it.skip(1 + usize::from(of_member));
        match it.op {
            Op::Name | Op::MemberName => drop(self.names.insert(target, it.string(0).escape_debug().collect())),
            Op::GroupDecorate => return Ok(it.operands.iter().map(|&id| self.share(target, (Id(id), None))).sum()),
            Op::GroupMemberDecorate => {
                let members = it.operands.as_chunks().0.iter();
                return Ok(members.map(|&[id, member]| self.share(target, (Id(id), Some(member)))).sum());
            }
            _ => {
                let known = Decoration::from_u32(it.word(0)?);
                self.words.entry(target).or_default().extend(known.map(|known| (known, it.word(1).unwrap_or(0))));
            }
        }
        Ok(0)
    }

    fn share(&mut self, group: Target, target: Target) -> u64 {
        let shared = self.words.get(&group).cloned().unwrap_or_default();
        let count = shared.len() as u64;
        self.words.entry(target).or_default().extend(shared);
        count
    }

    pub fn word(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.words.get(&(id, member))?.get(&decoration).copied()
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.word(id, None, decoration).is_some()
    }

    pub fn name(&self, id: Id, member: Option<u32>) -> Option<String> {
        self.names.get(&(id, member)).filter(|name| !name.is_empty()).cloned()
    }
}
