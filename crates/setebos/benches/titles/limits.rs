//! How soon input past a limit is refused, and how time grows with input.

use std::time::Instant;

use crate::harness::Finished;
use crate::inputs::INPUTS;
use crate::measure::report;

fn milliseconds(run: impl Fn() -> Finished) -> f64 {
    let once = |_| {
        let start = Instant::now();
        run();
        start.elapsed().as_secs_f64() * 1e3
    };
    (0..5).map(once).fold(f64::INFINITY, f64::min)
}

pub fn refusals_and_growth() {
    for input in INPUTS {
        if let Some((size, _)) = input.excessive {
            report(input.name, "ms", milliseconds(input.prepare(size)), "to be refused within", 1000.0);
        }
        if let Some(size) = input.usual {
            let [usual, tenfold] = [size, 10 * size].map(|size| milliseconds(input.prepare(size)));
            report(input.name, "ms", tenfold, "a tenth of the input", usual);
        }
    }
}
