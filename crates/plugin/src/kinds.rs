//! What the provider block, data sources, lists, actions and functions implement.

use super::model::{Attr, Draft, Model, Observe};
use super::{Backend, Context, Lifecycle, Result};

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

/// A resource that `terraform query` can list.
pub trait Listed<B: Backend>: Lifecycle<B> {
    /// The arguments of the list block.
    type Filter: Model;

    /// Every matching object, each with a label for people.
    fn list(
        cx: &Context<B>,
        filter: &Self::Filter,
    ) -> impl Future<Output = Result<Vec<(String, Self::Remote)>>> + Send;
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
