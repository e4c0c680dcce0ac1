//! Lists the addresses that the API key's user has reserved.

use super::{IpAddress, Reservation};
use crate::prelude::*;
use crate::shared::dns::ledger;
use crate::shared::listing::InSubnet;

impl Listed<Maas> for IpAddress {
    type Filter = InSubnet;

    async fn list(cx: &Context, filter: &InSubnet) -> Result<Vec<(String, Reservation)>> {
        let (subnet, mut listed) = (filter.id(cx).await?, Vec::new());
        for address in cx.maas().ip_addresses().list_own(None).await? {
            let is_inside = subnet.is_none() || subnet == address.subnet.as_ref().map(|it| it.id);
            // The last DNS record that has an unclaimed address frees it.
            if is_inside
                && address.is_user_reserved()
                && !address.ip.is_empty()
                && !ledger::is_unclaimed(cx, &address.ip).await?
            {
                listed.push((address.ip.clone(), Reservation { address, hostname: None }));
            }
        }
        Ok(listed)
    }
}
