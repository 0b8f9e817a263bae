//! The guest's shaders: analysed once for each code and stage, and translated once for each key.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use setebos_abi::GuestAddr;
use setebos_shader::layout::UserData;
use setebos_shader::{Error, Key, Memory, Module, Program, Source, Stage, VertexStage};
use sha2::{Digest as _, Sha256};
use zerocopy::IntoBytes;

use super::memo::Memo;
use super::{Compiler, Effort};

/// Stands for all that the driver is told of a module.
pub(super) type Digest = [u8; 32];

/// A copy of a shader's code.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(super) struct Code {
    /// Where it was found.
    pub entry: u64,
    /// Each stretch, and its distance from the entry.
    pub stretches: Vec<(u64, Vec<u32>)>,
    /// The user data that call targets came from, by index.
    pub calls: Vec<(usize, u32)>,
}

/// All that a shader is made from.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[expect(clippy::large_enum_variant, reason = "nearly all are the large one, and each is behind a pointer")]
pub(super) enum Origin {
    Guest(Stage, Code),
    /// The arguments of [`Program::replay`].
    Replay(VertexStage, u64, u32),
}

pub(crate) struct Shader {
    pub program: Program,
    /// Whether it turns out not to work as a slice.
    pub needs_group: bool,
    pub(super) origin: Arc<Origin>,
    variants: Memo<Key, Result<Arc<Variant>, Error>>,
}

/// A translation.
pub(crate) struct Variant {
    pub module: Module,
    pub(super) digest: Digest,
    pub(super) origin: Arc<Origin>,
    pub(super) key: Key,
}

#[derive(Default)]
pub(super) struct Shaders {
    by_stage: Mutex<FxHashMap<Stage, Vec<Arc<Shader>>>>,
    replays: Memo<(VertexStage, u64, u32), Arc<Shader>>,
}

impl Memory for &Code {
    fn read(&mut self, address: GuestAddr, words: &mut [u32]) -> bool {
        let found = self.stretches.iter().find_map(|(distance, stretch)| {
            let first = address.0.wrapping_sub(self.entry.wrapping_add(*distance)) / 4;
            stretch.get(first as usize..)?.get(..words.len())
        });
        found.map(|found| words.copy_from_slice(found)).is_some()
    }
}

impl Shader {
    fn new(program: Program, origin: Origin) -> Arc<Self> {
        let (needs_group, origin) = (program.needs_group(), Arc::new(origin));
        Arc::new(Self { program, needs_group, origin, variants: Memo::default() })
    }

    fn code(&self) -> Option<&Code> {
        if let Origin::Guest(_, code) = &*self.origin { Some(code) } else { None }
    }

    /// Whether user data leads to the functions that this shader calls.
    #[inline]
    pub fn calls_agree(&self, user_data: &[u32]) -> bool {
        self.code().is_none_or(|code| code.calls.iter().all(|(index, value)| user_data.get(*index) == Some(value)))
    }

    /// Whether memory holds this shader's code.
    pub fn is_at(&self, memory: &mut dyn Memory, entry: GuestAddr) -> bool {
        const LINE: usize = 64;
        let Some(code) = self.code().filter(|code| code.calls.is_empty() || code.entry == entry.0) else {
            return false;
        };
        let mut line = [0; LINE];
        code.stretches.iter().all(|(distance, words)| {
            (0..).step_by(4 * LINE).zip(words.chunks(LINE)).all(|(offset, words)| {
                let line = &mut line[..words.len()];
                memory.read(entry + *distance + offset, line) && line == words
            })
        })
    }
}

pub(super) fn digest(module: &Module) -> Digest {
    let facts = format!("{:?} {:?}", module.interface.tessellator, module.subgroup_size);
    Sha256::new().chain_update(module.words.as_bytes()).chain_update(facts).finalize().into()
}

impl Compiler {
    /// The shader whose code is at a place. Equal code anywhere gives the same one.
    pub fn shader(&self, effort: &mut Effort, source: Source<'_>, stage: &Stage) -> Result<Arc<Shader>, Error> {
        let Source { memory, entry, user_data } = source;
        let known = |all: &FxHashMap<Stage, Vec<Arc<Shader>>>, memory: &mut dyn Memory| {
            all.get(stage)?.iter().find(|it| it.calls_agree(user_data) && it.is_at(memory, entry)).cloned()
        };
        if let Some(shader) = known(&self.shaders.by_stage.lock(), memory) {
            effort.cache_hits += 1;
            return Ok(shader);
        }
        effort.translations += 1;
        let _span = tracing::trace_span!(target: "profile", "analyse").entered();
        let program = Program::new(Source { memory, entry, user_data }, stage)?;
        let mut stretches = Vec::new();
        for range in program.code() {
            let mut words = vec![0; (range.end - range.start) as usize / 4];
            if !memory.read(range.start, &mut words) {
                return Err(Error::Unmapped(range.start));
            }
            stretches.push((range.start - entry, words));
        }
        let used = |(index, _): &(usize, u32)| program.call_user_data() >> index & 1 != 0;
        let calls = user_data.iter().copied().enumerate().take(u64::BITS as usize).filter(used).collect();
        let shader = Shader::new(program, Origin::Guest(stage.clone(), Code { entry: entry.0, stretches, calls }));
        // Another thread may have been quicker.
        let mut all = self.shaders.by_stage.lock();
        Ok(known(&all, memory).unwrap_or_else(|| {
            all.entry(stage.clone()).or_default().push(Arc::clone(&shader));
            shader
        }))
    }

    /// The shader that draws the exports of a primitive shader that ran whole.
    pub fn replay(&self, effort: &mut Effort, stage: &VertexStage, exports: u64, corners: u32) -> Arc<Shader> {
        let counts = [&mut effort.cache_hits, &mut effort.translations];
        self.shaders.replays.get((stage.clone(), exports, corners), counts, || {
            let program = Program::replay(stage.clone(), exports, corners);
            Shader::new(program, Origin::Replay(stage.clone(), exports, corners))
        })
    }

    /// The shader that a copy of code makes.
    pub(super) fn restore(&self, origin: &Origin) -> Option<Arc<Shader>> {
        let effort = &mut Effort::default();
        match origin {
            Origin::Replay(stage, exports, corners) => Some(self.replay(effort, stage, *exports, *corners)),
            Origin::Guest(stage, code) => {
                let mut user_data: UserData = [0; _];
                for &(index, value) in &code.calls {
                    *user_data.get_mut(index)? = value;
                }
                let source = Source { memory: &mut &*code, entry: GuestAddr(code.entry), user_data: &user_data };
                self.shader(effort, source, stage).ok()
            }
        }
    }

    pub fn variant(&self, effort: &mut Effort, shader: &Shader, key: &Key) -> Result<Arc<Variant>, Error> {
        shader.variants.get(key.clone(), [&mut effort.cache_hits, &mut effort.translations], || {
            let _span = tracing::trace_span!(target: "profile", "translate").entered();
            let module = shader.program.translate(key, &self.device.capabilities.shader)?;
            let (digest, origin) = (digest(&module), Arc::clone(&shader.origin));
            Ok(Arc::new(Variant { module, digest, origin, key: key.clone() }))
        })
    }
}
