//! What MAAS's name server answers.

use std::process::Command;

use crate::wait::until;

/// MAAS usually publishes within seconds. If BIND misses a serial, it waits a minute and restarts it.
const SECONDS: u64 = 90;

/// The address of a name server.
pub struct Dig<'a>(pub &'a str);

impl Dig<'_> {
    /// Waits until the answer is exactly these lines, in any order.
    #[track_caller]
    pub fn expect(&self, kind: &str, name: &str, lines: &[&str]) {
        let mut lines = lines.to_vec();
        lines.sort_unstable();
        until(SECONDS, || match self.ask(&["-t", kind, "-q", name]) {
            answer if answer == lines => Ok(()),
            answer => Err(format!("{kind} {name} is {answer:?}, not {lines:?}")),
        });
    }

    /// Waits until `name` is among those of the address.
    #[track_caller]
    pub fn expect_reverse(&self, address: &str, name: &str) {
        until(SECONDS, || match self.ask(&["-x", address]) {
            answer if answer.contains(&format!("{name}.")) => Ok(()),
            answer => Err(format!("{address} has the names {answer:?}, without {name}")),
        });
    }

    /// Waits until the server has this zone.
    #[track_caller]
    pub fn expect_zone(&self, name: &str) {
        until(SECONDS, || match self.ask(&["-t", "SOA", "-q", name]) {
            answer if answer.iter().any(|line| line.starts_with(name)) => Ok(()),
            answer => Err(format!("SOA {name} is {answer:?}")),
        });
    }

    fn ask(&self, question: &[&str]) -> Vec<String> {
        let mut dig = Command::new("dig");
        dig.arg(format!("@{}", self.0)).args(["+short", "+norecurse"]).args(question);
        let output = dig.output().expect("run dig");
        let mut lines: Vec<_> =
            String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect();
        lines.sort_unstable();
        lines
    }
}
