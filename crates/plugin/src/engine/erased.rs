//! Erases each type's struct, so that the engine is compiled once and works on plain values.

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::model::{Draft, Model, Observe};
use crate::resource::Edit;
use crate::{
    Action, Backend, Change, Context, DataSource, Diagnostic, Ephemeral, Existing, Generated,
    Lifecycle, Listed, Object, Plan, Provider, Result,
};

type Call<'a, T> = BoxFuture<'a, Result<T>>;

pub struct Typed<T>(pub PhantomData<fn() -> T>);

/// A [`Plan`] without its type.
pub struct Proposal {
    pub(super) prior: Option<Object>,
    pub(super) config: Object,
    pub(super) planned: Object,
    pub(super) edit: Edit,
    pub(super) replace: BTreeSet<&'static str>,
}

impl Proposal {
    fn typed<R: Model>(self, written: Object) -> Result<Plan<R>> {
        let Self { prior, config, planned, edit, replace } = self;
        let [config, planned, written] = [config, planned, written].map(Draft::new);
        let (prior, before) =
            (prior.as_ref().map(R::decode).transpose()?, prior.unwrap_or_default());
        Ok(Plan { prior, config, written, planned, before, edit, replace })
    }

    fn of<R>(plan: Plan<R>) -> Self {
        let Plan { prior, before, config, planned, edit, replace, .. } = plan;
        Self { prior: prior.map(|_| before), config: config.0, planned: planned.0, edit, replace }
    }
}

/// A [`Change`] without its type.
pub struct Update {
    pub(super) prior: Object,
    pub(super) want: Object,
    pub(super) edit: Edit,
}

/// Turns a panic into an error here, where the engine can still save the call's checkpoint.
fn call<'a, T: 'a>(future: impl Future<Output = Result<T>> + Send + 'a) -> Call<'a, T> {
    let outcome = AssertUnwindSafe(future.boxed()).catch_unwind();
    outcome.map(|outcome| outcome.unwrap_or_else(|_| Err(panicked()))).boxed()
}

pub fn panicked() -> Diagnostic {
    Diagnostic::bug("The call stopped unexpectedly; TF_LOG=error shows where")
}

pub trait AnyResource<B>: Send + Sync {
    fn validate(&self, config: Object) -> Result<()>;

    fn plan<'a>(
        &self,
        cx: &'a Context<B>,
        proposal: Proposal,
        written: Object,
    ) -> Call<'a, Proposal>;
    fn plan_offline(&self, proposal: Proposal, written: Object) -> Result<Proposal>;
    fn plan_delete<'a>(&self, cx: &'a Context<B>, prior: &'a Object) -> Call<'a, ()>;
    fn find<'a>(&self, cx: &'a Context<B>, want: &'a Object) -> Call<'a, Option<Existing<Object>>>;
    fn create<'a>(&self, cx: &'a Context<B>, want: &'a Object) -> Call<'a, Object>;
    fn read<'a>(&self, cx: &'a Context<B>, prior: &'a Object) -> Call<'a, Option<Object>>;
    fn update<'a>(&self, cx: &'a Context<B>, update: Update) -> Call<'a, Object>;
    fn delete<'a>(&self, cx: &'a Context<B>, prior: &'a Object) -> Call<'a, ()>;
    fn leave<'a>(&self, cx: &'a Context<B>, prior: &'a Object) -> Call<'a, ()>;
    fn can_put_back<'a>(
        &self,
        cx: &'a Context<B>,
        now: &'a Object,
        name: &'a str,
    ) -> Call<'a, bool>;
    fn is_permanent(&self, state: &Object) -> bool;
    fn object(&self, state: &Object) -> Option<String>;
    fn needs(&self, state: &Object) -> Vec<String>;
    fn import<'a>(&self, cx: &'a Context<B>, id: &'a str) -> Call<'a, Object>;
}

impl<B: Backend, R: Lifecycle<B>> AnyResource<B> for Typed<R> {
    fn validate(&self, config: Object) -> Result<()> {
        R::validate(&Draft::new(config))
    }

    fn plan<'a>(
        &self,
        cx: &'a Context<B>,
        proposal: Proposal,
        written: Object,
    ) -> Call<'a, Proposal> {
        call(async move {
            let mut plan = proposal.typed(written)?;
            R::plan(cx, &mut plan).await?;
            Ok(Proposal::of(plan))
        })
    }

    fn plan_offline(&self, proposal: Proposal, written: Object) -> Result<Proposal> {
        let mut plan = proposal.typed(written)?;
        R::plan_offline(&mut plan);
        Ok(Proposal::of(plan))
    }

    fn plan_delete<'a>(&self, cx: &'a Context<B>, prior: &'a Object) -> Call<'a, ()> {
        cx.notes().plans_destroy = true;
        call(async move { R::plan_delete(cx, &R::decode(prior)?).await })
    }

    fn find<'a>(&self, cx: &'a Context<B>, want: &'a Object) -> Call<'a, Option<Existing<Object>>> {
        call(async move {
            let found = R::find(cx, &R::decode(want)?).await?;
            Ok(found.map(|existing| existing.map(|remote| R::observe(&remote))))
        })
    }

    fn create<'a>(&self, cx: &'a Context<B>, want: &'a Object) -> Call<'a, Object> {
        call(async move { Ok(R::observe(&R::create(cx, &R::decode(want)?).await?)) })
    }

    fn read<'a>(&self, cx: &'a Context<B>, prior: &'a Object) -> Call<'a, Option<Object>> {
        call(async move { Ok(R::read(cx, &R::decode(prior)?).await?.as_ref().map(R::observe)) })
    }

    fn update<'a>(&self, cx: &'a Context<B>, update: Update) -> Call<'a, Object> {
        call(async move {
            let (prior, want) = (R::decode(&update.prior)?, R::decode(&update.want)?);
            Ok(R::observe(&R::update(cx, &Change { prior, want, edit: update.edit }).await?))
        })
    }

    fn delete<'a>(&self, cx: &'a Context<B>, prior: &'a Object) -> Call<'a, ()> {
        call(async move { R::delete(cx, &R::decode(prior)?).await })
    }

    fn leave<'a>(&self, cx: &'a Context<B>, prior: &'a Object) -> Call<'a, ()> {
        call(async move { R::leave(cx, &R::decode(prior)?).await })
    }

    fn can_put_back<'a>(
        &self,
        cx: &'a Context<B>,
        now: &'a Object,
        name: &'a str,
    ) -> Call<'a, bool> {
        call(async move { R::can_put_back(cx, &R::decode(now)?, name).await })
    }

    fn is_permanent(&self, state: &Object) -> bool {
        R::decode(state).is_ok_and(|it| it.is_permanent())
    }

    fn object(&self, state: &Object) -> Option<String> {
        R::decode(state).ok()?.object()
    }

    fn needs(&self, state: &Object) -> Vec<String> {
        R::decode(state).map(|it| it.needs()).unwrap_or_default()
    }

    fn import<'a>(&self, cx: &'a Context<B>, id: &'a str) -> Call<'a, Object> {
        call(async move { Ok(R::observe(&R::import(cx, id).await?)) })
    }
}

pub trait AnyProvider<B>: Send + Sync {
    fn connect<'a>(&self, config: &'a Object) -> Call<'a, B>;
}

impl<P: Provider> AnyProvider<P::Backend> for Typed<P> {
    fn connect<'a>(&self, config: &'a Object) -> Call<'a, P::Backend> {
        call(async move { P::decode(config)?.connect().await })
    }
}

pub trait AnyDataSource<B>: Send + Sync {
    fn validate(&self, config: Object) -> Result<()>;
    fn read<'a>(&self, cx: &'a Context<B>, config: &'a Object) -> Call<'a, Object>;
}

impl<B: Backend, D: DataSource<B>> AnyDataSource<B> for Typed<D> {
    fn validate(&self, config: Object) -> Result<()> {
        D::validate(&Draft::new(config))
    }

    fn read<'a>(&self, cx: &'a Context<B>, config: &'a Object) -> Call<'a, Object> {
        call(async move { Ok(D::observe(&D::read(cx, &D::decode(config)?).await?)) })
    }
}

pub trait AnyEphemeral<B>: Send + Sync {
    /// Gives its attributes and its handle.
    fn open<'a>(&self, cx: &'a Context<B>, config: &'a Object) -> Call<'a, (Object, String)>;
    fn close<'a>(&self, cx: &'a Context<B>, handle: &'a str) -> Call<'a, ()>;
}

impl<B: Backend, E: Ephemeral<B>> AnyEphemeral<B> for Typed<E> {
    fn open<'a>(&self, cx: &'a Context<B>, config: &'a Object) -> Call<'a, (Object, String)> {
        call(async move {
            let remote = E::open(cx, &E::decode(config)?).await?;
            Ok((E::observe(&remote), E::handle(&remote)))
        })
    }

    fn close<'a>(&self, cx: &'a Context<B>, handle: &'a str) -> Call<'a, ()> {
        call(E::close(cx, handle))
    }
}

/// An object that a list has found.
pub struct Found {
    pub label: String,
    pub state: Object,
    pub config: Object,
}

pub trait AnyList<B>: Send + Sync {
    fn list<'a>(&self, cx: &'a Context<B>, filter: &'a Object) -> Call<'a, Vec<Found>>;
    /// The configuration for the object with this import id.
    fn generate<'a>(&self, cx: &'a Context<B>, id: &'a str) -> Call<'a, Object>;
}

impl<B: Backend, R: Listed<B>> AnyList<B> for Typed<R> {
    fn list<'a>(&self, cx: &'a Context<B>, filter: &'a Object) -> Call<'a, Vec<Found>> {
        call(async move {
            let mut found = Vec::new();
            for (label, remote) in R::list(cx, &R::Filter::decode(filter)?).await? {
                let state = <R as Observe>::observe(&remote);
                let mut config = Generated(state.clone(), PhantomData);
                R::generate(cx, &remote, &mut config).await?;
                found.push(Found { label, state, config: config.0 });
            }
            Ok(found)
        })
    }

    fn generate<'a>(&self, cx: &'a Context<B>, id: &'a str) -> Call<'a, Object> {
        call(async move {
            let remote = R::import(cx, id).await?;
            let mut config = Generated(<R as Observe>::observe(&remote), PhantomData);
            R::generate(cx, &remote, &mut config).await?;
            Ok(config.0)
        })
    }
}

pub trait AnyAction<B>: Send + Sync {
    fn plan<'a>(&self, cx: &'a Context<B>, config: Object) -> Call<'a, ()>;
    fn invoke<'a>(&self, cx: &'a Context<B>, config: &'a Object) -> Call<'a, ()>;
}

impl<B: Backend, A: Action<B>> AnyAction<B> for Typed<A> {
    fn plan<'a>(&self, cx: &'a Context<B>, config: Object) -> Call<'a, ()> {
        call(async move { A::plan(cx, &Draft::new(config)).await })
    }

    fn invoke<'a>(&self, cx: &'a Context<B>, config: &'a Object) -> Call<'a, ()> {
        call(async move { A::invoke(cx, &A::decode(config)?).await })
    }
}
