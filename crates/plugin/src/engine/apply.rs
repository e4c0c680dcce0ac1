//! Applies an update, and checks every write against what is read back.

use super::builtin::{OWNERSHIP, PENDING};
use super::compare::{self, Scope};
use super::erased::Update;
use super::moved_names::Names;
use super::plan::Retargeted;
use super::upgrade::conform;
use super::{
    Private, Report, Resource, StoredResource, collect, dynamic, merge, propose, references,
};
use crate::ownership::Relation;
use crate::schema::Attribute;
use crate::{Backend, Context, Diagnostic, Object, Result, ToValue, Value};

/// A write that went through: the new state, and an error for each argument that did not stick.
pub(super) struct Written {
    pub state: Object,
    pub ignored: Report,
}

impl<B: Backend> Resource<'_, B> {
    /// Gives the new state. After a failure, that is the prior one, or the last checkpoint.
    pub async fn update(
        &self,
        prior: StoredResource,
        planned: &Object,
        config: &Object,
        report: &mut Report,
    ) -> Result<StoredResource> {
        let (ledger, plan) = (self.ledger(&prior, false)?, prior.plan.clone());
        let prior = StoredResource { plan, ..self.on_this_server(prior, report).await? };
        self.forget_unknowns(&prior.state);
        let attributes = &self.schema.attributes;
        let planned = references::attach(attributes, planned, &prior.private.references);
        let cx = self.context("update", &planned, &prior.private)?;
        cx.notes().ledger = ledger;
        let promised = Some(planned.get(OWNERSHIP).clone()).filter(Value::is_known);
        let outcome = self.try_update(&cx, &prior, planned, config).await;
        let has_succeeded = outcome.is_ok();
        if let Ok(written) = &outcome {
            self.take_bequests(&cx, &written.state, promised.is_none()).await;
        }
        let mut private = Private { data: collect(&cx, report), ..prior.private };
        let mut state = match outcome {
            Ok(Written { state, ignored }) => {
                (private.imported, private.pending) = (false, None);
                // Under a new id it is no longer the object that was found, but one that was made.
                if state.get("id") != prior.state.get("id") {
                    let mut notes = cx.notes();
                    notes.ledger.remake();
                    if let Some(relation) = notes.successor.take() {
                        notes.ledger.set_own(relation);
                    }
                }
                report.extend(ignored);
                state
            }
            Err(error) => {
                report.push(error);
                match self.checkpoint(&cx) {
                    Some(observed) => merge::refresh(attributes, &prior.state, &observed),
                    None => prior.state,
                }
            }
        };
        let ledger =
            promised.filter(|_| has_succeeded).unwrap_or_else(|| cx.notes().ledger.to_value());
        state.set(OWNERSHIP, ledger);
        private.pending = cx.notes().pending.take().or(private.pending);
        Ok(StoredResource::seal(self.schema, &state, private))
    }

    /// Takes in what other resources have left to this one during its update, which may include an
    /// object that the update found and moved to. The notes go if the ledger `can_change`.
    async fn take_bequests(&self, cx: &Context<B>, state: &Object, can_change: bool) {
        let has_moved_to_found = cx.notes().successor == Some(Relation::Found);
        if has_moved_to_found {
            // A note that cannot be read stays for a later run.
            let is_read = cx.read_bequests().await.is_ok();
            cx.notes().has_read_bequests = is_read;
        }
        if can_change && cx.notes().has_read_bequests {
            cx.delete_bequests().await;
        }
        // This comes last, since deleting the notes inherits from any that has arrived meanwhile.
        if has_moved_to_found {
            let inherited = cx.notes().ledger.entries.remove(&self.object_name(state));
            cx.move_to(inherited.unwrap_or_default());
        }
    }

    async fn try_update(
        &self,
        cx: &Context<B>,
        prior: &StoredResource,
        mut planned: Object,
        config: &Object,
    ) -> Result<Written> {
        let attributes = &self.schema.attributes;
        let ledger = cx.notes().ledger.clone();
        let want = self.with_defaults_for(config, &prior.state, &ledger);
        let mut want = propose::wanted(attributes, &want, &planned);
        if let Some((attribute, retargeted)) =
            self.stray_reference(cx, &prior.state, &mut want).await?
        {
            return Err(match retargeted {
                Retargeted::Nowhere(error) => error,
                Retargeted::Elsewhere => {
                    let advice = "It now names another object, which needs a replacement that \
                                  the plan did not show. Nothing was changed. Plan again.";
                    Diagnostic::error("A reference changed after the plan", advice)
                        .on(attribute.name)
                }
            });
        }
        if let Some((_, refusal)) =
            self.moved_name(cx, &prior.state, config, Names::Outdated).await?
        {
            return Err(refusal);
        }
        planned = references::attach(attributes, &planned, &references::table(attributes, &want));
        let mut edit =
            compare::difference(self.schema, &prior.state, &want, prior.private.imported).edit;
        let resent = prior.plan.resent.iter().filter_map(|name| self.schema.attribute(name));
        edit.changed.extend(resent.map(|attribute| attribute.name));
        // A part that another resource has left to this one is this one's to delete.
        if self.schema.parts.iter().any(|name| edit.changed.contains(name)) {
            cx.read_bequests().await?;
        }
        cx.need(self.needs(&ledger.object, &prior.state, &want)).await?;
        self.borrow(&mut cx.notes().ledger, &prior.state, &want, &edit);
        self.edit(cx, Update { prior: prior.state.clone(), want, edit }, &planned).await
    }

    /// Calls the resource's `update`, unless only the state changes.
    pub(super) async fn edit(
        &self,
        cx: &Context<B>,
        update: Update,
        planned: &Object,
    ) -> Result<Written> {
        if update.edit.changed.is_empty() && !update.edit.is_resumed {
            let state = merge::fill_unknowns(&self.schema.attributes, planned, &update.prior);
            return Ok(Written { state, ignored: Report::new() });
        }
        let (want, changed) = (update.want.clone(), update.edit.changed.clone());
        let observed = self.observed(self.code.update(cx, update).await?)?;
        Ok(self.verify(cx, planned, &want, observed, |name| changed.contains(name)).await)
    }

    /// Compares each argument that was `sent` with what was read back.
    pub(super) async fn verify(
        &self,
        cx: &Context<B>,
        planned: &Object,
        want: &Object,
        mut observed: Object,
        sent: impl Fn(&str) -> bool,
    ) -> Written {
        let attributes = &self.schema.attributes;
        let mut ignored = Report::new();
        let is_finished = cx.notes().pending.is_none();
        for attribute in
            attributes.iter().filter(|a| is_finished && Scope::Read.covers(a) && sent(a.name))
        {
            let (name, wanted) = (attribute.name, want.get(attribute.name));
            let held = observed.get(name).clone();
            if compare::fits(attribute, wanted, &held, Scope::Read) {
                continue;
            }
            if let (Some(kind), Some(text), Value::ResolvedRef(resolved)) =
                (attribute.target, wanted.text(), &held)
                && cx.resolve(kind.noun, &text, want).await.ok().flatten().as_ref()
                    == Some(&resolved.id)
            {
                observed.set(name, references::spelled(resolved, wanted));
                continue;
            }
            ignored.extend(not_applied::<B>(attribute, wanted, &held));
        }
        let mut state = merge::fill_unknowns(attributes, planned, &observed);
        if !ignored.is_empty() {
            state = merge::refresh(attributes, &state, &observed);
        }
        state.set(PENDING, Value::Null);
        Written { state, ignored }
    }

    /// With `-refresh=false`, nothing has yet checked that the stored id means the same object here.
    pub(super) async fn on_this_server(
        &self,
        prior: StoredResource,
        report: &mut Report,
    ) -> Result<StoredResource> {
        if prior.private.origin == Some(self.engine.run()?.backend.origin()) {
            return Ok(prior);
        }
        let found = self.read(prior.clone(), report).await?;
        Ok(found.unwrap_or(prior))
    }

    /// What a type's code has read, in the form that the state holds.
    pub(super) fn observed(&self, object: Object) -> Result<Object> {
        let mut object = conform(self.schema, object).map_err(Diagnostic::bug)?;
        for attribute in self.schema.attributes.iter().filter(|attribute| attribute.dynamic) {
            object.set(attribute.name, dynamic::compact(attribute, object.get(attribute.name)));
        }
        Ok(object)
    }

    pub(super) fn checkpoint(&self, cx: &Context<B>) -> Option<Object> {
        let checkpoint = cx.notes().checkpoint.take();
        self.observed(checkpoint?).ok()
    }
}

/// An error for each place at which the remote system does not hold what was sent.
fn not_applied<B: Backend>(attribute: &Attribute, wanted: &Value, held: &Value) -> Report {
    let error = |wanted: &Value, held: &Value| {
        let (system, wanted, held) = (B::SYSTEM, attribute.show(wanted), attribute.show(held));
        let detail = format!("{system} accepted the request for {wanted}, but holds {held}.");
        Diagnostic::error(format!("{system} did not apply {}", attribute.name), detail)
    };
    if attribute.dynamic {
        let mismatches = dynamic::mismatches(attribute, wanted, held, Scope::Read).into_iter();
        mismatches.map(|it| error(&it.wanted, &it.held).at_steps(it.path)).collect()
    } else {
        vec![error(wanted, held).at_steps(compare::first_misfit(
            attribute,
            wanted,
            held,
            Scope::Read,
        ))]
    }
}
