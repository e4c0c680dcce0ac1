//! Who had each machine before this run changed it, so that the run's own work is not mistaken for
//! somebody else's. The run's aliases are separate processes, and share that through a file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::{Fleet, Hardware, Result, aliases, locked, recovery_dir};
use crate::maas::{Machine, Status, parse_mac};

/// A machine, and who uses it for what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tenancy {
    pub system_id: String,
    pub user: Option<String>,
    pub hardware: Option<Hardware>,
}

/// A line of the shared file: the server's URL, a machine's names, and its tenancy.
type Line = (String, Vec<String>, Tenancy);

#[derive(Default)]
pub(super) struct Tenancies(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By system id, hostname, FQDN and MAC, since this run may also rename or delete the machine.
    by_name: HashMap<String, Tenancy>,
    shared: Option<BufReader<File>>,
}

/// The file of the CLI process that started this provider. Without one, a change by another alias
/// stops the apply as anybody's would, and the next apply goes through.
fn shared_file() -> Option<PathBuf> {
    #[cfg(unix)]
    let cli = Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    let cli = None::<u32>;
    // Containers give the CLI the same id in every run, so its start time counts too.
    let status = std::fs::read_to_string(format!("/proc/{}/stat", cli?)).unwrap_or_default();
    let started = status.rsplit(')').next()?.split_whitespace().nth(19).unwrap_or_default();
    Some(aliases::folders().find(|folder| folder.is_dir())?.join(format!("run-{}-{started}", cli?)))
}

impl Known {
    fn get(&mut self, server: &str, name: &str) -> Option<Tenancy> {
        if self.shared.is_none() {
            self.shared = shared_file().and_then(|path| File::open(path).ok()).map(BufReader::new);
        }
        let lines =
            self.shared.iter_mut().flat_map(|file| file.lines().map_while(|line| line.ok()));
        let lines: Vec<Line> = lines.filter_map(|line| serde_json::from_str(&line).ok()).collect();
        lines.into_iter().filter(|line| line.0 == server).for_each(|line| self.add(line));
        self.by_name.get(&fold(name)).cloned()
    }

    fn add(&mut self, (_, names, tenancy): Line) {
        for name in names {
            self.by_name.entry(name).or_insert_with(|| tenancy.clone());
        }
    }
}

fn fold(reference: &str) -> String {
    parse_mac(reference).unwrap_or_else(|| reference.trim().trim_end_matches('.').to_lowercase())
}

impl Fleet {
    /// The machine that `reference` names, as it is unless this run has written to it.
    pub async fn tenancy(&self, reference: &str) -> Result<Option<Tenancy>> {
        let noted = |name: &str| self.noted_tenancy(name);
        if let Some(earlier) = noted(reference) {
            return Ok(Some(earlier));
        }
        let machine = self.identify(reference).await?;
        // A write may have begun during the read.
        let earlier = || noted(reference).or_else(|| noted(&machine.as_ref()?.system_id));
        Ok(earlier().or_else(|| machine.as_ref().map(|machine| self.tenancy_of(machine))))
    }

    /// Keeps the tenancy of a machine that is about to be written to, or has just been allocated.
    pub(super) fn note_tenancy(&self, machine: &Machine) {
        if self.noted_tenancy(&machine.system_id).is_some() {
            return;
        }
        let macs = machine.interface_set.iter().map(|interface| &interface.mac_address);
        let names = [&machine.system_id, &machine.hostname, &machine.fqdn].into_iter().chain(macs);
        let names = names.map(|name| fold(name)).collect();
        let line: Line = (self.client.url().to_string(), names, self.tenancy_of(machine));
        if let Some((path, json)) = shared_file().zip(serde_json::to_string(&line).ok()) {
            let file = recovery_dir::private().create(true).append(true).open(path);
            if let Err(error) = file.and_then(|mut file| file.write_all((json + "\n").as_bytes())) {
                tracing::warn!("cannot tell other provider aliases who had a machine: {error}");
            }
        }
        locked(&self.shared.tenancies.0).add(line);
    }

    fn noted_tenancy(&self, name: &str) -> Option<Tenancy> {
        locked(&self.shared.tenancies.0).get(self.client.url(), name)
    }

    fn tenancy_of(&self, machine: &Machine) -> Tenancy {
        use Status::*;
        let me = self.shared.user.get().map(|user| user.username.as_str());
        // MAAS 3.4 drops the owner for a moment in an edit window, which only the owner can open.
        let is_edited = self.has_open_window(machine);
        let owner = machine.owner.as_deref().or(me.filter(|_| is_edited));
        let by = owner.map(|owner| format!(" by {owner}")).unwrap_or_default();
        let user = match machine.status {
            Ready | New | Commissioning | FailedCommissioning | Retired | Releasing
            | DiskErasing => None,
            Testing | FailedTesting | Broken if !is_edited && machine.osystem.is_empty() => None,
            Allocated if owner == me && self.is_allocating() => None,
            Allocated => Some(format!("allocated{by}")),
            _ => Some(match machine.current_installation_result_id {
                Some(installation) => format!("deployed{by} (installation {installation})"),
                None => format!("deployed{by}"),
            }),
        };
        Tenancy { system_id: machine.system_id.clone(), user, hardware: Hardware::of(machine) }
    }
}
