//! One test's share of a real MAAS, which is used only when the settings name it.

mod hardware;
mod sweep;

use std::process::Command;
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

use ipnet::Ipv4Net;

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
            Need::Hardware | Need::Rack => self.hardware_command.is_some(),
            Need::UserKey => self.user_key.is_some(),
            Need::Identity | Need::Query | Need::Actions => true,
        }
    }

    /// A MAAS that is reset and has stand-in hardware can be given machines that do not exist.
    fn can_make_machines(&self) -> bool {
        self.offers(Need::Disposable) && self.offers(Need::Hardware)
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

/// Address blocks that the tests of this process hold.
static SLOTS_IN_USE: Mutex<Vec<Ipv4Net>> = Mutex::new(Vec::new());

pub(crate) struct RealMaas {
    settings: &'static Settings,
    pub(crate) api: Api,
    pub(crate) names: Names,
    pub(crate) version: String,
    pub(crate) machines: Vec<String>,
    _stand_in: Option<StandIn>,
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
        if setup.machines > settings.machines.len() && !settings.can_make_machines() {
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
        let names = free_names(&api);
        let machines = if settings.can_make_machines() {
            hardware::make_machines(settings, &names, setup.machines)
        } else {
            settings.machines[..setup.machines].to_vec()
        };
        let stand_in = StandIn::start(settings, setup, &names, &machines);
        Ok(RealMaas { settings, api, names, version, machines, _stand_in: stand_in, _turn: turn })
    }

    pub(crate) fn user(&self) -> Option<Api> {
        Some(Api::new(&self.api.url, self.settings.user_key.as_ref()?))
    }

    #[track_caller]
    pub(crate) fn hardware(&self, event: &[&str]) {
        hardware::report(self.settings, event).unwrap_or_else(|error| panic!("{event:?}: {error}"));
    }
}

impl Drop for RealMaas {
    fn drop(&mut self) {
        // A MAAS that gets reset is emptied before the next test anyway.
        if self.settings.reset_command.is_none() {
            sweep::sweep(&self.api, &self.names, &self.machines);
        }
        SLOTS_IN_USE
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|block| *block != self.names.block());
    }
}

/// Names whose addresses neither a subnet of this MAAS nor another test has.
fn free_names(api: &Api) -> Names {
    let subnets: Vec<String> =
        items(&api.get("subnets/")).iter().map(|subnet| text(&subnet["cidr"])).collect();
    let mut in_use = SLOTS_IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    let first = fastrand::u32(..SLOTS);
    let names = (first..first + SLOTS).map(|slot| Names::new(slot % SLOTS)).find(|names| {
        let covers =
            |cidr: &str| cidr.parse::<Ipv4Net>().is_ok_and(|net| net.contains(&names.block()));
        !in_use.contains(&names.block())
            && !subnets.iter().any(|cidr| names.owns_cidr(cidr) || covers(cidr))
    });
    let names = names.expect("this MAAS has no free /21 in 198.18.0.0/15, which the tests use");
    in_use.push(names.block());
    names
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
