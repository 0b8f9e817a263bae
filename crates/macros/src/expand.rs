//! Writes the table rows, and the code that takes a call from a `Frame`, for one function.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{FnArg, ItemFn, LitStr, ReturnType, Type};

use crate::options::Options;

/// A function's parameters, sorted by where their values come from.
#[derive(Default)]
struct Parameters {
    /// Statements that take the guest's arguments.
    taken: Vec<TokenStream>,
    /// The arguments of the Rust call.
    passed: Vec<TokenStream>,
    /// A `Parameter` for each argument of the guest.
    rows: Vec<TokenStream>,
}

pub fn expand(options: &Options, function: &ItemFn) -> syn::Result<TokenStream> {
    let ident = &function.sig.ident;
    let Parameters { taken, passed, rows } = parameters(function)?;
    let library = options.library.as_ref().map_or(quote!(LIBRARY), ToTokens::to_token_stream);
    let kind = match &options.partial {
        Some(missing) => quote!(Partial(#missing)),
        None if options.offline => quote!(Offline),
        None => quote!(Full),
    };
    let result = match &function.sig.output {
        ReturnType::Type(_, result) if matches!(**result, Type::Never(_)) => None,
        ReturnType::Type(_, result) => Some(result.to_token_stream()),
        ReturnType::Default => Some(quote!(())),
    };
    let returns_float = result.as_ref().map_or(quote!(false), |result| quote!(<#result as __abi::Return>::FLOATS));

    let first = options.name.as_ref().map_or_else(|| ident.unraw().to_string(), LitStr::value);
    let names = std::iter::once(first).chain(options.also.iter().map(LitStr::value));
    let exports = names.enumerate().map(|(index, name)| {
        let dialect = dialect(&name, options.dialect.as_ref().filter(|_| index == 0))?;
        let nid = options.nid.as_ref().filter(|_| index == 0).map_or(quote!(None), |digits| {
            quote!(match __abi::Nid::from_digits(#digits.as_bytes()) {
                Ok(nid) => Some(nid),
                Err(_) => panic!("a NID is eleven base64 digits"),
            })
        });
        let call = quote!(#ident(#(#passed),*));
        let body = if options.object {
            quote!(Object(|| #call))
        } else {
            let finish = match result {
                Some(_) => quote!({ let __result = #call; __abi::Return::put(__result, __frame, __DIALECT) }),
                None => call,
            };
            quote!(Function(|__frame| {
                const __DIALECT: __abi::Dialect = __abi::Dialect::#dialect;
                let mut __arguments = __abi::Arguments::of(__frame);
                #(#taken)*
                #finish
            }))
        };
        Ok(quote! {
            const _: () = {
                use ::setebos_abi as __abi;
                #[__abi::linkme::distributed_slice(__abi::EXPORTS)]
                #[linkme(crate = __abi::linkme)]
                static EXPORT: __abi::Export = __abi::Export {
                    name: #name,
                    given_nid: #nid,
                    library: #library,
                    kind: __abi::Kind::#kind,
                    parameters: &[#(#rows),*],
                    returns_float: #returns_float,
                    body: __abi::Body::#body,
                };
            };
        })
    });
    let exports = exports.collect::<syn::Result<Vec<_>>>()?;
    Ok(quote! {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        #function
        #(#exports)*
    })
}

fn parameters(function: &ItemFn) -> syn::Result<Parameters> {
    let mut parameters = Parameters::default();
    for (index, input) in function.sig.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else {
            return Err(syn::Error::new_spanned(input, "a system function is a free function"));
        };
        match &*input.ty {
            Type::Reference(reference) if reference.mutability.is_some() => parameters.passed.push(quote!(__frame)),
            Type::Reference(reference) => {
                let ambient = &reference.elem;
                parameters.passed.push(quote!(<#ambient as __abi::Ambient>::get()));
            }
            argument => {
                let local = format_ident!("__argument{index}");
                let name = input.pat.to_token_stream().to_string();
                let name = name.trim_start_matches("mut ").trim_start_matches('_');
                parameters.taken.push(quote! {
                    let #local = match <#argument as __abi::Argument>::take(&mut __arguments) {
                        Ok(value) => value,
                        Err(bad) => return __abi::Failure::report(bad, __DIALECT, 0),
                    };
                });
                parameters.passed.push(quote!(#local));
                parameters.rows.push(quote! {
                    __abi::Parameter { name: #name, class: <#argument as __abi::Argument>::CLASS }
                });
            }
        }
    }
    Ok(parameters)
}

fn dialect(name: &str, given: Option<&LitStr>) -> syn::Result<TokenStream> {
    let name = name.trim_start_matches('_');
    match given.map(|given| (given, given.value())) {
        None if name.starts_with("sce") => Ok(quote!(Sce)),
        None if name.starts_with("pthread_") => Ok(quote!(Pthread)),
        None => Ok(quote!(Posix)),
        Some((given, text)) => match text.as_str() {
            "sce" => Ok(quote!(Sce)),
            "pthread" => Ok(quote!(Pthread)),
            "posix" => Ok(quote!(Posix)),
            _ => Err(syn::Error::new_spanned(given, "expected sce, pthread or posix")),
        },
    }
}
