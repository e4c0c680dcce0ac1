//! An indexed table whose changes can be rolled back.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Arc;

pub type Id = u32;

/// What a row can be found by, besides its id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Name(String),
    SystemId(String),
    Mac(String),
    Ip(IpAddr),
    Bmc(String),
    Tag(String),
    Vlan(Id),
    Parent(Id),
    VmHost(Id),
    /// A host that is working through commissioning, deployment or the like.
    Busy,
}

pub trait Row: Clone {
    /// The name that MAAS gives this kind of object in a 404.
    const MODEL: &'static str;

    fn id(&self) -> Id;

    fn keys(&self) -> Vec<Key>;
}

/// Implements [`Row`] for a struct with an `id` field.
macro_rules! row {
    ($type:ty, $model:literal) => {
        row!($type, $model, |_row| Vec::new());
    };
    ($type:ty, $model:literal, |$row:ident| $keys:expr) => {
        impl $crate::model::Row for $type {
            const MODEL: &'static str = $model;

            fn id(&self) -> $crate::model::Id {
                self.id
            }

            fn keys(&self) -> Vec<$crate::model::Key> {
                let $row = self;
                $keys
            }
        }
    };
}
pub(super) use row;

/// A database sequence. As in PostgreSQL, a number stays used even if its transaction is rolled
/// back.
#[derive(Clone, Default)]
pub struct Sequence(Id);

impl Sequence {
    pub(crate) fn next(&mut self) -> Id {
        self.0 += 1;
        self.0
    }
}

#[derive(Clone)]
pub struct Table<T> {
    rows: BTreeMap<Id, Arc<T>>,
    index: BTreeMap<Key, BTreeSet<Id>>,
    /// Each row changed since the last commit, as it was then.
    committed: BTreeMap<Id, Option<Arc<T>>>,
    ids: Sequence,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        let (rows, index, committed) = Default::default();
        Self { rows, index, committed, ids: Sequence::default() }
    }
}

impl<T: Row> Table<T> {
    pub fn next_id(&mut self) -> Id {
        self.ids.next()
    }

    pub fn start_ids_after(&mut self, id: Id) {
        self.ids = Sequence(id);
    }

    pub fn get(&self, id: Id) -> Option<&T> {
        self.rows.get(&id).map(Arc::as_ref)
    }

    pub fn shared(&self, id: Id) -> Option<&Arc<T>> {
        self.rows.get(&id)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.rows.values().map(Arc::as_ref)
    }

    /// Copies of the rows that pass `test`, to edit and put back.
    pub fn select(&self, test: impl Fn(&T) -> bool) -> Vec<T> {
        self.iter().filter(|row| test(row)).cloned().collect()
    }

    pub fn with(&self, key: Key) -> impl Iterator<Item = &T> {
        self.index.get(&key).into_iter().flatten().filter_map(|id| self.get(*id))
    }

    pub fn named(&self, name: &str) -> Option<&T> {
        self.with(Key::Name(name.into())).next()
    }

    pub fn by_id(&self, text: &str) -> Option<&T> {
        self.get(text.parse().ok()?)
    }

    /// Finds a row as MAAS's specifiers do: `7`, `id:7`, `lab` or `name:lab`.
    pub fn by_specifier(&self, text: &str) -> Option<&T> {
        match text.split_once(':') {
            Some(("id", id)) => self.by_id(id),
            Some(("name", name)) => self.named(name),
            _ if text.parse::<Id>().is_ok() => self.by_id(text),
            _ => self.named(text),
        }
    }

    /// The indexed addresses from `first` to `last`, in order.
    pub fn addresses(&self, first: IpAddr, last: IpAddr) -> impl Iterator<Item = IpAddr> {
        self.index.range(Key::Ip(first)..).map_while(move |(key, _)| match key {
            Key::Ip(ip) if *ip <= last => Some(*ip),
            _ => None,
        })
    }

    /// Stores the row and hands it back.
    pub fn put(&mut self, row: T) -> T {
        self.change(row.id(), Some(Arc::new(row.clone())));
        row
    }

    pub fn remove(&mut self, id: Id) {
        self.change(id, None);
    }

    pub fn remove_where(&mut self, test: impl Fn(&T) -> bool) {
        for row in self.select(test) {
            self.remove(row.id());
        }
    }

    pub fn update_where(&mut self, test: impl Fn(&T) -> bool, edit: impl Fn(&mut T)) {
        for mut row in self.select(test) {
            edit(&mut row);
            self.put(row);
        }
    }

    /// The rows written since the last commit, each with its committed form if it had one.
    pub fn changes(&self) -> impl Iterator<Item = (Option<&T>, &T)> {
        self.committed.iter().filter_map(|(id, old)| Some((old.as_deref(), self.get(*id)?)))
    }

    fn change(&mut self, id: Id, row: Option<Arc<T>>) {
        let old = self.replace(id, row);
        self.committed.entry(id).or_insert(old);
    }

    fn replace(&mut self, id: Id, row: Option<Arc<T>>) -> Option<Arc<T>> {
        let old = self.rows.remove(&id);
        for key in old.iter().flat_map(|old| old.keys()) {
            if self.index.get_mut(&key).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
                self.index.remove(&key);
            }
        }
        if let Some(row) = row {
            for key in row.keys() {
                self.index.entry(key).or_default().insert(id);
            }
            self.rows.insert(id, row);
        }
        old
    }
}

pub trait Transactional {
    /// Keeps the changes, and tells whether there were any.
    fn commit(&mut self) -> bool;

    fn roll_back(&mut self);
}

impl<T: Row> Transactional for Table<T> {
    fn commit(&mut self) -> bool {
        !std::mem::take(&mut self.committed).is_empty()
    }

    fn roll_back(&mut self) {
        for (id, row) in std::mem::take(&mut self.committed) {
            self.replace(id, row);
        }
    }
}
