//! A VM host's address and credentials: which go together, and when they are sent.

use fleet::vms::ConnectedHost;
use plugin::Value;
use plugin::model::Key;

use super::VmHost;
use crate::prelude::*;
use crate::shared::secret_urls;

pub const ADDRESS: &str = "power_address";
pub const PROJECT: &str = "project";
pub const CERTIFICATE: &str = "certificate";
pub const KEY: &str = "key";
pub const POWER_PASS: &str = "power_pass";
const TRUST_PASSWORD: &str = "password";

/// The engine's attribute for work that is left. Nothing depends on it, so it can be unknown.
const PENDING: Key<VmHost, ()> = Key::new("pending");

/// Each argument that MAAS reveals and the state can do without, with its write-only form. The
/// first one's name is MAAS's too.
const SECRETS: [(Key<VmHost, Text>, Key<VmHost, Secret>); 3] = [
    (VmHost::CERTIFICATE, VmHost::CERTIFICATE_WO),
    (VmHost::KEY, VmHost::KEY_WO),
    (VmHost::POWER_PASS, VmHost::POWER_PASS_WO),
];

impl VmHost {
    /// The settings that are in the state.
    pub fn stored_connection(&self) -> api::PowerParameters {
        let all = [
            (ADDRESS, self.power_address.as_deref()),
            (PROJECT, self.project.as_deref()),
            (CERTIFICATE, self.certificate.as_deref()),
            (KEY, self.key.as_deref()),
            (POWER_PASS, self.power_pass.as_deref()),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// Every setting that is configured.
    pub fn connection(&self) -> api::PowerParameters {
        let mut connection = self.stored_connection();
        if self.power_address.as_deref().is_some_and(secret_urls::is_hidden) {
            connection.0.remove(ADDRESS);
        }
        for (key, secret) in [
            (CERTIFICATE, &self.certificate_wo),
            (KEY, &self.key_wo),
            (POWER_PASS, &self.power_pass_wo),
            (TRUST_PASSWORD, &self.password),
            (TRUST_PASSWORD, &self.password_wo),
        ] {
            if let Some(secret) = secret {
                connection.0.insert(key.into(), secret.expose().trim().into());
            }
        }
        connection
    }
}

pub fn validate(config: &Draft<VmHost>) -> Result<()> {
    if !config.is_set(VmHost::MACHINE) && !config.is_set(VmHost::POWER_ADDRESS) {
        let advice = "Set `power_address` for a hypervisor that runs already, or `machine` for \
                      MAAS to install one.";
        return Err(Diagnostic::error("The VM host has no server", advice));
    }
    for key in [VmHost::NAME, VmHost::POWER_ADDRESS, VmHost::CERTIFICATE, VmHost::KEY] {
        if config.get(key).is_some_and(|text| text.is_empty()) {
            let advice = "It cannot be empty. Give it a value, or remove the argument.";
            return Err(Diagnostic::error(format!("Invalid {}", key.name()), advice).at(key));
        }
    }
    // An unknown value may yet turn out to be null.
    let has = |name: &'static str| {
        let key = Key::<VmHost, ()>::new(name);
        config.is_set(key) && !config.is_unknown(key)
    };
    let (kind, foreign): (_, &[&'static str]) = match config.get(VmHost::TYPE) {
        Some(Choice(api::VmHostKind::Lxd)) => ("lxd", &["power_user", POWER_PASS, "power_pass_wo"]),
        Some(_) => (
            "virsh",
            &[PROJECT, CERTIFICATE, "certificate_wo", KEY, "key_wo", "password", "password_wo"],
        ),
        None => ("", &[]),
    };
    if let Some(name) = foreign.iter().find(|name| has(name)) {
        let detail = format!("A VM host of the type {kind} has no `{name}`.");
        return Err(Diagnostic::error(format!("Invalid {name}"), detail).at_first_of([*name]));
    }
    let [certificate, key, _] = SECRETS;
    for ((stored, hidden), (other, other_hidden)) in [(certificate, key), (key, certificate)] {
        let given = [stored.name(), hidden.name()].into_iter().find(|name| has(name));
        if let Some(name) = given.filter(|_| !config.is_set(other) && !config.is_set(other_hidden))
        {
            let detail =
                format!("`{name}` needs `{}` or `{}` too.", other.name(), other_hidden.name());
            return Err(Diagnostic::error(format!("Invalid {name}"), detail).at_first_of([name]));
        }
    }
    Ok(())
}

/// Takes a secret that has moved to its write-only form out of the state. Says whether any is in that form.
fn hide_secrets(plan: &mut Plan<VmHost>) -> bool {
    let hidden = Vec::from_iter(SECRETS.into_iter().filter(|(_, it)| plan.config.is_set(*it)));
    hidden.iter().for_each(|(stored, _)| plan.set(*stored, Value::Null));
    !hidden.is_empty()
}

/// Has the update compare the write-only arguments with MAAS's, and send those that differ.
fn resend(plan: &mut Plan<VmHost>) {
    plan.resend(VmHost::KEY_WO);
    // Terraform plans an update only if it sees a difference, which pending work is already.
    if !plan.is_resumed() {
        plan.recompute(PENDING);
    }
}

pub fn plan_offline(plan: &mut Plan<VmHost>) {
    if hide_secrets(plan) && plan.prior.is_some() {
        resend(plan);
    }
}

pub async fn plan(cx: &Context, plan: &mut Plan<VmHost>) -> Result<()> {
    let has_hidden = hide_secrets(plan);
    let Some(prior) = plan.prior.as_ref().filter(|_| has_hidden && !plan.replaces()) else {
        return Ok(());
    };
    // The plan made during the apply may compare what this one cannot, and must not show more.
    if !plan.acts() {
        let held = cx.maas().vm_hosts().connection(prior.id.get()?).await?;
        let is_in_place = |(stored, hidden): (Key<VmHost, Text>, Key<VmHost, Secret>)| {
            let held = held.text(stored.name()).unwrap_or_default().trim();
            !plan.config.is_set(hidden)
                || plan.config.get(hidden).is_some_and(|it| it.expose().trim() == held)
        };
        if SECRETS.into_iter().all(is_in_place) {
            return Ok(());
        }
    }
    resend(plan);
    Ok(())
}

fn parse(address: &str) -> Option<url::Url> {
    let scheme = if address.contains("://") { "" } else { "lxd://" };
    url::Url::parse(&format!("{scheme}{address}")).ok()
}

/// The server in an address, whatever the scheme, the user and the port.
pub fn server(address: &str) -> String {
    let url = parse(address);
    let host = url.as_ref().and_then(url::Url::host_str).unwrap_or(address);
    host.trim_matches(['[', ']']).to_ascii_lowercase()
}

/// Another port may lead to another server, and `/session` has other VMs than `/system`.
fn hypervisor(address: &str) -> String {
    let url = parse(address);
    let port = url.as_ref().and_then(url::Url::port).filter(|port| ![22, 8443].contains(port));
    let path = url.as_ref().map_or("", |url| url.path().trim_matches('/'));
    format!("{} {port:?} {path}", server(address))
}

/// MAAS deletes the record of each VM that it does not find at the new address or in the new project.
pub async fn require_same_server(cx: &Context, held: &ConnectedHost, want: &VmHost) -> Result<()> {
    let differs = |key, wanted: Option<&str>, fold: fn(&str) -> String| {
        wanted.zip(held.setting(key)).is_some_and(|(wanted, held)| fold(wanted) != fold(held))
    };
    let name = if differs(ADDRESS, want.power_address.as_deref(), hypervisor) {
        ADDRESS
    } else if differs(PROJECT, want.project.as_deref(), str::to_owned) {
        PROJECT
    } else {
        return Ok(());
    };
    let vms = cx.vms().of(std::slice::from_ref(&held.host)).await?;
    let Some(first) = vms.first() else { return Ok(()) };
    let detail = format!(
        "VM host {} has VMs, such as {}, and MAAS would delete the record of each that it does not \
         find at the new `{name}`. Nothing was changed. Remove them first. If they are all there, \
         make this change in MAAS, and then in the configuration.",
        held.host.name, first.hostname,
    );
    Err(Diagnostic::error("The VM host cannot move", detail).at_first_of([name]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_server_is_the_same_in_every_form_of_its_address() {
        for (server, addresses) in [
            (
                "192.0.2.5",
                ["192.0.2.5", "https://192.0.2.5:8443", "qemu+ssh://me@192.0.2.5/system"],
            ),
            ("2001:db8::5", ["2001:db8::5", "[2001:DB8::5]:8443", "https://[2001:db8::5]"]),
            (
                "kvm.example",
                ["KVM.example", "kvm.example:8443", "qemu+ssh://kvm.example:22/system"],
            ),
        ] {
            assert_eq!(addresses.map(super::server), [server; 3]);
        }
    }
}
