//! What code that works for any kind of object needs to know about one.
//!
//! A [`Collection`] is [`Listable`] and [`Editable`] without further code. An endpoint that MAAS
//! addresses in another way implements them itself, as `zones.rs` does.

use std::any::Any;

use super::prelude::*;

/// The objects of these collections embed one another.
pub(crate) const TOPOLOGY: &[&str] = &["fabrics", "vlans", "subnets", "spaces"];

/// A kind of object that one request lists whole.
pub trait Listable: Clone + Send + Sync + 'static {
    /// The id, in the form in which a reference gives it.
    fn id_text(&self) -> String;

    /// The collections in which a write can change the list.
    fn changed_by() -> Vec<&'static str>;

    fn list(client: &Client) -> impl Future<Output = Result<Vec<Self>>> + Send;

    /// Brings a list up to date with a create in one of those collections. False if it cannot.
    fn take_in(all: &mut Vec<Self>, made: &dyn Any) -> bool {
        add_own_kind(all, made)
    }
}

/// The list may have been read after the create, and have the object already.
fn add_own_kind<T: Listable>(all: &mut Vec<T>, made: &dyn Any) -> bool {
    let Some(made) = made.downcast_ref::<T>() else { return false };
    let id = made.id_text();
    if all.iter().all(|it| it.id_text() != id) {
        all.push(made.clone());
    }
    true
}

/// A kind of object that people refer to by its id or by a name.
pub trait Named: Listable {
    /// What messages call the kind.
    const NOUN: &'static str;

    fn name(&self) -> String;

    /// Whether `reference` is the object's id, or any spelling of any of its names.
    fn is_called(&self, reference: &str) -> bool {
        is_id(self, reference) || self.name() == reference
    }

    /// Tells the object from others of the same name, in a message.
    fn describe(&self) -> String {
        format!("{} (id {})", self.name(), self.id_text())
    }
}

pub(crate) fn is_id(object: &impl Listable, reference: &str) -> bool {
    reference.trim().parse::<u64>().is_ok_and(|number| number.to_string() == object.id_text())
}

/// A kind of object that can be made, read, changed and deleted.
pub trait Editable: Listable {
    /// What it takes to find one object.
    type Address: Send + Sync;
    type Request: Send + Sync;

    fn address(&self) -> Self::Address;

    fn is_at(&self, address: &Self::Address) -> bool;

    /// Whether a create with this request would have made this object.
    fn fulfils(&self, request: &Self::Request) -> bool;

    /// `None` only when MAAS says that no such object exists.
    fn find(
        client: &Client,
        address: &Self::Address,
    ) -> impl Future<Output = Result<Option<Self>>> + Send;

    fn create(
        client: &Client,
        request: &Self::Request,
    ) -> impl Future<Output = Result<Self>> + Send;

    /// `None` if the object has to be looked up before the write, and is gone.
    fn update(
        client: &Client,
        address: &Self::Address,
        request: &Self::Request,
    ) -> impl Future<Output = Result<Option<Self>>> + Send;

    /// An object that is gone already counts as deleted.
    fn delete(client: &Client, address: &Self::Address) -> impl Future<Output = Result<()>> + Send;
}

impl<T: Collection> Listable for T {
    fn id_text(&self) -> String {
        self.id().to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        [&[T::PATH, T::ITEM_PATH], T::ALSO_CHANGED_BY].concat()
    }

    async fn list(client: &Client) -> Result<Vec<T>> {
        client.collection::<T>().list().await
    }

    fn take_in(all: &mut Vec<T>, made: &dyn Any) -> bool {
        add_own_kind(all, made) || T::take_in_relative(all, made)
    }
}

impl<T: Collection> Editable for T {
    type Address = T::Id;
    type Request = T::Params;

    fn address(&self) -> T::Id {
        self.id()
    }

    fn is_at(&self, id: &T::Id) -> bool {
        self.id() == *id
    }

    fn fulfils(&self, params: &T::Params) -> bool {
        self.matches(params)
    }

    async fn find(client: &Client, id: &T::Id) -> Result<Option<T>> {
        client.collection::<T>().find(*id).await
    }

    async fn create(client: &Client, params: &T::Params) -> Result<T> {
        client.collection::<T>().create(params).await
    }

    async fn update(client: &Client, id: &T::Id, params: &T::Params) -> Result<Option<T>> {
        client.collection::<T>().update(*id, params).await.map(Some)
    }

    async fn delete(client: &Client, id: &T::Id) -> Result<()> {
        client.collection::<T>().delete(*id).await
    }
}
