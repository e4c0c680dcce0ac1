//! The one engine that validates, plans, applies, reads, imports and upgrades every type.
//!
//! [`propose`], [`compare`] and [`merge`] are pure functions of a schema and values. The other
//! modules call them around the type's own code.

mod actions;
mod apply;
pub(super) mod builtin;
mod compare;
mod create;
mod destroy;
mod destroy_settings;
mod dynamic;
mod ephemerals;
pub(super) mod erased;
mod generate;
mod ledgers;
mod lists;
mod memos;
mod merge;
mod moved_names;
mod new_names;
mod plan;
mod plan_builtins;
mod private;
mod propose;
mod read;
mod references;
mod replacements;
mod stateless;
mod target;
#[cfg(test)]
mod tests;
mod upgrade;
mod validate;
mod warnings;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;

pub use memos::Memo;
pub use new_names::Bearer;
pub(super) use private::{PlanNotes, Private, StoredResource};
pub(super) use replacements::{Digests, Replacement};
pub(super) use upgrade::from_json;
pub(super) use validate::refuse_write_only;
pub(super) use warnings::Occasion;

use super::context::{Run, lock};
use super::foresight::Underway;
use super::registry::lookup;
use super::schema::Schema;
use super::{Backend, Context, Diagnostic, Object, Registry, Result};
use erased::AnyResource;

/// The errors and warnings of one call from the CLI.
pub(super) type Report = Vec<Diagnostic>;

/// The state of one plugin process.
pub(super) struct Engine<B: Backend> {
    pub registry: Registry<B>,
    /// Empty while the provider block has unknown values. In debug mode, one process serves many.
    run: Mutex<Option<Arc<Run<B>>>>,
    /// Cancels the current run.
    cancel: Mutex<CancellationToken>,
}

/// What the calls of one run tell each other.
#[derive(Default)]
struct RunMemory {
    /// Kind and name of each object that this run plans to create.
    announced: HashSet<(&'static str, String)>,
    /// By kind and new name, the ids of the objects that this run plans to rename.
    renamed: HashMap<(&'static str, String), Vec<String>>,
    /// The name of each object that this run has refreshed, and that a resource therefore has.
    stored: HashSet<String>,
    /// By type, the distinct effects that destroying this run's new objects would have, each with the
    /// settings that cause it.
    created: HashMap<&'static str, Vec<(serde_json::Value, serde_json::Value)>>,
    /// By type of action.
    action_targets: HashMap<String, actions::Targets>,
    /// Type and import id of each object that this run imports.
    imported: HashSet<(&'static str, String)>,
    /// The configuration for each object that this run has listed, by type and import id.
    generated: HashMap<(&'static str, String), Object>,
    /// Type and handle of each ephemeral resource that is open.
    open: HashSet<(String, String)>,
    shown: warnings::Shown,
}

/// One resource type, for the length of one call.
pub(super) struct Resource<'a, B: Backend> {
    engine: &'a Engine<B>,
    /// The name that the configuration uses, which may be an alias.
    name: &'a str,
    pub schema: &'a Schema,
    code: &'a dyn AnyResource<B>,
}

impl<B: Backend> Engine<B> {
    pub fn new(registry: Registry<B>) -> Self {
        Self { registry, run: Mutex::default(), cancel: Mutex::default() }
    }

    /// Asks the calls under way to put things back and return.
    pub fn cancel(&self) {
        lock(&self.cancel).cancel();
    }

    pub fn resource<'a>(&'a self, name: &'a str) -> Result<Resource<'a, B>> {
        let entry = lookup(&self.registry.resources, name)?;
        Ok(Resource { engine: self, name, schema: &entry.schema, code: entry.code.as_ref() })
    }

    fn run(&self) -> Result<Arc<Run<B>>> {
        lock(&self.run).clone().ok_or_else(|| {
            let advice = "The provider block has a value that is known only after apply. Create \
                          what it depends on first, with -target.";
            Diagnostic::error("The provider is not configured yet", advice)
        })
    }

    fn run_id(&self) -> Option<super::context::RunId> {
        self.run().ok().map(|run| run.id)
    }

    fn is_applying(&self) -> bool {
        self.run().is_ok_and(|run| run.is_applying.load(Ordering::Relaxed))
    }

    /// Counts the caller among the refreshes and plans that are under way.
    pub fn underway(&self) -> Underway {
        Underway::new(self.run().map(|run| run.shared()).unwrap_or_default())
    }

    fn memory<T>(&self, visit: impl FnOnce(&mut RunMemory) -> T) -> T {
        let memory = self.run().map(|run| run.shared::<Mutex<RunMemory>>()).unwrap_or_default();
        visit(&mut lock(&memory))
    }
}

impl<B: Backend> Resource<'_, B> {
    /// The context for `operation`, under the timeout that `object` gives it.
    fn context(&self, operation: &str, object: &Object, private: &Private) -> Result<Context<B>> {
        let timeout = builtin::timeout(self.schema, object, operation);
        let mut cx = Context::new(self.engine.run()?, timeout);
        (cx.kind, cx.is_planning) = (self.schema.name, operation == "plan");
        cx.notes().private.clone_from(&private.data);
        Ok(cx)
    }

    /// The identity's attributes, unless the state lacks the ids for them.
    pub fn identity(&self, state: &Object) -> Option<Object> {
        references::identity(self.schema, state)
    }

    fn import_id(&self, state: &Object) -> String {
        references::import_id(self.schema, &self.identity(state).unwrap_or_default())
    }
}

/// Moves a finished call's warnings into the report, and gives what it kept in private state.
fn collect<B: Backend>(cx: &Context<B>, report: &mut Report) -> private::Data {
    let mut notes = cx.notes();
    report.append(&mut notes.warnings);
    std::mem::take(&mut notes.private)
}
