//! Keeps a record and a `maas_ip_address` from undoing each other's work on one name.
//!
//! A record stands for all of a name's addresses of its family, and MAAS does not say who added
//! which. Only a plan sees both resources.

use std::collections::HashMap;

use tokio::sync::Mutex;

use super::data::Family;
use crate::prelude::*;

/// What a resource wants of a name's addresses.
pub enum Claim {
    /// These, and no others of the family.
    All(Family, Vec<String>),
    /// This one among others. Until MAAS has picked it, the CIDR of its subnet.
    One(String),
}

/// The claims of this plan by name, each with whether its resource changes.
#[derive(Default)]
struct Claims(Mutex<HashMap<String, Vec<(Claim, bool)>>>);

/// The address that one claim would add and the other take out.
fn contested<'a>(left: &'a Claim, right: &'a Claim) -> Option<&'a String> {
    match (left, right) {
        (Claim::All(family, all), Claim::One(one)) | (Claim::One(one), Claim::All(family, all)) => {
            Some(one).filter(|one| family.has(one) && !all.contains(one))
        }
        _ => None,
    }
}

/// Refuses the second of two claims that cannot both hold.
pub async fn plan(cx: &Context, fqdn: &str, claim: Claim, acts: bool) -> Result<()> {
    let claims = cx.shared::<Claims>();
    let mut claims = claims.0.lock().await;
    let others = claims.entry(fqdn.to_ascii_lowercase()).or_default();
    let mut rivals = others.iter().filter(|(_, other_acts)| acts || *other_acts);
    if let Some(address) = rivals.find_map(|(other, _)| contested(&claim, other)) {
        let detail = format!(
            "{fqdn} is the `hostname` of a `maas_ip_address` ({address}), and has a \
             `maas_dns_record` whose `data` lacks that address. Each would undo the other. Remove \
             `hostname`, and put the address in the record's `data`."
        );
        return Err(Diagnostic::error("Two resources set the addresses of one name", detail));
    }
    others.push((claim, acts));
    Ok(())
}
