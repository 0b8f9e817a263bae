//! The attribute that declares a system function. Use it through `setebos_abi::export`.

mod expand;
mod options;

use proc_macro::TokenStream;
use syn::{ItemFn, parse_macro_input};

/// Exports a function to the guest under its own name, from the library that the constant `LIBRARY` in scope names.
///
/// A parameter is one of:
/// - an `Argument`, which the guest passes: an integer, float, `word!` type, `Ptr`, `Out`, `Str`, or `VarArgs` last;
/// - `&T` for an `Ambient` type, such as the process, the calling thread or the library's state;
/// - `&mut Frame`, the guest's registers.
///
/// The result is any `Return`, or `!`. A `KernelResult` fails in the dialect of the name that was called: `sce*` and
/// `_sce*` return `0x8002_0000` plus the number, `pthread_*` the number, and all others -1 or null with `errno` set.
///
/// | Option | Meaning |
/// |---|---|
/// | `also = "name"` | Exports it under another name too. May be repeated |
/// | `name = "name"` | Exports it under this name instead, for one that Rust cannot spell |
/// | `nid = "digits"` | Its NID, where its real name is unknown |
/// | `dialect = "sce"`, `"pthread"` or `"posix"` | Overrides the dialect of its first name |
/// | `library = "name"` | Overrides `LIBRARY` |
/// | `partial = "what is missing"` | It is incomplete |
/// | `offline` | It truthfully reports an absent service or device |
/// | `object` | It is data. The function takes only ambient parameters, and returns `KernelResult<GuestAddr>` |
#[proc_macro_attribute]
pub fn export(attributes: TokenStream, item: TokenStream) -> TokenStream {
    let mut options = options::Options::default();
    let parser = syn::meta::parser(|meta| options.parse(&meta));
    parse_macro_input!(attributes with parser);
    let function = parse_macro_input!(item as ItemFn);
    expand::expand(&options, &function).unwrap_or_else(syn::Error::into_compile_error).into()
}
