//! Which writes outdate what was read of every machine.

use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use super::aliases::Aliases;
use crate::Machines;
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
            watcher.aliases.announce_write();
            // A POST there makes a new object, which no machine refers to yet.
            if !is_post && EMBEDDED.contains(&collection) {
                *locked(&watcher.embedded) = Some(Instant::now());
            }
        });
        writes
    }
}

impl Machines<'_> {
    /// The moment after which a read of a machine must have begun to be used: `since`, or the last
    /// write that may have changed any machine.
    pub(crate) fn horizon(self, since: Option<Instant>) -> Option<Instant> {
        let writes = &self.fleet.shared.writes;
        since.max(writes.aliases.last_write()).max(*locked(&writes.embedded))
    }
}
