//! The calls that most endpoints share.

use std::marker::PhantomData;
use std::net::IpAddr;

use crate::decode::Decode;
use crate::retry::{Resend, Write};
use crate::transport::{Form, Path, Payload};
use crate::{Client, Result, parse_mac};

/// The calls for one kind of object.
pub struct Endpoint<'a, T> {
    pub(super) client: &'a Client,
    object: PhantomData<fn() -> T>,
}

impl<'a, T> Endpoint<'a, T> {
    pub(super) fn new(client: &'a Client) -> Self {
        Self { client, object: PhantomData }
    }
}

impl<T> Clone for Endpoint<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Endpoint<'_, T> {}

/// An object that lives in a top-level collection under a database id.
pub trait Numbered: Decode + Payload {
    const COLLECTION: &'static str;
    /// Where single objects are, if not in the collection.
    const ITEM: &'static str = Self::COLLECTION;
    /// The first MAAS version that has it, if some that we support do not.
    const SINCE: Option<&'static str> = None;

    fn id(&self) -> u64;
}

/// Implements [`Numbered`] for a reply with an `id` field.
macro_rules! numbered {
    ($object:ty, $collection:literal $(, $constant:item)?) => {
        impl Numbered for $object {
            const COLLECTION: &'static str = $collection;
            $($constant)?

            fn id(&self) -> u64 {
                self.id
            }
        }
    };
}
pub(crate) use numbered;

impl<T: Numbered> Endpoint<'_, T> {
    pub async fn list(self) -> Result<Vec<T>> {
        self.list_matching(Form::new()).await
    }

    /// `None` only when MAAS says that no such object exists.
    pub async fn find(self, id: u64) -> Result<Option<T>> {
        self.client.read_optional(Self::item(id).get().since(T::SINCE)).await
    }

    /// An object that is gone already counts as deleted.
    pub async fn delete(self, id: u64) -> Result<()> {
        self.client.delete(Self::item(id).delete().since(T::SINCE)).await
    }

    pub(super) fn item(id: u64) -> Path {
        Path::new(T::ITEM).join(id)
    }

    pub(super) async fn list_matching(self, query: Form) -> Result<Vec<T>> {
        self.client.read_list(Path::new(T::COLLECTION).get().query(query).since(T::SINCE)).await
    }

    pub(super) async fn put(self, id: u64, form: Form) -> Result<T> {
        self.client.write_idempotent(Self::item(id).put(form).since(T::SINCE)).await
    }

    /// Creates `object`, which `is_it` recognises among those that `query` lists.
    pub(super) async fn post(
        self,
        object: String,
        form: Form,
        resend: Resend,
        query: Form,
        is_it: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let request = Path::new(T::COLLECTION).post(form).since(T::SINCE);
        let (is_it, query) = (&is_it, &query);
        let candidates = |client: Client| async move {
            let mut all = Endpoint::<T>::new(&client).list_matching(query.clone()).await?;
            all.retain(is_it);
            Ok(all)
        };
        self.client.create(Write::creating(object, request, resend), T::id, candidates).await
    }

    /// Creates an object with a key that MAAS keeps unique, and that `has_key` recognises.
    pub(super) async fn post_unique(
        self,
        object: String,
        form: Form,
        has_key: impl Fn(&T) -> bool,
    ) -> Result<T> {
        self.post(object, form, Resend::Safe, Form::new(), has_key).await
    }

    /// Creates an object with a unique name, which MAAS makes up if none is given.
    pub(super) async fn post_named(
        self,
        kind: &str,
        name: &Option<String>,
        form: Form,
        name_of: fn(&T) -> &str,
    ) -> Result<T> {
        let name = &name.clone().filter(|name| !name.is_empty());
        let resend = Resend::if_unique(name.is_some());
        self.post(label(kind, name), form, resend, Form::new(), |found| is(name, name_of(found)))
            .await
    }
}

impl<T: Payload> Endpoint<'_, T> {
    /// Updates an object that lives under its name, which a rename moves.
    pub(super) async fn put_by_name(
        self,
        collection: &str,
        name: &str,
        new_name: &Option<String>,
        form: Form,
    ) -> Result<T> {
        let at = |name: &str| Path::new(collection).join(name);
        let request = at(name).put(form);
        let Some(new_name) = new_name.as_deref().filter(|new_name| *new_name != name) else {
            return self.client.write_idempotent(request).await;
        };
        let moved = |client: Client| async move {
            match client.read_optional::<T>(at(name).get()).await? {
                Some(_) => Ok(None),
                None => client.read_optional(at(new_name).get()).await,
            }
        };
        self.client.write(Write::new(request, Resend::Safe), moved).await
    }
}

/// Names an object in a message.
pub(crate) fn label(kind: &str, name: &Option<impl std::fmt::Display>) -> String {
    name.as_ref().map_or_else(|| format!("a new {kind}"), |name| format!("{kind} {name}"))
}

/// Whether MAAS holds the text that was sent, which its forms trim. True if none was sent.
pub(crate) fn is(sent: &Option<String>, held: &str) -> bool {
    sent.as_ref().is_none_or(|sent| sent.trim() == held.trim())
}

/// Like [`is`], whatever the spelling of the address.
pub(crate) fn same_ip(sent: &Option<String>, held: &str) -> bool {
    let parse = |text: &str| text.trim().parse::<IpAddr>().ok();
    sent.as_ref().is_none_or(|sent| parse(sent).is_some_and(|sent| Some(sent) == parse(held)))
}

/// Like [`is`], whatever the spelling of the MAC.
pub(crate) fn same_mac(sent: &Option<String>, held: &str) -> bool {
    sent.as_ref().is_none_or(|sent| wire_mac(sent) == wire_mac(held))
}

/// A MAC in lower case with colons, the only form that filters match. Other text is kept.
pub(super) fn wire_mac(mac: &str) -> String {
    parse_mac(mac).unwrap_or_else(|| mac.to_owned())
}
