//! The HTTP side: the listener, the API behind its faults and latency, and the control routes.

mod body;
mod control;
mod faults;
mod gateway;
mod listen;
mod log;
mod outside;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use listen::{Listener, tls_acceptor};
use serde::Deserialize;
use tokio::sync::watch;

use crate::api::{Keys, Maas};
use crate::model::World;
use crate::rules::images::import;
use crate::rules::node::hardware;
use crate::rules::seed::Seed;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hardware {
    /// Hosts finish commissioning, deploying and erasing by themselves
    Auto,
    /// Hosts wait for an event on /sandbox/hardware
    Manual,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Latency {
    /// Answer at once
    None,
    /// Take as long as MAAS does, one request at a time
    Real,
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub hardware: Hardware,
    pub hardware_millis: u32,
    pub latency: Latency,
}

/// Everything that a reset puts back.
struct State {
    maas: Maas,
    settings: Settings,
    requests: log::RequestLog,
    faults: Vec<faults::Rule>,
    held: Vec<faults::Held>,
    /// A saved world, which is restored in place of the seeded one.
    snapshot: Option<World>,
}

impl State {
    fn new(seed: &Seed, keys: &Keys, settings: Settings) -> Self {
        let (maas, requests) = (Maas::new(seed, keys.clone()), log::RequestLog::default());
        Self { maas, settings, requests, faults: Vec::new(), held: Vec::new(), snapshot: None }
    }
}

pub struct Sandbox {
    seed: Seed,
    keys: Keys,
    initial_settings: Settings,
    state: Mutex<State>,
    /// Held while a request is served under real latency, because MAAS's one worker serves one at a
    /// time.
    worker: tokio::sync::Mutex<()>,
    /// Changes whenever a request is held.
    holding: watch::Sender<()>,
    /// Tells the listener to refuse connections for this long.
    outage: watch::Sender<Duration>,
}

impl Sandbox {
    pub fn new(seed: Seed, keys: Keys, settings: Settings) -> Arc<Self> {
        let state = Mutex::new(State::new(&seed, &keys, settings));
        let (worker, holding, outage) = Default::default();
        Arc::new(Self { seed, keys, initial_settings: settings, state, worker, holding, outage })
    }

    /// Locks the state, and first finishes the hosts' work that is due. So no timer has to run
    /// between requests.
    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.settings.hardware == Hardware::Auto {
            let duration = Duration::from_millis(state.settings.hardware_millis.into());
            import::advance(&mut state.maas.world, duration);
            hardware::advance(&mut state.maas.world, duration);
        }
        state
    }

    fn reset(&self) {
        let mut fresh = State::new(&self.seed, &self.keys, self.initial_settings);
        let mut state = self.state();
        fresh.snapshot = state.snapshot.take();
        if let Some(world) = &fresh.snapshot {
            fresh.maas.world = world.clone();
        }
        *state = fresh;
    }

    fn snapshot(&self) {
        let mut state = self.state();
        let (power_log, status_log) = Default::default();
        state.snapshot = Some(World { power_log, status_log, ..state.maas.world.clone() });
    }
}
