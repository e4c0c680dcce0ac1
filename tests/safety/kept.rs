//! Failures that a long run found, kept so that every later run tries them.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

fn path() -> PathBuf {
    maas_harness::paths::repository().join("tests/safety/kept.txt")
}

/// The kept cases of one test.
pub fn cases(test: &str) -> Vec<String> {
    let text = fs::read_to_string(path()).unwrap();
    text.lines().filter_map(|line| Some(line.strip_prefix(test)?.trim().to_owned())).collect()
}

/// Keeps a case if the seed was drawn. With the fixed one, the next run meets it again anyway.
pub fn keep(test: &str, case: &str) {
    if maas_harness::setting("MAAS_TEST_SEED").is_some() && !cases(test).iter().any(|it| it == case)
    {
        let mut file = OpenOptions::new().append(true).open(path()).unwrap();
        file.write_all(format!("{test} {case}\n").as_bytes()).unwrap();
    }
}
