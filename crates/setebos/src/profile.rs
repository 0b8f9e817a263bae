//! `--profile`: a trace in Chrome's JSON format, which Perfetto opens.
//!
//! A span with the target `profile` becomes a slice of its thread. An event with a `track` and a `value` becomes a
//! point of that counter.

use std::cell::Cell;
use std::fmt::Debug;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde_json::{Value, json};
use tracing::field::{Field, Visit};
use tracing::span::Id;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

pub const TARGET: &str = "profile";

struct Trace {
    file: BufWriter<File>,
    started: Instant,
    written: io::Result<()>,
}

static TRACE: Mutex<Option<Trace>> = Mutex::new(None);

fn trace() -> MutexGuard<'static, Option<Trace>> {
    TRACE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn start(path: &Path) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
    write!(file, "[{}", json!({ "ph": "M", "pid": 1, "name": "process_name", "args": { "name": "Setebos" } }))?;
    *trace() = Some(Trace { file, started: Instant::now(), written: Ok(()) });
    Ok(())
}

pub fn finish() -> io::Result<()> {
    let Some(Trace { mut file, written, .. }) = trace().take() else { return Ok(()) };
    written.and_then(|()| file.write_all(b"]\n")).and_then(|()| file.flush())
}

fn write(phase: char, name: &str, arguments: Value) {
    static THREADS: AtomicU32 = AtomicU32::new(1);
    thread_local!(static NUMBER: Cell<u32> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(THREADS.fetch_add(1, Ordering::Relaxed));
        write('M', "thread_name", json!({ "name": std::thread::current().name().unwrap_or("helper") }));
    }
    if let Some(Trace { file, started, written: written @ Ok(()) }) = &mut *trace() {
        let (name, thread, time) = (Value::from(name), NUMBER.get(), started.elapsed().as_micros());
        *written = write!(
            file,
            ",\n{{\"ph\":\"{phase}\",\"name\":{name},\"pid\":1,\"tid\":{thread},\"ts\":{time},\"args\":{arguments}}}"
        );
    }
}

#[derive(Default)]
struct Point {
    track: String,
    value: u64,
}

impl Visit for Point {
    fn record_u64(&mut self, _: &Field, value: u64) {
        self.value = value;
    }

    fn record_str(&mut self, _: &Field, track: &str) {
        track.clone_into(&mut self.track);
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}

pub struct Writer;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Writer {
    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        context.metadata(id).inspect(|span| write('B', span.name(), json!({})));
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        context.metadata(id).inspect(|span| write('E', span.name(), json!({})));
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut point = Point::default();
        event.record(&mut point);
        write('C', &point.track, json!({ "value": point.value }));
    }
}
