//! The Boehm-Demers-Weiser collector, unchanged, from Debian's source package `libgc`, with its own threaded test.

use std::path::Path;

use anyhow::Result;

use super::fetch;
use crate::{Build, root};

const SETTINGS: &str = "GC_THREADS GC_BUILTIN_ATOMIC ALL_INTERIOR_POINTERS THREAD_LOCAL_ALLOC USE_MMAP USE_MMAP_ANON \
    NO_EXECUTE_PERMISSION GC_NO_DLOPEN NO_HANDLE_FORK NO_GETCONTEXT NO_RETRY_SIGNALS GC_NO_PTHREAD_SIGMASK \
    GC_DISABLE_INCREMENTAL GC_ATOMIC_UNCOLLECTABLE";

fn test(collector: impl FnOnce(Build, &Path) -> Build) -> Result<Build> {
    let sources =
        fetch::debian_source("libgc", "8.2.2", "f30107bcb062e0920a790ffffa56d9512348546859364c23a14be264b38836a0")?;
    let build = Build::title("gctest").source(sources.join("tests/test.c")).include(sources.join("include")).flag("-w");
    Ok(collector(SETTINGS.split(' ').fold(build, Build::define), &sources))
}

/// The test as a title, which stops the world with the console's exceptions.
pub fn title() -> Result<Build> {
    let port = root().join("ports/gc");
    test(|build, _| {
        let build = build.sources([port.join("collector.c"), port.join("port.c")]).include(&port);
        build.flag("-include").flag(port.join("port.h")).define("SIG_SUSPEND=30").define("SIG_THR_RESTART=31")
    })
}

/// The test for a native twin, which uses the host's signals.
pub fn twin() -> Result<Build> {
    test(|build, sources| build.source(sources.join("extra/gc.c")))
}
