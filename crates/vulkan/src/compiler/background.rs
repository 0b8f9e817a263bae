//! Has the pool make what draws will need, and keeps it for the next run.

use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use setebos_abi::GuestAddr;
use setebos_gpu::Forecast;
use setebos_memory::AddressSpace;
use setebos_shader::{Key, Stage};
use zerocopy::IntoBytes;

use super::disk::CacheFile;
use super::journal::{Contents, Journal};
use super::pool::{Pool, Priority};
use super::shaders::Code;
use super::{Compiler, Effort, Graphics, Pipeline, PromisedPipeline, Shader};
use crate::recorder::Recorder;
use crate::{Options, Progress, Result};

/// How many shaders may be compiled on a guess and not yet used. Titles create many that they never draw with.
const MAX_EXPECTED: usize = 4096;
const MAX_CODE_BYTES: u32 = 1 << 20;
/// How often the file is brought up to date, so that a run that is killed loses little.
const SAVE_INTERVAL: Duration = Duration::from_secs(30);

/// The file, and how many recipes and compiles there had been when it was written.
type Store = Mutex<(CacheFile, (usize, u64))>;

pub(crate) struct Background {
    pool: Pool,
    compiler: Arc<Compiler>,
    /// The shaders that have been announced, and not yet used.
    expected: FxHashMap<GuestAddr, Arc<(Stage, Code)>>,
    /// The pipelines that are to be optimised, and their linked forms.
    linked: Vec<(Graphics, PromisedPipeline)>,
    store: Option<Arc<Store>>,
    saved_at: Instant,
}

impl Compiler {
    fn progress(&self) -> (usize, u64) {
        (self.journal.lock().contents.recipes.len(), self.compiled.load(Ordering::Relaxed))
    }

    fn save(&self, store: &Store) {
        let ((file, saved), progress) = (&mut *store.lock(), self.progress());
        if std::mem::replace(saved, progress) == progress {
            return;
        }
        let _span = tracing::trace_span!(target: "profile", "save caches").entered();
        let contents = self.journal.lock().contents.clone();
        let journal = postcard::to_stdvec(&contents).map_err(std::io::Error::other);
        if let Err(error) = journal.and_then(|journal| file.write([&journal, &self.device.pipeline_cache_data()])) {
            tracing::warn!("the next run will compile again, since {} cannot be written: {error}", file.path.display());
        }
    }
}

impl Background {
    /// Makes all that earlier runs needed, before it returns.
    pub fn start(compiler: &Arc<Compiler>, options: &Options) -> Self {
        let ((pool, expected, linked), compiler) = (Default::default(), Arc::clone(compiler));
        let mut background = Self { pool, compiler, expected, linked, store: None, saved_at: Instant::now() };
        if let Some(path) = &options.cache {
            let [device, driver] = &background.compiler.device.capabilities.identity;
            let file = CacheFile::new(path.clone(), device, driver);
            let [journal, driver] = file.read();
            driver.iter().for_each(|bytes| background.compiler.device.merge_pipeline_cache(bytes));
            let contents = journal.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
            background.warm(contents, options.progress.as_ref());
            let saved = if driver.is_some() { background.compiler.progress() } else { Default::default() };
            background.store = Some(Arc::new(Mutex::new((file, saved))));
        }
        background
    }

    fn warm(&mut self, contents: Contents, progress: Option<&Progress>) {
        let _span = tracing::trace_span!(target: "profile", "warm caches").entered();
        *self.compiler.journal.lock() = Journal::new(contents.clone());
        let (total, contents, (done, finished)) = (contents.recipes.len(), Arc::new(contents), mpsc::channel());
        for number in 0..total {
            let (compiler, contents, done) = (Arc::clone(&self.compiler), Arc::clone(&contents), done.clone());
            self.pool.spawn(Priority::Later, move || {
                _ = done.send(compiler.follow(&contents.recipes[number], &contents.origins));
            });
        }
        drop(done);
        let goes_on = |count: usize| progress.is_none_or(|Progress(report)| report(count, total));
        if !(1..).zip(finished).all(|(count, _)| goes_on(count)) {
            goes_on(total);
        }
    }

    /// Starts to compile a shader that the title has created or linked.
    pub fn expect(&mut self, space: &AddressSpace, forecast: &Forecast) {
        let has_room = self.expected.len() < MAX_EXPECTED && forecast.code_bytes <= MAX_CODE_BYTES;
        let Some((entry, stage)) = has_room.then(|| forecast.stage()).flatten() else { return };
        let mut words = vec![0_u32; forecast.code_bytes as usize / 4];
        if space.peek(entry, words.as_mut_bytes()).is_ok() {
            let code = Code { entry: entry.0, stretches: vec![(0, words)], calls: Vec::new() };
            let shader = Arc::new((stage.without_idle_scratch(), code));
            self.expected.insert(entry, Arc::clone(&shader));
            self.anticipate(shader);
        }
    }

    fn anticipate(&mut self, shader: Arc<(Stage, Code)>) {
        let compiler = Arc::clone(&self.compiler);
        self.pool.spawn(Priority::Soon, move || _ = compiler.anticipate(&shader.0, &shader.1));
    }

    /// Guesses again for the shaders that are still to be used, if there is more to go by.
    fn reconsider(&mut self) {
        if std::mem::take(&mut self.compiler.habits.lock().has_news) {
            self.pool.cancel(Priority::Soon);
            let mut shaders: Vec<_> = self.expected.values().cloned().collect();
            shaders.sort_unstable_by_key(|shader| shader.1.entry);
            shaders.into_iter().for_each(|shader| self.anticipate(shader));
        }
    }

    /// A draw or dispatch has used the shader at an address.
    pub fn note_shader(&mut self, entry: GuestAddr, shader: &Shader) {
        self.expected.remove(&entry);
        self.compiler.journal.lock().note_shader(&shader.origin);
    }

    /// It has used it with a key.
    pub fn note_key(&mut self, shader: &Shader, key: &Key) {
        self.compiler.habits.lock().learn_key(shader.program.likely_key(), key);
        self.reconsider();
    }

    /// A draw has needed a pipeline.
    pub fn note_graphics(&mut self, graphics: &Graphics) {
        self.compiler.journal.lock().note_graphics(graphics);
        self.compiler.habits.lock().learn_graphics(graphics);
        self.reconsider();
    }

    /// Has the pool make a pipeline at once, and the recorder wait for it.
    pub fn order(
        &mut self,
        recorder: &mut Recorder,
        make: impl Fn(&Compiler) -> Result<Pipeline> + Clone + Send + 'static,
    ) -> PromisedPipeline {
        let (promise, compiler) = (PromisedPipeline::default(), Arc::clone(&self.compiler));
        let kept = Arc::clone(&promise);
        let fulfil = move || kept.get_or_init(|| make(&compiler)).clone().map(drop);
        let early = fulfil.clone();
        self.pool.spawn(Priority::Now, move || drop(early()));
        recorder.await_pipeline(fulfil);
        promise
    }

    /// Has a pipeline optimised, after this frame and its linked form, with which that would compete.
    pub fn optimize(&mut self, graphics: Graphics, linked: PromisedPipeline) {
        self.linked.push((graphics, linked));
    }

    pub fn end_frame(&mut self) {
        for (graphics, _) in self.linked.extract_if(.., |(_, linked)| linked.get().is_some()) {
            let compiler = Arc::clone(&self.compiler);
            // If this fails, the linked pipeline stays.
            self.pool.spawn(Priority::Later, move || drop(compiler.optimized(&mut Effort::default(), &graphics)));
        }
        if let Some(store) = self.store.clone().filter(|_| self.saved_at.elapsed() > SAVE_INTERVAL) {
            let compiler = Arc::clone(&self.compiler);
            self.saved_at = Instant::now();
            self.pool.spawn(Priority::Later, move || compiler.save(&store));
        }
    }

    pub fn save(&self) {
        self.store.iter().for_each(|store| self.compiler.save(store));
    }
}
