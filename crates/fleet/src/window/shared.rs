//! One open window, shared by the edits that arrive while it is open.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio::time::{Instant, sleep_until};

use super::close::close;
use super::lease::WindowLease;
use crate::guard::Access;
use crate::reads::slot::Slot;
use crate::{Error, Fleet, Result, Windows, locked};
use maas::Machine;

/// How long a window stays open after an edit, for the siblings that Terraform starts with it.
const LINGER: Duration = Duration::from_millis(150);

#[derive(Clone)]
pub struct OpenWindow(Arc<Shared>);

struct Shared {
    before: Arc<Machine>,
    /// Taken away on closing, which lets go of the record whoever still holds the window.
    lease: Mutex<Option<Arc<WindowLease>>>,
    last_edit: Mutex<Instant>,
    outcome: watch::Sender<Option<Result<()>>>,
}

/// A window that its opener still has to itself. Dropping it leaves the rest to recovery.
pub(super) struct Opening {
    window: OpenWindow,
    lease: Arc<WindowLease>,
    ending: Ending,
}

/// Tells everyone who waits how the window ended, even if its task is dropped.
struct Ending {
    window: OpenWindow,
    slot: Arc<Slot>,
    outcome: Result<()>,
}

impl OpenWindow {
    pub(super) fn announce(access: &Access, lease: WindowLease, before: Arc<Machine>) -> Opening {
        let lease = Arc::new(lease);
        let window = Self(Arc::new(Shared {
            before,
            lease: Mutex::new(Some(lease.clone())),
            last_edit: Mutex::new(Instant::now()),
            outcome: watch::Sender::new(None),
        }));
        access.slot.state().window = Some(window.clone());
        let cause = Box::new(maas::Error::Cancelled.into());
        let outcome = Err(Error::WindowOpen { machine: access.slot.system_id.to_string(), cause });
        let ending = Ending { window: window.clone(), slot: access.slot.clone(), outcome };
        Opening { window, lease, ending }
    }

    /// Keeps the window open a little longer.
    pub fn touch(&self) {
        *locked(&self.0.last_edit) = Instant::now();
    }

    pub async fn record_creating(&self, fleet: &Fleet, object: &str) -> Result<()> {
        let Some(lease) = locked(&self.0.lease).clone() else { return Ok(()) };
        lease.amend(fleet, |saved| saved.creating.extend([object.into()])).await
    }

    /// How closing went. It has a deadline of its own.
    pub async fn closed(&self) -> Result<()> {
        let mut outcome = self.0.outcome.subscribe();
        let outcome = outcome.wait_for(Option::is_some).await;
        outcome.ok().and_then(|outcome| outcome.clone()).unwrap_or(Ok(()))
    }

    fn idle_at(&self) -> Instant {
        *locked(&self.0.last_edit) + LINGER
    }
}

impl Opening {
    pub fn lease(&self) -> &WindowLease {
        &self.lease
    }

    /// Closes the window when edits stop coming. Opening and closing both hold the machine's lock,
    /// so an edit that has the lock finds the window either open or gone.
    pub fn share(self, access: Access, permit: Option<OwnedSemaphorePermit>) -> OpenWindow {
        let window = self.window.clone();
        tokio::spawn(async move {
            let held = loop {
                sleep_until(self.window.idle_at()).await;
                let held = access.slot.writing.lock().await;
                if self.window.idle_at() <= Instant::now() {
                    break held;
                }
            };
            let outcome = close(&access, &self.lease).await;
            self.end(outcome);
            drop((held, permit));
        });
        window
    }

    /// Closes a window that failed to open. Gives the error that matters more.
    pub async fn abandon(self, access: &Access, error: Error) -> Error {
        let must_not_close = access.slot.state().must_not_close.clone();
        let outcome = match must_not_close {
            Some(reason) => Err(reason),
            None => close(access, &self.lease).await,
        };
        access.slot.invalidate();
        self.end(outcome.clone());
        outcome.err().unwrap_or(error)
    }

    fn end(self, outcome: Result<()>) {
        let Self { lease, mut ending, .. } = self;
        drop(lease);
        ending.outcome = outcome;
    }
}

impl Drop for Ending {
    fn drop(&mut self) {
        locked(&self.window.0.lease).take();
        self.slot.state().window = None;
        self.window.0.outcome.send_replace(Some(self.outcome.clone()));
    }
}

impl Slot {
    /// The machine as it was, while this process has its window open.
    pub fn before_window(&self) -> Option<Arc<Machine>> {
        self.state().window.as_ref().map(|window| window.0.before.clone())
    }
}

impl Windows<'_> {
    /// Waits for this process's window on the machine to end, however it ends.
    pub(crate) async fn wait_until_closed(self, slot: &Slot) -> Result<()> {
        let Some(window) = slot.state().window.clone() else { return Ok(()) };
        let what = || format!("the edit window of machine {} to close", slot.system_id);
        self.fleet.wait(what, window.closed()).await.map(drop)
    }
}
