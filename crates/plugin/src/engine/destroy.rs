//! Plans and applies a destroy: deletes what the resource owns, and puts back what it borrowed.

use super::builtin::KEEP_ON_DESTROY;
use super::compare::{self, Scope};
use super::erased::Update;
use super::private::PlanNotes;
use super::upgrade::from_json;
use super::{Private, Report, Resource, StoredResource, collect, merge};
use crate::destroys::Destroys;
use crate::ownership::{Relation, field};
use crate::resource::Edit;
use crate::schema::{Attribute, Mode};
use crate::{Backend, Context, Fate, Object, Result, Type, Value};

impl<B: Backend> Resource<'_, B> {
    pub async fn plan_delete(
        &self,
        prior: &StoredResource,
        report: &mut Report,
    ) -> Result<PlanNotes> {
        let Ok(cx) = self.context("plan", &prior.state, &prior.private) else {
            return Ok(PlanNotes::default());
        };
        cx.note_planned(&self.object_name(&prior.state));
        if is_kept(&prior.state) {
            // Forgetting a resource needs no ledger, so one that cannot be read does not stop it.
            if let Ok(ledger) = self.ledger(prior, true) {
                let needs =
                    self.code.needs(&prior.state).into_iter().chain(ledger.entries.keys().cloned());
                let needs = needs.collect();
                cx.notes().ledger = ledger;
                cx.plan_to_leave_standing(needs).await?;
            }
            return Ok(PlanNotes::default());
        }
        cx.notes().ledger = self.ledger(prior, true)?;
        let planned = async {
            let targets = self.plan_giving_up(&cx, &prior.state).await?;
            let ledger = cx.notes().ledger.clone();

            if ledger.own().is_owned() || ledger.entries.values().any(Relation::is_owned) {
                self.code.plan_delete(&cx, &prior.state).await?;
            }
            // Only now, since the type may have found that the object will stay.
            if ledger.own().is_owned() {
                cx.note_fate(Fate::Deleted);
            }
            let planned_by = Some(cx.run_id());
            let switches = cx.notes().switches.clone();
            Ok(PlanNotes { targets, planned_by, switches, ..PlanNotes::default() })
        };
        let planned = planned.await;
        collect(&cx, report);
        planned
    }

    /// Tells the other resources what this one gives up, and notes what that is planned against.
    pub(super) async fn plan_giving_up(
        &self,
        cx: &Context<B>,
        state: &Object,
    ) -> Result<Vec<super::target::Pinned>> {
        cx.read_bequests().await?;
        let going = cx.notes().ledger.to_undo();
        if going.is_empty() {
            return Ok(Vec::new());
        }
        cx.plan_to_give_up(going).await?;
        Ok(Vec::from_iter(self.pin(cx, state).await?))
    }

    /// Gives the state to keep if the destroy fails.
    pub async fn delete(
        &self,
        mut prior: StoredResource,
        report: &mut Report,
    ) -> Result<Option<StoredResource>> {
        if let Err(error) = self.use_new_settings(&mut prior) {
            report.push(error);
            return Ok(Some(prior));
        }
        if is_kept(&prior.state) {
            if let (Ok(cx), Ok(ledger)) =
                (self.context("delete", &prior.state, &prior.private), self.ledger(&prior, true))
            {
                cx.notes().ledger = ledger;
                cx.delete_bequests().await;
            }
            return Ok(None);
        }
        let (ledger, targets) = (self.ledger(&prior, true)?, prior.plan.targets.clone());
        let (planned_by, mut switches) = (prior.plan.planned_by, prior.plan.switches.clone());
        // A deposed object's switches come from the apply's environment, not from the saved plan.
        // They count only if a create has shown, through `planned_for`, that the two agree.
        if self.is_deposed(&prior.plan) && self.created_settings().is_empty() {
            switches.clear();
        }
        let replacement = prior.plan.replacement.take();
        let prior = self.on_this_server(prior, report).await?;
        let cx = self.context("delete", &prior.state, &prior.private)?;
        cx.notes().ledger = ledger;
        // A plan that could not reach the remote system left no drafts. This run's id matches none.
        let plan = planned_by.or(Some(cx.run_id()));
        // A deposed object is planned anew during the apply, so only the last plan can be meant.
        cx.notes().plan = plan.filter(|_| planned_by != Some(cx.run_id()));
        cx.notes().switches = switches;
        cx.notes().replacement = replacement;
        let undo = async {
            if planned_by.is_none() {
                self.check_unseen_target(&cx, &prior.state).await?;
            }
            self.check_targets(&cx, &targets).await?;
            self.undo(&cx, &prior.state).await
        };
        let outcome = cx.shared::<Destroys>().count(undo).await;
        let private = Private { data: collect(&cx, report), ..prior.private };
        Ok(outcome.err().map(|error| {
            report.push(error);
            StoredResource::seal(self.schema, &prior.state, private)
        }))
    }

    async fn undo(&self, cx: &Context<B>, state: &Object) -> Result<()> {
        cx.read_bequests().await?;
        let going = cx.notes().ledger.to_undo();
        cx.give_up(going.into_keys()).await?;
        if cx.own_relation().is_owned() {
            self.code.delete(cx, state).await?;
        } else {
            self.code.leave(cx, state).await?;
            self.put_back(cx, state).await?;
        }
        cx.delete_bequests().await;
        Ok(())
    }

    /// Puts back each borrowed field that still has the resource's value.
    async fn put_back(&self, cx: &Context<B>, state: &Object) -> Result<()> {
        let (attributes, ledger) = (&self.schema.attributes, cx.notes().ledger.clone());
        let borrowed = |attribute: &'_ Attribute| match ledger
            .relation(&field(&ledger.object, attribute.name))
        {
            Relation::Borrowed { before, after } if before != after => {
                Some((from_json(before), from_json(after)))
            }
            _ => None,
        };
        if self.borrowable().all(|attribute| borrowed(attribute).is_none()) {
            return Ok(());
        }
        let Some(found) = self.code.read(cx, state).await? else { return Ok(()) };
        let now = merge::refresh(attributes, state, &self.observed(found)?);
        let unmanaged = |attribute: &Attribute| match attribute.mode {
            // Unset could mean empty, which would clear it.
            _ if attribute.dynamic => now.get(attribute.name).clone(),
            Mode::Optional if !attribute.key && attribute.target.is_none() => attribute.blank(),
            _ => now.get(attribute.name).clone(),
        };
        let mut want: Object = attributes.iter().map(|a| (a.name, unmanaged(a))).collect();
        let mut edit = Edit::default();
        for attribute in self.borrowable() {
            let earlier = borrowed(attribute).and_then(|(before, after)| {
                earlier_value(attribute, before, &after, now.get(attribute.name))
            });
            if let Some(earlier) = earlier
                && self.code.can_put_back(cx, &now, attribute.name).await?
            {
                want.set(attribute.name, earlier);
                edit.changed.insert(attribute.name);
            }
        }
        let problems = match self.edit(cx, Update { prior: now.clone(), want, edit }, &now).await {
            Ok(written) => written.ignored,
            Err(error) if error.is_passing => return Err(error),
            Err(refusal) => vec![refusal],
        };
        // An earlier value that has become impossible must not keep the resource for ever.
        for problem in problems {
            cx.warn(problem.note("The object keeps values that this resource gave it."));
        }
        Ok(())
    }
}

/// What to put back over `now`, if anything. In a set, each item is judged by itself.
fn earlier_value(
    attribute: &Attribute,
    before: Value,
    after: &Value,
    now: &Value,
) -> Option<Value> {
    let holds = |value: &Value| match attribute.dynamic {
        true => compare::fits(attribute, value, now, Scope::Stored),
        false => attribute.accepts(value, now),
    };
    let earlier = if matches!(attribute.wire_type(), Type::Set(_)) {
        let has = |set: &Value, item: &Value| set.items().contains(item);
        let kept = now.items().iter().filter(|item| has(&before, item) || !has(after, item));
        let removed = before.items().iter().filter(|item| !has(after, item) && !has(now, item));
        Value::List(kept.chain(removed).cloned().collect())
    } else if holds(after) {
        before
    } else {
        return None;
    };
    Some(earlier).filter(|earlier| !earlier.is_null() && !holds(earlier))
}

/// Whether destroy only forgets the object.
pub(super) fn is_kept(state: &Object) -> bool {
    *state.get(KEEP_ON_DESTROY) == Value::Bool(true)
}
