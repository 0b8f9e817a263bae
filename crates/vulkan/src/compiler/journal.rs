//! What a title has needed, in a form from which the next run can make it all again.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use setebos_shader::Key;

use super::shaders::{Origin, Variant};
use super::{Compiler, Effort, Fixed, Graphics};

/// The most recipes that are kept.
const MAX_RECIPES: usize = 1 << 18;

/// The number of an origin, and a key.
type Translation = (usize, Key);

#[derive(Clone, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(super) enum Recipe {
    Analysis(usize),
    Helper(Vec<u32>),
    Compute(Translation),
    Graphics(Translation, Option<Translation>, Fixed),
}

/// What is stored.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Contents {
    pub origins: Vec<Arc<Origin>>,
    /// In the order in which they were first needed.
    pub recipes: Vec<Recipe>,
}

#[derive(Default)]
pub(super) struct Journal {
    pub contents: Contents,
    numbers: FxHashMap<Arc<Origin>, usize>,
    known: FxHashSet<Recipe>,
}

impl Journal {
    pub fn new(contents: Contents) -> Self {
        let numbers = contents.origins.iter().cloned().zip(0..).collect();
        Self { numbers, known: contents.recipes.iter().cloned().collect(), contents }
    }

    fn note(&mut self, recipe: Recipe) {
        if self.known.len() < MAX_RECIPES && self.known.insert(recipe.clone()) {
            self.contents.recipes.push(recipe);
        }
    }

    pub fn note_shader(&mut self, origin: &Arc<Origin>) -> usize {
        let next = self.contents.origins.len();
        match self.numbers.entry(Arc::clone(origin)) {
            Entry::Occupied(entry) => return *entry.get(),
            Entry::Vacant(_) if self.known.len() >= MAX_RECIPES => return next,
            Entry::Vacant(entry) => _ = entry.insert(next),
        }
        self.contents.origins.push(Arc::clone(origin));
        self.note(Recipe::Analysis(next));
        next
    }

    fn translation(&mut self, variant: &Variant) -> Translation {
        (self.note_shader(&variant.origin), variant.key.clone())
    }

    pub fn note_helper(&mut self, words: &[u32]) {
        self.note(Recipe::Helper(words.to_vec()));
    }

    pub fn note_compute(&mut self, variant: &Variant) {
        let translation = self.translation(variant);
        self.note(Recipe::Compute(translation));
    }

    pub fn note_graphics(&mut self, Graphics { vertex, pixel, fixed }: &Graphics) {
        let recipe = Recipe::Graphics(self.translation(vertex), pixel.as_ref().map(|it| self.translation(it)), *fixed);
        self.note(recipe);
    }
}

impl Compiler {
    /// Makes what a recipe describes. What fails here is reported if a draw ever needs it.
    pub(super) fn follow(&self, recipe: &Recipe, origins: &[Arc<Origin>]) -> Option<()> {
        let effort = &mut Effort::default();
        let translate = |(number, key): &Translation| {
            let shader = self.restore(origins.get(*number)?)?;
            self.habits.lock().learn_key(shader.program.likely_key(), key);
            self.variant(&mut Effort::default(), &shader, key).ok()
        };
        let made = match recipe {
            Recipe::Analysis(number) => return self.restore(origins.get(*number)?).map(drop),
            Recipe::Helper(words) => self.helper_pipeline(effort, words.clone()),
            Recipe::Compute(translation) => {
                translate(translation).map(|it| self.compute(effort, it.digest, &it.module))?
            }
            Recipe::Graphics(vertex, pixel, fixed) => {
                let pixel = pixel.as_ref().map_or(Some(None), |pixel| translate(pixel).map(Some))?;
                let graphics = Graphics { vertex: translate(vertex)?, pixel, fixed: *fixed };
                self.habits.lock().learn_graphics(&graphics);
                self.optimized(effort, &graphics)
            }
        };
        made.ok().map(drop)
    }
}
