//! The version, zones, pools and tags.

use serde_json::Value;

use super::{Render, uri};
use crate::model::*;

const CAPABILITIES: [&str; 9] = [
    "networks-management",
    "static-ipaddresses",
    "ipv6-deployment-ubuntu",
    "devices-management",
    "storage-deployment-ubuntu",
    "network-deployment-ubuntu",
    "bridging-interface-ubuntu",
    "bridging-automatic-ubuntu",
    "authenticate-api",
];

impl Render for Version {
    fn render(&self, _: &World) -> Value {
        object! {"version": self.number(), "subversion": "", "capabilities": CAPABILITIES}
    }
}

impl Render for Zone {
    fn render(&self, _: &World) -> Value {
        object! {
            "id": self.id,
            "name": &*self.name,
            "description": &*self.description,
            "resource_uri": uri("zones", self.name.replace(' ', "%20")),
        }
    }
}

impl Render for Pool {
    fn render(&self, _: &World) -> Value {
        object! {
            "id": self.id,
            "name": &*self.name,
            "description": &*self.description,
            "resource_uri": uri("resourcepool", self.id),
        }
    }
}

impl Render for Tag {
    fn render(&self, _: &World) -> Value {
        object! {
            "name": &*self.name,
            "definition": &*self.definition,
            "comment": &*self.comment,
            "kernel_opts": &*self.kernel_opts,
            "resource_uri": uri("tags", &self.name),
        }
    }
}
