//! Scopes, storage classes and semantics.

use rspirv::spirv::{self, MemorySemantics};

/// A scope. There is one queue on one device, so every scope beyond the workgroup is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

impl Scope {
    pub fn from_word(word: u32) -> Option<Self> {
        Some(match spirv::Scope::from_u32(word)? {
            spirv::Scope::Invocation | spirv::Scope::ShaderCallKHR => Self::Invocation,
            spirv::Scope::Subgroup => Self::Subgroup,
            spirv::Scope::Workgroup => Self::Workgroup,
            _ => Self::Device,
        })
    }

    /// This scope and those within it that hold several invocations, the widest first.
    pub fn and_within(self) -> impl Iterator<Item = Self> {
        [Self::Device, Self::Workgroup, Self::Subgroup].into_iter().filter(move |&scope| scope <= self)
    }

    /// Its index among the three that hold several invocations.
    pub fn level(self) -> usize {
        (self as usize).saturating_sub(1)
    }
}

/// The storage classes that semantics tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Buffer,
    Workgroup,
    Image,
    Output,
}

impl Class {
    pub const ALL: [Self; 4] = [Self::Buffer, Self::Workgroup, Self::Image, Self::Output];

    fn flag(self) -> MemorySemantics {
        match self {
            Self::Buffer => MemorySemantics::UNIFORM_MEMORY,
            Self::Workgroup => MemorySemantics::WORKGROUP_MEMORY,
            Self::Image => MemorySemantics::IMAGE_MEMORY,
            Self::Output => MemorySemantics::OUTPUT_MEMORY,
        }
    }
}

/// How an access takes part in the memory model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Order {
    pub class: Class,
    /// Where a write is made available, or a read visible, by the access itself.
    pub scope: Scope,
    pub private: bool,
    pub atomic: bool,
}

impl Order {
    pub const PRIVATE: Self = Self { class: Class::Buffer, scope: Scope::Invocation, private: true, atomic: false };
}

/// The memory scope and semantics of a barrier or an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Semantics {
    pub scope: Scope,
    pub flags: MemorySemantics,
}

impl Semantics {
    pub const NONE: Self = Self { scope: Scope::Invocation, flags: MemorySemantics::empty() };
    const BOTH: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

    pub fn new(scope: Scope, flags: u32) -> Self {
        Self { scope, flags: MemorySemantics::from_bits_retain(flags) }
    }

    /// In GLSL's model, every barrier orders the outputs that a workgroup shares.
    pub fn with_outputs(self) -> Self {
        Self { scope: self.scope.max(Scope::Workgroup), flags: self.flags | Self::BOTH | Class::Output.flag() }
    }

    /// An acquire of every class.
    pub fn acquire_all(scope: Scope) -> Self {
        Self { scope, flags: Class::ALL.into_iter().fold(MemorySemantics::ACQUIRE, |all, class| all | class.flag()) }
    }

    fn classes(self, direction: MemorySemantics) -> impl Iterator<Item = Class> {
        let applies = self.flags.intersects(direction | Self::BOTH);
        Class::ALL.into_iter().filter(move |class| applies && self.flags.contains(class.flag()))
    }

    pub fn released(self) -> impl Iterator<Item = Class> {
        self.classes(MemorySemantics::RELEASE)
    }

    pub fn acquired(self) -> impl Iterator<Item = Class> {
        self.classes(MemorySemantics::ACQUIRE)
    }
}
