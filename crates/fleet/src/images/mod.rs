//! Brings images to MAAS, by import or by upload, and takes none away that is in use.

mod error;
mod imports;
mod readiness;
mod selections;
mod uploads;
mod users;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use maas::BootSourceId;
use tokio::time::Instant;

pub use error::{Error, Result};
pub use uploads::Content;
pub use users::Loss;

use crate::Fleet;

/// What the calls of a run share about images.
#[derive(Default)]
pub(crate) struct State {
    /// The import that this run last asked for.
    import: tokio::sync::Mutex<Option<imports::Asked>>,
    /// Held from the check of what a change of selections loses until its write, since two
    /// selections may each count on the other.
    selecting: tokio::sync::Mutex<()>,
    /// A turn for each name and architecture that this run uploads, and whether a call has had it.
    new_uploads: Mutex<HashMap<[String; 2], Arc<tokio::sync::Mutex<bool>>>>,
    /// The images that this run has been allowed to take from their machines.
    given_up: Mutex<HashSet<String>>,
    /// When this run last wrote each source.
    written: Mutex<HashMap<BootSourceId, Instant>>,
    /// The URL that a resource of this run wants each source to have.
    claims: Mutex<HashMap<BootSourceId, String>>,
}

#[derive(Clone, Copy)]
pub struct Images<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl<'a> Images<'a> {
    fn state(self) -> &'a State {
        &self.fleet.shared.images
    }

    /// Pauses between two looks at work that `began` then: briefly at first, since little work ends
    /// soon. `what` follows "waiting for".
    async fn pause(self, began: Instant, what: &str) -> Result<()> {
        let pause = (began.elapsed() / 5).clamp(Duration::from_millis(100), Duration::from_secs(5));
        Ok(self.fleet.wait(|| what.to_owned(), tokio::time::sleep(pause)).await?)
    }
}
