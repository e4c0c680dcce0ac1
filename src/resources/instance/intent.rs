//! Remembers an allocation until Terraform has it in its state, so that a kill cannot leak it.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::holding::Holding;
use super::originals::Originals;
use super::standing::Standing;
use super::{Instance, describe, import_block};
use crate::fleet::{self, Journal, Note};
use crate::plugin::{ToValue, cli_is_gone};
use crate::prelude::*;

/// After this long, a request that a killed run sent can no longer take effect.
const IN_FLIGHT: Duration = Duration::from_secs(15 * 60);

#[derive(Serialize, Deserialize)]
struct Record {
    agent_name: String,
    began: SystemTime,
    originals: Originals,
    /// The machine that a failed create is giving back, which may lose its agent name on the way.
    #[serde(default)]
    leaving: Option<String>,
}

impl Record {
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

/// An allocation that this run is making, or has taken over from a killed one.
pub struct Intent {
    pub agent_name: String,
    pub originals: Originals,
    /// Whether a killed run began it.
    pub is_resumed: bool,
    note: Option<Note<Record>>,
}

/// Terraform starts a provider in the configuration's directory, and does not name the workspace.
fn journal(cx: &Fleet) -> fleet::Result<Journal> {
    let data = std::env::var("TF_DATA_DIR").unwrap_or_else(|_| ".terraform".to_owned());
    let selected = || std::fs::read_to_string(format!("{data}/environment")).ok();
    let workspace = std::env::var("TF_WORKSPACE").ok().or_else(selected);
    let workspace = workspace.as_deref().map_or("default", str::trim);
    Ok(cx.journal("allocation")?.under((std::env::current_dir().ok(), workspace)))
}

impl Intent {
    /// Takes over what a killed run began for the same arguments in this workspace, if anything.
    pub fn begin(cx: &Context, want: &Instance) -> Self {
        let arguments = [
            want.hostname.to_value(),
            want.domain.to_value(),
            want.allocate_params.to_value(),
            want.deploy_params.to_value(),
            want.network_interfaces.to_value(),
        ];
        let journal = journal(cx).map(|all| all.under(arguments.map(|value| value.to_string())));
        if let Some(note) = journal.as_ref().ok().and_then(|it| it.resume::<Record>(|_| true)) {
            let (agent_name, originals) = (note.agent_name.clone(), note.originals.clone());
            return Self { agent_name, originals, is_resumed: true, note: Some(note) };
        }
        let agent_name = format!("tf-{}", uuid::Uuid::new_v4().simple());
        let (began, originals) = (SystemTime::now(), Originals::default());
        let record = Record { agent_name: agent_name.clone(), began, originals, leaving: None };
        let note = journal.and_then(|journal| journal.begin(record)).map_err(|error| {
            cx.warn(Diagnostic::from(error).note("Until then, a killed run can leak a machine."));
        });
        Self { agent_name, originals: Originals::default(), is_resumed: false, note: note.ok() }
    }

    pub fn save(&mut self, originals: &Originals) -> fleet::Result<()> {
        let save = |note: &mut Note<Record>| note.update(|it| it.originals = originals.clone());
        self.note.as_mut().map_or(Ok(()), save)
    }

    /// Notes the machine that a failed create is about to give back.
    pub fn leave(&mut self, system_id: &str) -> fleet::Result<()> {
        let save = |note: &mut Note<Record>| note.update(|it| it.leaving = Some(system_id.into()));
        self.note.as_mut().map_or(Ok(()), save)
    }

    /// The machine that a killed run had not finished giving back, if any.
    pub async fn half_released(&self, cx: &Fleet) -> fleet::Result<Option<Holding>> {
        let Some(note) = &self.note else { return Ok(None) };
        note.half_released(cx).await
    }

    /// The outcome is on its way into the state, unless the CLI has died meanwhile.
    pub fn finish(self, holds_machine: bool) {
        if let Some(note) = self.note.filter(|_| !holds_machine || !cli_is_gone()) {
            note.finish();
        }
    }
}

/// Drops the note of an allocation that has reached the state, so that no create takes it over.
pub fn forget(cx: &Fleet, agent_name: &str) {
    let is_it = |record: &Record| record.agent_name == agent_name;
    if let Some(note) = journal(cx).ok().and_then(|journal| journal.resume(is_it)) {
        note.finish();
    }
}

/// Drops the note of an allocation whose machine has reached the state by an import instead.
pub async fn forget_imported(cx: &Fleet, system_id: &str) -> Result<()> {
    for Record { agent_name, .. } in abandoned(cx) {
        if !cx.maas().machines().held_by(&agent_name, Some(system_id)).await?.is_empty() {
            forget(cx, &agent_name);
        }
    }
    Ok(())
}

fn abandoned(cx: &Fleet) -> Vec<Record> {
    journal(cx).map(|journal| journal.survey()).unwrap_or_default()
}

/// A warning for each machine that a killed run left outside the state.
pub async fn leaks(cx: &Fleet) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    for record in abandoned(cx) {
        if let Some(Holding { machine, .. }) = record.half_released(cx).await? {
            let detail = format!(
                "An earlier run ended while it gave back {}, which is {}. The instance finishes \
                 that if its arguments are the same as then. If they have changed, check the \
                 machine's links and release it in MAAS.",
                describe(&machine),
                machine.status,
            );
            warnings.push(Diagnostic::warning("A killed run left a machine unreleased", detail));
            continue;
        }
        let Some(machine) = cx.maas().machines().held_by(&record.agent_name, None).await?.pop()
        else {
            if record.began.elapsed().is_ok_and(|age| age > IN_FLIGHT) {
                forget(cx, &record.agent_name);
            }
            continue;
        };
        let detail = format!(
            "An earlier run allocated {}, which is {}, and ended before it was in the state. The \
             instance takes it over if its arguments are the same as then. If they have changed, \
             release the machine in MAAS, or import it once it is Deployed:\n\n{}",
            describe(&machine),
            machine.status,
            import_block(&machine),
        );
        warnings.push(Diagnostic::warning("A killed run left a machine allocated", detail));
    }
    Ok(warnings)
}
