//! Command streams through the command processor and the renderer, with the validation layer on.

mod assembly;
mod captures;
mod coherence;
mod draws;
mod formats;
mod layouts;
mod machine;
mod queues;
mod scene;
mod speed;
mod stages;
mod surfaces;
