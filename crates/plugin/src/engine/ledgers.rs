//! Opens a resource's ledger, and says what the resource needs and what an edit borrows.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::builtin::OWNERSHIP;
use super::upgrade::to_json;
use super::{Resource, StoredResource, propose, references};
use crate::ownership::{Ledger, Relation, field, unreadable};
use crate::resource::Edit;
use crate::schema::{Attribute, Effect, Mode};
use crate::{Backend, Earlier, Object, Result, Value};

impl<B: Backend> Resource<'_, B> {
    /// The name by which every type knows the object in `state`.
    pub(super) fn object_name(&self, state: &Object) -> String {
        self.code.object(state).unwrap_or_else(|| {
            // References are left out, since a tainted object comes without their ids.
            let parts = self.schema.identity().into_iter().filter(|part| part.target.is_none());
            let id: Vec<String> = parts.filter_map(|part| state.get(part.name).text()).collect();
            format!("{} {}", self.schema.name, id.join(":"))
        })
    }

    /// The ledger of a resource that has just imported its object.
    pub(super) fn ledger_on_import(&self, state: &Object) -> Ledger {
        let object = self.object_name(state);
        // A plan and a later one that import the same object must agree on who holds it.
        let digest = BuildHasherDefault::<DefaultHasher>::default();
        let holder = format!("{:012x}", digest.hash_one((self.schema.name, &object)) >> 16);
        let mut ledger = Ledger { holder, object, ..Ledger::default() };
        ledger.set_own(self.relation_if_given(state));
        ledger
    }

    pub(super) fn relation_if_given(&self, state: &Object) -> Relation {
        if self.code.is_permanent(state) { Relation::Found } else { Relation::Given }
    }

    /// The stored ledger, or else what a state from before there were ledgers says.
    pub(super) fn ledger(&self, stored: &StoredResource, may_lack_private: bool) -> Result<Ledger> {
        let StoredResource { state, private, .. } = stored;
        if !state.get(OWNERSHIP).is_null() {
            let object = self.object_name(state);
            return Ledger::parse(state.get(OWNERSHIP), object.clone())
                .map_err(|why| unreadable(&object, why).on(OWNERSHIP));
        }
        let mut ledger = self.ledger_on_import(state);
        if !private.imported && ledger.own() == Relation::Given {
            ledger.set_own(Relation::Made);
        }
        let earlier = Earlier {
            kind: self.schema.name,
            state,
            data: &private.data,
            is_imported: private.imported,
            is_borrowed: private.borrowed,
            is_withheld: may_lack_private && private.origin.is_none(),
        };
        B::fill_ledger(&earlier, &mut ledger)?;
        Ok(ledger)
    }

    /// The configuration with its defaults. What the resource did not make keeps its own values.
    pub(super) fn with_defaults_for(
        &self,
        config: &Object,
        held: &Object,
        ledger: &Ledger,
    ) -> Object {
        let mut want = propose::with_defaults(&self.schema.attributes, config);
        for attribute in self.defaulted(config).filter(|_| ledger.own() != Relation::Made) {
            if !held.get(attribute.name).is_null() {
                want.set(attribute.name, held.get(attribute.name).clone());
            }
        }
        want
    }

    /// The unset arguments whose defaults would be written.
    pub(super) fn defaulted(&self, config: &Object) -> impl Iterator<Item = &Attribute> {
        self.schema.attributes.iter().filter(|attribute| {
            matches!(attribute.mode, Mode::Default(_))
                && attribute.is_read()
                && config.get(attribute.name).is_null()
        })
    }

    /// The arguments that a destroy can put back on an object that it leaves.
    pub(super) fn borrowable(&self) -> impl Iterator<Item = &Attribute> {
        self.schema.attributes.iter().filter(|attribute| {
            attribute.is_read()
                && attribute.mode != Mode::Computed
                && attribute.effect == Effect::Update
                && attribute.block.is_none()
                && !attribute.sensitive
                && !self.schema.parts.contains(&attribute.name)
        })
    }

    /// Enters each field that `edit` changes on an object that was found. A takeover enters every
    /// configured one, or a later repair of drift would take the drifted value for the one to put back.
    pub(super) fn borrow(&self, ledger: &mut Ledger, held: &Object, want: &Object, edit: &Edit) {
        if ledger.own().is_owned() {
            return;
        }
        let is_set = |a: &Attribute| edit.is_takeover && a.is_managed(want.get(a.name));
        for attribute in self.borrowable().filter(|a| edit.changed.contains(a.name) || is_set(a)) {
            let before = match held.get(attribute.name) {
                Value::Null => attribute.cleared(),
                Value::ResolvedRef(resolved) => Value::String(resolved.id.clone()),
                value => value.clone(),
            };
            let thing = field(&ledger.object, attribute.name);
            let after = if edit.changed.contains(attribute.name) {
                want.get(attribute.name)
            } else {
                &before
            };
            ledger.borrow(thing, to_json(&before), to_json(after));
        }
    }

    /// What `want` asks for beside its own object, where the resource now has the state `held`.
    pub(super) fn parts_needed(&self, held: &Object, want: &Object) -> Vec<String> {
        let attributes = &self.schema.attributes;
        // An unknown value may turn out to be the present one, and the rest must still be read.
        let value = |a: &Attribute| match want.get(a.name) {
            Value::Unknown if a.mode != Mode::Optional => held.get(a.name).clone(),
            value if a.dynamic && !value.is_known() => held.get(a.name).clone(),
            // Blocks are known by the ids that only the state has.
            value if a.block.is_some() && !value.is_empty() => held.get(a.name).clone(),
            value if a.key && value.is_null() => held.get(a.name).clone(),
            _ if a.mode == Mode::Computed || a.identity => held.get(a.name).clone(),
            value => without_unknown_items(value),
        };
        let view: Object = attributes.iter().map(|a| (a.name, value(a))).collect();
        self.code.needs(&references::attach(
            attributes,
            &view,
            &references::table(attributes, held),
        ))
    }

    /// Everything that the resource relies on: its object, the configured fields and its parts.
    pub(super) fn needs(&self, object: &str, held: &Object, want: &Object) -> Vec<String> {
        let configured = self.borrowable().filter(|a| a.is_managed(want.get(a.name)));
        let fields = configured.map(|attribute| field(object, attribute.name));
        fields.chain([object.to_owned()]).chain(self.parts_needed(held, want)).collect()
    }
}

fn without_unknown_items(value: &Value) -> Value {
    match value {
        Value::List(items) => {
            Value::List(items.iter().filter(|it| it.is_known()).cloned().collect())
        }
        other => other.clone(),
    }
}
