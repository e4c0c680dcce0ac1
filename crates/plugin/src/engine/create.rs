//! Applies a create: makes the object, or takes over the one in its place.

use std::time::Duration;

use super::apply::Written;
use super::builtin::OWNERSHIP;
use super::erased::Update;
use super::plan::recorded;
use super::{Private, Report, Resource, StoredResource, collect, compare, merge, propose};
use crate::ownership::{Ledger, Relation};
use crate::schema::{Attribute, Mode};
use crate::{Backend, Context, Diagnostic, Existing, Object, Result, ToValue, import_block};

/// Long enough for Terraform to start a destroy that it runs side by side with this create.
const PAUSE: Duration = Duration::from_millis(500);

fn is_refused<B: Backend>(cx: &Context<B>, existing: &Existing<Object>) -> bool {
    matches!(existing, Existing::Conflict(_)) && !cx.adopts_existing()
}

impl<B: Backend> Resource<'_, B> {
    /// Gives a state whenever something was made, with or without an error in `report`.
    pub async fn create(
        &self,
        planned: &Object,
        config: &Object,
        report: &mut Report,
    ) -> Result<StoredResource> {
        let attributes = &self.schema.attributes;
        let want =
            propose::wanted(attributes, &propose::with_defaults(attributes, config), planned);
        let cx = self.context("create", planned, &Private::default())?;
        let mut private = Private { origin: Some(cx.origin()), ..Private::default() };
        let holder = format!("{:012x}", fastrand::u64(..1 << 48));
        cx.notes().arguments = self.arguments(&want);
        cx.notes().digests = super::replacements::digests(attributes, config);
        let mut outcome = match self.find_in_place(&cx, &want, &holder).await {
            Ok(None) => self.make(&cx, planned, &want).await,
            Ok(Some(existing)) => self.take_over(&cx, existing, planned, config).await,
            Err(error) => Err(error),
        };
        let is_settled = match &outcome {
            Ok(_) => true,
            // What a failed takeover leaves is still half made, and in no state.
            Err(_) => !cx.notes().needs_update,
        };
        if let Err(error) = cx.end_create(is_settled).await {
            // Another run may take the object by its record, so it must not be in this state too.
            outcome = outcome.and(Err(error));
        }
        private.data = collect(&cx, report);
        private.prefetch_hints = cx.prefetch_hints();
        let Written { mut state, ignored } = outcome.inspect_err(|_| cx.withdraw_needs())?;
        let has_failed = !ignored.is_empty();
        report.extend(ignored);
        state.set(OWNERSHIP, cx.notes().ledger.to_value());
        let (effects, settings) = (self.destroy_effects_in(&state), self.settings_in(&state));
        self.engine.memory(|memory| {
            let created = memory.created.entry(self.schema.name).or_default();
            if created.iter().all(|(other, _)| *other != effects) {
                created.push((effects, settings));
            }
        });
        private.pending = cx.notes().pending.take();
        if let Some(work) = private.pending.as_ref().filter(|_| !has_failed) {
            let detail = format!("{work}\n\nThe object is in the state. Apply again to finish it.");
            report.push(Diagnostic::warning("Left unfinished", detail));
        }
        Ok(StoredResource::seal(self.schema, &state, private))
    }

    /// Whether a create of `want` could have left this. A killed run's first request may never have
    /// arrived, and somebody else may have made the object since.
    fn is_half_made(&self, found: &Object, want: &Object) -> bool {
        let changed = compare::difference(self.schema, found, want, true).edit.changed;
        changed.iter().all(|name| found.get(name).is_empty() || self.schema.parts.contains(name))
    }

    /// The type and its arguments, without secrets, since a record's name is made from them.
    fn arguments(&self, want: &Object) -> String {
        let plain = |a: &&Attribute| a.is_read() && !a.sensitive && a.mode != Mode::Computed;
        let values =
            self.schema.attributes.iter().filter(plain).map(|a| (a.name, want.get(a.name)));
        let set = values.filter(|(_, value)| !value.is_null());
        set.fold(self.schema.name.to_owned(), |all, (name, value)| format!("{all} {name}={value}"))
    }

    /// The object that is in this one's place already, if any. Starts the ledger.
    async fn find_in_place(
        &self,
        cx: &Context<B>,
        want: &Object,
        holder: &str,
    ) -> Result<Option<Existing<Object>>> {
        let Some(first) = self.look(cx, want, holder, None).await? else { return Ok(None) };
        let mut existing = first.clone();
        if self.reserve(cx, &first, want).await? {
            // A destroy of this run came first, so what was found may be gone or changed.
            let adopted =
                matches!(first, Existing::Adopt(_)).then(|| self.object_name(first.object()));
            cx.notes().needs_update &= adopted.is_some();
            let Some(second) = self.look(cx, want, holder, adopted).await? else { return Ok(None) };
            self.reserve(cx, &second, want).await?;
            existing = second;
        }
        if is_refused(cx, &existing) {
            return Err(self.already_exists(existing.object()));
        }
        Ok(Some(existing))
    }

    /// Looks for the object once, and starts the ledger anew from what is there. `adopted` names the
    /// object that an earlier look adopted, which used up the killed run's record.
    async fn look(
        &self,
        cx: &Context<B>,
        want: &Object,
        holder: &str,
        adopted: Option<String>,
    ) -> Result<Option<Existing<Object>>> {
        cx.notes().ledger = Ledger { holder: holder.to_owned(), ..Ledger::default() };
        let Some(mut existing) = self.existing(cx, want).await? else {
            // Where the name is known already, a destroy could take the new object for its own.
            let object = self.code.object(want).unwrap_or_default();
            cx.notes().ledger.object.clone_from(&object);
            cx.enter(object.clone(), Relation::Made);
            cx.need(Some(object).filter(|name| !name.is_empty())).await?;
            return Ok(None);
        };
        let object = self.object_name(existing.object());
        if let Existing::Conflict(found) | Existing::Unclaimed(found) = &existing
            && !self.code.is_permanent(found)
            && (adopted.as_ref() == Some(&object) || self.resume_killed(cx, found, want).await?)
        {
            existing = Existing::Adopt(found.clone());
        }
        let relation = match &existing {
            Existing::Conflict(found) | Existing::Unclaimed(found) => self.relation_if_given(found),
            Existing::UseAndKeep(_) => Relation::Found,
            Existing::Adopt(_) => Relation::Made,
        };
        let ledger = &mut cx.notes().ledger;
        ledger.object = object;
        ledger.set_own(relation);
        Ok(Some(existing))
    }

    /// Takes over the create of a killed run that left `found`, and says whether there was one.
    async fn resume_killed(&self, cx: &Context<B>, found: &Object, want: &Object) -> Result<bool> {
        let arguments = cx.notes().arguments.clone();
        let is_resumed = self.is_half_made(found, want) && cx.resume_create(&arguments).await?;
        if is_resumed {
            cx.ask_for_update();
        }
        Ok(is_resumed)
    }

    /// Keeps this run's destroys off an object that the create may use. Waits for one that has begun
    /// already, and says whether there was one.
    async fn reserve(
        &self,
        cx: &Context<B>,
        existing: &Existing<Object>,
        want: &Object,
    ) -> Result<bool> {
        let object = self.object_name(existing.object());
        if !is_refused(cx, existing) {
            return cx.need(self.needs(&object, existing.object(), want)).await;
        }
        // If a resource only got a new address, this run is about to destroy the object's holder.
        cx.in_time(tokio::time::sleep(PAUSE)).await?;
        cx.wait_until_undone(&object).await
    }

    /// What the type's `find` gives, as a state.
    pub(super) async fn existing(
        &self,
        cx: &Context<B>,
        want: &Object,
    ) -> Result<Option<Existing<Object>>> {
        let existing = self.code.find(cx, want).await?;
        // Work that a `find` sees left is for this apply, not for the next.
        if cx.notes().pending.take().is_some() {
            cx.ask_for_update();
        }
        let Some(existing) = existing else {
            cx.notes().needs_update = false;
            return Ok(None);
        };
        let found = self.observed(existing.object().clone())?;
        Ok(Some(existing.map(|_| merge::complete(&self.schema.attributes, &found))))
    }

    async fn make(&self, cx: &Context<B>, planned: &Object, want: &Object) -> Result<Written> {
        let error = match self.code.create(cx, want).await {
            Ok(made) => {
                return Ok(self.verify(cx, planned, want, self.observed(made)?, |_| true).await);
            }
            Err(error) => error,
        };
        let Some(observed) = self.checkpoint(cx) else { return Err(error) };
        let state = merge::fill_unknowns(&self.schema.attributes, planned, &observed);
        if cx.is_cancelled() {
            // An error would taint the object, and the next apply would destroy healthy work.
            cx.set_pending("The create was interrupted.");
            return Ok(Written { state, ignored: Report::new() });
        }
        if !error.is_passing || !self.schema.resumable {
            return Ok(Written { state, ignored: vec![error] });
        }
        cx.set_pending("The create has not finished.");
        let advice = "The object is in the state, and tainted, so the next apply replaces it and a \
                      destroy removes it. To have the next apply go on with it instead, run \
                      `terraform untaint` on this resource first.";
        Ok(Written { state, ignored: vec![error.note(advice)] })
    }

    /// Any failure gives no state: a tainted object would be replaced, and it is not ours to lose.
    async fn take_over(
        &self,
        cx: &Context<B>,
        existing: Existing<Object>,
        planned: &Object,
        config: &Object,
    ) -> Result<Written> {
        let (attributes, prior) = (&self.schema.attributes, existing.object().clone());
        let ledger = cx.notes().ledger.clone();
        let mut want = self.with_defaults_for(config, &prior, &ledger);
        // The plan has promised these defaults, since it saw nothing to take over.
        for attribute in self.defaulted(config).filter(|a| planned.get(a.name).is_known()) {
            want.set(attribute.name, planned.get(attribute.name).clone());
        }
        let mut want = propose::wanted(attributes, &want, planned);
        self.follow(cx, &prior, &mut want).await?;
        let is_foreign = matches!(existing, Existing::Conflict(_));
        let mut difference = compare::difference(self.schema, &prior, &want, is_foreign);
        let clashes = |a: &&Attribute| {
            a.is_read() && compare::replaces(a, want.get(a.name), prior.get(a.name))
        };
        if let Some(attribute) = attributes.iter().find(clashes) {
            return Err(self.cannot_take_over(attribute, &prior));
        }
        difference.recorded.iter().for_each(|attribute| cx.warn(recorded::<B>(attribute)));
        difference.edit.is_takeover = true;
        difference.edit.is_resumed = cx.notes().needs_update;
        self.borrow(&mut cx.notes().ledger, &prior, &want, &difference.edit);
        let written = self.edit(cx, Update { prior, want, edit: difference.edit }, planned).await?;
        written.ignored.first().cloned().map_or(Ok(written), Err)
    }

    /// Lists the values that a create would replace on an existing object. Says whether it is sure
    /// that there is none to adopt.
    pub(super) async fn preview_takeover(
        &self,
        config: &Object,
        want: &Object,
        report: &mut Report,
    ) -> Result<bool> {
        // A context of its own, since what `find` notes and warns of is meant for the apply.
        let cx = self.context("plan", want, &Private::default())?;
        // The apply reports what stands in the way, if it still does by then.
        let Ok(existing) = self.existing(&cx, want).await else { return Ok(false) };
        let Some(existing) = existing else { return Ok(want.is_known()) };
        let (found, is_taken) = (existing.object(), matches!(existing, Existing::Conflict(_)));
        let is_stored =
            self.engine.memory(|memory| memory.stored.contains(&self.object_name(found)));
        let changed = compare::difference(self.schema, found, want, true).edit.changed;
        let replaced = self.schema.attributes.iter().filter(|attribute| {
            let name = attribute.name;
            changed.contains(name)
                && attribute.is_read()
                && attribute.is_managed(config.get(name))
                && !found.get(name).is_empty()
        });
        let line = |a: &Attribute| {
            format!(
                "\n  {} = {} -> {}",
                a.name,
                a.show(found.get(a.name)),
                a.show(want.get(a.name))
            )
        };
        let lines: String = replaced.map(line).collect();
        if !lines.is_empty() && !is_stored && (!is_taken || cx.adopts_existing()) {
            let (system, name, id) = (B::SYSTEM, self.name, self.import_id(found));
            let detail = format!("{system} has {name} {id:?} already. The apply changes:{lines}");
            report.push(Diagnostic::warning(format!("This takes over {name} {id}"), detail));
        }
        Ok(want.is_known() && !is_taken && !is_stored)
    }

    fn already_exists(&self, found: &Object) -> Diagnostic {
        let keys = self.schema.attributes.iter().filter(|a| a.key && !found.get(a.name).is_null());
        let (names, pairs): (Vec<&str>, Vec<String>) =
            keys.map(|a| (a.name, format!("{} = {}", a.name, a.show(found.get(a.name))))).unzip();
        let detail = format!(
            "{} already has a {} with {}. To manage it here, set `adopt_existing = true` in the \
             provider block, or add this block with the resource's address:\n\n{}",
            B::SYSTEM,
            self.name,
            pairs.join(", "),
            import_block(self.name, self.import_id(found)),
        );
        Diagnostic::error("The object already exists", detail).at_first_of(names.into_iter().rev())
    }

    fn cannot_take_over(&self, attribute: &Attribute, found: &Object) -> Diagnostic {
        let (name, held) = (attribute.name, attribute.show(found.get(attribute.name)));
        let detail = format!(
            "{} {:?} has {name} = {held}, which cannot change in place. Configure that value, or \
             remove the object from {} first. Nothing was changed.",
            self.name,
            self.import_id(found),
            B::SYSTEM,
        );
        Diagnostic::error("The existing object cannot be taken over", detail).on(name)
    }
}
