//! One loop that serves every wait for a machine's status.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep_until};

use super::events::Logged;
use super::machines::Listed;
use crate::error::label;
use crate::{Error, Fleet, Result, locked};
use maas::{Machine, MachineFilter, Status, SystemId};

/// The least time between two requests.
const GAP: Duration = Duration::from_secs(1);
/// The most time between two looks at a machine, which a long wait backs off to.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// What one request asks about. More would be split into several.
const MAX_IDS: usize = 100;
/// A filtered list never shows a deleted machine or any progress, so a few machines at a time are
/// read whatever their status.
const ROLL_CALL_EVERY: Duration = Duration::from_secs(15);
const ROLL_CALL_SIZE: usize = 20;
const REQUEST_TIME: Duration = Duration::from_secs(60);
/// Events only explain a wait, so they must not hold it up for long.
const EVENTS_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Waiters {
    state: Mutex<State>,
    joined: Notify,
    logged: Logged,
}

#[derive(Default)]
struct State {
    waiters: Vec<Waiter>,
    running: bool,
    last_request: Option<Instant>,
    last_error: Option<maas::Error>,
}

struct Waiter {
    system_id: SystemId,
    during: Vec<Status>,
    since: Instant,
    due: Instant,
    seen: Instant,
    /// `None` has the waiter read the machine itself, and so learn what is wrong.
    wake: oneshot::Sender<Option<Arc<Machine>>>,
}

/// One request: the machines to ask about, and the statuses to leave out of the reply.
#[derive(Debug, PartialEq)]
struct Round {
    ids: Vec<SystemId>,
    during: Vec<Status>,
}

/// Waits for a machine's status to change.
#[derive(Clone, Copy)]
pub struct Poller<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Poller<'_> {
    /// Waits until the machine's status is none of `during`, and gives the machine as it is then.
    /// Only reads that begin after this call count. Fails if the machine is deleted.
    pub async fn wait_while(self, system_id: &SystemId, during: &[Status]) -> Result<Arc<Machine>> {
        let (slot, poller) = (self.fleet.machines().slot(system_id), &self.fleet.shared.poller);
        let what = || {
            let last = slot.state().machine.last().cloned().flatten();
            let name = last.as_deref().map_or_else(|| system_id.to_string(), label);
            let during = during.iter().map(Status::to_string).collect::<Vec<_>>().join(" or ");
            let error = locked(&poller.state).last_error.clone();
            let error = error.map_or(String::new(), |error| format!(" (last error: {error})"));
            format!("machine {name} to leave {during}{error}")
        };
        loop {
            let machine = match self.fleet.wait(what, self.add_waiter(system_id, during)).await {
                Ok(Ok(Some(machine))) => machine,
                Ok(_) => self.fleet.machines().reread(&slot).await?,
                Err(Error::TimedOut { what }) => return Err(self.timed_out(system_id, what).await),
                Err(error) => return Err(error),
            };
            if !during.contains(&machine.status) {
                // Hardware that was busy may have changed the BMC's settings too.
                slot.state().power.invalidate();
                return Ok(machine);
            }
        }
    }

    async fn timed_out(self, system_id: &SystemId, what: String) -> Error {
        let fleet = self.fleet.at_least(EVENTS_TIME);
        match Box::pin(fleet.machines().last_event(system_id)).await {
            Some(event) => Error::TimedOut { what: format!("{what}. Its last event was {event}") },
            None => Error::TimedOut { what },
        }
    }

    fn add_waiter(
        self,
        system_id: &SystemId,
        during: &[Status],
    ) -> oneshot::Receiver<Option<Arc<Machine>>> {
        let (wake, woken) = oneshot::channel();
        let (system_id, during, now) = (system_id.to_owned(), during.to_vec(), Instant::now());
        let mut state = locked(&self.fleet.shared.poller.state);
        state.waiters.push(Waiter { system_id, during, since: now, due: now, seen: now, wake });
        if !std::mem::replace(&mut state.running, true) {
            let fleet = self.fleet.clone();
            tokio::spawn(async move { fleet.poller().poll().await });
        }
        self.fleet.shared.poller.joined.notify_one();
        woken
    }

    async fn poll(self) {
        let poller = &self.fleet.shared.poller;
        let mut last_roll_call = Instant::now();
        loop {
            let Some(due) = locked(&poller.state).next_due() else { return };
            tokio::select! {
                () = sleep_until(due) => {}
                () = poller.joined.notified() => continue,
            }
            let began = Instant::now();
            let Some(round) = locked(&poller.state).next_round(began, &mut last_roll_call) else {
                continue;
            };
            let reply = self.fleet.detached(REQUEST_TIME).poller().ask(&round).await;
            // Before any waiter is woken, so that the log has the events that ended its wait.
            if reply.is_ok() && tracing::enabled!(tracing::Level::INFO) {
                let fleet = self.fleet.detached(EVENTS_TIME);
                if let Err(error) = fleet.machines().log_events(&poller.logged, &round.ids).await {
                    tracing::warn!("cannot read the events: {error}");
                }
            }
            locked(&poller.state).wake_waiters(&round, began, reply);
        }
    }

    async fn ask(self, round: &Round) -> maas::Result<Vec<Listed>> {
        if let [system_id] = &round.ids[..] {
            let began = Instant::now();
            let found = self.fleet.client.machines().find(system_id).await?.map(Arc::new);
            let found = found.inspect(|machine| self.fleet.machines().keep(began, machine));
            let listed = |it: Arc<Machine>| Listed { summary: (&*it).into(), whole: Ok(it) };
            return Ok(Vec::from_iter(found.map(listed)));
        }
        let (id, not_status) = (round.ids.clone(), round.during.clone());
        self.fleet
            .machines()
            .list_with(&self.fleet.client, &MachineFilter { id, not_status, ..Default::default() })
            .await
    }
}

impl State {
    /// When the next request is to be sent. `None` ends the loop.
    fn next_due(&mut self) -> Option<Instant> {
        self.waiters.retain(|waiter| !waiter.wake.is_closed());
        let due = self.waiters.iter().map(|waiter| waiter.due).min();
        self.running = due.is_some();
        due.map(|due| self.last_request.map_or(due, |last| due.max(last + GAP)))
    }

    fn next_round(&mut self, now: Instant, last_roll_call: &mut Instant) -> Option<Round> {
        self.waiters.retain(|waiter| !waiter.wake.is_closed());
        let is_roll_call = now >= *last_roll_call + ROLL_CALL_EVERY;
        self.waiters.sort_by_key(|waiter| if is_roll_call { waiter.seen } else { waiter.due });
        let (mut during, mut size) = (self.waiters.first()?.during.clone(), MAX_IDS);
        if is_roll_call {
            (during, size, *last_roll_call) = (Vec::new(), ROLL_CALL_SIZE, now);
        }
        let asked = self.waiters.iter_mut().filter(|one| is_roll_call || one.during == during);
        let ids = asked.take(size).map(|waiter| {
            waiter.due = now + ((now - waiter.since) / 10).clamp(GAP, LONGEST_PAUSE);
            waiter.system_id.clone()
        });
        let ids: Vec<_> = ids.collect();
        if ids.len() == 1 {
            during.clear();
        }
        self.last_request = Some(now);
        Some(Round { ids, during })
    }

    fn wake_waiters(&mut self, round: &Round, began: Instant, reply: maas::Result<Vec<Listed>>) {
        self.last_error = reply.as_ref().err().cloned();
        if let Some(error) = &self.last_error {
            tracing::warn!("polling failed: {error}");
        }
        for mut waiter in std::mem::take(&mut self.waiters) {
            let was_asked = waiter.since <= began && round.ids.contains(&waiter.system_id);
            let found = reply.iter().flatten().find(|it| it.summary.system_id == waiter.system_id);
            let found = found.map(|listed| listed.whole.as_ref());
            let is_woken = was_asked
                && match (&reply, found) {
                    (Err(error), _) => !error.is_transient() && !error.is_timed_out(),
                    (Ok(_), None) => round.during.is_empty(),
                    (Ok(_), Some(Ok(machine))) => waiter.has_left_status(machine),
                    (Ok(_), Some(Err(_))) => true,
                };
            if is_woken {
                // A waiter that has given up no longer listens.
                let _ = waiter.wake.send(found.and_then(Result::ok).cloned());
            } else {
                self.waiters.push(waiter);
            }
        }
    }
}

impl Waiter {
    fn has_left_status(&mut self, machine: &Machine) -> bool {
        self.seen = Instant::now();
        let (name, seconds) = (label(machine), self.since.elapsed().as_secs());
        tracing::info!("{name} is {} after {seconds} s", machine.status);
        !self.during.contains(&machine.status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Woken = oneshot::Receiver<Option<Arc<Machine>>>;

    fn add(state: &mut State, system_id: SystemId, status: Status, now: Instant) -> Woken {
        let ((wake, woken), during) = (oneshot::channel(), vec![status]);
        state.waiters.push(Waiter { system_id, during, since: now, due: now, seen: now, wake });
        woken
    }

    #[test]
    fn two_hundred_waits_take_one_request_a_second_and_each_is_asked_about_within_five() {
        let (mut state, start) = (State::default(), Instant::now());
        let status = |n| if n < 200 { Status::Deploying } else { Status::Releasing };
        let _woken: Vec<_> = (0..205)
            .map(|n| add(&mut state, SystemId::new(n.to_string()), status(n), start))
            .collect();
        let (mut asked, mut roll_call, mut last) = ([start; 205], start, None);
        for _ in 0..300 {
            let now = state.next_due().unwrap();
            assert!(last.replace(now).is_none_or(|last| now - last >= GAP));
            for id in state.next_round(now, &mut roll_call).unwrap().ids {
                asked[id.parse::<usize>().unwrap()] = now;
            }
            assert!(asked.iter().all(|at| now - *at < Duration::from_secs(5)));
        }
    }

    #[test]
    fn absence_wakes_a_waiter_only_when_no_status_was_filtered_out() {
        let (mut state, now) = (State::default(), Instant::now());
        let mut woken = add(&mut state, SystemId::new("a"), Status::Deploying, now);
        let round = |during| Round { ids: vec![SystemId::new("a"), SystemId::new("b")], during };
        state.wake_waiters(&round(vec![Status::Deploying]), now, Ok(vec![]));
        state.wake_waiters(&round(vec![]), now, Err(maas::Error::TimedOut { last: None }));
        assert!(woken.try_recv().is_err());
        state.wake_waiters(&round(vec![]), now, Ok(vec![]));
        assert_eq!(woken.try_recv(), Ok(None));
    }
}
