//! Prints how many tests `make test` runs at once. Most spend much of their time waiting for a poll
//! or a timeout, so three share each core. nextest has no setting for a multiple of the cores, and
//! `getconf` counts cores that a container may not use.

fn main() {
    println!("{}", 3 * std::thread::available_parallelism().map_or(1, usize::from));
}
