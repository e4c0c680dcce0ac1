use std::collections::BTreeMap;

use super::prelude::*;
use super::rack_controller::Service;

/// Lists the rack controllers.
#[derive(Model)]
#[tf(name = "rack_controllers", subcategory = "Networking", reads = Vec<api::RackController>)]
pub struct RackControllers {
    /// Always `maas_rack_controllers`.
    #[tf(from = "maas_rack_controllers")]
    id: Computed<String>,
    /// The controllers, sorted by hostname.
    #[tf(from = each::<Controller>(it))]
    controllers: Computed<Vec<Controller>>,
}

/// A rack controller.
#[derive(Model)]
#[tf(reads = api::RackController)]
struct Controller {
    /// Its system id.
    #[tf(from = it.system_id.as_str())]
    id: Computed<String>,
    /// Its hostname.
    hostname: Computed<String>,
    /// Its services.
    #[tf(from = each::<Service>(&it.service_set))]
    services: Computed<Vec<Service>>,
    /// The subnets that it is linked to.
    #[tf(from = each::<LinkedSubnet>(subnets(it).into_values()))]
    subnets: Computed<Vec<LinkedSubnet>>,
}

/// A subnet.
#[derive(Model)]
#[tf(reads = api::Subnet)]
struct LinkedSubnet {
    /// Its id.
    #[tf(from = it.id.to_string())]
    id: Computed<String>,
    /// Its CIDR.
    cidr: Computed<String>,
    /// The name of its fabric.
    #[tf(from = it.vlan.fabric)]
    fabric: Computed<String>,
    /// The VID of its VLAN.
    #[tf(from = it.vlan.vid)]
    vlan: Computed<i64>,
}

fn subnets(rack: &api::RackController) -> BTreeMap<SubnetId, &api::Subnet> {
    let links = rack.interface_set.iter().flat_map(|interface| &interface.links);
    links.filter_map(|link| link.subnet.as_ref()).map(|subnet| (subnet.id, subnet)).collect()
}

impl DataSource<Maas> for RackControllers {
    async fn read(cx: &Context, _: &Self) -> Result<Vec<api::RackController>> {
        let mut racks = cx.lists().all::<api::RackController>().await?.to_vec();
        racks.sort_by(|left, right| left.hostname.cmp(&right.hostname));
        Ok(racks)
    }
}
