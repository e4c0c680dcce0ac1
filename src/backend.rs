//! Makes the fleet the engine's backend.

use std::sync::Arc;

use plugin::ownership::Ledger;
use plugin::schema::Schema;
use plugin::{Backend, Earlier, Object, TargetState};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::official_state;
use crate::prelude::*;

/// The fleet in a type of this crate, since Rust lets no crate join two others' trait and type.
pub struct Maas {
    fleet: Fleet,
    /// Kept outside the fleet, whose clones outlive their call.
    call: Option<Arc<fleet::Call>>,
}

impl From<Fleet> for Maas {
    fn from(fleet: Fleet) -> Self {
        Self { fleet, call: None }
    }
}

impl std::ops::Deref for Maas {
    type Target = Fleet;

    fn deref(&self) -> &Fleet {
        &self.fleet
    }
}

impl Backend for Maas {
    const SYSTEM: &'static str = "MAAS";
    const PROGRAM: &'static str = env!("CARGO_PKG_NAME");
    const LOGGED_CRATES: &'static [&'static str] = &[env!("CARGO_CRATE_NAME"), "maas_"];
    const TARGET: &'static str = "machine";

    fn within(&self, deadline: Instant, cancel: CancellationToken) -> Self {
        let call = self.call.clone().unwrap_or_else(|| Arc::new(self.begin_call()));
        Self { fleet: self.for_call(deadline, cancel), call: Some(call) }
    }

    fn prefetch_hints(&self) -> Vec<String> {
        self.fleet.prefetch().hints()
    }

    fn queue_prefetch(&self, hints: &[String]) {
        self.fleet.prefetch().queue(hints);
    }

    fn origin(&self) -> String {
        self.maas().url().to_string()
    }

    fn adopts_existing(&self) -> bool {
        self.settings().adopt_existing
    }

    async fn leftovers(&self) -> Result<Vec<Diagnostic>> {
        crate::recovery::survey(self).await
    }

    async fn recover(&self) -> Result<Vec<Diagnostic>> {
        crate::recovery::recover(self).await
    }

    async fn resume_create(&self, arguments: &str) -> Result<bool> {
        Ok(self.fleet.recovery().resume_create(arguments).await?)
    }

    async fn begin_create(&self, arguments: &str) -> Result<()> {
        Ok(self.fleet.recovery().begin_create(arguments).await?)
    }

    async fn end_create(&self, is_settled: bool) -> Result<()> {
        Ok(self.fleet.recovery().end_create(is_settled).await?)
    }

    async fn end(&self) {
        self.fleet.recovery().end().await;
    }

    fn name_for(noun: &str, target: &plugin::ResolvedRef) -> Option<String> {
        to::name_for(noun, target)
    }

    async fn resolve(&self, noun: &str, spelling: &str, object: &Object) -> Result<Option<String>> {
        to::resolve(self, noun, spelling, object).await
    }

    async fn target(&self, reference: &str) -> Result<Option<TargetState>> {
        let Some(it) = self.tenancies().get(reference).await? else { return Ok(None) };
        Ok(Some(TargetState {
            is_anothers: self.tenancies().is_anothers(&it),
            id: it.system_id.to_string(),
            user: it.user,
        }))
    }

    fn reshape_foreign(kind: &str, state: &mut serde_json::Value) {
        official_state::reshape(kind, state);
    }

    fn convert_foreign(schema: &Schema, state: Object) -> Object {
        official_state::without_zeros(&schema.attributes, &state)
    }

    fn fill_ledger(earlier: &Earlier, ledger: &mut Ledger) -> Result<()> {
        crate::released::fill_ledger(earlier, ledger)
    }

    async fn list_notes(&self, prefix: &str) -> Result<Vec<String>> {
        Ok(self.maas().files().list(prefix).await?)
    }

    async fn read_note(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.maas().files().find(name).await?)
    }

    async fn write_note(&self, name: &str, content: Vec<u8>) -> Result<()> {
        Ok(self.maas().files().put(name, content).await?)
    }

    async fn delete_note(&self, name: &str) -> Result<()> {
        Ok(self.maas().files().delete(name).await?)
    }
}
