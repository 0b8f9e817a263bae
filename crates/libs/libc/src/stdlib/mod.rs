//! What `stdlib.h` declares, apart from the heap.

mod convert;
mod environment;
mod exit;
mod random;
mod sort;
