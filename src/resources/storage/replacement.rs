//! What the replacement of a `maas_block_device` takes away before its create, for the plan.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::layout::Layout;
use crate::prelude::*;

/// What the destroy in a replacement takes off a disk.
#[derive(Clone)]
pub struct Leaving {
    pub device_id: BlockDeviceId,
    pub is_whole: bool,
    pub partitions: Vec<PartitionId>,
}

/// Terraform plans the create of a replacement as if nothing were destroyed before it.
#[derive(Default)]
struct Planned(Mutex<Vec<Leaving>>);

impl Leaving {
    /// Tells the creates that this run plans from now on, or they would warn of what is in their way.
    pub async fn announce(self, cx: &Context) {
        cx.shared::<Planned>().0.lock().await.push(self);
    }

    pub fn take_from(&self, layout: &mut Layout) {
        if layout.device(self.device_id).is_none() {
            return;
        }
        let devices = &mut Arc::make_mut(&mut layout.machine).blockdevice_set;
        devices.retain(|device| !self.is_whole || device.id != self.device_id);
        for device in devices {
            device.partitions.retain(|partition| !self.partitions.contains(&partition.id));
        }
    }
}

/// `layout` once the replacements that were announced have destroyed what they replace.
pub async fn after_destroys(cx: &Context, mut layout: Layout) -> Layout {
    for leaving in cx.shared::<Planned>().0.lock().await.iter() {
        leaving.take_from(&mut layout);
    }
    layout
}
