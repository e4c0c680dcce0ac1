//! Applies an update or a destroy, and checks every write against what is read back.

use super::builtin::PENDING;
use super::compare::{self, READ};
use super::erased::Update;
use super::plan::{Lead, is_kept};
use super::upgrade::conform;
use super::{Private, Record, Report, Resource, collect, links, merge, propose};
use crate::plugin::destroys::Destroys;
use crate::plugin::{Backend, Context, Diagnostic, Object, Result, Value};

/// A write that went through: the new state, and an error for each argument that did not stick.
pub(super) struct Written {
    pub state: Object,
    pub ignored: Report,
}

impl<B: Backend> Resource<'_, B> {
    /// Gives the new state. After a failure, that is the prior one, or the last checkpoint.
    pub async fn update(
        &self,
        prior: Record,
        planned: &Object,
        config: &Object,
        report: &mut Report,
    ) -> Result<Record> {
        let prior = self.on_this_server(prior, report).await?;
        let attributes = &self.schema.attributes;
        let planned = links::attach(attributes, planned, &prior.private.links);
        let cx = self.context("update", &planned, &prior.private)?;
        let outcome = self.try_update(&cx, &prior, planned, config).await;
        let mut private =
            Private { data: collect(&cx, report), resent: Vec::new(), ..prior.private };
        let state = match outcome {
            Ok(Written { state, ignored }) => {
                (private.imported, private.pending) = (false, None);
                // Under a new id it is no longer the object that was found, but one that was made.
                private.borrowed &= state.get("id") == prior.state.get("id");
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
        private.pending = cx.notes().pending.take().or(private.pending);
        Ok(Record::seal(self.schema, &state, private))
    }

    async fn try_update(
        &self,
        cx: &Context<B>,
        prior: &Record,
        mut planned: Object,
        config: &Object,
    ) -> Result<Written> {
        let attributes = &self.schema.attributes;
        let mut want =
            propose::wanted(attributes, &propose::with_defaults(attributes, config), &planned);
        if let Some((attribute, lead)) = self.follow(cx, &prior.state, &mut want).await?.pop() {
            return Err(match lead {
                Lead::Nowhere(error) => error,
                Lead::Elsewhere => {
                    let advice = "It now names another object, which needs a replacement that \
                                  the plan did not show. Nothing was changed. Plan again.";
                    Diagnostic::error("A reference changed after the plan", advice)
                        .on(attribute.name)
                }
            });
        }
        planned = links::attach(attributes, &planned, &links::table(attributes, &want));
        let mut edit =
            compare::difference(self.schema, &prior.state, &want, prior.private.imported).edit;
        let resent = prior.private.resent.iter().filter_map(|name| self.schema.attribute(name));
        edit.changed.extend(resent.map(|attribute| attribute.name));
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
            let state = merge::settle(&self.schema.attributes, planned, &update.prior);
            return Ok(Written { state, ignored: Report::new() });
        }
        let (want, changed) = (update.want.clone(), update.edit.changed.clone());
        let observed = self.observed(self.code.update(cx, update).await?)?;
        Ok(self.verify(cx, planned, &want, observed, |name| changed.contains(name)).await)
    }

    /// Holds what was read back against each argument that was `sent`.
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
        for attribute in attributes.iter().filter(|a| is_finished && READ(a) && sent(a.name)) {
            let (name, wanted) = (attribute.name, want.get(attribute.name));
            let seen = observed.get(name).clone();
            if compare::fits(attribute, wanted, &seen, READ) {
                continue;
            }
            if let (Some(kind), Some(text), Value::Link(link)) =
                (attribute.target, wanted.text(), &seen)
                && cx.resolve(kind.noun, &text, want).await.ok().flatten().as_ref()
                    == Some(&link.id)
            {
                observed.set(name, links::spelled(link, wanted));
                continue;
            }
            let (system, wanted, seen) = (B::SYSTEM, attribute.show(wanted), attribute.show(&seen));
            let detail = format!("{system} accepted the request for {wanted}, but holds {seen}.");
            ignored
                .push(Diagnostic::error(format!("{system} did not apply {name}"), detail).on(name));
        }
        let mut state = merge::settle(attributes, planned, &observed);
        if !ignored.is_empty() {
            state = merge::refresh(attributes, &state, &observed);
        }
        state.set(PENDING, Value::Null);
        Written { state, ignored }
    }

    /// Gives the state to keep if the destroy fails.
    pub async fn delete(&self, prior: Record, report: &mut Report) -> Result<Option<Record>> {
        // With create_before_destroy, or a changed address, the successor has adopted this object.
        let key = (self.schema.name, self.import_id(&prior.state));
        // Terraform withholds private state when it replaces a tainted object.
        let may_be_borrowed = self.schema.borrows && prior.private.origin.is_none();
        if is_kept(&prior)
            || may_be_borrowed
            || self.engine.seen(|seen| seen.adopted.contains(&key))
        {
            return Ok(None);
        }
        let prior = self.on_this_server(prior, report).await?;
        let cx = self.context("delete", &prior.state, &prior.private)?;
        let outcome = cx.shared::<Destroys>().count(self.code.delete(&cx, &prior.state)).await;
        let private = Private { data: collect(&cx, report), ..prior.private };
        Ok(outcome.err().map(|error| {
            report.push(error);
            Record::seal(self.schema, &prior.state, private)
        }))
    }

    /// With `-refresh=false`, nothing has yet checked that the stored id means the same object here.
    async fn on_this_server(&self, prior: Record, report: &mut Report) -> Result<Record> {
        if prior.private.origin == Some(self.engine.run()?.backend.origin()) {
            return Ok(prior);
        }
        let found = self.read(prior.clone(), report).await?;
        Ok(found.unwrap_or(prior))
    }

    pub(super) fn observed(&self, object: Object) -> Result<Object> {
        conform(self.schema, object).map_err(Diagnostic::bug)
    }

    pub(super) fn checkpoint(&self, cx: &Context<B>) -> Option<Object> {
        let checkpoint = cx.notes().checkpoint.take();
        self.observed(checkpoint?).ok()
    }
}
