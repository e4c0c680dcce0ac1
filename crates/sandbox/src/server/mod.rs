//! The HTTP side: the listener, the API behind its faults and latency, and the control routes.

mod body;
mod control;
mod faults;
mod front;
mod gateway;
mod listen;
mod log;
mod outside;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

pub use body::Wire;
pub use control::routes as control_routes;
pub use front::{Backend, Front};
pub use listen::{Listener, tls_acceptor};
use serde::Deserialize;

use crate::api::{Keys, Maas, Reply, Request};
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
    /// A saved world, which is restored in place of the seeded one.
    snapshot: Option<World>,
}

impl State {
    fn new(seed: &Seed, keys: &Keys, settings: Settings) -> Self {
        Self { maas: Maas::new(seed, keys.clone()), settings, snapshot: None }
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
    front: Front,
}

impl Sandbox {
    pub fn new(seed: Seed, keys: Keys, settings: Settings) -> Arc<Self> {
        let state = Mutex::new(State::new(&seed, &keys, settings));
        let (worker, front) = Default::default();
        Arc::new(Self { seed, keys, initial_settings: settings, state, worker, front })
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
        *self.front.traffic() = Default::default();
    }

    fn snapshot(&self) {
        let mut state = self.state();
        let (power_log, status_log) = Default::default();
        state.snapshot = Some(World { power_log, status_log, ..state.maas.world.clone() });
    }
}

impl Backend for Sandbox {
    fn front(&self) -> &Front {
        &self.front
    }

    async fn serve(&self, request: &Request, _: &Wire) -> Reply {
        if self.state().settings.latency == Latency::None {
            return self.state().maas.serve(request);
        }
        let _worker = self.worker.lock().await;
        let started = tokio::time::Instant::now();
        let reply = self.state().maas.serve(request);
        tokio::time::sleep_until(started + Duration::from_secs_f64(reply.cost_ms / 1000.0)).await;
        reply
    }

    fn now(&self) -> SystemTime {
        self.state().maas.now()
    }
}

/// Ends the process when standard input closes, so that it does not outlive its parent.
pub fn exit_with_stdin() {
    std::thread::spawn(|| {
        std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
        std::process::exit(0);
    });
}
