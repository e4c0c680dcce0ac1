//! Lists the interfaces of machines for `terraform query`.

use super::{Host, Nic};
use crate::prelude::*;
pub use crate::shared::machines::listing::Selection;
use layout::network::is_placeholder;

/// Each interface that `is_wanted`, labelled with its import id.
pub async fn nics(
    cx: &Context,
    selection: &Selection,
    is_wanted: impl Fn(&api::Interface) -> bool,
) -> Result<Vec<(String, Nic)>> {
    let mut listed = Vec::new();
    for machine in selection.machines(cx).await? {
        let host = Host::from(&*machine);
        for interface in host
            .all
            .iter()
            .filter(|one| is_wanted(one) && !is_placeholder(&one.name, &one.mac_address))
        {
            let label = format!("{}/{}", machine.hostname, interface.name);
            listed.push((label, Nic { host: host.clone(), interface: interface.clone() }));
        }
    }
    Ok(listed)
}
