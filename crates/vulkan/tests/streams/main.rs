//! Command streams through the command processor and the renderer, with the validation layer on.

mod coherence;
mod machine;
mod queues;
mod surfaces;
