//! The settings by which MAAS reaches a machine's BMC: reading, changing and trying them.

mod change;
mod claims;
mod error;
mod probe;
mod reads;
mod settings;
mod store;
mod trial;

pub use change::{Change, Changed, FALLBACK_TAG, Occasion, Verdict, has_fallen_back};
pub use error::{BmcError, ChangeError, PutBack, SecretsLost, Stage};
pub use maas::MANUAL;
pub use settings::{ADDRESS, Bmc, POWER_TYPES, USER, is_real, password_key, text, user_key};

use crate::Fleet;

#[derive(Default)]
pub(crate) struct State {
    pub(crate) batch: reads::Batch,
    holders: claims::Holders,
}

/// Reads, changes and tries BMC settings.
#[derive(Clone, Copy)]
pub struct Bmcs<'a> {
    pub(crate) fleet: &'a Fleet,
}
