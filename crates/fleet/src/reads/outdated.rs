//! Which writes outdate what was read of every machine.

use crate::Machines;
use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use super::aliases::Aliases;
use crate::locked;
use maas::Client;

/// A machine's reply embeds these, and deleting one cascades into machines.
const EMBEDDED: [&str; 7] =
    ["zones", "resourcepool", "domains", "fabrics", "vlans", "subnets", "spaces"];

pub(crate) struct Writes {
    pub aliases: Aliases,
    /// When this process last changed or deleted something [`EMBEDDED`].
    embedded: Mutex<Option<Instant>>,
}

impl Writes {
    pub fn watch(client: &Client) -> Arc<Self> {
        let writes = Arc::new(Self { aliases: Aliases::join(), embedded: Mutex::default() });
        let watcher = writes.clone();
        client.after_each_write(move |collection, is_post| {
            // No cache holds stored files.
            if collection != "files" {
                watcher.aliases.announce_write();
            }
            // A POST there makes a new object, which no machine refers to yet.
            if !is_post && EMBEDDED.contains(&collection) {
                *locked(&watcher.embedded) = Some(Instant::now());
            }
        });
        writes
    }
}

impl Machines<'_> {
    /// A read of a machine is good only if it began after this, and after `since`.
    pub(crate) fn horizon(self, since: Option<Instant>) -> Option<Instant> {
        let writes = &self.fleet.shared.writes;
        since.max(writes.aliases.last_write()).max(*locked(&writes.embedded))
    }
}
