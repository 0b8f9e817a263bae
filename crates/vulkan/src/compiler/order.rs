//! Pipelines that are bound before they exist.
//!
//! The command thread never waits for the driver's compiler. It orders the pipeline from the pool and goes on, so the
//! new pipelines of a frame are compiled side by side. The recorder's thread waits where the first draw needs it.

use ash::vk;

use super::PromisedPipeline;

/// A pipeline as a command names it.
#[derive(Clone)]
pub(crate) enum Bindable {
    Ready(vk::Pipeline),
    /// The recorder has been told to [wait](crate::recorder::Recorder::await_pipeline) for it.
    Ordered(PromisedPipeline),
}

impl Bindable {
    /// Null until an ordered one has been made. No command is recorded before that, or after a failure.
    #[inline]
    pub fn handle(&self) -> vk::Pipeline {
        match self {
            Self::Ready(pipeline) => *pipeline,
            Self::Ordered(promise) => promise.get().into_iter().flatten().map(|it| ***it).next().unwrap_or_default(),
        }
    }

    /// Becomes ready if it can.
    #[inline]
    pub fn settle(&mut self) {
        if matches!(self, Self::Ordered(promise) if promise.get().is_some_and(Result::is_ok)) {
            *self = Self::Ready(self.handle());
        }
    }
}
