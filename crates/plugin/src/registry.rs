//! The list of types that a provider serves.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use super::engine::builtin;
use super::engine::erased::{
    AnyAction, AnyDataSource, AnyEphemeral, AnyList, AnyProvider, AnyResource, Typed,
};
use super::model::{Attr, Model};
use super::schema::{Attribute, Mode, Schema, Source};
use super::{
    Action, Backend, DataSource, Diagnostic, Ephemeral, Function, Lifecycle, Listed, Object,
    Provider, Result, ToValue, Type, Value,
};

/// One type: its schema and its code.
pub struct Entry<T: ?Sized> {
    pub schema: Schema,
    pub(super) code: Box<T>,
}

/// A function's result type and body.
pub struct Callable {
    pub schema: Schema,
    pub returns: Type,
    /// The fields of the result, if that is an object.
    pub result_fields: Vec<Attribute>,
    pub(super) call: fn(&Object) -> Result<Value>,
}

/// Types by the name that a configuration uses.
pub type Entries<T> = BTreeMap<String, Arc<Entry<T>>>;

/// Everything a provider serves.
pub struct Registry<B: Backend> {
    prefix: &'static str,
    pub provider: Entry<dyn AnyProvider<B>>,
    pub resources: Entries<dyn AnyResource<B>>,
    pub data_sources: Entries<dyn AnyDataSource<B>>,
    pub ephemerals: Entries<dyn AnyEphemeral<B>>,
    pub lists: Entries<dyn AnyList<B>>,
    pub actions: Entries<dyn AnyAction<B>>,
    pub functions: BTreeMap<String, Callable>,
}

impl<B: Backend> Registry<B> {
    /// A provider with no types yet. The name of `P` prefixes theirs.
    pub fn new<P: Provider<Backend = B>>() -> Self {
        let schema = inputs_only(P::schema());
        Self {
            prefix: schema.name,
            provider: Entry { schema, code: Box::new(Typed::<P>(PhantomData)) },
            resources: BTreeMap::new(),
            data_sources: BTreeMap::new(),
            ephemerals: BTreeMap::new(),
            lists: BTreeMap::new(),
            actions: BTreeMap::new(),
            functions: BTreeMap::new(),
        }
    }

    pub fn resource<R: Lifecycle<B>>(&mut self) -> &mut Self {
        let mut schema = R::schema();
        builtin::add_to(&mut schema);
        inherit_sources(&mut schema.attributes, Source::Read);
        let names = [Some(schema.name), schema.alias];
        let entry: Arc<Entry<dyn AnyResource<B>>> =
            Arc::new(Entry { schema, code: Box::new(Typed::<R>(PhantomData)) });
        for name in names.into_iter().flatten() {
            self.resources.insert(self.full_name(name), entry.clone());
        }
        self
    }

    /// A resource that `terraform query` can list too.
    pub fn listed<R: Listed<B>>(&mut self) -> &mut Self {
        let (schema, code) = (inputs_only(R::Filter::schema()), Box::new(Typed::<R>(PhantomData)));
        self.lists.insert(self.full_name(R::schema().name), Arc::new(Entry { schema, code }));
        self.resource::<R>()
    }

    pub fn data_source<D: DataSource<B>>(&mut self) -> &mut Self {
        let (mut schema, code) = (D::schema(), Box::new(Typed::<D>(PhantomData)));
        inherit_sources(&mut schema.attributes, Source::Read);
        self.data_sources.insert(self.full_name(schema.name), Arc::new(Entry { schema, code }));
        self
    }

    pub fn ephemeral<E: Ephemeral<B>>(&mut self) -> &mut Self {
        let (schema, code) = (inputs_only(E::schema()), Box::new(Typed::<E>(PhantomData)));
        self.ephemerals.insert(self.full_name(schema.name), Arc::new(Entry { schema, code }));
        self
    }

    pub fn action<A: Action<B>>(&mut self) -> &mut Self {
        let (schema, code) = (inputs_only(A::schema()), Box::new(Typed::<A>(PhantomData)));
        self.actions.insert(self.full_name(schema.name), Arc::new(Entry { schema, code }));
        self
    }

    pub fn function<F: Function>(&mut self) -> &mut Self {
        let schema = inputs_only(F::schema());
        let call = |arguments: &Object| Ok(F::decode(arguments)?.call()?.to_value());
        let callable =
            Callable { returns: F::Output::ty(), result_fields: F::Output::fields(), call, schema };
        self.functions.insert(callable.schema.name.to_owned(), callable);
        self
    }

    pub(super) fn full_name(&self, name: &str) -> String {
        format!("{}_{name}", self.prefix)
    }
}

pub(super) fn lookup<'a, T>(types: &'a BTreeMap<String, T>, name: &str) -> Result<&'a T> {
    let unknown = || Diagnostic::error("Unknown type", format!("This provider has no {name:?}."));
    types.get(name).ok_or_else(unknown)
}

/// Nothing is read back into a block that has no state.
fn inputs_only(mut schema: Schema) -> Schema {
    inherit_sources(&mut schema.attributes, Source::Unread);
    schema
}

/// The arguments of a block that is not read back are not read back either.
fn inherit_sources(attributes: &mut [Attribute], source: Source) {
    for attribute in attributes {
        if attribute.is_read() && attribute.mode != Mode::Computed {
            attribute.source = source;
        }
        if let Some(block) = &mut attribute.block {
            inherit_sources(&mut block.attributes, attribute.source);
        }
    }
}
