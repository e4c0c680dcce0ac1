//! Warns if a machine's own resource would undo the name that its instance gives it.
//!
//! It cannot be an error. Terraform makes the same plan before a destroy, and does not say whether
//! one of the two ignores changes.

use fleet::Namer;

use crate::prelude::*;
use crate::shared::interfaces::blame;

/// Notes the names that a resource gives the machine. `hostname` may be an FQDN.
pub async fn claim(
    cx: &Context,
    (system_id, namer): (&SystemId, Namer),
    hostname: Option<&str>,
    domain: Option<Ref<to::Domain>>,
) -> Result<()> {
    let mut domain = domain.map(|it| it.key());
    if let Some(hostname) = hostname {
        let parts = hostname.split_once('.');
        claim_one(cx, (system_id, "hostname"), namer, parts.map_or(hostname, |it| it.0));
        domain = domain.or(parts.map(|it| it.1.to_owned()));
    }
    // A domain that MAAS lacks is new or is being renamed, so the next plan compares it.
    if let Some(domain) = domain
        && let Some(domain) = cx.lists().named::<api::Domain>(&domain).await?
    {
        claim_one(cx, (system_id, "domain"), namer, &domain.name);
    }
    Ok(())
}

fn claim_one(
    cx: &Context,
    (system_id, attribute): (&SystemId, &'static str),
    namer: Namer,
    value: &str,
) {
    let Some(other) = cx.managers().add_name((system_id, attribute), namer, value) else {
        return;
    };
    let (own, given) = if namer == Namer::Record { (value, &*other) } else { (&*other, value) };
    let detail = format!(
        "The `maas_instance` on machine {system_id} gives it the {attribute} {given:?}, and its \
         `maas_machine` or `maas_vm_host_machine` {own:?}. Unless one ignores changes, each apply \
         renames it. Remove `{attribute}` from one of them."
    );
    cx.warn(blame(Diagnostic::warning("The machine is named twice", detail), attribute));
}
