//! The record of a change to a whole network. A rename or a bond hides which NIC a match led to
//! and what the machine had, so both are recorded before the first write.

use std::time::{Duration, SystemTime};

use layout::network::Rewiring;
use layout::network::declared::Pin;
use maas::SystemId;
use serde::{Deserialize, Serialize};

use super::Interfaces;
use crate::{Life, Record, Result, Topic, Work};

/// After this long, the machine is as likely to have been changed by others.
const LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Serialize, Deserialize)]
pub struct Unfinished {
    began: SystemTime,
    pub pins: Vec<Pin>,
    /// `None` if nothing is ever to be put back, as after an import.
    pub rewiring: Option<Rewiring>,
    /// The signature of the instance that makes the change, if one does.
    #[serde(default)]
    pub instance: Option<String>,
}

impl Work for Unfinished {
    const KIND: &'static str = "network";
}

fn topic(system_id: &SystemId) -> Topic {
    Topic::of(system_id.as_str())
}

impl Interfaces<'_> {
    /// What a run that has ended left unfinished on the machine. It waits for no run.
    pub async fn unfinished(self, system_id: &SystemId) -> Result<Option<Unfinished>> {
        let left = self.fleet.recovery().left::<Unfinished>(Some(&topic(system_id))).await?;
        Ok(left.into_iter().find(|it| it.life != Life::Alive).map(|it| it.work))
    }

    /// Makes that work this run's.
    pub async fn resume(self, system_id: &SystemId) -> Result<Option<Record<Unfinished>>> {
        self.resume_if(system_id, |_| true).await
    }

    pub async fn resume_if(
        self,
        system_id: &SystemId,
        is_wanted: impl Fn(&Unfinished) -> bool,
    ) -> Result<Option<Record<Unfinished>>> {
        self.fleet.recovery().resume(Some(&topic(system_id)), is_wanted).await
    }

    /// Returns once MAAS has the record, which is the `resumed` one if there is one.
    pub async fn record(
        self,
        system_id: &SystemId,
        resumed: Option<Record<Unfinished>>,
        (pins, rewiring, instance): (Vec<Pin>, Option<Rewiring>, Option<String>),
    ) -> Result<Record<Unfinished>> {
        let work = Unfinished { began: self.fleet.client.now(), pins, rewiring, instance };
        let Some(mut record) = resumed else {
            return self.fleet.recovery().begin(topic(system_id), work).await;
        };
        record.update(self.fleet, |earlier| *earlier = work).await?;
        Ok(record)
    }

    /// Removes the records that nobody came back for.
    pub async fn tidy(self) -> Result<()> {
        for left in self.fleet.recovery().left_by_the_dead::<Unfinished>().await? {
            if self.fleet.client.now().duration_since(left.work.began).is_ok_and(|age| age > LIFE) {
                self.fleet.recovery().discard(&left).await?;
            }
        }
        Ok(())
    }
}
