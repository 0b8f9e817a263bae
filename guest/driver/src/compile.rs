//! Compiles sources to objects, in parallel, skipping those that are up to date.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use anyhow::{Context, Result};

use crate::tool;

/// One run of the compiler.
#[derive(Hash)]
pub struct Unit<'a> {
    pub source: &'a Path,
    pub flags: &'a [OsString],
}

impl Unit<'_> {
    /// The name covers the flags, so a change of flags makes a new object.
    fn object(&self, folder: &Path) -> PathBuf {
        let mut hash = DefaultHasher::new();
        self.hash(&mut hash);
        let stem = self.source.file_stem().unwrap_or_default().to_string_lossy();
        folder.join(format!("{stem}-{:016x}.o", hash.finish()))
    }

    fn compile(&self, folder: &Path) -> Result<()> {
        let object = self.object(folder);
        let inputs = object.with_extension("d");
        if !is_current(&object, &inputs) {
            let mut clang = tool::clang()?;
            clang.args(self.flags).args(["-MD", "-MT", "object", "-MF"]).arg(&inputs);
            tool::run(clang.arg("-c").arg(self.source).arg("-o").arg(&object))
                .with_context(|| format!("cannot compile {}", self.source.display()))?;
        }
        Ok(())
    }
}

/// Returns the objects, in order.
pub fn all(units: &[Unit], folder: &Path) -> Result<Vec<PathBuf>> {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::from_fn(|| units.get(next.fetch_add(1, Ordering::Relaxed))).try_for_each(|unit| unit.compile(folder))
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("compiling does not panic"))
    })?;
    Ok(units.iter().map(|unit| unit.object(folder)).collect())
}

/// Whether the object is newer than every file in the Make rule that clang wrote for it.
fn is_current(object: &Path, inputs: &Path) -> bool {
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let (Some(built), Ok(rule)) = (modified(object), fs::read_to_string(inputs)) else { return false };
    // A space within a path is escaped.
    let rule = rule.replace("\\ ", "\0");
    let Some(paths) = rule.strip_prefix("object:") else { return false };
    let mut paths = paths.split_whitespace().filter(|&word| word != "\\");
    paths.all(|path| modified(path.replace('\0', " ").as_ref()).is_some_and(|changed| changed < built))
}
