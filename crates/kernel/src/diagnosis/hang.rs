//! Notices a title that has hung, and says who waits for whom.

use std::collections::BTreeMap;
use std::time::Duration;

use super::report;
use crate::sync::Mutex;
use crate::thread::ThreadId;
use crate::{Process, Thread, Wait};

/// A wait that is seen twice this far apart counts as stuck.
const INTERVAL: Duration = Duration::from_secs(3);

/// Waits until the GPU has done all that it can. A process that has one is [provided](Process::provide) with this.
pub struct AwaitGpu(pub fn());

/// Logs a report when every thread is stuck, or when some are stuck on each other's mutexes. The title is left to run,
/// since the player may yet wake it.
pub(crate) fn watch_for_hangs(process: &'static Process) -> std::io::Result<()> {
    let watch = move || {
        let (mut earlier, mut reported, mut gpu_is_done) = (BTreeMap::new(), false, false);
        while process.wait(INTERVAL).is_none() {
            let threads = process.threads().running();
            let waits = threads.iter().filter_map(|thread| Some((thread.id(), thread.waiting()?)));
            let now: BTreeMap<_, _> = waits.filter(|(_, (wait, _))| wait.deadline.is_none()).collect();
            let stuck =
                |id: &ThreadId| now.get(id).filter(|(_, serial)| earlier.get(id) == Some(serial)).map(|it| &it.0);
            let in_cycle = |&id: &ThreadId| {
                let holders = std::iter::successors(Some(id), |id| holder(process, stuck(id)?));
                holders.skip(1).take(now.len()).any(|holder| holder == id)
            };
            let all_stuck = threads.iter().all(|thread| stuck(&thread.id()).is_some());
            // A frame may take long to compile. Once it is drawn, the title gets one more interval to hear of that.
            let awaited_gpu = process.provided().filter(|_| all_stuck && !gpu_is_done).map(|AwaitGpu(wait)| wait());
            gpu_is_done = all_stuck;
            let hung = all_stuck && awaited_gpu.is_none() || now.keys().any(in_cycle);
            if hung && !reported && !process.debugger().is_attached() {
                process
                    .warn("hang", format_args!("the title seems to have hung\n{}", process.thread_report().trim_end()));
            }
            reported = hung;
            earlier = now.into_iter().map(|(id, (_, serial))| (id, serial)).collect();
        }
    };
    std::thread::Builder::new().name("hang watch".into()).spawn(watch).map(drop)
}

fn holder(process: &Process, wait: &Wait) -> Option<ThreadId> {
    Mutex::owner_in(process.memory().peek_value(wait.address.filter(|_| wait.owned)?).ok()?)
}

impl Process {
    /// What each thread is doing, with its last system calls.
    pub fn thread_report(&self) -> String {
        let mut text = String::new();
        for thread in self.threads().running() {
            let history = thread.context().history();
            let last = history[history.len().saturating_sub(4)..].iter().copied().map(report::call);
            let mut lines: Vec<_> = last.collect();
            if lines.is_empty() {
                lines.push("(no system calls)".into());
            }
            report::section(&mut text, &format!("{thread} {}", self.activity(&thread)), lines);
        }
        text
    }

    fn activity(&self, thread: &Thread) -> String {
        let Some((wait, _)) = thread.waiting() else { return "is running".into() };
        match holder(self, &wait).map(|id| (id, self.threads().with_id(id))) {
            Some((_, Some(holder))) if !holder.has_ended() => format!("waits for {wait}, which {holder} holds"),
            Some((id, _)) => format!("waits for {wait}, which thread {} held when it ended", id.0),
            None => format!("waits for {wait}"),
        }
    }
}
