//! Who had each machine before this run changed it, so that the run's own work is not mistaken for
//! somebody else's. The run's aliases are separate processes, and share that through a file.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::aliases;
use crate::recovery::dir;
use crate::{Fleet, Hardware, Result, locked};
use maas::{Machine, Status, SystemId, parse_mac};

/// A machine, and who uses it for what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tenancy {
    pub system_id: SystemId,
    pub user: Option<String>,
    pub hardware: Option<Hardware>,
    owner: Option<String>,
}

/// A line of the shared file.
#[derive(Serialize, Deserialize)]
enum Line {
    /// A machine before the run's first write to it.
    Before { url: String, names: Vec<String>, tenancy: Tenancy },
    /// The system id of a machine that the run has allocated.
    Allocated(SystemId),
}

#[derive(Default)]
pub(crate) struct Noted(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By system id, hostname, FQDN and MAC, since this run may also rename or delete the machine.
    by_name: HashMap<String, Vec<(String, Tenancy)>>,
    allocated: HashSet<SystemId>,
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
    /// Takes in what the other aliases have written since.
    fn catch_up(&mut self) -> &Self {
        if self.shared.is_none() {
            self.shared = shared_file().and_then(|path| File::open(path).ok()).map(BufReader::new);
        }
        let lines =
            self.shared.iter_mut().flat_map(|file| file.lines().map_while(|line| line.ok()));
        let lines: Vec<Line> = lines.filter_map(|line| serde_json::from_str(&line).ok()).collect();
        lines.into_iter().for_each(|line| self.add(line));
        self
    }

    fn add(&mut self, line: Line) {
        match line {
            Line::Allocated(system_id) => drop(self.allocated.insert(system_id)),
            Line::Before { url, names, tenancy } => {
                for name in names {
                    self.by_name.entry(name).or_default().push((url.clone(), tenancy.clone()));
                }
            }
        }
    }
}

fn normalised(reference: &str) -> String {
    parse_mac(reference).unwrap_or_else(|| reference.trim().trim_end_matches('.').to_lowercase())
}

/// Tells who had a machine before this run changed it.
#[derive(Clone, Copy)]
pub struct Tenancies<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Tenancies<'_> {
    /// The machine that `reference` names, as it is unless this run has written to it.
    pub async fn get(self, reference: &str) -> Result<Option<Tenancy>> {
        if let Some(earlier) = self.noted_by_name(reference).await {
            return Ok(Some(earlier));
        }
        let machine = self.fleet.lookup().in_this_call().identify(reference).await?;
        // A write may have begun during the read.
        let earlier = self.noted_by_name(reference).await;
        let now = |it: &Machine| self.noted_by_id(it).unwrap_or_else(|| self.tenancy_of(it));
        Ok(earlier.or_else(|| machine.as_deref().map(now)))
    }

    /// Whether another user has the machine, unless an alias in this run has allocated it since.
    pub fn is_anothers(self, tenancy: &Tenancy) -> bool {
        let me = self.fleet.capabilities().known_username();
        tenancy.user.is_some()
            && tenancy.owner.as_deref().is_some_and(|owner| Some(owner) != me)
            && !locked(&self.fleet.shared.tenancies.0)
                .catch_up()
                .allocated
                .contains(&tenancy.system_id)
    }

    /// Keeps the tenancy of a machine that is about to be written to.
    pub(crate) fn note(self, machine: &Machine) {
        if self.noted_by_id(machine).is_some() {
            return;
        }
        let macs = machine.interface_set.iter().map(|interface| interface.mac_address.as_str());
        let names =
            [machine.system_id.as_str(), &machine.hostname, &machine.fqdn].into_iter().chain(macs);
        let (url, names) = (self.fleet.client.url().to_owned(), names.map(normalised).collect());
        self.share(Line::Before { url, names, tenancy: self.tenancy_of(machine) });
    }

    pub(crate) fn note_allocation(self, machine: &Machine) {
        self.note(machine);
        self.share(Line::Allocated(machine.system_id.clone()));
    }

    fn share(self, line: Line) {
        if let Some((path, json)) = shared_file().zip(serde_json::to_string(&line).ok()) {
            let file = dir::private().create(true).append(true).open(path);
            if let Err(error) = file.and_then(|mut file| file.write_all((json + "\n").as_bytes())) {
                tracing::warn!("cannot tell other provider aliases who had a machine: {error}");
            }
        }
        locked(&self.fleet.shared.tenancies.0).add(line);
    }

    /// Each tenancy that was noted under this name, the earliest first, with the alias's URL.
    fn noted(self, name: &str) -> Vec<(String, Tenancy)> {
        let mut known = locked(&self.fleet.shared.tenancies.0);
        known.catch_up().by_name.get(&normalised(name)).cloned().unwrap_or_default()
    }

    /// System ids are random, so one that two URLs share is one machine's.
    fn noted_by_id(self, machine: &Machine) -> Option<Tenancy> {
        let mut noted = self.noted(&machine.system_id).into_iter().map(|(_, tenancy)| tenancy);
        noted.find(|tenancy| tenancy.system_id == machine.system_id)
    }

    /// Two servers may use one name, and one server may have two URLs. So what an alias noted under
    /// another URL counts if this server has that machine.
    async fn noted_by_name(self, name: &str) -> Option<Tenancy> {
        for (url, tenancy) in self.noted(name) {
            if url == self.fleet.client.url()
                || matches!(self.fleet.machines().get(&tenancy.system_id).await, Ok(Some(_)))
            {
                return Some(tenancy);
            }
        }
        None
    }

    fn tenancy_of(self, machine: &Machine) -> Tenancy {
        use Status::*;
        let me = self.fleet.capabilities().known_username();
        // MAAS 3.4 drops the owner for a moment in an edit window, which only the owner can open.
        let is_edited = self.fleet.windows().is_left_open(machine);
        let owner = machine.owner.as_deref().or(me.filter(|_| is_edited));
        let by = owner.map(|owner| format!(" by {owner}")).unwrap_or_default();
        let user = match machine.status {
            Ready | New | Commissioning | FailedCommissioning | Retired | Releasing
            | DiskErasing => None,
            Testing | FailedTesting | Broken if !is_edited && machine.osystem.is_empty() => None,
            Allocated if owner == me && self.fleet.allocations().is_allocating() => None,
            Allocated => Some(format!("allocated{by}")),
            _ => Some(match machine.current_installation_result_id {
                Some(installation) => format!("deployed{by} (installation {installation})"),
                None => format!("deployed{by}"),
            }),
        };
        Tenancy {
            system_id: machine.system_id.clone(),
            user,
            owner: owner.map(str::to_owned),
            hardware: Hardware::of(machine),
        }
    }
}
