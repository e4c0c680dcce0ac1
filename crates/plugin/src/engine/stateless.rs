//! The calls that keep no resource state: the provider block, data sources and functions.

use tokio_util::sync::CancellationToken;

use super::propose::{propose, with_defaults};
use super::upgrade::conform;
use super::validate::validate;
use super::{Engine, Report, collect, lock, merge};
use crate::context::Run;
use crate::model::Span;
use crate::registry::lookup;
use crate::schema::Schema;
use crate::{Backend, Context, Diagnostic, Object, Result, Value};

impl<B: Backend> Engine<B> {
    /// Checks a block that has no rules beyond its schema.
    pub fn validate(schema: &Schema, config: &Object) -> Report {
        validate(&schema.attributes, config)
    }

    /// With any unknown value, nothing is contacted and nothing falls back to the environment.
    pub async fn configure(&self, config: &Object) -> Result<()> {
        let cancel = CancellationToken::new();
        (*lock(&self.run), *lock(&self.cancel)) = (None, cancel.clone());
        if config.is_known() {
            let provider = &self.registry.provider;
            let config = with_defaults(&provider.schema.attributes, config);
            let connected = cancel.run_until_cancelled(provider.code.connect(&config)).await;
            let interrupted = || Diagnostic::error("Interrupted", "Nothing was changed.");
            let backend = connected.ok_or_else(interrupted)??;
            *lock(&self.run) = Some(Run::new(backend, cancel).into());
        }
        Ok(())
    }

    /// See [`Backend::leftovers`].
    pub async fn leftovers(&self) -> Report {
        let Ok(cx) = self.context(&Schema::default(), &Object::default()) else {
            return Vec::new();
        };
        self.begin_showing(cx.leftovers().await.unwrap_or_else(|error| vec![error.into_warning()]))
    }

    /// See [`Backend::recover`].
    pub async fn recover(&self) -> Result<Report> {
        let Ok(cx) = self.context(&Schema::default(), &Object::default()) else {
            return Ok(Vec::new());
        };
        cx.begin_applying();
        cx.recover().await
    }

    /// See [`Backend::end`].
    pub async fn end(&self) {
        self.close_all().await;
        if let Ok(run) = self.run() {
            run.backend.end().await;
        }
    }

    pub(super) fn context(&self, schema: &Schema, config: &Object) -> Result<Context<B>> {
        let configured = config.get("timeout").text().and_then(|text| Span::parse(&text).ok());
        let timeout = configured.unwrap_or_else(|| schema.default_timeout());
        Ok(Context::new(self.run()?, timeout))
    }

    pub fn validate_data_source(&self, name: &str, config: &Object) -> Result<Report> {
        let source = lookup(&self.registry.data_sources, name)?;
        let report = validate(&source.schema.attributes, config);
        if report.is_empty() {
            source.code.validate(with_defaults(&source.schema.attributes, config))?;
        }
        Ok(report)
    }

    pub async fn read_data_source(
        &self,
        name: &str,
        config: &Object,
        report: &mut Report,
    ) -> Result<Object> {
        let source = lookup(&self.registry.data_sources, name)?;
        let attributes = &source.schema.attributes;
        let (cx, want) = (self.context(&source.schema, config)?, with_defaults(attributes, config));
        let found = source.code.read(&cx, &want).await;
        collect(&cx, report);
        let found = conform(&source.schema, found?).map_err(Diagnostic::bug)?;
        let state = merge::fill_unknowns(attributes, &propose(attributes, None, &want), &found);
        Ok(merge::complete(attributes, &state))
    }

    pub fn call_function(&self, name: &str, arguments: &Object) -> Result<Value> {
        let function = lookup(&self.registry.functions, name)?;
        let invalid = validate(&function.schema.attributes, arguments).into_iter().next();
        invalid.map_or_else(|| (function.call)(arguments), Err)
    }
}
