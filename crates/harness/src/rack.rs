//! `examples/rack`, as its demo and the tests run it.

use crate::{Maas, Need, Setup, Workspace, json};

pub const SHEET: &str = include_str!("../../../examples/rack/rack.csv");
/// The sheet's hosts, each with its front address.
pub const HOSTS: [(&str, &str); 5] = [
    ("r12-cpu01", "192.0.2.110"),
    ("r12-cpu02", "192.0.2.111"),
    ("r12-osd01", "192.0.2.101"),
    ("r12-osd02", "192.0.2.102"),
    ("r12-osd03", "192.0.2.103"),
];
/// A secret that tests search for: it must reach MAAS, and not the state.
pub const BMC_PASSWORD: &str = "canary-bmc-7Qx2";

/// A MAAS without machines, whose commissioning finds the servers that the profiles are for.
pub fn setup() -> Setup {
    Setup::new().needs(Need::Seed).models(&["compute", "r12-osd*=storage"])
}

/// A copy of the example, with the BMCs' account set.
pub fn workspace(maas: &Maas) -> Workspace<'_> {
    let workspace = Workspace::copy_of(maas, "examples/rack");
    workspace.variables(json!({"bmc_username": "admin", "bmc_password": BMC_PASSWORD}));
    workspace
}

/// Whether MAAS has the host as Deployed, with this address.
pub fn is_deployed(maas: &Maas, (hostname, address): (&str, &str)) -> bool {
    maas.api.find_machine(hostname).is_some_and(|host| {
        host["status_name"] == "Deployed"
            && crate::items(&host["ip_addresses"]).contains(&json!(address))
    })
}
