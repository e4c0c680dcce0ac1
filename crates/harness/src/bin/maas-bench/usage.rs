//! CPU time and memory of a CLI and its plugins, sampled from Linux's /proc. Elsewhere they are 0.

use std::collections::HashMap;
use std::fs;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, test_kill_process};

const EVERY: Duration = Duration::from_millis(20);
/// The unit of times in /proc.
const TICK: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Usage {
    pub cli_cpu: Duration,
    /// Of all the plugin processes that the CLI started.
    pub provider_cpu: Duration,
    pub provider_peak_kb: u64,
    /// The computer's load average over the minute before the run ended.
    pub load: f64,
}

pub struct Sampler(JoinHandle<(Usage, Instant)>);

impl Sampler {
    pub fn start(cli: i32) -> Sampler {
        Sampler(thread::spawn(move || sample(cli)))
    }

    /// Waits for the CLI to end, and says when it did.
    pub fn stop(self) -> (Usage, Instant) {
        self.0.join().expect("sample the processes")
    }
}

fn sample(cli: i32) -> (Usage, Instant) {
    let (mut usage, mut plugins) = (Usage::default(), HashMap::new());
    while Pid::from_raw(cli).is_some_and(|pid| test_kill_process(pid).is_ok()) {
        let (own, of_ended_children) = cpu(&cli.to_string()).unwrap_or_default();
        usage.cli_cpu = usage.cli_cpu.max(own);
        usage.provider_cpu = usage.provider_cpu.max(of_ended_children);
        for child in children(cli) {
            usage.provider_peak_kb = usage.provider_peak_kb.max(peak_kb(&child).unwrap_or(0));
            plugins.extend(cpu(&child).map(|(own, _)| (child, own)));
        }
        thread::sleep(EVERY);
    }
    // Both totals are lower bounds, so the larger is taken. The CLI's total for its children misses
    // a plugin that ended after the last sample, and the plugins' own totals miss their last ticks.
    usage.provider_cpu = usage.provider_cpu.max(plugins.values().sum());
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    usage.load = load.split(' ').next().and_then(|load| load.parse().ok()).unwrap_or_default();
    (usage, Instant::now())
}

fn children(parent: i32) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().map(str::to_owned).collect()
}

/// User and system time of the process, and of the children that it has waited for.
fn cpu(pid: &str) -> Option<(Duration, Duration)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ').skip(11);
    let mut next = || Some(TICK * fields.next()?.parse::<u32>().ok()?);
    Some((next()? + next()?, next()? + next()?))
}

fn peak_kb(pid: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    // Between fork and exec, a plugin still shows the CLI's memory.
    let is_plugin = status.lines().next()?.contains("terraform-prov");
    status.split_once("VmHWM:").filter(|_| is_plugin)?.1.split_whitespace().next()?.parse().ok()
}
