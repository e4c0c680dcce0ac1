//! What the provider block, data sources, ephemeral resources, lists, actions and functions implement.

use std::marker::PhantomData;

use super::model::{Attr, Draft, Key, Model, Observe};
use super::{Backend, Context, Lifecycle, Object, Result, ToValue, Value};

/// The provider block.
pub trait Provider: Model {
    type Backend: Backend;

    /// Called once every argument is known.
    fn connect(self) -> impl Future<Output = Result<Self::Backend>> + Send;
}

/// A data source. Its state is the configuration, filled in from what `read` gives.
pub trait DataSource<B: Backend>: Observe {
    fn validate(_config: &Draft<Self>) -> Result<()> {
        Ok(())
    }

    fn read(cx: &Context<B>, config: &Self) -> impl Future<Output = Result<Self::Remote>> + Send;
}

/// An ephemeral resource: something that lives for one plan or one apply, and reaches no state.
pub trait Ephemeral<B: Backend>: Observe {
    fn open(cx: &Context<B>, config: &Self) -> impl Future<Output = Result<Self::Remote>> + Send;

    /// What `close` is given to find it by. It passes through the CLI, so it is no place for secrets.
    fn handle(remote: &Self::Remote) -> String;

    /// Called even after an interruption, and at the end of the run if the CLI never asks.
    fn close(cx: &Context<B>, handle: &str) -> impl Future<Output = Result<()>> + Send;

    /// Records what `open` has made so far, so that it is closed if a later step fails.
    fn checkpoint(cx: &Context<B>, remote: &Self::Remote) {
        cx.notes().opened = Some(Self::handle(remote));
    }
}

/// A resource that `terraform query` can list.
pub trait Listed<B: Backend>: Lifecycle<B> {
    /// The arguments of the list block.
    type Filter: Model;

    /// Every matching object, each with a label for people.
    fn list(
        cx: &Context<B>,
        filter: &Self::Filter,
    ) -> impl Future<Output = Result<Vec<(String, Self::Remote)>>> + Send;

    /// Adjusts the configuration that is generated for a listed or imported object. Leave out what
    /// the remote system measures, and what another type manages.
    fn generate(
        _cx: &Context<B>,
        _remote: &Self::Remote,
        _config: &mut Generated<Self>,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}

/// The configuration for an object, which starts as all that is read of it. Afterwards the engine
/// drops secrets and computed or empty values, and spells references by name.
pub struct Generated<R>(pub(crate) Object, pub(crate) PhantomData<fn() -> R>);

impl<R> Generated<R> {
    pub fn set<T>(&mut self, key: Key<R, T>, value: impl ToValue) {
        self.0.set(key.name(), value.to_value());
    }

    pub fn omit<T>(&mut self, key: Key<R, T>) {
        self.omit_if(key, true);
    }

    pub fn omit_if<T>(&mut self, key: Key<R, T>, condition: bool) {
        if condition {
            self.set(key, Value::Null);
        }
    }
}

/// An action. It reports its steps through [`Context::progress`].
pub trait Action<B: Backend>: Model {
    /// Warns about what `invoke` would do or refuse.
    fn plan(_cx: &Context<B>, _config: &Draft<Self>) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    fn invoke(cx: &Context<B>, config: &Self) -> impl Future<Output = Result<()>> + Send;
}

/// A function. The struct's fields are its parameters, in order.
pub trait Function: Model {
    type Output: Attr;

    fn call(self) -> Result<Self::Output>;
}
