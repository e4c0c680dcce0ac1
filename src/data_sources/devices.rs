use super::prelude::*;

/// Lists the devices that the key's user can see.
#[derive(Model)]
#[tf(name = "devices", subcategory = "Machines", reads = Vec<api::Device>)]
pub struct Devices {
    /// Always `maas_devices`.
    #[tf(from = "maas_devices")]
    id: Computed<String>,
    /// The devices.
    #[tf(from = each::<Entry>(it))]
    devices: Computed<Set<Entry>>,
}

/// A device.
#[derive(Model)]
#[tf(reads = api::Device)]
struct Entry {
    /// Its system id.
    #[tf(from = Id(&it.system_id))]
    system_id: Computed<Id<SystemId>>,
    /// Its hostname.
    hostname: Computed<String>,
}

impl DataSource<Maas> for Devices {
    async fn read(cx: &Context, _: &Self) -> Result<Vec<api::Device>> {
        Ok(cx.maas().devices().list(&api::MachineFilter::default()).await?)
    }
}
