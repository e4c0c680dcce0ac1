//! The names, addresses and machines that one test gets on a real MAAS. One is used only if
//! `MAAS_TEST_URL` is set.

pub(crate) mod relayed;
mod seed;
mod sweep;

use std::fs::File;
use std::sync::LazyLock;

use ipnet::Ipv4Net;
use serde_json::Value;

use crate::names::SLOTS;
use crate::needs::Requirements;
use crate::{Api, Names, Need, items, setting, text};

pub(crate) struct Settings {
    api: Api,
    user_key: Option<String>,
    machines: Vec<String>,
    control_url: Option<String>,
}

static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| {
    let url = setting("MAAS_TEST_URL")?;
    let key =
        setting("MAAS_TEST_KEY").expect("MAAS_TEST_URL needs MAAS_TEST_KEY, an admin's API key");
    let machines = setting("MAAS_TEST_MACHINES").unwrap_or_default().replace(',', " ");
    Some(Settings {
        api: Api::real(&url, &key),
        user_key: setting("MAAS_TEST_USER_KEY"),
        machines: machines.split_whitespace().map(str::to_owned).collect(),
        control_url: setting("MAAS_TEST_CONTROL_URL"),
    })
});

impl Settings {
    pub(crate) fn get() -> Option<&'static Settings> {
        SETTINGS.as_ref()
    }

    /// Whether the MAAS has stand-in hardware, and may be emptied.
    pub(crate) fn is_disposable(&self) -> bool {
        self.control_url.is_some()
    }

    /// What a MAAS that is shared with others offers.
    fn offers(&self, need: Need) -> bool {
        match need {
            Need::Simulator
            | Need::Sandbox
            | Need::Disposable
            | Need::Seed
            | Need::Hardware
            | Need::Rack => false,
            Need::UserKey => self.user_key.is_some(),
            Need::Identity | Need::Query | Need::Actions => true,
        }
    }

    /// The server's version, such as `3.7`, or the reason why it does not suit the test.
    fn version(&self, required: &Requirements) -> Result<String, String> {
        let full = text(&self.api.get("version/")["version"]);
        let version = full.split('.').take(2).collect::<Vec<_>>().join(".");
        match &required.version {
            Some(wanted) if *wanted != version => Err(format!("it is for MAAS {wanted}")),
            _ => Ok(version),
        }
    }
}

/// Waits until no other test has the listed machines, or a MAAS that gets reset. Closing the file
/// lets the next one in. It is a file lock because tests may run in processes of their own.
fn wait_for_turn() -> File {
    let path = std::env::temp_dir().join("maas-test-machines.lock");
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|file| file.lock().map(|()| file))
        .unwrap_or_else(|error| panic!("lock {}: {error}", path.display()))
}

pub(crate) struct RealMaas {
    settings: &'static Settings,
    pub(crate) api: Api,
    pub(crate) names: Names,
    pub(crate) version: String,
    pub(crate) machines: Vec<String>,
    _turn: Option<File>,
}

impl RealMaas {
    /// Gives the test its share, or the reason to skip it.
    pub(crate) fn lease(
        settings: &'static Settings,
        required: &Requirements,
    ) -> Result<RealMaas, String> {
        if let Some(need) = required.needs.iter().find(|need| !settings.offers(**need)) {
            return Err(format!("it needs {need:?}"));
        }
        if required.machines > settings.machines.len() {
            return Err(format!("it needs {} machines in MAAS_TEST_MACHINES", required.machines));
        }
        let api = settings.api.clone();
        let version = settings.version(required)?;
        let turn = (required.machines > 0).then(wait_for_turn);
        let machines = settings.machines[..required.machines].to_vec();
        machines.iter().for_each(|system_id| assert_free(&api, system_id));
        Ok(RealMaas { settings, names: claim(&api), api, version, machines, _turn: turn })
    }

    pub(crate) fn user(&self) -> Option<Api> {
        Some(Api::real(&self.api.url, self.settings.user_key.as_ref()?))
    }
}

impl Drop for RealMaas {
    fn drop(&mut self) {
        sweep::sweep(&self.api, &self.names, &self.machines);
    }
}

/// A mistake in `MAAS_TEST_MACHINES` must not wipe somebody's running server.
fn assert_free(api: &Api, system_id: &str) {
    let machine = api.get(&format!("machines/{system_id}/"));
    let (hostname, status) = (text(&machine["hostname"]), text(&machine["status_name"]));
    assert!(status == "Ready", "MAAS_TEST_MACHINES lists {hostname}, which is {status}, not Ready");
}

/// Picks a block of addresses that no subnet of this MAAS overlaps, and claims it by creating a
/// tag. MAAS refuses a second tag of that name, so no other test or run gets the same block.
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
