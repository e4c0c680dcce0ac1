//! The calls that most endpoints share.

use std::any::Any;
use std::fmt::{Debug, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::DeserializeOwned;

use super::matching::label;
use crate::decode::Payload;
use crate::retry::{Older, Resend, Write};
use crate::transport::{Form, Path};
use crate::{Client, Feature, Result};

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

/// An object that lives in a top-level collection under a database id. Implementing this gives its
/// [`Endpoint`] `list`, `find`, `create`, `update` and `delete`.
pub trait Collection: Clone + DeserializeOwned + Send + Sync + 'static {
    type Id: Copy + Debug + Display + Eq + FromStr + Into<u64> + Send + Sync + 'static;
    type Params: Clone + Default + PartialEq + Send + Sync + 'static;

    const PATH: &'static str;
    /// Where single objects are, if not under `PATH`.
    const ITEM_PATH: &'static str = Self::PATH;
    /// What MAAS must have for the endpoint to exist.
    const NEEDS: Option<Feature> = None;
    /// The other collections in which a write can change these objects, or what they embed. Such a
    /// write outdates a cached list.
    const ALSO_CHANGED_BY: &'static [&'static str] = &[];

    fn id(&self) -> Self::Id;

    fn form(params: &Self::Params) -> Form;

    fn creation(params: &Self::Params) -> Creation;

    /// Whether a create with these parameters would have made this object. It tells whether one
    /// whose reply was lost took effect.
    fn matches(&self, params: &Self::Params) -> bool;

    /// Like [`Listable::take_in`](super::Listable::take_in), for an object of another type. Most
    /// lists do not show those.
    fn take_in_relative(_all: &mut [Self], _made: &dyn Any) -> bool {
        true
    }

    /// The form of an update. It differs where MAAS spoils a field that a PUT leaves out.
    fn update_form(
        _endpoint: Endpoint<'_, Self>,
        _id: Self::Id,
        params: &Self::Params,
    ) -> impl Future<Output = Result<Form>> + Send {
        async move { Ok(Self::form(params)) }
    }

    /// The objects, where MAAS has failed to list them but there is another way to get them.
    fn list_despite(
        _endpoint: Endpoint<'_, Self>,
        error: crate::Error,
    ) -> impl Future<Output = Result<Vec<Self>>> + Send {
        async move { Err(error) }
    }
}

/// How to go on if the reply to a create is lost.
pub struct Creation {
    /// Names the object in messages, as in "fabric lab".
    pub(super) object: String,
    pub(super) resend: Resend,
    /// Narrows the list in which the object is looked for.
    pub(super) query: Form,
    /// Where the object will be, if its key gives it a URL.
    pub(super) own_path: Option<Path>,
}

impl Creation {
    /// For an object with a key that MAAS keeps unique, so that it refuses a second copy.
    pub(super) fn unique(noun: &str, key: &Option<String>) -> Self {
        Self { object: label(noun, key), resend: Resend::Safe, query: Form::new(), own_path: None }
    }

    /// For an object with a unique name, which MAAS makes up if none is given.
    pub(super) fn named(noun: &str, name: &Option<String>) -> Self {
        let name = name.clone().filter(|name| !name.is_empty());
        Self { resend: Resend::if_unique(name.is_some()), ..Self::unique(noun, &name) }
    }
}

impl Client {
    pub fn collection<T: Collection>(&self) -> Endpoint<'_, T> {
        Endpoint::new(self)
    }
}

impl<T: Collection> Endpoint<'_, T> {
    pub async fn list(self) -> Result<Vec<T>> {
        self.list_matching(Form::new()).await
    }

    /// `None` only when MAAS says that no such object exists.
    pub async fn find(self, id: T::Id) -> Result<Option<T>> {
        self.client.read_optional(Self::item(id).get().needs(T::NEEDS)).await
    }

    pub async fn create(self, params: &T::Params) -> Result<T> {
        let Creation { object, resend, query, own_path } = T::creation(params);
        let request = Path::new(T::PATH).post(T::form(params)).needs(T::NEEDS);
        let query = &query;
        let candidates = |client: Client| async move {
            let mut all = client.collection::<T>().list_matching(query.clone()).await?;
            all.retain(|found| found.matches(params));
            Ok(all)
        };
        let write = Write::creating(object, request, resend);
        let older = match own_path {
            Some(path) => Older::At(path),
            None if query.is_empty() => Older::BeforeFreeId(Path::new(T::ITEM_PATH)),
            None => Older::Listed,
        };
        self.client.create_numbered(write, (|it: &T| it.id().into(), older), candidates).await
    }

    pub async fn update(self, id: T::Id, params: &T::Params) -> Result<T> {
        let form = T::update_form(self, id, params).await?;
        self.client.write_idempotent(Self::item(id).put(form).needs(T::NEEDS)).await
    }

    /// An object that is gone already counts as deleted.
    pub async fn delete(self, id: T::Id) -> Result<()> {
        self.client.delete(Self::item(id).delete().needs(T::NEEDS)).await
    }

    pub(super) fn item(id: T::Id) -> Path {
        Path::new(T::ITEM_PATH).join(id)
    }

    /// Like [`find`](Self::find), but it is an error if the object is gone.
    pub(super) async fn get(self, id: T::Id) -> Result<T> {
        self.client.read(Self::item(id).get().needs(T::NEEDS)).await
    }

    pub(super) async fn list_matching(self, query: Form) -> Result<Vec<T>> {
        match self.client.read_list(Path::new(T::PATH).get().query(query).needs(T::NEEDS)).await {
            Err(error) => T::list_despite(self, error).await,
            listed => listed,
        }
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
