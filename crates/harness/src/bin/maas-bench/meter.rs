//! Measures one CLI run.

use std::thread::sleep;
use std::time::{Duration, Instant};

use maas_harness::{Maas, Run, Running, Signal, Value, Workspace, setting};

use crate::profile::Profile;
use crate::usage::{Sampler, Usage};

/// A run is stopped once it has cost MAAS this much.
const CAP_MS: f64 = 3_000_000.0;

#[derive(Default)]
pub struct Figures {
    pub requests: u64,
    pub writes: u64,
    pub bytes: u64,
    pub peak_in_flight: u64,
    /// By the sandbox's cost model.
    pub maas_ms: f64,
    pub floor_ms: Option<f64>,
    pub wall: Duration,
    pub usage: Usage,
    pub profile: Profile,
    pub was_stopped: bool,
}

impl Figures {
    /// Adds the figures of a run that followed this one.
    pub fn add(&mut self, next: Figures) {
        self.requests += next.requests;
        self.writes += next.writes;
        self.bytes += next.bytes;
        self.peak_in_flight = self.peak_in_flight.max(next.peak_in_flight);
        self.maas_ms += next.maas_ms;
        self.wall += next.wall;
        self.usage.cli_cpu += next.usage.cli_cpu;
        self.usage.provider_cpu += next.usage.provider_cpu;
        self.usage.provider_peak_kb = self.usage.provider_peak_kb.max(next.usage.provider_peak_kb);
        self.usage.load = self.usage.load.max(next.usage.load);
        self.profile.add(next.profile);
        self.was_stopped |= next.was_stopped;
    }
}

pub struct Meter<'a> {
    maas: &'a Maas,
    began: Instant,
    sampler: Sampler,
}

impl<'a> Meter<'a> {
    pub fn start(maas: &'a Maas, spawn: impl FnOnce() -> Running) -> (Meter<'a>, Running) {
        maas.sandbox().clear_logs();
        let (began, running) = (Instant::now(), spawn());
        (Meter { maas, began, sampler: Sampler::start(running.pid()) }, running)
    }

    pub fn stop(self) -> Figures {
        let (stats, (usage, ended)) = (self.stats(), self.sampler.stop());
        let count = |name: &str| stats[name].as_u64().unwrap_or_default();
        Figures {
            requests: count("requests"),
            writes: count("writes"),
            bytes: count("bytes"),
            peak_in_flight: count("peak_in_flight"),
            maas_ms: stats["cost_ms"].as_f64().unwrap_or_default(),
            wall: ended - self.began,
            usage,
            profile: Profile::of(&self.maas.sandbox().requests()),
            ..Figures::default()
        }
    }

    /// Runs the CLI, which must succeed unless it reaches the cap.
    pub fn run(workspace: &Workspace, arguments: &[&str]) -> (Run, Figures) {
        let workers = setting("MAAS_BENCH_PARALLELISM").map(|it| format!("-parallelism={it}"));
        let arguments = [arguments, workers.as_deref().as_slice()].concat();
        let (meter, mut running) = Meter::start(workspace.maas, || workspace.spawn(&arguments));
        let mut was_stopped = false;
        while !running.has_ended() {
            sleep(Duration::from_millis(250));
            if meter.stats()["cost_ms"].as_f64() > Some(CAP_MS) {
                was_stopped = true;
                running.signal(Signal::KILL);
            }
        }
        let (figures, run) = (meter.stop(), running.wait());
        if !was_stopped {
            run.assert_ok();
        }
        (run, Figures { was_stopped, ..figures })
    }

    fn stats(&self) -> Value {
        self.maas.sandbox().control("GET", "stats", Value::Null)
    }
}
