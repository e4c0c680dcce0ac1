//! `examples/lab`, as the demo and the tests run it.

use crate::{EDIT_WINDOW, Maas, Need, Setup, Workspace, allow_warnings, items, text};

/// The inventory as it is shipped.
pub const INVENTORY: &str = include_str!("../../../examples/lab/lab.yaml");
pub const BMC_USERNAME: &str = "operator";
/// A secret that tests search for: it must reach MAAS, and appear nowhere else.
pub const BMC_PASSWORD: &str = "canary-bmc-7Qx2";

/// What the lab needs of a MAAS.
pub fn setup() -> Setup {
    Setup::new().needs(Need::Disposable).needs(Need::Hardware).needs(Need::Rack)
}

/// A copy of the example with its variables set. Write `lab.yaml` to change the inventory.
///
/// From here on, the test allows the warnings that the running hosts and the dead BMC cause.
pub fn workspace(maas: &Maas) -> Workspace<'_> {
    allow_warnings(&[EDIT_WINDOW, "has manual power instead of its BMC"]);
    let mut workspace = Workspace::copy_of(maas, "examples/lab");
    workspace.env("TF_VAR_bmc_username", BMC_USERNAME).env("TF_VAR_bmc_password", BMC_PASSWORD);
    workspace
}

/// The shipped inventory with each `(old, new)` replaced once. The old text must be there.
#[track_caller]
pub fn edited(edits: &[(&str, &str)]) -> String {
    let mut inventory = INVENTORY.to_owned();
    for (old, new) in edits {
        assert!(inventory.contains(old), "lab.yaml does not contain {old:?}");
        inventory = inventory.replacen(old, new, 1);
    }
    inventory
}

/// The shipped inventory with another MTU on the bond.
pub fn with_bond_mtu(mtu: u32) -> String {
    edited(&[("mode: 802.3ad\n    mtu: 9000", &format!("mode: 802.3ad\n    mtu: {mtu}"))])
}

/// One thing that must hold after any apply of the lab, and each breach of it.
pub struct Promise {
    pub claim: &'static str,
    pub breaches: Vec<String>,
}

/// Checks that the running hosts came to no harm. What only logs can show needs the sandbox.
pub fn promises(workspace: &Workspace) -> Vec<Promise> {
    let maas = workspace.maas;
    let owner = maas.api.get("users/?op=whoami")["username"].clone();
    let mut promises = Vec::new();
    let mut promise = |claim, breaches| promises.push(Promise { claim, breaches });

    if let Some(sandbox) = maas.try_sandbox() {
        promise(
            "No BMC got a power action",
            sandbox.power_log().iter().map(|action| format!("{action:?}")).collect(),
        );
        let changes = sandbox.status_log();
        let exposed = changes
            .iter()
            .filter(|change| !["Deployed", "Testing", "Broken"].contains(&change.status.as_str()));
        promise(
            "No host was released on the way",
            exposed.map(|change| format!("{change:?}")).collect(),
        );
    }

    let machines = maas.api.get("machines/");
    let harmed = items(&machines)
        .iter()
        .filter(|host| host["status_name"] != "Deployed" || host["owner"] != owner);
    promise(
        "Every host is still Deployed, with its owner",
        harmed
            .map(|host| {
                format!(
                    "{} is {} and owned by {}",
                    host["hostname"], host["status_name"], host["owner"]
                )
            })
            .collect(),
    );

    let tags = maas.api.get("tags/");
    let markers = items(&tags)
        .iter()
        .map(|tag| text(&tag["name"]))
        .filter(|name| name.starts_with("tf-edit-"));
    promise("No edit window is left open", markers.collect());

    let state = workspace.state().raw;
    let leaks = state.lines().filter(|line| line.contains(BMC_PASSWORD));
    promise("No BMC password is in the state", leaks.map(|line| line.trim().to_owned()).collect());
    promises
}

#[track_caller]
pub fn assert_no_harm(workspace: &Workspace) {
    for Promise { claim, breaches } in promises(workspace) {
        assert!(breaches.is_empty(), "not true: {claim}\n{}", breaches.join("\n"));
    }
}
