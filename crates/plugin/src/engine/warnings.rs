//! Keeps a warning from being shown more often than it is of use.
//!
//! An apply plans each change again, in a new process that is not told so. What tells the two apart
//! is that Terraform validates the configuration before every plan, and never between a plan and its
//! apply. So a validation discards the [`Memo`] of what has been shown, and a plan fills it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::{Engine, Memo, Report};
use crate::context::lock;
use crate::server::has_one_cli;
use crate::{Backend, Diagnostic};

/// The call that a report answers.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    /// The plan of a create or an update, with its configuration as it was sent.
    Plan(&'a [u8]),
    PlanDestroy,
    /// The second call of a replacement's plan, whose warnings Terraform drops.
    PlanSuccessor,
    Apply,
}

/// Warnings, by their digests.
#[derive(Default)]
pub(super) struct Shown {
    /// By the plan that this run applies.
    earlier: HashSet<u64>,
    /// By this run's plans, each with the configuration that had it first.
    planned: HashMap<u64, u64>,
    /// Those of the provider block that the plan has shown.
    withheld: Report,
    /// Those of a refresh that count only if the object stays, by its name.
    pub if_kept: HashMap<String, Report>,
}

fn digest(content: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(content)
}

fn text(warning: &Diagnostic) -> u64 {
    digest((&warning.summary, &warning.detail))
}

fn memo<B: Backend>() -> Memo {
    Memo::about::<B>("warnings")
}

impl Shown {
    fn save<B: Backend>(&self) {
        // Provider aliases share the memo. An entry that one of them overwrites is only shown again.
        let mut all: HashSet<u64> = memo::<B>().read().unwrap_or_default();
        all.extend(self.planned.keys());
        memo::<B>().write(&all);
    }
}

impl<B: Backend> Engine<B> {
    /// Terraform validates each resource again before it plans it, but then the provider is configured.
    pub fn note_validation(&self) {
        if lock(&self.run).is_none() {
            memo::<B>().discard();
        }
    }

    /// Starts a run with the warnings of its provider block.
    pub(super) fn begin_showing(&self, report: Report) -> Report {
        self.memory(|memory| {
            let shown = &mut memory.shown;
            // A process that serves many CLIs stays configured, and would take no call for a validation.
            shown.earlier = memo::<B>().read().filter(|_| has_one_cli()).unwrap_or_default();
            let (withheld, new): (Report, Report) =
                report.into_iter().partition(|it| shown.earlier.contains(&text(it)));
            shown.withheld = withheld;
            if !new.is_empty() {
                shown.planned.extend(new.iter().map(|it| (text(it), 0)));
                shown.save::<B>();
            }
            new
        })
    }

    /// Takes out of the report each warning that the user has seen.
    pub fn drop_repeats(&self, occasion: Occasion, report: &mut Report) {
        let is_applying = self.is_applying();
        self.memory(|memory| {
            // Only a plan refreshes.
            let may_apply = memory.stored.is_empty();
            let shown = &mut memory.shown;
            let count = shown.planned.len();
            report.retain(|warning| {
                let id = text(warning);
                let was_shown = may_apply && shown.earlier.contains(&id);
                match occasion {
                    _ if warning.is_error => true,
                    Occasion::PlanSuccessor => true,
                    Occasion::Apply => !was_shown && !shown.planned.contains_key(&id),
                    Occasion::Plan(_) if was_shown => false,
                    // Terraform may plan one resource twice, and show only the second answer.
                    Occasion::Plan(config) => {
                        let first = *shown.planned.entry(id).or_insert(digest(config));
                        first == digest(config) || !warning.is_once
                    }
                    // `terraform destroy` begins with an ordinary plan, whose warnings it drops.
                    Occasion::PlanDestroy if was_shown && is_applying => false,
                    Occasion::PlanDestroy => {
                        let is_new = !shown.planned.contains_key(&id);
                        shown.planned.entry(id).or_default();
                        is_new || !warning.is_once
                    }
                }
            });
            if matches!(occasion, Occasion::PlanDestroy) && !is_applying {
                report.append(&mut shown.withheld);
            }
            if shown.planned.len() > count && !is_applying {
                shown.save::<B>();
            }
        });
    }
}
