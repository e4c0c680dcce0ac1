//! Disturbs an apply at each of its writes in turn, applies again, and looks for any harm.
//!
//! Without `MAAS_SWEEP` it runs a seeded sample and the kept cases. With it, it runs every case that the setting's
//! words allow: `all`, or scenarios, faults, versions and write numbers, as in `edit kill 3.4 7 8`.
//! `7-` means from the seventh write on.

mod rig;
mod scenarios;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Mutex;

use self::rig::{Fault, Rig, Verdict};
use self::scenarios::Scenario;
use crate::{VERSIONS, kept};

const FAULTS: [Fault; 5] =
    [Fault::Lost, Fault::Interrupt, Fault::Kill, Fault::Runner, Fault::Random];
const SWEPT_VERSIONS: [&str; 3] = ["3.7", "3.4", "3.8"];
const RANDOM_SEEDS: usize = 5;
const SEEDS_UNTIL_ONE_STRIKES: usize = 25;

/// The cases that share one sandbox.
struct Job {
    scenario: Scenario,
    version: &'static str,
    faults: Vec<Fault>,
    numbers: Numbers,
}

#[derive(Clone)]
enum Numbers {
    From(usize),
    These(Vec<usize>),
    /// This one, or the nearest that strikes.
    Near(usize),
    /// One for each fault, drawn from this seed.
    Drawn(u64),
}

#[derive(Default)]
struct Report {
    /// Cases in which the fault struck.
    counts: BTreeMap<(Scenario, &'static str), BTreeMap<Fault, usize>>,
    failures: Vec<String>,
}

fn word(item: &impl Debug) -> String {
    format!("{item:?}").to_lowercase().replace('"', "")
}

/// Those of `all` that `words` name, which are then used up; all of them if none is named.
fn take<T: Debug + Copy>(words: &mut Vec<&str>, all: &[T]) -> Vec<T> {
    let named: Vec<T> = all.iter().copied().filter(|it| words.contains(&&*word(it))).collect();
    words.retain(|given| all.iter().all(|it| word(it) != *given));
    if named.is_empty() { all.to_vec() } else { named }
}

fn selected(setting: &str) -> Vec<Job> {
    let mut words: Vec<&str> = setting.split_whitespace().filter(|word| *word != "all").collect();
    let (scenarios, versions) =
        (take(&mut words, &Scenario::ALL), take(&mut words, &SWEPT_VERSIONS));
    let faults = take(&mut words, &FAULTS);
    let number = |word: &str| match word.parse() {
        Ok(number @ 1..) => number,
        _ => panic!("MAAS_SWEEP: {word:?} is no scenario, fault, version or write number"),
    };
    let numbers = match words[..] {
        [] => Numbers::From(1),
        [first] if first.ends_with('-') => Numbers::From(number(first.trim_end_matches('-'))),
        _ => Numbers::These(words.into_iter().map(number).collect()),
    };
    let mut jobs = Vec::new();
    for scenario in scenarios {
        for &version in &versions {
            let job =
                |&fault| Job { scenario, version, faults: vec![fault], numbers: numbers.clone() };
            jobs.extend(faults.iter().map(job));
        }
    }
    jobs
}

/// Each scenario on one version, with one case of each fault. The lab is costly, and gets a kill.
fn sample() -> Vec<Job> {
    let job = |(index, scenario): (usize, Scenario)| Job {
        scenario,
        version: VERSIONS[index % 2],
        faults: if scenario == Scenario::Lab { vec![Fault::Kill] } else { FAULTS.to_vec() },
        numbers: Numbers::Drawn(maas_harness::seed() + index as u64),
    };
    let again = |case: &String| {
        let number = case.split_whitespace().last().unwrap().parse().unwrap();
        Job { numbers: Numbers::Near(number), ..selected(case).remove(0) }
    };
    let drawn = Scenario::ALL.into_iter().enumerate().map(job);
    drawn.chain(kept::cases("sweep").iter().map(again)).collect()
}

impl Job {
    /// The write numbers to try, or for random faults the seeds.
    fn numbers(&self, fault: Fault, writes: usize) -> Vec<usize> {
        let seed = usize::try_from(maas_harness::seed()).unwrap();
        // If a case misses, an earlier write or another seed is tried.
        let from = |number: usize| match fault {
            Fault::Random => (number..).take(SEEDS_UNTIL_ONE_STRIKES).collect(),
            _ => (1..=number).rev().collect(),
        };
        match (&self.numbers, fault) {
            (Numbers::These(numbers), _) => numbers.clone(),
            (Numbers::From(first), Fault::Random) => from(seed + first - 1),
            // An apply whose resources share fewer windows has more writes than the first had.
            (Numbers::From(first), _) => (*first..=2 * writes).collect(),
            (Numbers::Near(number), _) => from(*number),
            (Numbers::Drawn(seed), _) => {
                from(fastrand::Rng::with_seed(seed * 10 + fault as u64).usize(1..=writes))
            }
        }
    }

    fn run(&self, report: &Mutex<Report>) {
        let maas = self.scenario.maas(self.version);
        let rig = Rig::new(self.scenario, &maas);
        for &fault in &self.faults {
            let enough = match (&self.numbers, fault) {
                (Numbers::Near(_) | Numbers::Drawn(_), _) => 1,
                (Numbers::From(_), Fault::Random) => RANDOM_SEEDS,
                _ => usize::MAX,
            };
            let name = format!("{} {} {}", word(&self.scenario), word(&fault), self.version);
            let mut struck = 0;
            for number in self.numbers(fault, rig.writes) {
                let verdict = rig.run(fault, number);
                let has_struck = verdict.hit.is_some();
                report.lock().unwrap().judge(&format!("{name} {number}"), verdict);
                struck += usize::from(has_struck);
                let is_past_the_end = fault != Fault::Random && number > rig.writes && !has_struck;
                if struck == enough || (is_past_the_end && enough > 1) {
                    break;
                }
            }
            let mut report = report.lock().unwrap();
            let counts = report.counts.entry((self.scenario, self.version)).or_default();
            *counts.entry(fault).or_default() += struck;
            if struck == 0 {
                report.failures.push(format!("make soak SWEEP='{name}'  # it never struck"));
            }
        }
    }
}

impl Report {
    fn judge(&mut self, name: &str, Verdict { hit, breaches, tore_state }: Verdict) {
        let outcome = if hit.is_some() { "ok    " } else { "missed" };
        let mut hit = hit.unwrap_or_default();
        if tore_state {
            hit += " (the state was restored from its backup)";
        }
        if breaches.is_empty() {
            println!("{outcome}  {name}  {hit}");
        } else {
            println!("FAILED  {name}  {hit}\n    {}", breaches.join("\n    "));
            self.failures.push(format!("make soak SWEEP='{name}'"));
            kept::keep("sweep", name);
        }
    }

    fn print(&self) {
        println!(
            "\n| Scenario | MAAS | Lost reply | Ctrl-C | SIGKILL | New runner | Random faults |"
        );
        for ((scenario, version), counts) in &self.counts {
            let cells = FAULTS.map(|fault| counts.get(&fault).unwrap_or(&0).to_string());
            println!("| {} | {version} | {} |", word(scenario), cells.join(" | "));
        }
        let total: usize = self.counts.values().flat_map(BTreeMap::values).sum();
        println!("{total} cases, {} failed", self.failures.len());
    }
}

/// What the scenarios warn of, and what a later run finds after a fault.
const WARNINGS: [&str; 12] = [
    maas_harness::EDIT_WINDOW,
    "Replacing a tainted instance",
    "A machine will be reinstalled",
    "The interface has another link to this subnet",
    "A killed run",
    "This takes over",
    "Recorded without a write",
    "A DNS name may lack an address",
    "Left unfinished",
    "The release did not finish",
    "The machine was released",
    "The machine will be commissioned",
];

#[test]
fn no_fault_at_any_write_does_harm() {
    let setting = std::env::var("MAAS_SWEEP").ok().filter(|setting| !setting.trim().is_empty());
    let jobs = Mutex::new(setting.map_or_else(sample, |setting| selected(&setting)).into_iter());
    let (next, report) = (|| jobs.lock().unwrap().next(), Mutex::default());
    // A case spends some of its time waiting.
    let workers = 2 * std::thread::available_parallelism().map_or(1, usize::from);
    let workers = std::env::var("RUST_TEST_THREADS").map_or(workers, |n| n.parse().unwrap());
    std::thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                maas_harness::allow_warnings(&WARNINGS);
                std::iter::from_fn(next).for_each(|job| job.run(&report));
            });
        }
    });
    let report: Report = report.into_inner().unwrap();
    report.print();
    assert!(report.failures.is_empty(), "to repeat:\n{}", report.failures.join("\n"));
}
