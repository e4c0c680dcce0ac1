//! Remembers an allocation until Terraform has it in its state, so that a kill cannot leak it.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::allocated::AllocatedMachine;
use super::originals::Originals;
use super::ownership::Ownership;
use super::{Instance, describe, import_block};
use crate::prelude::*;
use fleet::{Left, Record, Topic, Work, released_allocation_topic};
use plugin::{ToValue, Value, cli_is_gone};

/// Long enough for a sibling whose user data matches a record to take that first.
const PRECEDENCE: Duration = Duration::from_secs(1);
/// How long a create that has ended may take to say so in its record.
const CLOSING_TIME: Duration = Duration::from_secs(10);
const USER_DATA: [&str; 2] = ["user_data", "user_data_wo"];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Allocation {
    pub agent_name: String,
    pub began: SystemTime,
    #[serde(default)]
    pub stage: Stage,
    /// Tells the create that has the record from one that had it earlier.
    #[serde(default)]
    pub holder: String,
    originals: Originals,
    /// The machine that a failed create is giving back, which may lose its agent name on the way.
    leaving: Option<SystemId>,
    scope: Option<String>,
    /// The digests of [`USER_DATA`]. `None` if there is none.
    user_data: Option<api::Sealed>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stage {
    /// Another create may take it over.
    #[default]
    Working,
    /// The create has returned, so the machine is in a state unless Terraform lost that.
    Returned,
    /// A refresh has found it in a state.
    Kept,
}

/// The ledger's entries for a record that a create could not close: that there is one, and whose.
pub(super) fn claim(holder: Option<&str>) -> String {
    format!("open record{}", holder.map(|holder| format!(" {holder}")).unwrap_or_default())
}

impl Work for Allocation {
    const KIND: &'static str = "allocation";
}

/// How a create compares with a record of the same arguments, user data apart.
#[derive(PartialEq)]
enum Fit {
    Exact,
    /// Only the write-only data differs, as a new join token does, and it is the same stack.
    SameScope,
    /// It may be another stack's, or in a state already.
    Doubtful,
    Other,
}

/// What a create asks for.
struct Request {
    topic: Topic,
    released_topic: Topic,
    scope: String,
    user_data: [Option<String>; 2],
}

impl Request {
    fn of(cx: &Fleet, want: &Instance) -> Self {
        let mut arguments = [
            want.hostname.to_value(),
            want.domain.to_value(),
            want.allocate_params.to_value(),
            want.deploy_params.to_value(),
            want.network_interfaces.to_value(),
        ];
        let released_topic = released_allocation_topic(arguments.each_ref().map(Value::to_string));
        let mut block = arguments[3].items().first().and_then(Value::object).cloned();
        // The topic is in the record's name, where user data could be guessed from it.
        let user_data = USER_DATA.map(|name| {
            let text = block.as_ref()?.get(name).text();
            block.as_mut()?.set(name, Value::Null);
            Some(Topic::of(text?).to_string())
        });
        arguments[3] = block.map_or(Value::Null, Value::Map);
        let topic = Topic::of(Vec::from_iter(arguments.iter().map(Value::to_string)).join("\n"));
        Self { topic, released_topic, scope: cx.settings().recovery_scope.to_string(), user_data }
    }

    fn fit(&self, cx: &Fleet, record: &Allocation) -> Fit {
        let is_same_scope = record.scope.as_ref() == Some(&self.scope);
        let theirs =
            record.user_data.as_ref().map_or(Some([None, None]), |it| cx.maas().unseal(it));
        let [stored, write_only] = &self.user_data;
        let fit = match theirs {
            Some(theirs) if theirs == self.user_data => Fit::Exact,
            Some([theirs, _]) if theirs != *stored => Fit::Other,
            Some(_) if is_same_scope => Fit::SameScope,
            // Another key sealed it. User data that the state will show must not be guessed at.
            None if is_same_scope && write_only.is_some() => Fit::SameScope,
            None if self.user_data == [None, None] => Fit::Other,
            _ => Fit::Doubtful,
        };
        match record.stage {
            Stage::Working => fit,
            Stage::Returned if fit != Fit::Other => Fit::Doubtful,
            _ => Fit::Other,
        }
    }

    async fn resume(&self, cx: &Fleet) -> Result<Option<Record<Allocation>>> {
        if let Some(record) = cx.recovery().resume(Some(&self.released_topic), |_| true).await? {
            return Ok(Some(record));
        }
        let topic = Some(&self.topic);
        let fits = |fit: Fit| move |record: &Allocation| self.fit(cx, record) == fit;
        if let Some(record) = cx.recovery().resume(topic, fits(Fit::Exact)).await? {
            return Ok(Some(record));
        }
        let is_near = |left: &Left<Allocation>| self.fit(cx, &left.work) != Fit::Other;
        if !cx.recovery().abandoned(topic).await?.iter().any(is_near) {
            return Ok(None);
        }
        tokio::time::sleep(PRECEDENCE).await;
        if let Some(record) = cx.recovery().resume(topic, fits(Fit::SameScope)).await? {
            return Ok(Some(record));
        }
        for left in
            cx.recovery().abandoned(topic).await?.iter().filter(|it| fits(Fit::Doubtful)(&it.work))
        {
            if let Some(machine) = left.work.machine(cx).await? {
                return Err(doubtful(&machine, left.work.stage));
            }
        }
        Ok(None)
    }
}

fn doubtful(machine: &api::Machine, stage: Stage) -> Diagnostic {
    let (doubt, advice) = match stage {
        Stage::Working => (
            "but with other user data or another API key, and in another `recovery_scope`",
            "Set `recovery_scope`, so that the next one is taken over by itself",
        ),
        _ => {
            ("and ended just as it passed the machine to Terraform", "A state may have it already")
        }
    };
    let detail = format!(
        "A killed run allocated {}, which is {}, with these arguments, {doubt}. Nothing was \
         changed. {advice}. If the machine is another instance's, plan that one first, with a \
         refresh. If it is this one's, import it once it is Deployed:\n\n{}",
        describe(machine),
        machine.status,
        import_block(machine),
    );
    Diagnostic::error("A killed run's machine may be this instance's", detail)
}

impl Allocation {
    pub async fn machine(&self, cx: &Fleet) -> api::Result<Option<api::Machine>> {
        Ok(cx.maas().machines().held_by(&self.agent_name, None).await?.pop())
    }

    /// The machine, if the run was killed between taking it out of service and releasing it.
    pub async fn half_released(&self, cx: &Fleet) -> fleet::Result<Option<AllocatedMachine>> {
        let Some(system_id) = &self.leaving else { return Ok(None) };
        let Some(machine) = cx.machines().fresh(system_id).await? else { return Ok(None) };
        let mut holding = AllocatedMachine::new(machine, Some(self.agent_name.clone()));
        holding.originals = self.originals.clone();
        let is_there = holding.refresh(cx).await?;
        Ok(Some(holding)
            .filter(|it| is_there && it.is_leaving && it.ownership == Ownership::Released))
    }
}

/// An allocation that this run is making, or has taken over from a killed one. Dropping it leaves
/// it for the next apply.
pub struct Intent {
    pub agent_name: String,
    pub originals: Originals,
    /// Whether a killed run began it.
    pub is_resumed: bool,
    record: Record<Allocation>,
    /// This create as a record of its own.
    own: Allocation,
}

impl Intent {
    /// Takes over what a killed run began for the same arguments, if anything.
    pub async fn begin(cx: &Fleet, want: &Instance) -> Result<Self> {
        let request = Request::of(cx, want);
        let user_data = Some(&request.user_data).filter(|data| **data != [None, None]);
        let user_data = user_data.and_then(|data| cx.maas().seal(data));
        let own = Allocation {
            agent_name: format!("tf-{}", uuid::Uuid::new_v4().simple()),
            began: cx.maas().now(),
            stage: Stage::Working,
            holder: format!("{:012x}", fastrand::u64(..1 << 48)),
            originals: Originals::default(),
            leaving: None,
            scope: Some(request.scope.clone()),
            user_data,
        };
        let (record, is_resumed) = match request.resume(cx).await? {
            Some(mut record) => {
                record.update(cx, |it| it.holder.clone_from(&own.holder)).await?;
                (record, true)
            }
            None => (cx.recovery().begin(request.topic, own.clone()).await?, false),
        };
        let (agent_name, originals) = (record.agent_name.clone(), record.originals.clone());
        Ok(Self { agent_name, originals, is_resumed, record, own })
    }

    /// Notes that a killed run had not deployed anything, so that it will be this create's user data.
    pub async fn start_over(&mut self, cx: &Fleet, originals: Originals) -> fleet::Result<()> {
        let own = Allocation { agent_name: self.agent_name.clone(), originals, ..self.own.clone() };
        self.record.update(cx, |it| *it = own).await
    }

    pub async fn save(&mut self, cx: &Fleet, originals: &Originals) -> fleet::Result<()> {
        self.record.update(cx, |it| it.originals = originals.clone()).await
    }

    /// Notes the machine that a failed create is about to give back.
    pub async fn leave(&mut self, cx: &Fleet, system_id: &SystemId) -> fleet::Result<()> {
        self.record.update(cx, |it| it.leaving = Some(system_id.clone())).await
    }

    /// The machine that a killed run had not finished giving back, if any.
    pub async fn half_released(&self, cx: &Fleet) -> fleet::Result<Option<AllocatedMachine>> {
        self.record.half_released(cx).await
    }

    /// The create holds no machine.
    pub async fn finish(self) -> fleet::Result<()> {
        self.record.finish().await
    }

    /// The machine is about to go into the state, so no other create may take it any more. Fails if
    /// one has, and the machine must then stay out of the state.
    pub async fn hand_to_state(mut self, cx: &Context) -> fleet::Result<()> {
        if cli_is_gone() {
            return Ok(());
        }
        match self.record.update(&cx.detached(CLOSING_TIME), |it| it.stage = Stage::Returned).await
        {
            Ok(()) => self.record.finish_with_state().await,
            Err(error @ fleet::Error::Maas(api::Error::Superseded)) => Err(error),
            Err(error) => {
                tracing::warn!("cannot close the record of {}: {error}", self.agent_name);
                cx.enter(claim(None), Relation::Found);
                cx.enter(claim(Some(&self.own.holder)), Relation::Found);
                Ok(())
            }
        }
    }
}
