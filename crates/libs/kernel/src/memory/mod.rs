//! Memory.

mod direct;
mod map;
mod pool;
mod posix;
mod query;
