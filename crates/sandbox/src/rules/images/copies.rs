//! The controllers that hold copies of the images.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::rules::node;
use crate::rules::prelude::*;

/// The one region controller, by the fields that name it. Only an administrator sees it.
pub fn regions(call: &mut Call) -> Result<Value> {
    let region = json!({
        "system_id": "rgn8a3",
        "hostname": "region",
        "node_type": 3,
        "node_type_name": "Region controller",
        "resource_uri": "/MAAS/api/2.0/regioncontrollers/rgn8a3/",
    });
    Ok(Value::from_iter(call.require_admin_for_endpoint().is_ok().then_some(region)))
}

/// A rack of 3.4 has each image as soon as the region does.
pub fn on_rack(call: &mut Call) -> Result<Value> {
    call.require_admin_for_endpoint()?;
    node::read(call, Some(NodeKind::Rack))?;
    let mut subarches = BTreeMap::<_, BTreeSet<_>>::new();
    for image in call.world.images.iter().filter(|image| image.is_complete()) {
        let all = subarches.entry((&image.name, image.family())).or_default();
        all.extend(image.subarches.split(','));
    }
    let images = subarches.into_iter().map(|((name, architecture), subarches)| {
        json!({"name": name, "architecture": architecture, "subarches": subarches})
    });
    Ok(json!({"images": Value::from_iter(images), "connected": true, "status": "synced"}))
}
