//! Plans the arguments of a create or an update.

use std::collections::BTreeSet;

use super::builtin::PENDING;
use super::erased::Proposal;
use super::moved_names::Names;
use super::new_names::Bearer;
use super::{
    PlanNotes, Private, Report, Resource, StoredResource, collect, compare, propose, references,
    validate,
};
use crate::schema::{Attribute, Effect};
use crate::{Backend, Context, Diagnostic, Fate, Object, Result, Value};

/// The answer to a plan call.
pub struct Planned {
    pub state: Object,
    pub replace: BTreeSet<&'static str>,
    pub notes: PlanNotes,
    /// The dynamic attributes that must have the type of the configuration, not of the prior state.
    pub as_configured: BTreeSet<String>,
}

/// What a changed reference names, if not the object that it named before.
pub enum Retargeted {
    Elsewhere,
    Nowhere(Diagnostic),
}

impl<B: Backend> Resource<'_, B> {
    pub fn validate(&self, config: &Object) -> Report {
        let attributes = &self.schema.attributes;
        let mut report = validate::validate(attributes, config);
        if report.is_empty() {
            report.extend(self.code.validate(propose::with_defaults(attributes, config)).err());
        }
        report
    }

    /// `earlier` are the notes of the call before, if this one plans the new half of a replacement.
    pub async fn plan(
        &self,
        prior: Option<&StoredResource>,
        earlier: PlanNotes,
        config: &Object,
        report: &mut Report,
    ) -> Result<Planned> {
        let (attributes, fresh) = (&self.schema.attributes, Private::default());
        let ledger = prior.map(|prior| self.ledger(prior, false)).transpose()?.unwrap_or_default();
        let want = match prior {
            Some(prior) => self.with_defaults_for(config, &prior.state, &ledger),
            None => propose::with_defaults(attributes, config),
        };
        // With an unknown provider block there is nobody to ask, so the type plans offline.
        let cx = self.context("plan", &want, prior.map_or(&fresh, |prior| &prior.private)).ok();
        if let Some((cx, prior)) = cx.as_ref().zip(prior) {
            cx.note_planned(&self.object_name(&prior.state));
        }
        let mut proposal = match prior {
            Some(prior) => self.propose_update(cx.as_ref(), prior, want, report).await?,
            None => self.propose_create(want),
        };
        proposal.planned.set(PENDING, Value::Null);
        proposal.edit.is_successor = prior.is_none()
            && (earlier.unchanged_settings.is_some() || !earlier.changed_settings.is_empty());
        if let Some(cx) = &cx {
            let if_kept = self.engine.memory(|memory| memory.shown.if_kept.remove(&ledger.object));
            report.extend(if_kept.unwrap_or_default());
            cx.notes().ledger = ledger;
            match prior {
                Some(_) => cx.note_fate(Fate::Kept),
                None => cx.note_create(),
            }
            let replaced = earlier.unchanged_settings.as_ref().filter(|_| prior.is_none());
            cx.notes().replaced = replaced.map(|(object, _)| object.clone());
            if let Some((object, _)) = replaced {
                cx.note_replaced(object);
            }
            // During an apply it is too late to replace, and the update itself refuses.
            let moved_name = match prior.filter(|_| !cx.is_applying()) {
                Some(prior) => self.moved_name(cx, &prior.state, config, Names::AsRead).await?,
                None => None,
            };
            proposal.edit.moved_name = moved_name.as_ref().map(|(name, _)| *name);
            let adjusted = self.code.plan(cx, proposal, config.clone()).await;
            collect(cx, report);
            proposal = adjusted?;
            if let Some((_, refusal)) = moved_name.filter(|_| proposal.edit.moved_name.is_some()) {
                return Err(refusal);
            }
        } else {
            proposal = self.code.plan_offline(proposal, config.clone())?;
        }
        if let Some((cx, prior)) = cx.as_ref().zip(prior).filter(|_| proposal.replace.is_empty()) {
            self.announce_new_names(cx, &prior.state, &proposal.config);
        }
        let as_configured = self.plan_as_configured(&mut proposal);
        let unchecked = attributes.iter().filter(|a| proposal.edit.recorded.contains(a.name));
        report.extend(unchecked.map(recorded::<B>));
        let notes = match prior {
            Some(prior) => self.finish_update(cx.as_ref(), prior, &mut proposal, report).await?,
            None => self.finish_create(cx.as_ref(), earlier, config, &mut proposal, report).await?,
        };
        Ok(Planned { state: proposal.planned, replace: proposal.replace, notes, as_configured })
    }

    fn propose_create(&self, want: Object) -> Proposal {
        for attribute in &self.schema.attributes {
            if let (Some(kind), Some(name)) = (attribute.names, want.get(attribute.name).text()) {
                self.engine
                    .memory(|memory| memory.announced.insert((kind.noun, (kind.fold)(&name))));
            }
        }
        let planned = propose::propose(&self.schema.attributes, None, &want);
        let edit = compare::difference(self.schema, &Object::default(), &want, false).edit;
        Proposal { prior: None, config: want, planned, edit, replace: BTreeSet::new() }
    }

    async fn propose_update(
        &self,
        cx: Option<&Context<B>>,
        prior: &StoredResource,
        mut want: Object,
        report: &mut Report,
    ) -> Result<Proposal> {
        let (attributes, before) = (&self.schema.attributes, &prior.state);
        // Proposed first, so that a spelling which only a lookup explains is planned as written.
        // It may be a name that this very apply gives, and the second plan must agree.
        let mut planned = propose::propose(attributes, Some(before), &want);
        let (mut dangling, mut renamed) = (Vec::new(), Vec::new());
        if let Some(cx) = cx {
            for (attribute, retargeted) in self.follow(cx, before, &mut want).await? {
                let (Retargeted::Nowhere(error), Some(kind), Some(name)) =
                    (retargeted, attribute.target, want.get(attribute.name).text())
                else {
                    continue;
                };
                match (cx.bearer(kind, &name).await, before.get(attribute.name)) {
                    (_, Value::ResolvedRef(old)) if cx.renames(kind, &name, &old.id) => {
                        renamed.push(attribute.name)
                    }
                    (None, _) => dangling.push((attribute.name, error)),
                    (Some(Bearer::Renamed(_)), Value::ResolvedRef(_)) | (Some(Bearer::New), _) => {}
                    // No refresh has resolved the stored reference yet, so it may be the same object.
                    (Some(Bearer::Renamed(_)), _) => dangling.push((attribute.name, error)),
                }
            }
        }
        let difference = compare::difference(self.schema, before, &want, prior.private.imported);
        let mut edit = difference.edit;
        let key = (self.schema.name, self.import_id(before));
        // The apply plans again in another process, and only then knows every value.
        edit.is_importing = prior.private.imported && prior.private.importing
            || self.engine.memory(|memory| memory.imported.contains(&key));
        let replace: BTreeSet<&str> = (attributes.iter())
            .filter(|a| edit.changed.contains(a.name) && !renamed.contains(&a.name))
            .filter(|a| dangling.iter().all(|(name, _)| *name != a.name))
            .filter(|a| compare::replaces(a, want.get(a.name), before.get(a.name)))
            .map(|attribute| attribute.name)
            .collect();
        // A replacement destroys first, so a typo must not get that far.
        for (_, error) in dangling {
            if !replace.is_empty() {
                return Err(error);
            }
            report.push(error.note("The apply fails unless it exists by then.").into_warning());
        }
        let changes =
            |name: &str| edit.changed.contains(name) || (name == PENDING && edit.is_resumed);
        propose::mark_followers_unknown(attributes, &want, changes, &mut planned);
        Ok(Proposal { prior: Some(before.clone()), config: want, planned, edit, replace })
    }

    /// Looks up each reference whose change would replace the resource. One that still names the
    /// same object is resolved to it in `want`; the others are returned.
    pub(super) async fn follow(
        &self,
        cx: &Context<B>,
        before: &Object,
        want: &mut Object,
    ) -> Result<Vec<(&Attribute, Retargeted)>> {
        let mut retargeted = Vec::new();
        for attribute in self.schema.attributes.iter().filter(|a| a.effect == Effect::Replace) {
            let (name, old) = (attribute.name, before.get(attribute.name));
            let new = want.get(name).clone();
            let (Some(kind), Some(spelling)) = (attribute.target, new.text()) else { continue };
            if old.is_null() || attribute.accepts(&new, old) {
                continue;
            }
            let resolve = async |spelling: &str, object: &Object| {
                cx.resolve(kind.noun, spelling, object)
                    .await
                    .map_err(|error| error.at_first_of([name]))
            };
            let Some(id) = resolve(&spelling, want).await? else {
                retargeted.push((attribute, Retargeted::Nowhere(kind.missing(&spelling).on(name))));
                continue;
            };
            match old {
                Value::ResolvedRef(resolved) if resolved.id == id => {
                    want.set(name, references::spelled(resolved, &new))
                }
                Value::ResolvedRef(_) => retargeted.push((attribute, Retargeted::Elsewhere)),
                // No refresh has resolved the stored reference yet.
                _ if resolve(&old.text().unwrap_or_default(), before).await? == Some(id) => {
                    want.set(name, old.clone());
                }
                _ => retargeted.push((attribute, Retargeted::Elsewhere)),
            }
        }
        Ok(retargeted)
    }
}

/// The warning for an argument that goes into the state without a write.
pub(super) fn recorded<B: Backend>(attribute: &Attribute) -> Diagnostic {
    let (system, name) = (B::SYSTEM, attribute.name);
    let detail = format!(
        "{system} does not reveal `{name}`, so for an imported or adopted object the configured \
         value is taken to be in place already, and nothing is sent. Later changes take effect."
    );
    Diagnostic::warning("Recorded without a write", detail).on(name)
}
