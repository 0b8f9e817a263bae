//! The system libraries for JSON and fonts.

mod font;
mod json;
