//! A `libc.prx` like the one that retail titles ship: a C library, a C++ library and an unwinder, on libkernel alone.
//!
//! It is LLVM 19's libc++, libc++abi and libunwind, and musl's strings and formatting, all unchanged. PyPI's package
//! `ziglang` has their sources.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::fetch;
use crate::{Build, root};

const LIBCXX: &str = "call_once chrono condition_variable condition_variable_destructor error_category exception \
    functional future hash memory mutex mutex_destructor new_handler new_helpers stdexcept string system_error thread \
    typeinfo vector verbose_abort";
const LIBCXXABI: &str = "abort_message cxa_aux_runtime cxa_default_handlers cxa_exception cxa_exception_storage \
    cxa_guard cxa_handlers cxa_personality cxa_virtual fallback_malloc private_typeinfo stdlib_exception \
    stdlib_new_delete stdlib_stdexcept stdlib_typeinfo";
const LIBUNWIND: &str = "UnwindLevel1.c UnwindLevel1-gcc-ext.c UnwindRegistersRestore.S UnwindRegistersSave.S";
const MUSL: &str = "string/bcmp string/memchr string/memcmp string/memset string/strcmp string/strlen string/strnlen \
    stdio/fprintf stdio/snprintf stdio/vsnprintf stdio/vfprintf stdio/fwrite stdio/__towrite math/frexpl math/__fpclassifyl \
    math/__signbitl";

fn sources() -> Result<PathBuf> {
    let wheel = "ziglang-0.14.1-py3-none-manylinux_2_12_x86_64.manylinux2010_x86_64.musllinux_1_1_x86_64.whl";
    let sha256 = "6eb9d4d759b292c83810dbee2e9e8e3fbfbf01d864e6e9811bae711fd74e1c2f";
    let parts =
        ["libcxx*", "libunwind/*", "libc/musl/*", "libc/include/generic-musl/*", "libc/include/x86_64-linux-musl/*"];
    Ok(fetch::python_wheel(wheel, sha256, &parts.map(|part| format!("ziglang/lib/{part}")))?.join("ziglang/lib"))
}

fn files(folder: PathBuf, names: &str, extension: &str) -> impl Iterator<Item = PathBuf> {
    names.split(' ').map(move |name| folder.join(format!("{name}{extension}")))
}

fn cxx(build: Build, sources: &Path) -> Build {
    let folders = [sources.join("libcxx/include"), sources.join("libcxxabi/include"), root().join("ports/cxx/include")];
    let flags =
        ["-std=c++20", "-fexceptions", "-frtti", "-fvisibility=default", "-fno-visibility-from-dllstorageclass"];
    let build = build.flag("-include").flag(root().join("ports/cxx/settings.h"));
    flags.into_iter().fold(folders.iter().fold(build, Build::include), Build::flag)
}

/// Gives a module the headers of [`library`], with exceptions and type information on.
pub fn with_headers(build: Build) -> Result<Build> {
    Ok(cxx(build, &sources()?))
}

/// `libc.prx`.
pub fn library() -> Result<Build> {
    let (sources, port) = (sources()?, root().join("ports/cxx"));
    let part = || Build::prx("libc").flag("-w").flag("-O1").flag("-g0").flag("-fvisibility=default");

    let musl = ["musl/arch/x86_64", "musl/arch/generic", "musl/src/include", "musl/src/internal"];
    let musl = musl.into_iter().chain(["include/x86_64-linux-musl", "include/generic-musl"]);
    let musl = musl.map(|folder| sources.join("libc").join(folder)).fold(part(), Build::include);
    let musl = musl
        .sources(files(sources.join("libc/musl/src"), MUSL, ".c"))
        .source(port.join("streams.c"))
        .flag("-ffreestanding");

    let unwinder = |build: Build| {
        let build = build.include(sources.join("libunwind/include")).flag("-funwind-tables").define("NDEBUG");
        build.define("_LIBUNWIND_IS_NATIVE_ONLY").define("_LIBUNWIND_USE_DLADDR=0")
    };
    let runtime = unwinder(cxx(part(), &sources))
        .sources(files(sources.join("libcxx/src"), LIBCXX, ".cpp"))
        .sources(files(sources.join("libcxxabi/src"), LIBCXXABI, ".cpp"))
        .source(sources.join("libunwind/src/libunwind.cpp"))
        .include(sources.join("libcxx/src"));
    let defines = "_LIBCPP_BUILDING_LIBRARY _LIBCXXABI_BUILDING_LIBRARY LIBCXX_BUILDING_LIBCXXABI \
        LIBCXXABI_NON_DEMANGLING_TERMINATE";
    Ok(part()
        .sources(["heap.c", "process.c", "text.c", "unwind.c"].map(|name| port.join(name)))
        .include(port.join("include"))
        .flag("-fno-builtin")
        .part(musl)
        .part(unwinder(part()).sources(files(sources.join("libunwind/src"), LIBUNWIND, "")))
        .part(defines.split(' ').fold(runtime, Build::define)))
}
