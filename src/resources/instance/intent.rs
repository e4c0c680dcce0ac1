//! Remembers an allocation until Terraform has it in its state, so that a kill cannot leak it.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::holding::Holding;
use super::originals::Originals;
use super::standing::Standing;
use super::{Instance, describe, import_block};
use crate::fleet::{self, Left, Life, Record, Topic, Work, released_allocation_topic};
use crate::plugin::{ToValue, Value};
use crate::prelude::*;

/// After this long, a request that a killed run sent can no longer take effect.
const IN_FLIGHT: Duration = Duration::from_secs(15 * 60);
/// Long enough for a sibling whose user data matches a record to take that first.
const PRECEDENCE: Duration = Duration::from_secs(1);
const USER_DATA: [&str; 2] = ["user_data", "user_data_wo"];

#[derive(Clone, Serialize, Deserialize)]
struct Allocation {
    agent_name: String,
    began: SystemTime,
    originals: Originals,
    /// The machine that a failed create is giving back, which may lose its agent name on the way.
    leaving: Option<String>,
    scope: Option<String>,
    /// The digests of [`USER_DATA`]. `None` if there is none.
    user_data: Option<api::Sealed>,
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
    /// It may be this stack's or another's.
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
        match theirs {
            Some(theirs) if theirs == self.user_data => Fit::Exact,
            Some([theirs, _]) if theirs != *stored => Fit::Other,
            Some(_) if is_same_scope => Fit::SameScope,
            // Another key sealed it. User data that the state will show must not be guessed at.
            None if is_same_scope && write_only.is_some() => Fit::SameScope,
            None if self.user_data == [None, None] => Fit::Other,
            _ => Fit::Doubtful,
        }
    }

    async fn resume(&self, cx: &Fleet) -> Result<Option<Record<Allocation>>> {
        if let Some(record) = cx.resume(Some(&self.released_topic), |_| true).await? {
            return Ok(Some(record));
        }
        let topic = Some(&self.topic);
        let fits = |fit: Fit| move |record: &Allocation| self.fit(cx, record) == fit;
        if let Some(record) = cx.resume(topic, fits(Fit::Exact)).await? {
            return Ok(Some(record));
        }
        let is_near = |left: &Left<Allocation>| self.fit(cx, &left.work) != Fit::Other;
        if !cx.abandoned(topic).await?.iter().any(is_near) {
            return Ok(None);
        }
        tokio::time::sleep(PRECEDENCE).await;
        if let Some(record) = cx.resume(topic, fits(Fit::SameScope)).await? {
            return Ok(Some(record));
        }
        for left in cx.abandoned(topic).await?.iter().filter(|it| fits(Fit::Doubtful)(&it.work)) {
            if let Some(machine) = left.work.machine(cx).await? {
                return Err(doubtful(&machine));
            }
        }
        Ok(None)
    }
}

fn doubtful(machine: &api::Machine) -> Diagnostic {
    let detail = format!(
        "A killed run allocated {}, which is {}, with these arguments but with other user data or \
         another API key, and in another `recovery_scope`. Nothing was changed. If that run was \
         this configuration's, import the machine once it is Deployed, and set `recovery_scope` \
         so that the next one is taken over. Otherwise apply the other configuration first, or \
         release the machine in MAAS.\n\n{}",
        describe(machine),
        machine.status,
        import_block(machine),
    );
    Diagnostic::error("A killed run's machine may be this instance's", detail)
}

impl Allocation {
    async fn machine(&self, cx: &Fleet) -> api::Result<Option<api::Machine>> {
        Ok(cx.maas().machines().held_by(&self.agent_name, None).await?.pop())
    }

    /// The machine, if the run was killed between taking it out of service and releasing it.
    async fn half_released(&self, cx: &Fleet) -> fleet::Result<Option<Holding>> {
        let Some(system_id) = &self.leaving else { return Ok(None) };
        let Some(machine) = cx.fresh_machine(system_id).await? else { return Ok(None) };
        let mut holding = Holding::new(machine, Some(self.agent_name.clone()));
        holding.originals = self.originals.clone();
        let is_there = holding.refresh(cx).await?;
        Ok(Some(holding)
            .filter(|it| is_there && it.is_leaving && it.standing == Standing::Released))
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
            originals: Originals::default(),
            leaving: None,
            scope: Some(request.scope.clone()),
            user_data,
        };
        let (record, is_resumed) = match request.resume(cx).await? {
            Some(record) => (record, true),
            None => (cx.begin(request.topic, own.clone()).await?, false),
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
    pub async fn leave(&mut self, cx: &Fleet, system_id: &str) -> fleet::Result<()> {
        self.record.update(cx, |it| it.leaving = Some(system_id.into())).await
    }

    /// The machine that a killed run had not finished giving back, if any.
    pub async fn half_released(&self, cx: &Fleet) -> fleet::Result<Option<Holding>> {
        self.record.half_released(cx).await
    }

    /// Fails if another run has taken the machine over, which must then stay out of the state.
    pub async fn finish(self, holds_machine: bool) -> fleet::Result<()> {
        if holds_machine {
            self.record.finish_with_state().await
        } else {
            self.record.finish().await
        }
    }
}

/// Drops the record of an allocation that has reached the state, by a create or by an import, so
/// that no other create takes it over.
pub async fn forget(cx: &Fleet, instance: &Instance) -> Result<()> {
    for left in cx.left::<Allocation>(None).await? {
        let is_it = match instance.agent_name.known() {
            Some(agent_name) => *agent_name == left.work.agent_name,
            None if left.life == Life::Alive => false,
            None => {
                let (agent_name, id) = (&left.work.agent_name, instance.id.get()?);
                !cx.maas().machines().held_by(agent_name, Some(&id)).await?.is_empty()
            }
        };
        if is_it {
            cx.discard(&left).await?;
        }
    }
    Ok(())
}

/// Drops the records of dead runs that hold no machine, and can no longer get one.
pub async fn tidy(cx: &Fleet) -> Result<()> {
    for left in cx.left::<Allocation>(None).await? {
        let age = cx.maas().now().duration_since(left.work.began).unwrap_or_default();
        if left.life == Life::Dead
            && age > IN_FLIGHT
            && left.work.machine(cx).await?.is_none()
            && left.work.half_released(cx).await?.is_none()
        {
            cx.discard(&left).await?;
        }
    }
    Ok(())
}

/// A warning for each machine that a killed run left outside the state.
pub async fn leaks(cx: &Fleet) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    for Left { work: record, life, .. } in cx.left::<Allocation>(None).await? {
        if life != Life::Dead {
            continue;
        }
        if let Some(Holding { machine, .. }) = record.half_released(cx).await? {
            let detail = format!(
                "An earlier run ended while it gave back {}, which is {}. The instance finishes \
                 that if its arguments are the same as then. If they have changed, check the \
                 machine's links and release it in MAAS.",
                describe(&machine),
                machine.status,
            );
            warnings.push(Diagnostic::warning("A killed run left a machine unreleased", detail));
        } else if let Some(machine) = record.machine(cx).await? {
            let detail = format!(
                "An earlier run allocated {}, which is {}, and ended before it was in the state. \
                 The instance takes it over if its arguments are the same as then. If they have \
                 changed, release the machine in MAAS, or import it once it is Deployed:\n\n{}",
                describe(&machine),
                machine.status,
                import_block(&machine),
            );
            warnings.push(Diagnostic::warning("A killed run left a machine allocated", detail));
        }
    }
    Ok(warnings)
}
