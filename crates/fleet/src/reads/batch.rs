//! Joins lookups that arrive together into one request.

use std::{collections::HashMap, hash::Hash, sync::Mutex, time::Duration};

use tokio::{
    sync::oneshot,
    time::{Instant, sleep_until},
};

use crate::locked;
use maas::Client;

/// Keeps the fixed cost of a list near a tenth of the whole, and the URL short.
pub(crate) const MAX_KEYS: usize = 100;
/// Bounds on how long a batch waits for its next member. The lower is a tenth of what MAAS takes to
/// read one machine.
const MIN_QUIET: Duration = Duration::from_millis(24);
const MAX_QUIET: Duration = Duration::from_millis(80);
/// However steadily members arrive, a batch leaves after this many quiet periods.
const MAX_QUIET_PERIODS: u32 = 5;
/// The same, for a batch that was [postponed](Batcher::postpone).
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// How long a batch waits for the calls that are busy writing to join it.
const WAIT_FOR_WRITERS: Duration = Duration::from_secs(2);

/// The first caller of a batch collects the others and sends the request for all of them.
pub(crate) struct Batcher<K, V> {
    state: Mutex<State<K, V>>,
}

/// How a batch's first caller sends it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lead<'a> {
    /// Whether `fetch` gets a lone key too, to add others.
    pub even_alone: bool,
    /// For lists with a high fixed cost: the client whose writers may soon need the same.
    pub waits_for: Option<&'a Client>,
}

struct State<K, V> {
    waiting: Vec<(K, oneshot::Sender<V>)>,
    collecting: bool,
    last_arrival: Instant,
    is_postponed: bool,
    /// How long to wait for another member. It grows with the time that MAAS takes to answer.
    quiet: Duration,
}

impl<K, V> Default for Batcher<K, V> {
    fn default() -> Self {
        let state = State {
            waiting: Vec::new(),
            collecting: false,
            last_arrival: Instant::now(),
            is_postponed: false,
            quiet: MIN_QUIET,
        };
        Self { state: Mutex::new(state) }
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Batcher<K, V> {
    /// The value for `key` out of a shared request that began after this call.
    ///
    /// `None` tells the caller to ask by itself: it was alone, the request failed, or the reply
    /// left the key out. So every error and every absence comes from a request for that one key.
    pub async fn join<F>(&self, key: K, fetch: impl Fn(Vec<K>) -> F) -> Option<V>
    where
        F: Future<Output = HashMap<K, V>>,
    {
        self.join_or_lead(key, Lead::default(), fetch).await
    }

    /// Like [`join`](Self::join), with a say in when the batch leaves.
    pub async fn join_or_lead<F>(
        &self,
        key: K,
        Lead { even_alone, waits_for }: Lead<'_>,
        fetch: impl Fn(Vec<K>) -> F,
    ) -> Option<V>
    where
        F: Future<Output = HashMap<K, V>>,
    {
        let (sender, receiver) = oneshot::channel();
        let leads = {
            let mut state = locked(&self.state);
            state.waiting.push((key, sender));
            state.last_arrival = Instant::now();
            !std::mem::replace(&mut state.collecting, true)
        };
        if leads {
            let mut members = Collection(Some(self)).finish(waits_for).await;
            while members.len() > usize::from(!even_alone) {
                let rest = members.split_off(members.len().min(MAX_KEYS));
                self.send(std::mem::replace(&mut members, rest), &fetch).await;
            }
        }
        receiver.await.ok()
    }

    /// Says that other calls are getting on without this batch, so it loses nothing by waiting for
    /// more members.
    pub fn postpone(&self) {
        let mut state = locked(&self.state);
        if state.collecting {
            (state.last_arrival, state.is_postponed) = (Instant::now(), true);
        }
    }

    async fn send<F>(&self, members: Vec<(K, oneshot::Sender<V>)>, fetch: impl Fn(Vec<K>) -> F)
    where
        F: Future<Output = HashMap<K, V>>,
    {
        let began = Instant::now();
        let values = fetch(members.iter().map(|(key, _)| key.clone()).collect()).await;
        if !values.is_empty() {
            locked(&self.state).quiet = (began.elapsed() / 4).clamp(MIN_QUIET, MAX_QUIET);
        }
        for (key, sender) in members {
            if let Some(value) = values.get(&key) {
                // A member that has given up no longer listens.
                let _ = sender.send(value.clone());
            }
        }
    }
}

/// Held by the leader while it collects. If the leader is dropped, the members ask by themselves.
struct Collection<'a, K, V>(Option<&'a Batcher<K, V>>);

impl<K, V> Collection<'_, K, V> {
    async fn finish(mut self, writers: Option<&Client>) -> Vec<(K, oneshot::Sender<V>)> {
        let began = Instant::now();
        while let Some(until) = self.departure(began).filter(|until| *until > Instant::now()) {
            sleep_until(until).await;
        }
        while writers.is_some_and(Client::can_wait) && began.elapsed() < WAIT_FOR_WRITERS {
            tokio::time::sleep(MIN_QUIET).await;
        }
        self.take()
    }

    fn departure(&self, began: Instant) -> Option<Instant> {
        let state = locked(&self.0?.state);
        let (quiet, longest) = match state.is_postponed {
            true => (MAX_QUIET, LONGEST_WAIT),
            false => (state.quiet, state.quiet * MAX_QUIET_PERIODS),
        };
        Some((state.last_arrival + quiet).min(began + longest))
    }

    fn take(&mut self) -> Vec<(K, oneshot::Sender<V>)> {
        self.0.take().map_or_else(Vec::new, |batcher| {
            let mut state = locked(&batcher.state);
            (state.collecting, state.is_postponed) = (false, false);
            std::mem::take(&mut state.waiting)
        })
    }
}

impl<K, V> Drop for Collection<'_, K, V> {
    fn drop(&mut self) {
        self.take();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, future::join_all};

    use super::*;

    /// Looks up `0..count` at once where odd keys do not exist; gives the values and batch sizes.
    async fn look_up(count: u32) -> (Vec<Option<u32>>, Vec<usize>) {
        let (batcher, sizes) = (Batcher::default(), Mutex::new(Vec::new()));
        let fetch = |keys: Vec<u32>| {
            locked(&sizes).push(keys.len());
            async { keys.into_iter().filter(|k| k % 2 == 0).map(|k| (k, k * 10)).collect() }
        };
        let values = join_all((0..count).map(|key| batcher.join(key, fetch))).await;
        (values, locked(&sizes).clone())
    }

    #[tokio::test]
    async fn concurrent_lookups_share_a_request() {
        assert_eq!(look_up(3).await, (vec![Some(0), None, Some(20)], vec![3]));
    }

    #[tokio::test]
    async fn a_lone_lookup_asks_by_itself() {
        assert_eq!(look_up(1).await, (vec![None], vec![]));
    }

    #[tokio::test]
    async fn a_large_batch_is_split() {
        assert_eq!(look_up(230).await.1, [100, 100, 30]);
    }

    #[tokio::test]
    async fn a_dropped_leader_lets_its_members_go() {
        let batcher = Batcher::<u32, u32>::default();
        let fetch = |_| async { HashMap::from([(2, 20)]) };
        let mut leader = Box::pin(batcher.join(1, fetch));
        let mut member = Box::pin(batcher.join(2, fetch));
        assert_eq!((&mut leader).now_or_never(), None);
        assert_eq!((&mut member).now_or_never(), None);
        drop(leader);
        assert_eq!(member.await, None);
    }
}
