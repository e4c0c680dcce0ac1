//! Lists objects, and answers the CLI's request for the configuration of a listed or imported one.

use super::erased::Found;
use super::{Engine, Private, Report, Resource, collect, generate, merge, propose, references};
use crate::registry::lookup;
use crate::{Backend, Diagnostic, Object, Result};

impl<B: Backend> Engine<B> {
    /// The label and state of each object for which a valid configuration can be written.
    pub async fn list(
        &self,
        name: &str,
        filter: &Object,
        report: &mut Report,
    ) -> Result<Vec<(String, Object)>> {
        let (list, resource) = (lookup(&self.registry.lists, name)?, self.resource(name)?);
        let cx = self.context(&list.schema, filter)?;
        let filter = propose::with_defaults(&list.schema.attributes, filter);
        let found = list.code.list(&cx, &filter).await;
        collect(&cx, report);
        let mut listed = Vec::new();
        for Found { label, state, config } in found? {
            let config = resource.as_config(config)?;
            if let Some(error) = resource.validate(&config).first() {
                let detail = format!("No {name} can describe {label}. {}", error.detail);
                report.push(Diagnostic::warning("An object is left out", detail));
                continue;
            }
            let state = merge::complete(&resource.schema.attributes, &resource.observed(state)?);
            let key = (resource.schema.name, references::import_id(resource.schema, &state));
            self.memory(|memory| memory.generated.insert(key, config));
            listed.push((label, state));
        }
        Ok(listed)
    }
}

impl<B: Backend> Resource<'_, B> {
    /// The CLI gives only the state, which lacks the names of references and what cannot be read
    /// back. So an object that no list of this run has found is looked up again.
    pub async fn generate_config(&self, state: &Object) -> Result<Object> {
        let key = (self.schema.name, references::import_id(self.schema, state));
        if let Some(config) = self.engine.memory(|memory| memory.generated.get(&key).cloned()) {
            return Ok(config);
        }
        let cx = self.context("read", &Object::default(), &Private::default())?;
        let registry = &self.engine.registry;
        let config = match registry.lists.get(&registry.full_name(self.schema.name)) {
            Some(list) => list.code.generate(&cx, &key.1).await?,
            None => self.code.import(&cx, &key.1).await?,
        };
        self.as_config(config)
    }

    fn as_config(&self, observed: Object) -> Result<Object> {
        Ok(generate::arguments::<B>(&self.schema.attributes, &self.observed(observed)?))
    }
}
