//! How the demos show their steps and checks.

use std::time::Instant;

use maas_harness::lab::Promise;
use maas_harness::{Maas, Run, text};

const WIDTH: usize = 96;

pub fn heading(title: &str) {
    println!("\n== {title}\n");
}

/// Runs the CLI, and prints its warnings, its summary and what it asked of MAAS.
pub fn report(maas: &Maas, run: impl FnOnce() -> Run) -> Result<Run, String> {
    let started = Instant::now();
    let (run, requests) = maas.sandbox().record(run);
    if !run.succeeded() {
        return Err(run.to_string());
    }
    for warning in run.distinct_warnings() {
        let detail = textwrap::indent(&textwrap::fill(&warning.detail, WIDTH), "    ");
        println!("  Warning: {}\n{detail}\n", warning.summary);
    }
    let summary = run.events_of("change_summary").last().map(|event| text(&event["@message"]));
    println!("  {}", summary.unwrap_or_default());
    let writes = requests.iter().filter(|request| request.is_write()).count();
    println!(
        "  {} requests to MAAS, {writes} of them writes, in {:.1} s.",
        requests.len(),
        started.elapsed().as_secs_f32()
    );
    Ok(run)
}

/// A check whose evidence the demo has printed already.
pub fn claim(claim: &'static str, holds: bool) -> Promise {
    Promise { claim, breaches: Vec::from_iter((!holds).then(|| "see above".to_owned())) }
}

/// Prints each promise, and fails unless all were kept.
pub fn check(promises: &[Promise]) -> Result<(), String> {
    for Promise { claim, breaches } in promises {
        println!("  {:6} {claim}", if breaches.is_empty() { "ok" } else { "FAILED" });
        breaches.iter().for_each(|breach| println!("         {breach}"));
    }
    let all_kept = promises.iter().all(|promise| promise.breaches.is_empty());
    all_kept.then_some(()).ok_or_else(|| "a check failed".to_owned())
}
