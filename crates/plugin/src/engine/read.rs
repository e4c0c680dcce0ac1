//! Refreshes and imports.

use super::builtin::{OWNERSHIP, PENDING};
use super::compare::{self, Scope};
use super::{
    Private, Report, Resource, StoredResource, collect, destroy_settings, generate, merge,
    references,
};
use crate::ownership::Ledger;
use crate::{Backend, Diagnostic, Object, Result, ToValue};

impl<B: Backend> Resource<'_, B> {
    /// Gives `None` only if the server that the object was made on says that it is gone.
    pub async fn read(
        &self,
        prior: StoredResource,
        report: &mut Report,
    ) -> Result<Option<StoredResource>> {
        let Ok(cx) = self.context("read", &prior.state, &prior.private) else {
            return Ok(Some(prior));
        };
        cx.queue_prefetch(&prior.private.prefetch_hints);
        let ledger = self.ledger(&prior, false)?;
        self.engine.memory(|memory| memory.stored.insert(ledger.object.clone()));
        // Each plan decides anew, and this one may find the object tainted.
        destroy_settings::replacement_memo::<B>(&self.object_name(&prior.state)).discard();
        self.forget_unknowns(&prior.state);
        cx.notes().ledger = ledger;
        let found = self.code.read(&cx, &prior.state).await;
        let data = collect(&cx, report);
        let if_kept = Vec::from_iter(report.extract_if(.., |it| it.is_moot_if_destroyed));
        let object = cx.notes().ledger.object.clone();
        self.engine.memory(|memory| memory.shown.if_kept.insert(object, if_kept));
        let found = found?.map(|found| self.observed(found)).transpose()?;
        let origin = cx.origin();
        if let Some(home) = prior.private.origin.as_ref().filter(|home| **home != origin)
            && !found.as_ref().is_some_and(|found| self.has_same_key(&prior.state, found))
        {
            return Err(self.other_server(&prior.state, home, &origin));
        }
        let mut state = match found {
            Some(found) => merge::refresh(&self.schema.attributes, &prior.state, &found),
            // The object is gone, but a resource must be left to finish the work.
            None if cx.notes().pending.is_some() => prior.state.clone(),
            None => return Ok(None),
        };
        cx.note_refreshed(self.object_name(&state));
        let pending = cx.notes().pending.take().or_else(|| prior.private.pending.clone());
        state.set(PENDING, pending.to_value());
        state.set(OWNERSHIP, cx.notes().ledger.to_value());
        let key = (self.schema.name, self.import_id(&prior.state));
        let importing = self.engine.memory(|memory| memory.imported.contains(&key));
        let mut private = Private { origin: Some(origin), importing, data, ..prior.private };
        if private.prefetch_hints.is_empty() {
            private.prefetch_hints = cx.prefetch_hints();
        }
        Ok(Some(StoredResource::seal(self.schema, &state, private)))
    }

    /// Two servers hand out the same ids, so under a new URL the natural key must agree too.
    fn has_same_key(&self, prior: &Object, found: &Object) -> bool {
        let mut keys = self.schema.attributes.iter().filter(|a| a.key && a.is_read());
        keys.all(|a| compare::fits(a, prior.get(a.name), found.get(a.name), Scope::Read))
    }

    fn other_server(&self, state: &Object, home: &str, origin: &str) -> Diagnostic {
        let detail = format!(
            "{} {:?} was made on {home}, and {origin} does not hold the same object. It stays in \
             the state. Point the provider back at {home}, or, if the object is no longer wanted \
             here, remove it with `terraform state rm`.",
            self.name,
            self.import_id(state),
        );
        Diagnostic::error(format!("This is another {} server", B::SYSTEM), detail)
    }

    /// Imports by `identity` if the CLI gave one, else by `id`.
    pub async fn import(
        &self,
        id: &str,
        identity: Option<&Object>,
        report: &mut Report,
    ) -> Result<StoredResource> {
        let identity = identity.filter(|_| id.is_empty());
        let id = match identity {
            Some(identity) => references::import_id(self.schema, identity),
            None => id.trim().to_owned(),
        };
        let cx = self.context("read", &Object::default(), &Private::default())?;
        cx.notes().imports_identity = identity.is_some();
        let found = self.code.import(&cx, &id).await;
        let data = collect(&cx, report);
        let private =
            Private { origin: Some(cx.origin()), imported: true, data, ..Private::default() };
        let state = generate::note_names::<B>(&self.schema.attributes, &self.observed(found?)?);
        let mut stored = StoredResource::seal(self.schema, &state, private);
        let ledger = Ledger { proof: cx.proof(), ..self.ledger_on_import(&stored.state) };
        stored.state.set(OWNERSHIP, ledger.to_value());
        let key = (self.schema.name, self.import_id(&stored.state));
        self.engine.memory(|memory| memory.imported.insert(key));
        Ok(stored)
    }
}
