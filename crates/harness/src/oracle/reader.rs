//! A cache of reads from MAAS for one check. A machine has many resources, and is slow to read.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

use crate::{Api, Resource};

/// Remembers what it has read, so make a new one after anything has written to MAAS.
pub struct Reader<'a> {
    pub api: &'a Api,
    seen: RefCell<HashMap<String, Option<Value>>>,
}

impl<'a> Reader<'a> {
    pub fn new(api: &'a Api) -> Reader<'a> {
        Reader { api, seen: RefCell::default() }
    }

    /// The object at a path, or `None` for a 404.
    pub fn find(&self, path: &str) -> Option<Value> {
        self.seen.borrow_mut().entry(path.to_owned()).or_insert_with(|| self.api.find(path)).clone()
    }

    /// The machine with this system id, hostname, FQDN or MAC.
    pub fn machine(&self, reference: &str) -> Option<Value> {
        let mut seen = self.seen.borrow_mut();
        seen.entry(format!("machine {reference}"))
            .or_insert_with(|| self.api.find_machine(reference))
            .clone()
    }

    /// The machine that a resource's `machine` argument names.
    pub fn machine_of(&self, resource: &Resource) -> Option<Value> {
        self.machine(&resource.text("machine"))
    }
}
