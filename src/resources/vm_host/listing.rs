//! Lists VM hosts.

use super::values::HostTags;
use super::{View, VmHost};
use crate::prelude::*;

impl Listed<Maas> for VmHost {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, View)>> {
        let mut all = Vec::new();
        for host in cx.lists().all::<api::VmHost>().await?.iter() {
            all.push((host.name.clone(), View::imported(cx, host.clone()).await?));
        }
        Ok(all)
    }

    /// By address, since the deployment of its machine is for `maas_instance`.
    async fn generate(_: &Context, view: &View, config: &mut Generated<Self>) -> Result<()> {
        config.omit(Self::MACHINE);
        config.set(Self::TAGS, HostTags::without_automatic(&view.host.tags));
        Ok(())
    }
}
