//! Many deployments at once, which end when the caller says.

use std::thread::sleep;
use std::time::{Duration, SystemTime};

use super::Provider;
use crate::{Maas, Request, Run, Running, Workspace, text};

/// A root module that deploys every Ready machine of a sandbox with manual hardware.
pub struct Deployments<'a> {
    pub workspace: Workspace<'a>,
}

/// How the ends of the deployments were watched for.
pub struct Polling {
    /// What was asked from the start of the last deployment on.
    pub requests: Vec<Request>,
    ends: Vec<(String, SystemTime)>,
}

impl<'a> Deployments<'a> {
    pub fn new(maas: &'a Maas, provider: &Provider) -> Deployments<'a> {
        let (workspace, count) = (provider.workspace(maas), maas.machines.len());
        workspace.config(&format!(
            r#"resource "maas_instance" "all" {{
              count = {count}
              allocate_params {{ system_id = local.machines[count.index] }}
            }}"#
        ));
        Deployments { workspace }
    }

    /// Starts the apply, with a worker for each deployment.
    pub fn start(&self) -> Running {
        let parallelism = format!("-parallelism={}", self.workspace.maas.machines.len());
        self.workspace.spawn(&["apply", "-json", "-auto-approve", &parallelism])
    }

    pub fn wait_until_all_began(&self, apply: &mut Running) {
        let maas = self.workspace.maas;
        let (sandbox, count) = (maas.sandbox(), maas.machines.len());
        let begun = || sandbox.status_log().iter().filter(|it| it.status == "Deploying").count();
        while begun() < count {
            if apply.has_ended() {
                apply.so_far().check(false, "the apply ended before every deployment began");
            }
            sleep(Duration::from_millis(200));
        }
    }

    /// Lets all deployments run for `wait`, ends them one by one over `spread`, and waits for the
    /// apply.
    pub fn finish(&self, mut apply: Running, wait: Duration, spread: Duration) -> (Run, Polling) {
        self.wait_until_all_began(&mut apply);
        let maas = self.workspace.maas;
        let (sandbox, count) = (maas.sandbox(), maas.machines.len());
        let mut ends = Vec::new();
        let (run, requests) = sandbox.record(|| {
            sleep(wait);
            for system_id in &maas.machines {
                maas.hardware(&[system_id, "deployed"]);
                ends.push((system_id.clone(), SystemTime::now()));
                sleep(spread.div_f64(count as f64));
            }
            apply.wait()
        });
        (run, Polling { requests, ends })
    }
}

impl Polling {
    /// Requests a second, between the first and the last. The records of ended deployments are no polls.
    pub fn rate(&self) -> f64 {
        let polls = Vec::from_iter(self.requests.iter().filter(|it| !it.is_file()));
        let Some((first, last)) = polls.first().zip(polls.last()) else { return 0.0 };
        (polls.len() - 1) as f64 * 1000.0 / (last.start_ms - first.start_ms).max(1.0)
    }

    /// The longest time from the end of a deployment until Terraform reported it.
    pub fn longest_delay(&self, run: &Run) -> Duration {
        let delay = |(system_id, end): &(String, SystemTime)| {
            let mut reports = run.events_of("apply_complete");
            let report = reports.find(|event| event["hook"]["id_value"] == **system_id);
            let time = text(&report.expect("each deployment is reported")["@timestamp"]);
            let time = humantime::parse_rfc3339(&time).expect("a timestamp in UTC");
            time.duration_since(*end).unwrap_or_default()
        };
        self.ends.iter().map(delay).max().unwrap_or_default()
    }
}
