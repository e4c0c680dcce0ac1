//! Plans `ownership` and `planned_for`, and writes a plan's notes for its apply.

use super::builtin::{OWNERSHIP, PLANNED_FOR};
use super::destroy::is_kept;
use super::erased::Proposal;
use super::replacements::{Replacement, digests};
use super::{PlanNotes, Report, Resource, StoredResource, destroy_settings};
use crate::schema::{Attribute, Effect, Mode, Source};
use crate::{Backend, Context, Diagnostic, Object, Result, ToValue, Value};

/// Puts the switches in `planned_for`. With `create_before_destroy` no note reaches the destroy, so
/// Terraform must stop at the create if one of them changes after the plan.
fn show_switches(notes: &PlanNotes, planned: &mut Object) {
    for (name, _) in notes.switches.iter().filter(|(_, is_on)| **is_on) {
        let mut all = planned.get(PLANNED_FOR).object().cloned().unwrap_or_default();
        all.set(name, "true".to_value());
        planned.set(PLANNED_FOR, Value::Map(all));
    }
}

impl<B: Backend> Resource<'_, B> {
    /// `cx` is `None` while the provider block has unknown values.
    pub(super) async fn finish_create(
        &self,
        cx: Option<&Context<B>>,
        earlier: PlanNotes,
        config: &Object,
        proposal: &mut Proposal,
        report: &mut Report,
    ) -> Result<PlanNotes> {
        let (want, planned) = (&proposal.config, &mut proposal.planned);
        self.refuse_changed_settings(&earlier.changed_settings, want)?;
        if let Some((object, effects)) = &earlier.unchanged_settings {
            destroy_settings::replacement_memo::<B>(object).write(effects);
        }
        let mut notes = PlanNotes {
            settings: Some(self.settings_in(want)),
            unknown_settings: self.unknown_settings(want),
            targets: earlier.targets,
            ..PlanNotes::default()
        };
        self.plan_other_user(None, planned);
        let mut may_adopt = true;
        if let Some(cx) = cx {
            notes.planned_by = Some(cx.run_id());
            notes.replacement = cx.notes().for_predecessor.take().map(|note| Replacement {
                arguments: digests(&self.schema.attributes, config),
                note,
            });
            let mut is_new = None;
            if cx.adopts_existing() || self.schema.finds && !cx.is_applying() {
                let is_sure = self.preview_takeover(config, want, report).await?;
                is_new = cx.adopts_existing().then_some(is_sure);
            }
            let pinned = self.pin(cx, want).await?;
            planned.set(PLANNED_FOR, self.planned_for(cx, want, pinned.as_ref(), is_new));
            self.plan_other_user(pinned.as_ref(), planned);
            notes.targets.extend(pinned);
            notes.switches.clone_from(&cx.notes().switches);
            show_switches(&notes, planned);
            may_adopt = is_new == Some(false);
        }
        // An object that is taken over keeps its own values, except those that select it.
        for attribute in self.defaulted(config).filter(|a| may_adopt && !a.key) {
            planned.set(attribute.name, Value::Unknown);
        }
        Ok(notes)
    }

    pub(super) async fn finish_update(
        &self,
        cx: Option<&Context<B>>,
        prior: &StoredResource,
        proposal: &mut Proposal,
        report: &mut Report,
    ) -> Result<PlanNotes> {
        let (attributes, edit) = (&self.schema.attributes, &proposal.edit);
        let acts = edit.is_resumed || !edit.changed.is_empty();
        let is_unread_block = |a: &Attribute| a.block.is_some() && a.source == Source::Unread;
        let hidden =
            attributes.iter().filter(|a| a.source == Source::WriteOnly || is_unread_block(a));
        let resent = hidden.filter(|a| edit.changed.contains(a.name)).map(|a| a.name.to_owned());
        let mut notes = PlanNotes { resent: resent.collect(), ..PlanNotes::default() };
        // An object that is replaced whatever its configuration says cannot be updated first.
        let is_forced =
            |name: &&str| self.schema.attribute(name).is_some_and(|a| a.mode == Mode::Computed);
        let changed = self.changed_settings(&prior.state, &proposal.config);
        if changed.is_empty() {
            notes.unchanged_settings =
                Some((self.object_name(&prior.state), self.destroy_effects_in(&prior.state)));
        } else if !proposal.replace.iter().any(is_forced) {
            notes.changed_settings = changed;
        }
        let Some(cx) = cx else {
            self.replace_nothing(proposal, acts, report);
            return Ok(notes);
        };
        if !proposal.replace.is_empty() {
            if !is_kept(&prior.state) {
                notes.targets = self.plan_giving_up(cx, &prior.state).await?;
            }
            return Ok(notes);
        }
        if acts {
            let ledger = self.planned_ledger(cx, &prior.state, proposal);
            let pinned = self.pin(cx, &prior.state).await?;
            self.plan_other_user(pinned.as_ref(), &mut proposal.planned);
            let target = pinned.map(|it| self.planned_for(cx, &prior.state, Some(&it), None));
            let is_sure = self.surely_acts(proposal);
            for (name, value) in [(OWNERSHIP, Some(ledger)), (PLANNED_FOR, target)] {
                if let Some(value) = value.filter(|value| value != prior.state.get(name)) {
                    proposal.planned.set(name, if is_sure { value } else { Value::Unknown });
                }
            }
        }
        self.plan_keeping(cx, &prior.state, proposal).await?;
        Ok(notes)
    }

    /// Whether the plan made during the apply will have a change too, and so plan the same values.
    fn surely_acts(&self, Proposal { config, edit, .. }: &Proposal) -> bool {
        let changed = self.schema.attributes.iter().filter(|a| edit.changed.contains(a.name));
        let mut plain = changed.filter(|a| a.source != Source::WriteOnly);
        // A reference that leads nowhere yet may come to name the same object.
        let is_dangling = |a: &Attribute| a.target.is_some() && a.effect == Effect::Replace;
        edit.is_resumed || plain.any(|a| config.get(a.name).is_known() && !is_dangling(a))
    }

    /// Only the remote system can tell a new spelling from another object. If it is another, the
    /// plan made during the apply asks for a replacement, and Terraform stops there.
    fn replace_nothing(&self, proposal: &mut Proposal, acts: bool, report: &mut Report) {
        if let Some(name) = std::mem::take(&mut proposal.replace).pop_first() {
            let detail = format!(
                "The provider block is not known until the apply, so this plan cannot tell whether \
                 the change of `{name}` needs a replacement. If it does, the apply stops at this \
                 resource without changing it, and the next plan shows the replacement."
            );
            report.push(Diagnostic::warning("This may need a replacement", detail).on(name));
        }
        if acts {
            proposal.planned.set(OWNERSHIP, Value::Unknown);
            proposal.planned.set(PLANNED_FOR, Value::Unknown);
        }
    }

    /// Unknown where the type may enter parts, or a borrowed value is not known yet.
    fn planned_ledger(&self, cx: &Context<B>, prior: &Object, proposal: &Proposal) -> Value {
        let Proposal { config: want, planned, edit, .. } = proposal;
        let (mut ledger, parts) = (cx.notes().ledger.clone(), self.schema.parts);
        let is_undecided = |name: &&str| {
            parts.contains(name) || !ledger.own().is_owned() && !want.get(name).is_known()
        };
        if edit.changed.iter().any(is_undecided)
            || edit.enters_parts
            || edit.is_resumed && !parts.is_empty()
            || !planned.get("id").is_known()
        {
            return Value::Unknown;
        }
        self.borrow(&mut ledger, prior, want, edit);
        ledger.to_value()
    }

    /// Tells the other resources what this one keeps, and which parts it drops.
    async fn plan_keeping(
        &self,
        cx: &Context<B>,
        prior: &Object,
        proposal: &Proposal,
    ) -> Result<()> {
        let Proposal { config: want, planned, edit, .. } = proposal;
        let ledger = cx.notes().ledger.clone();
        let (mut needs, mut dropped) = (self.needs(&ledger.object, prior, want), Vec::new());
        if self.schema.parts.iter().any(|name| edit.changed.contains(name)) {
            let kept = self.parts_needed(prior, planned);
            dropped = self.code.needs(prior);
            dropped.retain(|thing| !kept.contains(thing) && !needs.contains(thing));
            // What is not known yet may turn out as it was, and then the apply does not call this resource.
            if self.schema.parts.iter().any(|name| !want.get(name).is_known()) {
                needs.extend(dropped.clone());
            }
        } else {
            needs.extend(ledger.entries.into_keys());
        }
        cx.plan_to_drop(dropped).await?;
        let is_in_use = self.schema.shared && !self.parts_needed(prior, want).is_empty();
        cx.plan_to_keep(needs, is_in_use).await
    }
}
