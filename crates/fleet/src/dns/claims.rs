//! Keeps the calls of one process from working on the same address or DNS name at once.

use std::collections::HashMap;
use std::sync::Mutex;

use tokio::sync::Notify;

use crate::{Dns, Fleet, Result, locked};
use maas::DnsResourceId;

/// A call claims addresses first, then names, then one list, so no two wait for each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Address(String),
    /// A lower-case FQDN. Handovers share it, since each takes out only its own address.
    Name(String),
    /// The addresses of the DNS name with this id, from reading them to writing them.
    List(DnsResourceId),
    /// The choice of a free address, whose lost reply is recognised only by being new.
    NextFree,
    Recovery,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Sole,
    Shared,
}

#[derive(Default)]
pub(super) struct Claims {
    held: Mutex<HashMap<Subject, (Use, usize)>>,
    freed: Notify,
}

/// Others wait for its subjects until it is dropped.
pub struct Claim {
    fleet: Fleet,
    subjects: Vec<Subject>,
}

impl Claims {
    fn try_take(&self, subjects: &[Subject], wanted: Use) -> bool {
        let mut held = locked(&self.held);
        let is_free = |subject| {
            held.get(subject).is_none_or(|(used, _)| (*used, wanted) == (Use::Shared, Use::Shared))
        };
        let all_free = subjects.iter().all(is_free);
        for subject in subjects.iter().filter(|_| all_free) {
            held.entry(subject.clone()).or_insert((wanted, 0)).1 += 1;
        }
        all_free
    }
}

impl Dns<'_> {
    /// Takes all of `subjects` at once.
    pub(super) async fn claim(self, subjects: Vec<Subject>, wanted: Use) -> Result<Claim> {
        let claims = &self.fleet.shared.dns.claims;
        loop {
            let freed = claims.freed.notified();
            if claims.try_take(&subjects, wanted) {
                return Ok(Claim { fleet: self.fleet.clone(), subjects });
            }
            self.fleet
                .wait(|| "another change to the same address or DNS name".into(), freed)
                .await?;
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let claims = &self.fleet.shared.dns.claims;
        let mut held = locked(&claims.held);
        for subject in &self.subjects {
            match held.get_mut(subject) {
                Some((_, count)) if *count > 1 => *count -= 1,
                _ => drop(held.remove(subject)),
            }
        }
        claims.freed.notify_waiters();
    }
}
