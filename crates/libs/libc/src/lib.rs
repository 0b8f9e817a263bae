//! `libSceLibcInternal`: the C library, for homebrew and for modules that do not bring their own.
//!
//! The ABI is FreeBSD 11's with a two-byte `wchar_t`, plus the entry points that the console's own headers call. There
//! is one locale, `"C"`, in which multibyte strings are UTF-8. Whatever the guest can point at lies in guest memory,
//! and is reached through checked pointers, so a title that corrupts its heap corrupts nothing of ours.

mod builtins;
mod ctype;
mod cxx;
mod dirent;
mod error;
mod format;
mod heap;
mod locale;
mod math;
mod number;
mod os;
mod scan;
mod setjmp;
mod statics;
mod stdio;
mod stdlib;
mod string;
mod system;
mod time;

const LIBRARY: &str = "libSceLibcInternal";
