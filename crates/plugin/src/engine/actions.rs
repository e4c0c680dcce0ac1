//! Plans and invokes actions, and stops one whose target is no longer what the plan saw.
//!
//! An action has neither a planned value nor private state, so that goes into a [`Memo`].

use std::collections::BTreeMap;

use tokio::sync::mpsc::UnboundedSender;

use super::memos::Memo;
use super::propose::with_defaults;
use super::target::{changed, require_no_other_user};
use super::{Engine, Report, collect};
use crate::registry::lookup;
use crate::schema::Schema;
use crate::{Backend, Context, Object, Result, TargetState};

/// What one plan saw of the targets of one type of action, by server and reference.
pub(super) type Targets = BTreeMap<String, TargetState>;

/// The argument that names the target, and its value if that is known.
fn target(schema: &Schema, config: &Object) -> Option<(&'static str, String)> {
    let name = schema.attributes.iter().find(|attribute| attribute.pins)?.name;
    Some((name, config.get(name).text()?))
}

fn key<B: Backend>(cx: &Context<B>, reference: &str) -> String {
    format!("{} {reference}", cx.origin())
}

impl<B: Backend> Engine<B> {
    pub async fn plan_action(
        &self,
        name: &str,
        config: &Object,
        report: &mut Report,
    ) -> Result<()> {
        let action = lookup(&self.registry.actions, name)?;
        let Ok(cx) = self.context(&action.schema, config) else {
            Memo::about::<B>(name).discard();
            return Ok(());
        };
        let mut found = None;
        if let Some((_, reference)) = target(&action.schema, config) {
            // The invocation reports a failed lookup.
            found = cx.target(&reference).await.ok().flatten().map(|it| (key(&cx, &reference), it));
        }
        self.memory(|memory| {
            let targets = memory.action_targets.entry(name.to_owned()).or_default();
            targets.extend(found);
            Memo::about::<B>(name).write(targets);
        });
        let verdict = action.code.plan(&cx, with_defaults(&action.schema.attributes, config)).await;
        collect(&cx, report);
        verdict
    }

    /// Runs an action, within its `timeout` argument if it has one.
    pub async fn invoke_action(
        &self,
        name: &str,
        config: &Object,
        progress: UnboundedSender<String>,
        report: &mut Report,
    ) -> Result<()> {
        let action = lookup(&self.registry.actions, name)?;
        let mut cx = self.context(&action.schema, config)?;
        cx.progress = Some(progress);
        if let Some((argument, reference)) = target(&action.schema, config) {
            self.check_target(&cx, name, &reference)
                .await
                .map_err(|it| it.at_first_of([argument]))?;
        }
        let outcome =
            action.code.invoke(&cx, &with_defaults(&action.schema.attributes, config)).await;
        collect(&cx, report);
        outcome
    }

    async fn check_target(&self, cx: &Context<B>, name: &str, reference: &str) -> Result<()> {
        let Some(now) = cx.target(reference).await? else { return Ok(()) };
        let (memo, key) = (Memo::about::<B>(name), key(cx, reference));
        self.memory(|memory| {
            let targets = memory.action_targets.entry(name.to_owned());
            match targets.or_insert_with(|| memo.read().unwrap_or_default()).get(&key) {
                Some(planned) if (&planned.id, &planned.user) != (&now.id, &now.user) => {
                    return Err(changed::<B>(planned, &now));
                }
                Some(_) => {}
                None => return require_no_other_user::<B>(&now),
            }
            // Left in the memo, it would be held against a later plan from another computer.
            let mut rest: Targets = memo.read().unwrap_or_default();
            rest.remove(&key);
            if rest.is_empty() {
                memo.discard()
            } else {
                memo.write(&rest)
            }
            Ok(())
        })
    }
}
