//! Sends a write so that it takes effect once, whatever happens to the reply.

use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Backoff;
use crate::decode::Payload;
use crate::transport::{Fate, Fault, Request, Slot};
use crate::{Client, Error, Result};

/// After a cancellation or the deadline, how long a write in flight may take to finish, and then
/// how long the search for its effect may take.
const GRACE: Duration = Duration::from_secs(20);

/// A create that is held up for longer looks for its object again before it is sent.
const HELD_UP: Duration = Duration::from_secs(1);

/// Whether a write may be sent again when its reply is lost and its effect is not found.
#[derive(Clone, Copy, PartialEq)]
pub enum Resend {
    /// A second copy changes nothing, or MAAS refuses it.
    Safe,
    /// A second copy is refused now, but one that is held up could do harm later.
    AfterWatching,
    /// A second copy does harm.
    Never,
}

impl Resend {
    pub fn if_unique(unique: bool) -> Self {
        if unique { Self::Safe } else { Self::Never }
    }
}

pub struct Write {
    pub request: Request,
    pub resend: Resend,
    /// Completes "MAAS gave no clear answer, so ...".
    pub doubt: String,
    /// Whether somebody else's object could pass for its effect.
    pub is_create: bool,
}

impl Write {
    /// A write that makes `object`, which is named as in "fabric lab".
    pub fn creating(object: String, request: Request, resend: Resend) -> Self {
        Self { request, resend, doubt: format!("{object} may exist"), is_create: true }
    }

    pub fn new(request: Request, resend: Resend) -> Self {
        Self {
            doubt: format!("{request} may have been applied"),
            request,
            resend,
            is_create: false,
        }
    }

    fn unclear(&self, cause: Error) -> Error {
        Error::Unclear { what: self.doubt.clone(), cause: Box::new(cause) }
    }
}

/// The one candidate that is not old. Of two new ones, either may be somebody else's.
pub async fn the_new_one<T>(
    candidates: impl Future<Output = Result<Vec<T>>>,
    is_old: impl Fn(&T) -> bool,
) -> Result<Option<T>> {
    let mut new = candidates.await?;
    new.retain(|object| !is_old(object));
    Ok(if new.len() == 1 { new.pop() } else { None })
}

impl Client {
    /// Sends a write that leaves the same result however often it is applied.
    pub(crate) async fn write_idempotent<T: Payload>(&self, request: Request) -> Result<T> {
        let write = Write::new(request, Resend::Safe);
        let _logging = self.transport.writes.begin(&write.request);
        self.drive(&write, Duration::ZERO, |_| async { Ok(None) }).await
    }

    /// Deletes an object; one that is gone already counts as deleted.
    pub(crate) async fn delete(&self, request: Request) -> Result<()> {
        deleted(self.write_idempotent(request).await)
    }

    /// Sends a write. After an unclear reply, `effect` is asked for what the reply would have held.
    pub(crate) async fn write<T: Payload, F>(
        &self,
        write: Write,
        effect: impl Fn(Client) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let _logging = self.transport.writes.begin(&write.request);
        self.drive(&write, self.transport.settle_time, effect).await
    }

    /// Deletes an object whose name or address another may take next, so that a blind second
    /// request could delete theirs. `is_there` tells whether ours still exists.
    pub(crate) async fn delete_reusable<F>(
        &self,
        request: Request,
        is_there: impl Fn(Client) -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<bool>>,
    {
        let effect = |client| {
            let is_there = is_there(client);
            async { Ok((!is_there.await?).then_some(IgnoredAny)) }
        };
        deleted(self.write(Write::new(request, Resend::Safe), effect).await)
    }

    /// Sends a create. `candidates` lists the objects that look like the new one. It is asked
    /// beforehand too, so that a lost "name taken" never makes another's object pass for ours.
    pub(crate) async fn create<T: Payload, K: PartialEq, F>(
        &self,
        write: Write,
        id: fn(&T) -> K,
        candidates: impl Fn(Client) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Vec<T>>>,
    {
        let known = candidates(self.clone()).await?.iter().map(id).collect::<Vec<_>>();
        self.create_beside(&known, write, id, candidates).await
    }

    /// Like [`create`](Self::create), for a caller that has just read which objects are there.
    pub(crate) async fn create_beside<T: Payload, K: PartialEq, F>(
        &self,
        known: &[K],
        write: Write,
        id: fn(&T) -> K,
        candidates: impl Fn(Client) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Vec<T>>>,
    {
        self.write(write, |client| the_new_one(candidates(client), |it| known.contains(&id(it))))
            .await
    }

    /// Like [`write`](Self::write), for a create whose object cached lists can take in.
    pub(crate) async fn make<T: Payload + Clone + Send + Sync + 'static, F>(
        &self,
        write: Write,
        effect: impl Fn(Client) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let mut logging = self.transport.writes.begin(&write.request);
        let made = self.drive(&write, self.transport.settle_time, effect).await?;
        logging.made = Some(Arc::new(made.clone()));
        Ok(made)
    }

    async fn drive<T: Payload, F>(
        &self,
        write: &Write,
        settle_time: Duration,
        effect: impl Fn(Client) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let mut backoff = Backoff::new();
        // Set once a copy is unaccounted for: from then on it may commit at any moment.
        let mut lost: Option<Error> = None;
        let (mut looked, mut has_rival) = (Instant::now(), false);
        let (error, refused) = loop {
            let slot = match self.slot_to_write(&write.request).await {
                Ok(slot) => slot,
                Err(stop) => break (stop, false),
            };
            if write.is_create && lost.is_none() && !has_rival && looked.elapsed() > HELD_UP {
                // Nothing of ours has arrived, so whatever shows now is somebody else's.
                looked = Instant::now();
                has_rival = effect(Client { has_slot: true, ..self.clone() }).await?.is_some();
                if self.closed_gate().is_some() {
                    continue;
                }
            }
            let fault = match self.send_write(&write.request, slot).await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(fault)) => fault,
                Err(stop) => break (stop, false),
            };
            let fate = fault.fate;
            if fate == Fate::Lost {
                lost = Some(fault.error.clone());
            }
            if matches!(fate, Fate::Lost | Fate::Failed) {
                let watch = fate == Fate::Lost && write.resend != Resend::Safe;
                let time = if watch { settle_time } else { Duration::ZERO };
                match self.watch(time, &effect).await {
                    Ok(Some(done)) if !has_rival => return Ok(done),
                    Ok(_) if write.resend != Resend::Never => {}
                    Ok(None) if fate == Fate::Failed => return Err(fault.error),
                    Ok(_) | Err(_) => return Err(write.unclear(fault.error)),
                }
            }
            if let Err(error) = backoff.after(self, fault).await {
                break (error, fate == Fate::Final);
            }
        };
        if let Some(cause) = lost {
            // A refusal may be the work of the lost copy, which then shows at once.
            let time = if refused { Duration::ZERO } else { settle_time };
            match self.watch(time, &effect).await {
                Ok(Some(done)) if !has_rival => return Ok(done),
                Ok(_) if refused => {}
                Ok(_) | Err(_) => return Err(write.unclear(cause)),
            }
        }
        Err(self.explain(&write.request, error).await)
    }

    async fn slot_to_write(&self, request: &Request) -> Result<Slot<'_>> {
        loop {
            // Opening the gate takes a slot of its own, and waiting for a slot can take long.
            self.pass_gate().await?;
            let slot = self.unless_stopped(self.transport.slot(request, self.urgent)).await?;
            if self.closed_gate().is_none() {
                return Ok(slot);
            }
        }
    }

    /// One attempt. The outer error means that this client stopped before anything was sent.
    async fn send_write<T: Payload>(
        &self,
        request: &Request,
        slot: Slot<'_>,
    ) -> Result<Result<T, Fault>> {
        if let Some(stop) = self.stop_reason() {
            return Err(stop);
        }
        Ok(match self.with_grace(self.transport.attempt(request, slot)).await {
            // MAAS applied it if only the size of the reply was refused.
            Ok(Err(Fault { error: error @ Error::TooLarge { .. }, .. })) => {
                Err(Fault::new(Fate::Failed, error))
            }
            Ok(outcome) => outcome,
            Err(stop) => Err(Fault::new(Fate::Lost, stop)),
        })
    }

    /// Looks for the effect at once, and again until `time` has passed.
    async fn watch<T, F>(&self, time: Duration, effect: &impl Fn(Client) -> F) -> Result<Option<T>>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        // The reads must outlive a cancellation; the grace bounds them instead.
        let deadline = self.deadline.map(|deadline| deadline.max(Instant::now()) + GRACE);
        let reader = Client { deadline, cancel: CancellationToken::new(), ..self.clone() };
        let end = Instant::now() + time;
        let search = async {
            let mut backoff = Backoff::new();
            loop {
                let is_last = Instant::now() >= end;
                let found = effect(reader.clone()).await?;
                if found.is_some() || is_last {
                    return Ok(found);
                }
                tokio::time::sleep_until(end.min(Instant::now() + backoff.next_pause())).await;
            }
        };
        self.with_grace(search).await?
    }

    async fn with_grace<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let expiry = async {
            let stop = self.stopped().await;
            tokio::time::sleep(GRACE).await;
            stop
        };
        tokio::select! {
            done = work => Ok(done),
            stop = expiry => Err(stop),
        }
    }
}

fn deleted(outcome: Result<IgnoredAny>) -> Result<()> {
    match outcome {
        Ok(_) | Err(Error::Gone { .. }) => Ok(()),
        Err(error) => Err(error),
    }
}
