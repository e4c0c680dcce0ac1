//! One test's share of a real MAAS, which is used only when the settings name it.

mod hardware;
mod seed;
mod sweep;

use std::process::Command;
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

use ipnet::Ipv4Net;
use serde_json::Value;

use crate::names::SLOTS;
use crate::{Api, Names, Need, Setup, items, setting, text};
use hardware::StandIn;

pub(crate) struct Settings {
    api: Api,
    user_key: Option<String>,
    machines: Vec<String>,
    hardware_command: Option<String>,
    reset_command: Option<String>,
}

static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| {
    let url = setting("MAAS_TEST_URL")?;
    let key =
        setting("MAAS_TEST_KEY").expect("MAAS_TEST_URL needs MAAS_TEST_KEY, an admin's API key");
    let machines = setting("MAAS_TEST_MACHINES").unwrap_or_default().replace(',', " ");
    Some(Settings {
        api: Api::new(&url, &key),
        user_key: setting("MAAS_TEST_USER_KEY"),
        machines: machines.split_whitespace().map(str::to_owned).collect(),
        hardware_command: setting("MAAS_TEST_HARDWARE_COMMAND"),
        reset_command: setting("MAAS_TEST_RESET_COMMAND"),
    })
});

impl Settings {
    pub(crate) fn get() -> Option<&'static Settings> {
        SETTINGS.as_ref()
    }

    fn offers(&self, need: Need) -> bool {
        match need {
            Need::Sandbox => false,
            Need::Disposable => self.reset_command.is_some(),
            Need::Seed => self.offers(Need::Disposable) && self.offers(Need::Hardware),
            Need::Hardware | Need::Rack => self.hardware_command.is_some(),
            Need::UserKey => self.user_key.is_some(),
            Need::Identity | Need::Query | Need::Actions => true,
        }
    }
}

/// Held by the one test that has the listed machines, or the whole of a MAAS that gets reset.
struct Turn;

static TURN: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());

impl Turn {
    fn wait() -> Turn {
        let taken = TURN.0.lock().unwrap_or_else(PoisonError::into_inner);
        *TURN.1.wait_while(taken, |taken| *taken).unwrap_or_else(PoisonError::into_inner) = true;
        Turn
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *TURN.0.lock().unwrap_or_else(PoisonError::into_inner) = false;
        TURN.1.notify_one();
    }
}

pub(crate) struct RealMaas {
    settings: &'static Settings,
    pub(crate) api: Api,
    pub(crate) names: Names,
    pub(crate) version: String,
    pub(crate) machines: Vec<String>,
    stand_in: Option<StandIn>,
    _turn: Option<Turn>,
}

impl RealMaas {
    /// Gives the test its share, or the reason to skip it.
    pub(crate) fn lease(
        settings: &'static Settings,
        setup: &Setup,
        wanted: Option<&str>,
    ) -> Result<RealMaas, String> {
        if let Some(need) = setup.needs.iter().find(|need| !settings.offers(**need)) {
            return Err(format!("it needs {need:?}"));
        }
        if setup.machines > settings.machines.len() && !settings.offers(Need::Seed) {
            return Err(format!("it needs {} machines in MAAS_TEST_MACHINES", setup.machines));
        }
        let api = settings.api.clone();
        let turn = (setup.machines > 0 || settings.reset_command.is_some()).then(Turn::wait);
        let version =
            text(&api.get("version/")["version"]).split('.').take(2).collect::<Vec<_>>().join(".");
        if let Some(wanted) = wanted.filter(|wanted| *wanted != version) {
            return Err(format!("it is for MAAS {wanted}"));
        }
        if let Some(command) = &settings.reset_command {
            run(command, &[]).unwrap_or_else(|error| panic!("MAAS_TEST_RESET_COMMAND: {error}"));
        }
        let listed = if settings.offers(Need::Seed) { 0 } else { setup.machines };
        let machines = settings.machines[..listed].to_vec();
        machines.iter().for_each(|system_id| assert_free(&api, system_id));
        let names = if settings.offers(Need::Disposable) { Names::new(0) } else { claim(&api) };
        // From here on, a failure drops it, which cleans up.
        let mut real =
            RealMaas { settings, api, names, version, machines, stand_in: None, _turn: turn };
        if settings.offers(Need::Seed) {
            real.machines = seed::machines(settings, &real.names, setup.machines);
        }
        real.stand_in = StandIn::start(settings, setup, &real.names, &real.machines);
        Ok(real)
    }

    pub(crate) fn user(&self) -> Option<Api> {
        Some(Api::new(&self.api.url, self.settings.user_key.as_ref()?))
    }

    #[track_caller]
    pub(crate) fn hardware(&self, event: &[&str]) {
        hardware::report(self.settings, event).unwrap_or_else(|error| panic!("{event:?}: {error}"));
    }

    pub(crate) fn automatic_hardware(&self) {
        self.stand_in.as_ref().expect("this test must declare Need::Hardware").make_automatic();
    }
}

impl Drop for RealMaas {
    fn drop(&mut self) {
        // A MAAS that gets reset is emptied before the next test anyway.
        if self.settings.reset_command.is_none() {
            sweep::sweep(&self.api, &self.names, &self.machines);
        }
    }
}

/// A slip in the list must not cost somebody a running server.
fn assert_free(api: &Api, system_id: &str) {
    let machine = api.get(&format!("machines/{system_id}/"));
    let (hostname, status) = (text(&machine["hostname"]), text(&machine["status_name"]));
    assert!(status == "Ready", "MAAS_TEST_MACHINES lists {hostname}, which is {status}, not Ready");
}

/// Names whose addresses no subnet of this MAAS has. A tag keeps other tests and runs off them.
fn claim(api: &Api) -> Names {
    let first = fastrand::u32(..SLOTS);
    for names in (first..first + SLOTS).map(|slot| Names::new(slot % SLOTS)) {
        let is_in_the_way = |subnet: &Value| {
            let cidr = text(&subnet["cidr"]);
            names.owns_cidr(&cidr)
                || cidr.parse::<Ipv4Net>().is_ok_and(|net| net.contains(&names.block()))
        };
        if items(&api.get("subnets/")).iter().any(is_in_the_way) {
            continue;
        }
        let reply = api.send("POST", "tags/", &[("name", &claim_tag(&names))]);
        if reply.status != 400 {
            reply.expect_ok("POST", "tags/");
            return names;
        }
    }
    panic!("no /21 of 198.18.0.0/15 is free: subnets, or tags named tfacc-block-*, hold them all")
}

fn claim_tag(names: &Names) -> String {
    format!("tfacc-block-{}", names.block().addr().to_string().replace('.', "-"))
}

/// Runs a command from the settings. The arguments are passed as they are, not through the shell.
fn run(command: &str, arguments: &[&str]) -> Result<(), String> {
    let output = Command::new("sh")
        .args(["-c", &format!("{command} \"$@\""), "sh"])
        .args(arguments)
        .output();
    let output = output.map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}
