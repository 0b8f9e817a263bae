//! Threads. One implementation serves the `scePthread` and the `pthread_` spelling.

mod attributes;
mod life;
mod local;
mod scheduling;
