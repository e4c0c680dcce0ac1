//! What this process knows of one machine, and when it learned it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::time::Instant;

use crate::window::OpenWindow;
use crate::{Error, locked};
use maas::{Interface, Machine, PowerParameters, SystemId};

#[derive(Default)]
pub(crate) struct Slots(Mutex<HashMap<SystemId, Arc<Slot>>>);

impl Slots {
    pub fn get(&self, system_id: &SystemId) -> Arc<Slot> {
        let new = || Arc::new(Slot { system_id: system_id.to_owned(), ..Slot::default() });
        locked(&self.0).entry(system_id.to_owned()).or_insert_with(new).clone()
    }
}

#[derive(Default)]
pub(crate) struct Slot {
    pub system_id: SystemId,
    /// Held by whoever writes to the machine.
    pub writing: Arc<tokio::sync::Mutex<()>>,
    /// Held for one request that changes its tags, or whose reply is cached with its tags.
    pub tagging: Arc<tokio::sync::Mutex<()>>,
    /// Held by whoever reads it, so that others wait for that read and do not repeat it.
    pub reading: Arc<tokio::sync::Mutex<()>>,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    /// `None` inside once MAAS has said that the machine is gone.
    pub machine: Cached<Option<Arc<Machine>>>,
    pub power: Cached<PowerParameters>,
    pub interfaces: Cached<Vec<Interface>>,
    /// When an interface last changed. That outdates the machine, but not its status.
    pub interfaces_written: Option<Instant>,
    pub window: Option<OpenWindow>,
    /// Set after an unclear reply, when this process must no longer close the machine's window.
    pub must_not_close: Option<Error>,
    /// What interrupted edits were about to create.
    pub orphans: BTreeSet<String>,
    /// What closing a window could not put back.
    pub notices: Vec<String>,
}

impl Slot {
    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    /// Records that anything about the machine may have changed.
    pub fn invalidate(&self) {
        let mut state = self.state();
        state.machine.invalidate();
        state.power.invalidate();
        state.interfaces.invalidate();
    }

    /// Records a machine as a read that began at `began` saw it.
    pub fn store(&self, began: Instant, machine: Arc<Machine>) {
        self.state().machine.store(began, Some(machine));
    }
}

/// A value, good only if its read began after the last write ended.
pub(crate) struct Cached<T> {
    read: Option<(Instant, T)>,
    written: Option<Instant>,
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self { read: None, written: None }
    }
}

impl<T: Clone> Cached<T> {
    /// The value, if its read began after the last write and after `since`.
    pub fn get(&self, since: Option<Instant>) -> Option<T> {
        let (began, value) = self.read.as_ref()?;
        (Some(*began) > self.written.max(since)).then(|| value.clone())
    }

    /// The value, however outdated.
    pub fn last(&self) -> Option<&T> {
        self.read.as_ref().map(|(_, value)| value)
    }

    pub fn store(&mut self, began: Instant, value: T) {
        if self.read.as_ref().is_none_or(|(earlier, _)| *earlier <= began) {
            self.read = Some((began, value));
        }
    }

    pub fn invalidate(&mut self) {
        self.written = Some(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_read_that_overlaps_a_write_is_not_served() {
        let (mut cached, began) = (Cached::default(), Instant::now());
        cached.invalidate();
        cached.store(began, "before");
        assert_eq!(cached.get(None), None);

        let later = Instant::now() + Duration::from_millis(1);
        cached.store(later, "after");
        cached.store(began, "a slow read from before");
        assert_eq!(cached.get(None), Some("after"));
        assert_eq!(cached.get(Some(later)), None);
    }
}
