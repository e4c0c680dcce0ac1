//! Does for a real MAAS what the sandbox's hardware does by itself, through the hardware command.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Settings, run};
use crate::needs::{RACK_VID, Requirements};
use crate::{Names, Need, items, text};

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);

/// Each status that waits for hardware, as the list filter spells it, and the event that ends it.
const EVENTS: [(&str, &str); 3] =
    [("commissioning", "commissioned"), ("deploying", "deployed"), ("disk_erasing", "released")];

pub(super) fn report(settings: &Settings, event: &[&str]) -> Result<(), String> {
    run(settings.hardware_command.as_ref().ok_or("this test must declare Need::Hardware")?, event)
}

/// A rack may serve DHCP on any fabric once it has an interface on some VLAN with that VID.
fn cable_racks(settings: &Settings, names: &Names) {
    let fabric = settings.api.post("fabrics/", &[("name", &names.name("racks"))]);
    let vlans = format!("fabrics/{}/vlans/", fabric["id"]);
    let vlan = text(&settings.api.post(&vlans, &[("vid", &RACK_VID.to_string())])["id"]);
    for rack in items(&settings.api.get("rackcontrollers/")) {
        report(settings, &[&text(&rack["hostname"]), "sees-vlan", &vlan]).expect("cable a rack");
    }
}

/// A thread that finishes the test's commissionings and deployments.
pub(super) struct HardwareStandIn {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
    is_automatic: Arc<AtomicBool>,
}

impl HardwareStandIn {
    pub(super) fn start(
        settings: &'static Settings,
        required: &Requirements,
        names: &Names,
        machines: &[String],
    ) -> Option<HardwareStandIn> {
        settings.hardware_command.as_ref()?;
        let boots = required.needs.contains(&Need::Hardware) || required.machines > 0;
        if required.needs.contains(&Need::Rack) {
            cable_racks(settings, names);
        }
        if !boots {
            return None;
        }
        let watcher = Watcher { settings, prefix: names.prefix(), machines: machines.to_vec() };
        let (stop, stopped) = mpsc::channel();
        let is_automatic = Arc::new(AtomicBool::new(!required.manual_hardware));
        let may_boot = is_automatic.clone();
        let thread = thread::spawn(move || {
            let mut pause = SHORTEST_PAUSE;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let started = Instant::now();
                if may_boot.load(Ordering::Relaxed) {
                    watcher.boot_machines();
                }
                // Listing is costly for MAAS, and the test needs most of its time.
                pause = SHORTEST_PAUSE.max(started.elapsed() * 2);
            }
        });
        Some(HardwareStandIn { stop, thread: Some(thread), is_automatic })
    }

    pub(super) fn make_automatic(&self) {
        self.is_automatic.store(true, Ordering::Relaxed);
    }
}

impl Drop for HardwareStandIn {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Watcher {
    settings: &'static Settings,
    prefix: String,
    machines: Vec<String>,
}

impl Watcher {
    fn owns(&self, name: &Value) -> bool {
        self.settings.reset_command.is_some() || text(name).contains(&self.prefix)
    }

    fn boot_machines(&self) {
        let filter = EVENTS.map(|(status, _)| format!("status={status}")).join("&");
        for machine in items(&self.settings.api.get(&format!("machines/?{filter}"))) {
            let system_id = text(&machine["system_id"]);
            let status = text(&machine["status_name"]).to_lowercase().replace(' ', "_");
            let ours = self.owns(&machine["hostname"]) || self.machines.contains(&system_id);
            if let Some((_, event)) = EVENTS.iter().find(|(name, _)| ours && *name == status) {
                self.report(&[&system_id, event]);
            }
        }
    }

    /// The object may have moved on since it was listed, so a refusal is only worth a note.
    fn report(&self, event: &[&str]) {
        if let Err(error) = report(self.settings, event) {
            eprintln!("the hardware command refused {event:?}: {error}");
        }
    }
}
