//! Waits for what MAAS and its guests do in their own time.

use std::fmt::Debug;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Repeats `attempt` until it succeeds, and fails the test with its last error.
#[track_caller]
pub fn until<T, E: Debug>(seconds: u64, mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(error) if Instant::now() > deadline => panic!("after {seconds} s: {error:?}"),
            Err(_) => sleep(Duration::from_secs(2)),
        }
    }
}

/// Runs one stage and says how long it took, since a test can be silent for many minutes.
pub fn stage<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    eprintln!("{name}: {} s", start.elapsed().as_secs());
    result
}
