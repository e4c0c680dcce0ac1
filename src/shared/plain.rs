//! The default lifecycle, for a type that stands for one object of one endpoint.
//!
//! Such a type implements [`Plain`], which has one required method, and calls
//! [`default_lifecycle!`]. `resources/space.rs` is a short example. A type with more to do writes
//! its own [`Lifecycle`], and calls the functions here for the parts that are plain.

use fleet::Users;
use maas::{Editable, Listable, Named};
use plugin::model::{Key, Observe, Writes};

use crate::prelude::*;

/// What it takes to find the type's object: for a `Collection`, its id.
pub type Address<R> = <<R as Observe>::Remote as Editable>::Address;

/// A type whose `reads` is an object of the client, and whose `writes` is that object's request.
pub trait Plain:
    Observe<Remote: Named + PartialEq + Editable<Request = <Self as Writes>::Params>>
    + Writes<Params: Send + Sync>
{
    fn address(&self) -> Result<Address<Self>>;

    /// Checks what follows from the configuration alone.
    fn check_config(_config: &Draft<Self>) -> Result<()> {
        Ok(())
    }

    /// Refuses a create or an update that MAAS would not carry out.
    fn check_plan(_plan: &Plan<Self>) -> Result<()> {
        Ok(())
    }

    /// Tells the resources that are planned later of a create or an update.
    fn announce(_cx: &Context, _plan: &Plan<Self>) {}

    /// Completes a request, mostly with the ids that references stand for. For an update, `params`
    /// has only the arguments that changed.
    fn request(
        &self,
        _cx: &Context,
        params: Self::Params,
    ) -> impl Future<Output = Result<Self::Params>> + Send {
        async { Ok(params) }
    }

    /// Whether `object` has the natural key of a request, so that MAAS would refuse to create that.
    fn has_key_of(object: &Self::Remote, params: &Self::Params) -> bool {
        object.fulfils(params)
    }

    /// Whether the object comes with MAAS, and cannot be deleted.
    fn is_built_in(&self) -> bool {
        false
    }

    /// What MAAS would delete or move along with the object. A destroy is refused while there is any.
    fn users(
        _cx: &Context,
        _address: &Address<Self>,
    ) -> impl Future<Output = fleet::Result<Users>> + Send {
        async { Ok(Users::default()) }
    }

    /// Takes out of generated configuration what follows from the rest.
    fn trim(_config: &mut Generated<Self>) {}

    /// The object that an import id means: by default, the one with that id or name.
    fn look_up(cx: &Context, id: &str) -> impl Future<Output = Result<Self::Remote>> + Send {
        to::imported(cx, id)
    }
}

/// Implements [`Lifecycle`] and [`Listed`] for a [`Plain`] type. It is a macro because Rust allows
/// no blanket implementation of another crate's trait.
macro_rules! default_lifecycle {
    ($type:ty) => {
        const _: () = {
            use $crate::shared::plain;
            type Remote = <$type as plugin::model::Observe>::Remote;

            impl Lifecycle<Maas> for $type {
                fn validate(config: &Draft<Self>) -> Result<()> {
                    Self::check_config(config)
                }

                async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
                    plain::refuse_taken_name(cx, plan).await?;
                    if plan.acts() {
                        Self::announce(cx, plan);
                    }
                    Self::check_plan(plan)
                }

                fn is_permanent(&self) -> bool {
                    self.is_built_in()
                }

                async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Remote>>> {
                    Ok(plain::with_same_key(cx, want).await?.map(Existing::Conflict))
                }

                async fn create(cx: &Context, want: &Self) -> Result<Remote> {
                    plain::create(cx, want).await
                }

                async fn read(cx: &Context, prior: &Self) -> Result<Option<Remote>> {
                    plain::read(cx, prior).await
                }

                async fn update(cx: &Context, change: &Change<Self>) -> Result<Remote> {
                    plain::update(cx, change).await
                }

                async fn delete(cx: &Context, prior: &Self) -> Result<()> {
                    plain::delete(cx, prior).await
                }

                async fn import(cx: &Context, id: &str) -> Result<Remote> {
                    Self::look_up(cx, id).await
                }
            }

            impl Listed<Maas> for $type {
                type Filter = Everything;

                async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, Remote)>> {
                    plain::list(cx).await
                }

                async fn generate(
                    _: &Context,
                    _: &Remote,
                    config: &mut Generated<Self>,
                ) -> Result<()> {
                    Self::trim(config);
                    Ok(())
                }
            }
        };
    };
}

pub(crate) use default_lifecycle;

/// The object that has the natural key of `want`.
pub async fn with_same_key<R: Plain>(cx: &Context, want: &R) -> Result<Option<R::Remote>> {
    let params = want.request(cx, want.params()).await?;
    confirmed(cx, || async {
        let all = cx.lists().all::<R::Remote>().await?;
        Ok(all.iter().find(|it| R::has_key_of(it, &params)).cloned())
    })
    .await
}

/// What `look` finds in the cached list, which may be as old as the run. An apply goes on to refuse
/// or take over that object, so it first asks MAAS whether the object is still as listed.
pub async fn confirmed<T: Editable + PartialEq, F>(
    cx: &Context,
    look: impl Fn() -> F,
) -> Result<Option<T>>
where
    F: Future<Output = Result<Option<T>>>,
{
    let found = look().await?;
    if let Some(address) = found.as_ref().filter(|_| !cx.is_planning()).map(T::address)
        && T::find(cx.maas(), &address).await? != found
    {
        cx.lists().fresh().all::<T>().await?;
        return look().await;
    }
    Ok(found)
}

pub async fn create<R: Plain>(cx: &Context, want: &R) -> Result<R::Remote> {
    let params = want.request(cx, want.params()).await?;
    Ok(R::Remote::create(cx.maas(), &params).await?)
}

pub async fn read<R: Plain>(cx: &Context, prior: &R) -> Result<Option<R::Remote>> {
    Ok(cx.lists().find(&prior.address()?).await?)
}

pub async fn update<R: Plain>(cx: &Context, change: &Change<R>) -> Result<R::Remote> {
    let params = change.want.request(cx, change.params()).await?;
    still_there(R::Remote::update(cx.maas(), &change.prior.address()?, &params).await?)
}

pub async fn delete<R: Plain>(cx: &Context, prior: &R) -> Result<()> {
    let address = prior.address()?;
    cx.once_free(|| async { Ok(R::users(cx, &address).await?.require_none()?) }).await?;
    Ok(R::Remote::delete(cx.maas(), &address).await?)
}

/// Every object with its name. A MAAS that is too old for the kind has none.
pub async fn list<T: Named>(cx: &Context) -> Result<Vec<(String, T)>> {
    match cx.lists().all::<T>().await {
        Err(fleet::Error::Maas(api::Error::Unsupported { .. })) => Ok(Vec::new()),
        all => Ok(all?.iter().map(|it| (it.name(), it.clone())).collect()),
    }
}

/// Refuses a new `name` that another object has, even if this plan deletes or renames that one. That
/// is how a shifted `count` looks, and the members of one object would end up under the other's name.
pub async fn refuse_taken_name<R: Plain>(cx: &Context, plan: &Plan<R>) -> Result<()> {
    let key = Key::<R, String>::new("name");
    let own = plan.prior.as_ref().filter(|_| plan.has(key) && !plan.replaces());
    let own = own.and_then(|prior| prior.address().ok());
    let Some((own, want)) = own.zip(plan.config.known_part()) else { return Ok(()) };
    let (all, params) = (cx.lists().all::<R::Remote>().await?, want.params());
    let other = all.iter().find(|it| !it.is_at(&own) && R::has_key_of(it, &params));
    let Some((own, other)) = all.iter().find(|it| it.is_at(&own)).zip(other) else { return Ok(()) };
    let noun = R::Remote::NOUN;
    let detail = format!(
        "This would rename {noun} {:?} (id {}), with all that is in it, to {:?}, which is the name \
         of {noun} {}. If an item of a `count` has shifted, key the resources with `for_each` and \
         add `moved` blocks. If the rename is meant, free the name in an apply of its own first.",
        own.name(),
        own.id_text(),
        other.name(),
        other.id_text(),
    );
    Err(Diagnostic::error(format!("Another {noun} has this name"), detail).at(key))
}

/// All of a kind that only an administrator may list. Another key sees none.
pub async fn visible<T: api::Listable>(cx: &Context) -> Result<Vec<T>> {
    match cx.lists().all::<T>().await {
        Err(fleet::Error::Maas(error)) if error.is_forbidden() => Ok(Vec::new()),
        all => Ok(all?.to_vec()),
    }
}
