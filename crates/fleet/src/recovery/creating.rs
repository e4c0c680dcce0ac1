//! Tells an object that a killed run had half made from somebody else's with the same natural key.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::record::Held;
use super::{Topic, Work};
use crate::{Fleet, Recovery, Result, locked};

/// After this long, an object with that key is as likely to be somebody else's.
const LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Serialize, Deserialize)]
struct Create {
    began: SystemTime,
}

impl Work for Create {
    const KIND: &'static str = "create";
}

impl Create {
    fn is_stale(&self, fleet: &Fleet) -> bool {
        fleet.client.now().duration_since(self.began).is_ok_and(|age| age > LIFE)
    }
}

/// The record of the create that one call is making.
#[derive(Clone, Default)]
pub struct Creating(Arc<Mutex<Option<Held>>>);

impl Recovery<'_> {
    /// Takes over a dead run's create with these arguments, and says whether there was one.
    pub async fn resume_create(self, arguments: &str) -> Result<bool> {
        if locked(&self.fleet.creating.0).is_none() {
            let topic = Topic::of(arguments);
            let record = self.resume(Some(&topic), |it: &Create| !it.is_stale(self.fleet)).await?;
            *locked(&self.fleet.creating.0) = record.map(|record| record.into_held());
        }
        Ok(locked(&self.fleet.creating.0).is_some())
    }

    pub async fn begin_create(self, arguments: &str) -> Result<()> {
        if !self.resume_create(arguments).await? {
            let create = Create { began: self.fleet.client.now() };
            let record = self.begin(Topic::of(arguments), create).await?;
            *locked(&self.fleet.creating.0) = Some(record.into_held());
        }
        Ok(())
    }

    /// Removes the create's record if its outcome `is_settled`. Otherwise the next apply finds it.
    pub async fn end_create(self, is_settled: bool) -> Result<()> {
        let held = locked(&self.fleet.creating.0).take();
        match held.filter(|_| is_settled) {
            Some(held) => held.remove().await,
            None => Ok(()),
        }
    }

    /// Removes the records of creates that nobody came back for.
    pub async fn tidy_creates(self) -> Result<()> {
        for left in self.left_by_the_dead::<Create>().await? {
            if left.work.is_stale(self.fleet) {
                self.discard(&left).await?;
            }
        }
        Ok(())
    }
}
