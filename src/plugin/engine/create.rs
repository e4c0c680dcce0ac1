//! Applies a create: makes the object, or takes over the one in its place.

use super::apply::Written;
use super::erased::Update;
use super::plan::recorded;
use super::{Private, Record, Report, Resource, collect, compare, merge, propose};
use crate::plugin::schema::Attribute;
use crate::plugin::{Backend, Context, Diagnostic, Existing, Object, Result, import_block};

impl<B: Backend> Resource<'_, B> {
    /// Gives a state whenever something was made, with or without an error in `report`.
    pub async fn create(
        &self,
        planned: &Object,
        config: &Object,
        report: &mut Report,
    ) -> Result<Record> {
        let attributes = &self.schema.attributes;
        let want =
            propose::wanted(attributes, &propose::with_defaults(attributes, config), planned);
        let cx = self.context("create", planned, &Private::default())?;
        let mut private = Private { origin: Some(cx.origin()), ..Private::default() };
        let outcome = match self.code.find(&cx, &want).await {
            Ok(None) => self.make(&cx, planned, &want).await,
            Ok(Some(existing)) => {
                private.borrowed = matches!(existing, Existing::Borrowed(_));
                self.take_over(&cx, existing, planned, want).await
            }
            Err(error) => Err(error),
        };
        private.data = collect(&cx, report);
        private.companions = cx.companions();
        let Written { state, ignored } = outcome?;
        report.extend(ignored);
        private.pending = cx.notes().pending.take();
        if let Some(work) = &private.pending {
            let detail = format!("{work}\n\nThe object is in the state. Apply again to finish it.");
            report.push(Diagnostic::warning("Left unfinished", detail));
        }
        Ok(Record::seal(self.schema, &state, private))
    }

    async fn make(&self, cx: &Context<B>, planned: &Object, want: &Object) -> Result<Written> {
        cx.notes().pending = None;
        let error = match self.code.create(cx, want).await {
            Ok(made) => {
                return Ok(self.verify(cx, planned, want, self.observed(made)?, |_| true).await);
            }
            Err(error) => error,
        };
        let Some(observed) = self.checkpoint(cx) else { return Err(error) };
        let state = merge::settle(&self.schema.attributes, planned, &observed);
        if cx.is_cancelled() {
            // An error would taint the object, and the next apply would destroy healthy work.
            cx.set_pending("The create was interrupted.");
            return Ok(Written { state, ignored: Report::new() });
        }
        Ok(Written { state, ignored: vec![error] })
    }

    /// Any failure gives no state: a tainted object would be replaced, and it is not ours to lose.
    async fn take_over(
        &self,
        cx: &Context<B>,
        existing: Existing<Object>,
        planned: &Object,
        mut want: Object,
    ) -> Result<Written> {
        let is_foreign = matches!(existing, Existing::Taken(_));
        let (Existing::Taken(found) | Existing::Borrowed(found) | Existing::Ours(found)) = existing;
        let prior = merge::complete(&self.schema.attributes, &self.observed(found)?);
        if is_foreign && !cx.adopts_existing() {
            return Err(self.already_exists(&prior));
        }
        self.engine.seen(|seen| seen.adopted.insert((self.schema.name, self.import_id(&prior))));
        self.follow(cx, &prior, &mut want).await?;
        let mut difference = compare::difference(self.schema, &prior, &want, is_foreign);
        let clashes = |a: &&Attribute| {
            a.is_read() && compare::replaces(a, want.get(a.name), prior.get(a.name))
        };
        if let Some(attribute) = self.schema.attributes.iter().find(clashes) {
            return Err(self.cannot_take_over(attribute, &prior));
        }
        difference.recorded.iter().for_each(|attribute| cx.warn(recorded::<B>(attribute)));
        difference.edit.is_takeover = true;
        difference.edit.is_resumed = cx.notes().pending.take().is_some();
        let written = self.edit(cx, Update { prior, want, edit: difference.edit }, planned).await?;
        written.ignored.first().cloned().map_or(Ok(written), Err)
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
        Diagnostic::error("The object already exists", detail).suspecting(names.into_iter().rev())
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
