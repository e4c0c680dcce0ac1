//! Has MAAS import what is selected, with one import for all the calls that wait at a time.
//!
//! MAAS ignores a request to import while an import runs, begins a little after it is asked, and
//! never says how an import went. So a call needs an import that was asked for after its own write,
//! while none ran, and judges it by the images.

use std::time::Duration;

use maas::{BootResource, BootSelection, Feature};
use tokio::time::Instant;

use super::readiness::is_of;
use super::{Error, Images, Result};
use crate::OnStep;

/// Long enough for the selections that Terraform applies side by side to be written.
const GATHER: Duration = Duration::from_millis(300);
/// How long MAAS may take to begin an import. One that is not seen by then is taken to be over.
const START: Duration = Duration::from_secs(60);
/// The same, where MAAS begins at once and no image is lacking. Such an import can be very short.
const QUICK_START: Duration = Duration::from_secs(5);
const REPORT_EVERY: Duration = Duration::from_secs(15);

pub(super) struct Asked {
    /// When the look began which found that no import ran.
    at: Instant,
    was_seen: bool,
}

/// How the import that a call needs stands.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// An earlier one is in the way.
    Blocked,
    /// It was asked for this long ago, and has not been seen. It may be over already.
    Unseen(Duration),
    Running,
    Ended,
}

impl Images<'_> {
    /// Imports, and returns when the images of these selections can be deployed.
    pub async fn import(
        self,
        selections: &[BootSelection],
        remove_in_use: bool,
        on_step: Option<OnStep<'_>>,
    ) -> Result<()> {
        let missing = self.pursue(selections, remove_in_use, on_step).await?;
        if !missing.is_empty() {
            return Err(Error::NotImported { missing: missing.join(", ") });
        }
        let images = self.fleet.lists().all::<BootResource>().await?;
        let selected = images.iter().filter(|image| selections.iter().any(|it| is_of(it, image)));
        self.wait_for_racks(&Vec::from_iter(selected)).await
    }

    /// Gives what is still unmet when the import is over.
    async fn pursue(
        self,
        goal: &[BootSelection],
        remove_in_use: bool,
        on_step: Option<OnStep<'_>>,
    ) -> Result<Vec<String>> {
        const WHAT: &str = "MAAS to import images";
        let began = Instant::now();
        let was_met = self.unmet(goal).await?.is_empty();
        let is_slow = self.fleet.capabilities().has(Feature::QueuedImports).await?;
        self.fleet.wait(|| WHAT.into(), tokio::time::sleep_until(began + GATHER)).await?;
        if !remove_in_use {
            // An import also deletes what somebody else has stopped selecting.
            let loss = self.loss_by_import().await?;
            if !loss.0.is_empty() {
                return Err(Error::Unselected(loss.0));
            }
        }
        let mut reported: Option<(Stage, Instant)> = None;
        loop {
            let stage = self.advance(began).await?;
            match stage {
                Stage::Ended => return self.unmet(goal).await,
                Stage::Unseen(time) => {
                    let unmet = self.unmet(goal).await?;
                    // Images that were there before do not show that the import has happened.
                    let is_shown = !was_met || !is_slow && time > QUICK_START;
                    if (unmet.is_empty() && is_shown || time > START)
                        && !self.fleet.client.boot_resources().is_importing().await?
                    {
                        return Ok(unmet);
                    }
                }
                Stage::Blocked | Stage::Running => {
                    let is_due =
                        |(last, at): (Stage, Instant)| last != stage || at.elapsed() > REPORT_EVERY;
                    if let Some(on_step) = on_step.filter(|_| reported.is_none_or(is_due)) {
                        on_step(self.describe(stage).await?);
                        reported = Some((stage, Instant::now()));
                    }
                }
            }
            // An import that has not been seen yet is looked for often, so that it is not missed.
            let since =
                if let Stage::Unseen(time) = stage { Instant::now() - time / 4 } else { began };
            self.pause(since, WHAT).await?;
        }
    }

    /// Looks at MAAS once, and asks for an import unless one was asked for `since` then.
    async fn advance(self, since: Instant) -> Result<Stage> {
        let mut last = self.fleet.turn(&self.state().import).await?;
        let (at, images) = (Instant::now(), self.fleet.client.boot_resources());
        let is_running = images.is_importing().await?;
        if let Some(asked) = last.as_mut() {
            asked.was_seen |= is_running;
        }
        Ok(match (last.as_ref().filter(|asked| asked.at >= since), is_running) {
            (None, true) => Stage::Blocked,
            (None, false) => {
                images.start_import().await?;
                *last = Some(Asked { at, was_seen: false });
                Stage::Unseen(Duration::ZERO)
            }
            (Some(_), true) => Stage::Running,
            (Some(asked), false) if asked.was_seen => Stage::Ended,
            (Some(asked), false) => Stage::Unseen(asked.at.elapsed()),
        })
    }

    async fn unmet(self, goal: &[BootSelection]) -> Result<Vec<String>> {
        let mut unmet = Vec::new();
        for selection in goal {
            unmet.extend(self.missing(selection).await?);
        }
        Ok(unmet)
    }

    async fn describe(self, stage: Stage) -> Result<String> {
        if stage == Stage::Blocked {
            return Ok("Waiting for an earlier import to end".into());
        }
        let (images, mut unfinished) = (self.fleet.client.boot_resources(), Vec::new());
        for listed in images.list().await?.into_iter().filter(|it| !it.is_uploaded()) {
            let image = images.find(listed.id).await?.unwrap_or_default();
            unfinished.extend(image.newest().filter(|it| !it.complete).map(|it| it.progress));
        }
        Ok(match unfinished.len() {
            0 => "Reading the boot sources".into(),
            count => {
                let percent = unfinished.iter().sum::<f64>() / count as f64;
                format!("Images left to download: {count}, at {percent:.0}%")
            }
        })
    }
}
