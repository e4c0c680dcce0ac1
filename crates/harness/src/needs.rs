//! What a test asks of its MAAS and its CLI.

/// The VID that rack controllers see under [`Need::Rack`].
pub(crate) const RACK_VID: u16 = 100;

/// Something that not every MAAS or CLI offers. The sandbox offers all that a MAAS can.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// The sandbox's own routes: logs, faults and settings.
    Sandbox,
    /// What no stand-in beside a real MAAS plays, such as image servers, key servers and hypervisors.
    Simulator,
    /// A MAAS of the test's own, in which it may use fixed names or change defaults.
    Disposable,
    /// Machines that the test makes up get BMCs, and commission and deploy.
    Hardware,
    /// Machines that do not exist, as the sandbox starts with: `node-0001` and so on, in `zone-a`
    /// to `zone-c` and on 10.20.0.0/16. The test may change anything about them.
    Seed,
    /// Two rack controllers that see VID `local.rack_vid` in the test's fabrics.
    Rack,
    /// A key of a user who is not an admin.
    UserKey,
    /// A CLI with resource identities.
    Identity,
    /// A CLI with `query`.
    Query,
    /// A CLI with actions.
    Actions,
}

/// All that one test has asked for, whether it gets a sandbox or a real MAAS.
#[derive(Debug, Clone, Default)]
pub(crate) struct Requirements {
    pub needs: Vec<Need>,
    pub machines: usize,
    pub manual_hardware: bool,
    pub version: Option<String>,
    /// Options that only the simulator has.
    pub arguments: Vec<String>,
}
