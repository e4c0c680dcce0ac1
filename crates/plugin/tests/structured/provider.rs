//! A provider of one type, whose remote system is a JSON file in the working directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use plugin::model::{Computed, Draft, Ref, Referent, Set, Spelled, Spelling};
use plugin::ownership::Ledger;
use plugin::{
    Backend, Change, Context, Diagnostic, Earlier, Existing, Launch, Lifecycle, Model, Object,
    Plan, Provider, Registry, Resource, Result, TargetState,
};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

pub const REMOTE_FILE: &str = "remote.json";
/// The remote system silently lowers a greater MTU to this.
const MAX_MTU: i64 = 9000;

#[derive(Default, Serialize, Deserialize)]
pub struct Remote {
    pub writes: u32,
    pub bonds: BTreeMap<String, RemoteBond>,
    pub sizes: BTreeMap<String, i64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RemoteBond {
    pub id: u64,
    pub interfaces: BTreeSet<String>,
    pub mode: String,
    pub mtu: i64,
    pub mac: String,
    pub addresses: Vec<String>,
    pub dhcp: bool,
}

struct Mac;

impl Spelling for Mac {
    fn canonical(text: &str) -> Result<String, String> {
        let is_mac = text.split([':', '-']).count() == 6;
        is_mac.then(|| text.to_lowercase().replace('-', ":")).ok_or("Expected a MAC.".to_owned())
    }
}

/// There is one, with the id 7 and the name `blue`.
struct Fabric;

impl Referent for Fabric {
    const NOUN: &'static str = "fabric";
}

#[derive(Model)]
struct Match {
    /// Which one.
    index: Option<i64>,
}

#[derive(Model)]
struct Bond {
    /// Its members.
    interfaces: Set<String>,
    /// Its mode.
    #[tf(default = "backup", one_of = ["backup", "lacp"])]
    mode: String,
    /// Its MTU.
    #[tf(range = 552..=65535)]
    mtu: Option<i64>,
    /// Its MAC.
    mac: Option<Spelled<Mac>>,
    /// Its addresses.
    #[tf(unset_is_empty, conflicts(dhcp))]
    addresses: Vec<String>,
    /// Whether it uses DHCP.
    #[tf(unset_is_empty)]
    dhcp: bool,
    /// Its fabric.
    fabric: Option<Ref<Fabric>>,
    /// How its hardware is picked.
    #[tf(unread)]
    r#match: Option<Match>,
}

#[derive(Model)]
struct Disk {
    /// Its size.
    size: i64,
}

#[derive(Model)]
struct Storage {
    /// Its disks.
    #[tf(unset_is_empty)]
    disks: BTreeMap<String, Disk>,
}

#[derive(Model)]
struct Interface {
    /// Its id.
    id: u64,
    /// Its MTU.
    mtu: i64,
}

/// The one host.
#[derive(Resource)]
#[tf(name = "host", alias = "server", reads = Remote, finds)]
struct Host {
    /// Its id.
    #[tf(identity, from = "1")]
    id: Computed<String>,
    /// Its bonds.
    #[tf(update, dynamic, unset_is_empty, from = it.each_bond(RemoteBond::declared))]
    bonds: BTreeMap<String, Bond>,
    /// Its storage.
    #[tf(update, dynamic, from = it.storage())]
    storage: Option<Storage>,
    /// Its bonds, as made.
    #[tf(from = it.each_bond(|bond| Interface { id: bond.id, mtu: bond.mtu }))]
    interfaces: Computed<BTreeMap<String, Interface>>,
}

impl RemoteBond {
    fn declared(&self) -> Bond {
        Bond {
            interfaces: Set(self.interfaces.iter().cloned().collect()),
            mode: self.mode.clone(),
            mtu: Some(self.mtu),
            mac: Some(Spelled::new(self.mac.clone())),
            addresses: self.addresses.clone(),
            dhcp: self.dhcp,
            fabric: Some(Ref::to(7, ["blue"])),
            r#match: None,
        }
    }
}

impl Remote {
    fn load() -> Self {
        fs::read(REMOTE_FILE).map(|json| serde_json::from_slice(&json).unwrap()).unwrap_or_default()
    }

    fn each_bond<T>(&self, map: impl Fn(&RemoteBond) -> T) -> BTreeMap<String, T> {
        self.bonds.iter().map(|(key, bond)| (key.clone(), map(bond))).collect()
    }

    fn storage(&self) -> Storage {
        let disks = self.sizes.iter().map(|(key, size)| (key.clone(), Disk { size: *size }));
        Storage { disks: disks.collect() }
    }

    fn write(mut self, want: &Host) -> Self {
        self.writes += 1;
        let old = std::mem::take(&mut self.bonds);
        for (id, (key, bond)) in (u64::from(self.writes) * 10..).zip(&want.bonds) {
            let old = old.get(key);
            let mac = bond.mac.as_deref().or(old.map(|old| &*old.mac));
            let new = RemoteBond {
                id: old.map_or(id, |old| old.id),
                interfaces: bond.interfaces.iter().cloned().collect(),
                mode: bond.mode.clone(),
                mtu: bond.mtu.or(old.map(|old| old.mtu)).unwrap_or(1500).min(MAX_MTU),
                mac: mac.unwrap_or("02:00:00:00:00:00").to_owned(),
                addresses: bond.addresses.clone(),
                dhcp: bond.dhcp,
            };
            self.bonds.insert(key.clone(), new);
        }
        if let Some(storage) = &want.storage {
            self.sizes = storage.disks.iter().map(|(key, disk)| (key.clone(), disk.size)).collect();
        }
        fs::write(REMOTE_FILE, serde_json::to_vec(&self).unwrap()).unwrap();
        self
    }
}

impl Lifecycle<File> for Host {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let mut taken = BTreeSet::new();
        for key in config.keys(Self::BONDS).unwrap_or_default() {
            let addresses = Self::BONDS.key(key).field(Bond::ADDRESSES);
            for index in 0..config.length(addresses.clone()).unwrap_or(0) {
                let place = addresses.clone().index(index);
                if config.get(place.clone()).is_some_and(|address| !taken.insert(address)) {
                    return Err(Diagnostic::error("Repeated address", "Use it once.").at(place));
                }
            }
        }
        Ok(())
    }

    async fn plan(_: &Context<File>, plan: &mut Plan<Self>) -> Result<()> {
        if !plan.has(Self::BONDS) {
            return Ok(());
        }
        let Some(keys) = plan.config.keys(Self::BONDS) else {
            plan.recompute(Self::INTERFACES);
            return Ok(());
        };
        // An entry that is unknown may turn out to be null, and so left out.
        if keys.iter().any(|key| plan.config.is_unknown(Self::BONDS.key(key))) {
            plan.recompute(Self::INTERFACES);
            return Ok(());
        }
        plan.set_keys(Self::INTERFACES, keys.clone());
        for key in keys {
            let wanted = Self::BONDS.key(&key).field(Bond::MTU);
            let made = Self::INTERFACES.key(&key).field(Interface::MTU);
            let differs = plan.config.get(wanted.clone()) != plan.planned.get(made.clone());
            if plan.config.is_set(wanted) && differs {
                plan.recompute(made);
            }
        }
        Ok(())
    }

    /// A host that is there already is borrowed.
    async fn find(_: &Context<File>, _: &Self) -> Result<Option<Existing<Remote>>> {
        Ok(fs::exists(REMOTE_FILE).unwrap().then(|| Existing::UseAndKeep(Remote::load())))
    }

    async fn create(_: &Context<File>, want: &Self) -> Result<Remote> {
        Ok(Remote::load().write(want))
    }

    async fn read(_: &Context<File>, _: &Self) -> Result<Option<Remote>> {
        Ok(Some(Remote::load()))
    }

    async fn update(_: &Context<File>, change: &Change<Self>) -> Result<Remote> {
        Ok(Remote::load().write(&change.want))
    }

    async fn delete(_: &Context<File>, _: &Self) -> Result<()> {
        fs::remove_file(REMOTE_FILE).map_err(Diagnostic::bug)
    }

    async fn import(_: &Context<File>, _: &str) -> Result<Remote> {
        Ok(Remote::load())
    }
}

/// The provider block.
#[derive(Model)]
#[tf(name = "demo")]
struct Demo {}

impl Provider for Demo {
    type Backend = File;

    async fn connect(self) -> Result<File> {
        Ok(File)
    }
}

/// Its one resource shares nothing and is written in one step, so it needs no notes or recovery.
struct File;

impl Backend for File {
    const SYSTEM: &'static str = "The file";
    const PROGRAM: &'static str = "terraform-provider-demo";
    const LOGGED_CRATES: &'static [&'static str] = &[];
    const TARGET: &'static str = "host";

    fn within(&self, _: tokio::time::Instant, _: CancellationToken) -> Self {
        Self
    }

    fn origin(&self) -> String {
        REMOTE_FILE.to_owned()
    }

    fn adopts_existing(&self) -> bool {
        false
    }

    async fn leftovers(&self) -> Result<Vec<Diagnostic>> {
        Ok(Vec::new())
    }

    async fn recover(&self) -> Result<Vec<Diagnostic>> {
        Ok(Vec::new())
    }

    async fn resume_create(&self, _: &str) -> Result<bool> {
        Ok(false)
    }

    async fn begin_create(&self, _: &str) -> Result<()> {
        Ok(())
    }

    async fn end_create(&self, _: bool) -> Result<()> {
        Ok(())
    }

    async fn end(&self) {}

    async fn resolve(&self, _: &str, _: &str, _: &Object) -> Result<Option<String>> {
        Ok(None)
    }

    async fn target(&self, _: &str) -> Result<Option<TargetState>> {
        Ok(None)
    }

    fn fill_ledger(_: &Earlier, _: &mut Ledger) -> Result<()> {
        Ok(())
    }

    async fn list_notes(&self, _: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn read_note(&self, _: &str) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    async fn write_note(&self, name: &str, _: Vec<u8>) -> Result<()> {
        Err(Diagnostic::bug(format!("Nothing should write the note {name}")))
    }

    async fn delete_note(&self, _: &str) -> Result<()> {
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn serve() {
    let mut registry = Registry::new::<Demo>();
    registry.resource::<Host>();
    plugin::serve(registry, Launch::Cli).await.unwrap();
}
