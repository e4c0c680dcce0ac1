//! The provider block. It wires the layers together and lists the types.

use std::time::Duration;

use fleet::{DEFAULT_LEASE, Settings, Topic, workspace};
use maas::Setting;

use crate::prelude::*;
use plugin::{Backend, Provider, cli_is_gone};

/// Where `install` puts the provider, and what `--debug` attaches as. A CLI never asks for it, so
/// any build can be served under any address.
pub const ADDRESS: &str = match option_env!("MAAS_PROVIDER_ADDRESS") {
    // A workflow passes an unset variable on as an empty one.
    Some(address) if !address.is_empty() => address,
    _ => "terraform.local/maas/maas",
};

/// How long the check of the URL and the key may take.
const FIRST_CONTACT: Duration = Duration::from_secs(60);

/// Lets a test shorten the wait for a dead run.
const LEASE_VARIABLE: &str = "MAAS_RECOVERY_LEASE";
/// MAAS tells the time in whole seconds, and half a lease must cover that.
const SHORTEST_LEASE: Duration = Duration::from_secs(2);

/// Every type that the provider serves.
pub fn registry() -> plugin::Registry<impl Backend> {
    let mut registry = Registry::new::<ProviderBlock>();
    crate::resources::register(&mut registry);
    crate::data_sources::register(&mut registry);
    crate::ephemerals::register(&mut registry);
    crate::actions::register(&mut registry);
    crate::functions::register(&mut registry);
    registry
}

/// Manages Canonical MAAS 3.4 to 3.8: networks, machines, their interfaces, storage and power, and
/// deployments.
#[derive(Model)]
#[tf(name = "maas")]
struct ProviderBlock {
    /// Such as `http://maas.example:5240/MAAS`. `/MAAS` and `/api/2.0` are optional. Defaults to
    /// `MAAS_API_URL`.
    api_url: Option<String>,
    /// The key that `maas apikey --username USER` prints. Defaults to `MAAS_API_KEY`.
    api_key: Option<Secret>,
    /// The version in the API's path.
    #[tf(default = "2.0")]
    api_version: String,
    /// Accepted for configurations written for canonical/maas, and not used.
    #[tf(one_of = ["snap", "deb"])]
    installation_method: Option<String>,
    /// A PEM file with the certificates to trust instead of the system's. Defaults to
    /// `MAAS_API_CACERT`.
    tls_ca_cert_path: Option<String>,
    /// Accepts any certificate, so that anyone on the path can read the key.
    #[tf(default = false)]
    tls_insecure_skip_verify: bool,
    /// Lets interfaces of Deployed machines be changed, through an edit window that leaves the host
    /// running. Without it such a change is refused.
    #[tf(default = false)]
    edit_deployed_machines: bool,
    /// Lets a create take over an object that already has its name, VID, CIDR, span or MAC address,
    /// as an import would. Without it the error shows the `import` block to use.
    #[tf(default = false)]
    adopt_existing: bool,
    /// Erases the disks of every machine that this run releases, even if its instance's
    /// `release_params` do not ask for it. An instance with `keep_on_destroy` is not released, and a
    /// failed create erases only if its deployment began. Defaults to `MAAS_ERASE_ON_RELEASE`, which
    /// a saved plan does not keep: unless the plan and the apply agree on it, nothing is released.
    erase_on_release: Option<bool>,
    /// The most requests in flight, whatever `-parallelism` is.
    #[tf(default = 8, range = 1..=1024)]
    max_concurrent_requests: u64,
    /// Where a run shows the next one on this computer whether it is alive, which spares that one a
    /// minute's wait after a kill. Defaults to a folder in the user's state directory.
    recovery_dir: Option<String>,
    /// Names this stack on every computer. An instance takes over the machine of a killed run in the
    /// same scope even if its `user_data_wo` has changed. Defaults to `MAAS_RECOVERY_SCOPE`, or else
    /// to the computer, the folder and the workspace.
    recovery_scope: Option<String>,
}

fn given(argument: Option<&str>, variable: &str) -> Option<String> {
    let value = argument.map(str::to_owned).or_else(|| std::env::var(variable).ok());
    value.filter(|value| !value.trim().is_empty())
}

/// A mistyped value must not pass for either answer.
fn switch(argument: Option<bool>, variable: &str) -> Result<bool> {
    let text = given(argument.map(|on| on.to_string()).as_deref(), variable).unwrap_or_default();
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" | "" => Ok(false),
        _ => Err(Diagnostic::error(
            format!("Invalid {variable}"),
            format!("It is {text:?}. Set it to true, false, 1 or 0."),
        )),
    }
}

fn lease() -> Result<Duration> {
    let Some(text) = given(None, LEASE_VARIABLE) else { return Ok(DEFAULT_LEASE) };
    let allowed = SHORTEST_LEASE..=DEFAULT_LEASE;
    humantime::parse_duration(text.trim()).ok().filter(|it| allowed.contains(it)).ok_or_else(|| {
        let advice = format!("It is {text:?}. Set it to a time from 2s to 60s.");
        Diagnostic::error(format!("Invalid {LEASE_VARIABLE}"), advice)
    })
}

fn unset(argument: &str, variable: &str) -> Diagnostic {
    let advice =
        format!("Set `{argument}` in the provider block, or {variable} in the environment.");
    Diagnostic::error(format!("Missing {argument}"), advice).at_first_of([argument])
}

/// Points an error at the setting that is at fault.
fn blame(error: api::Error) -> Diagnostic {
    let argument = error.setting().map(|setting| match setting {
        Setting::Url => ProviderBlock::API_URL.name(),
        Setting::ApiVersion => ProviderBlock::API_VERSION.name(),
        Setting::Key => ProviderBlock::API_KEY.name(),
        Setting::CaCert => ProviderBlock::TLS_CA_CERT_PATH.name(),
        Setting::MaxConcurrentRequests => ProviderBlock::MAX_CONCURRENT_REQUESTS.name(),
    });
    Diagnostic::from(error).at_first_of(argument)
}

impl Provider for ProviderBlock {
    type Backend = Maas;

    async fn connect(self) -> Result<Maas> {
        let (url, key) = (self.api_url.as_deref(), self.api_key.as_ref().map(Secret::expose));
        let url = given(url, "MAAS_API_URL").ok_or_else(|| unset("api_url", "MAAS_API_URL"))?;
        let key = given(key, "MAAS_API_KEY").ok_or_else(|| unset("api_key", "MAAS_API_KEY"))?;
        let config = api::Config {
            api_version: self.api_version,
            ca_cert_path: given(self.tls_ca_cert_path.as_deref(), "MAAS_API_CACERT")
                .map(Into::into),
            insecure_skip_verify: self.tls_insecure_skip_verify,
            max_concurrent_requests: self.max_concurrent_requests.try_into().unwrap_or(usize::MAX),
            ..api::Config::new(url, key)
        };
        let settings = Settings {
            edit_deployed_machines: self.edit_deployed_machines,
            adopt_existing: self.adopt_existing,
            erase_on_release: switch(self.erase_on_release, "MAAS_ERASE_ON_RELEASE")?,
            recovery_dir: self.recovery_dir.filter(|path| !path.is_empty()).map(Into::into),
            recovery_scope: given(self.recovery_scope.as_deref(), "MAAS_RECOVERY_SCOPE")
                .map_or_else(|| Topic::of((gethostname::gethostname(), workspace())), Topic::of),
            lease: lease()?,
            cli_is_gone,
        };
        let (client, write_key) = api::Client::new(config).map_err(blame)?;
        let fleet = Fleet::new(client, write_key, settings);
        // One cheap call, so that a wrong URL or key is one error here and not one per resource.
        fleet.detached(FIRST_CONTACT).capabilities().username().await.map_err(blame)?;
        Ok(fleet.into())
    }
}
