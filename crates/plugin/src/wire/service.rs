//! The gRPC methods.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tonic::{Request, Response, Status};

use super::proto::action_event::Event;
use super::stateless::{
    call_function, check, close_ephemeral, failure, generate_config, list, open_ephemeral,
    plan_action, read_data_source, validate_data_source,
};
use super::{convert, proto, resources, schemas};
use crate::engine::erased::panicked;
use crate::engine::{Engine, Report};
use crate::registry::lookup;
use crate::{Backend, Result};

type Reply<T> = Result<Response<T>, Status>;
type Events<T> = BoxStream<'static, Result<T, Status>>;

pub struct Service<B: Backend> {
    pub engine: Arc<Engine<B>>,
    /// The calls under way. The process waits for them before it exits.
    pub calls: TaskTracker,
}

impl<B: Backend> Service<B> {
    /// Runs a call as its own task. It then finishes its clean-up even if the CLI hangs up, and a
    /// panic in it becomes a diagnostic.
    fn run<T, F>(&self, call: impl FnOnce(Arc<Engine<B>>) -> F) -> BoxFuture<'static, (T, Report)>
    where
        T: Default + Send + 'static,
        F: Future<Output = (Result<T>, Report)> + Send + 'static,
    {
        self.calls
            .spawn(call(self.engine.clone()))
            .map(|joined| {
                let (outcome, mut report) =
                    joined.unwrap_or_else(|_| (Err(panicked()), Report::new()));
                let reply = outcome.unwrap_or_else(|error| {
                    report.push(error);
                    T::default()
                });
                (reply, report)
            })
            .boxed()
    }
}

/// Answers with `$handler(engine, request, report)`, and adds the report to the reply. `$types` is
/// the part of the registry that knows the request's type.
macro_rules! answer {
    ($service:ident, $request:ident, $types:ident, $handler:path) => {{
        let call = $request.into_inner();
        let entry = $service.engine.registry.$types.get(&call.r#type);
        let (mut reply, report) = $service
            .run(move |engine| async move {
                let mut report = Report::new();
                ($handler(&engine, call, &mut report).await, report)
            })
            .await;
        reply.problems = convert::problems(report, entry.map(|entry| &entry.schema));
        Ok(Response::new(reply))
    }};
}

#[tonic::async_trait]
impl<B: Backend> proto::provider_server::Provider for Service<B> {
    type ListResourceStream = Events<proto::ListItem>;
    type InvokeActionStream = Events<proto::ActionEvent>;

    async fn get_provider_schema(&self, _: Request<proto::Nothing>) -> Reply<proto::Schemas> {
        Ok(Response::new(schemas::all(&self.engine.registry)))
    }

    async fn get_resource_identity_schemas(
        &self,
        _: Request<proto::Nothing>,
    ) -> Reply<proto::IdentitySchemas> {
        Ok(Response::new(schemas::identities(&self.engine.registry)))
    }

    async fn get_functions(&self, _: Request<proto::Nothing>) -> Reply<proto::Signatures> {
        Ok(Response::new(proto::Signatures {
            functions: schemas::functions(&self.engine.registry),
        }))
    }

    async fn validate_provider_config(
        &self,
        request: Request<proto::ProviderCheck>,
    ) -> Reply<proto::ProviderVerdict> {
        let schema = Ok(&self.engine.registry.provider.schema);
        let problems = check::<B>(schema, request.get_ref().config.as_ref());
        Ok(Response::new(proto::ProviderVerdict { problems }))
    }

    async fn configure_provider(
        &self,
        request: Request<proto::ProviderSetup>,
    ) -> Reply<proto::Verdict> {
        let schema = &self.engine.registry.provider.schema;
        let config = convert::config(request.get_ref().config.as_ref(), schema);
        let configure = move |engine: Arc<Engine<B>>| async move {
            (async { engine.configure(&config?).await }.await, engine.leftovers().await)
        };
        let ((), report) = self.run(configure).await;
        Ok(Response::new(proto::Verdict { problems: convert::problems(report, Some(schema)) }))
    }

    async fn stop_provider(&self, _: Request<proto::Nothing>) -> Reply<proto::Nothing> {
        tracing::info!("interrupted; cancelling the calls under way");
        self.engine.cancel();
        Ok(Response::new(proto::Nothing {}))
    }

    async fn validate_resource_config(
        &self,
        request: Request<proto::ResourceCheck>,
    ) -> Reply<proto::Verdict> {
        self.engine.note_validation();
        answer!(self, request, resources, resources::validate)
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<proto::Stored>,
    ) -> Reply<proto::StateReply> {
        answer!(self, request, resources, resources::upgrade)
    }

    async fn upgrade_resource_identity(
        &self,
        request: Request<proto::Stored>,
    ) -> Reply<proto::IdentityReply> {
        answer!(self, request, resources, resources::upgrade_identity)
    }

    async fn move_resource_state(
        &self,
        request: Request<proto::MoveCall>,
    ) -> Reply<proto::MoveReply> {
        answer!(self, request, resources, resources::move_state)
    }

    async fn import_resource_state(
        &self,
        request: Request<proto::ImportCall>,
    ) -> Reply<proto::ImportReply> {
        answer!(self, request, resources, resources::import)
    }

    async fn generate_resource_config(
        &self,
        request: Request<proto::GenerateCall>,
    ) -> Reply<proto::StateReply> {
        answer!(self, request, resources, generate_config)
    }

    async fn read_resource(&self, request: Request<proto::ReadCall>) -> Reply<proto::ReadReply> {
        answer!(self, request, resources, resources::read)
    }

    async fn plan_resource_change(
        &self,
        request: Request<proto::PlanCall>,
    ) -> Reply<proto::PlanReply> {
        answer!(self, request, resources, resources::plan)
    }

    async fn apply_resource_change(
        &self,
        request: Request<proto::ApplyCall>,
    ) -> Reply<proto::ApplyReply> {
        answer!(self, request, resources, resources::apply)
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<proto::Configured>,
    ) -> Reply<proto::Verdict> {
        self.engine.note_validation();
        answer!(self, request, data_sources, validate_data_source)
    }

    async fn read_data_source(
        &self,
        request: Request<proto::Configured>,
    ) -> Reply<proto::StateReply> {
        answer!(self, request, data_sources, read_data_source)
    }

    async fn validate_ephemeral_resource_config(
        &self,
        request: Request<proto::Configured>,
    ) -> Reply<proto::Verdict> {
        let call = request.get_ref();
        let schema = lookup(&self.engine.registry.ephemerals, &call.r#type).map(|it| &it.schema);
        Ok(Response::new(proto::Verdict { problems: check::<B>(schema, call.config.as_ref()) }))
    }

    async fn open_ephemeral_resource(
        &self,
        request: Request<proto::Configured>,
    ) -> Reply<proto::OpenReply> {
        answer!(self, request, ephemerals, open_ephemeral)
    }

    async fn close_ephemeral_resource(
        &self,
        request: Request<proto::CloseCall>,
    ) -> Reply<proto::Verdict> {
        answer!(self, request, ephemerals, close_ephemeral)
    }

    async fn validate_list_resource_config(
        &self,
        request: Request<proto::Configured>,
    ) -> Reply<proto::Verdict> {
        let call = request.get_ref();
        self.engine.note_validation();
        let schema = lookup(&self.engine.registry.lists, &call.r#type).map(|list| &list.schema);
        Ok(Response::new(proto::Verdict { problems: check::<B>(schema, call.config.as_ref()) }))
    }

    async fn list_resource(
        &self,
        request: Request<proto::ListCall>,
    ) -> Reply<Self::ListResourceStream> {
        let run = move |engine: Arc<Engine<B>>| async move {
            let mut report = Report::new();
            (list(&engine, request.into_inner(), &mut report).await, report)
        };
        let (mut items, report) = self.run(run).await;
        let problems = convert::problems(report, None);
        // An item without an identity is an error to the CLI, so warnings ride on a real one.
        match items.first_mut() {
            Some(first) => first.problems = problems,
            None if problems.is_empty() => {}
            None => items.push(proto::ListItem { problems, ..Default::default() }),
        }
        Ok(Response::new(stream::iter(items).map(Ok).boxed()))
    }

    async fn validate_action_config(
        &self,
        request: Request<proto::Configured>,
    ) -> Reply<proto::Verdict> {
        let call = request.get_ref();
        self.engine.note_validation();
        let schema = lookup(&self.engine.registry.actions, &call.r#type).map(|a| &a.schema);
        Ok(Response::new(proto::Verdict { problems: check::<B>(schema, call.config.as_ref()) }))
    }

    async fn plan_action(&self, request: Request<proto::Configured>) -> Reply<proto::Verdict> {
        answer!(self, request, actions, plan_action)
    }

    async fn invoke_action(
        &self,
        request: Request<proto::Configured>,
    ) -> Reply<Self::InvokeActionStream> {
        let (progress, messages) = mpsc::unbounded_channel();
        let done = self.run(move |engine| async move {
            let (call, mut report) = (request.into_inner(), Report::new());
            let invoke = async {
                let schema = &lookup(&engine.registry.actions, &call.r#type)?.schema;
                let config = convert::config(call.config.as_ref(), schema)?;
                engine.invoke_action(&call.r#type, &config, progress, &mut report).await
            };
            (invoke.await, report)
        });
        let steps = UnboundedReceiverStream::new(messages)
            .map(|message| Event::Progress(proto::Progress { message }));
        // Without this last event the CLI would take any ending for a success.
        let done = done.map(|((), report)| {
            Event::Done(proto::Verdict { problems: convert::problems(report, None) })
        });
        let events = steps.chain(stream::once(done));
        Ok(Response::new(events.map(|event| Ok(proto::ActionEvent { event: Some(event) })).boxed()))
    }

    async fn call_function(
        &self,
        request: Request<proto::FunctionCall>,
    ) -> Reply<proto::FunctionReply> {
        let call = request.into_inner();
        let name = call.name.clone();
        let run = move |engine: Arc<Engine<B>>| async move {
            (call_function(&engine, &call), Report::new())
        };
        let (result, mut report) = self.run(run).await;
        let failure = report.pop().map(|error| failure(&self.engine.registry, &name, error));
        Ok(Response::new(proto::FunctionReply { result, failure }))
    }
}

/// Fires its token when the CLI is done with the plugin.
pub struct Controller(pub CancellationToken);

#[tonic::async_trait]
impl proto::controller::grpc_controller_server::GrpcController for Controller {
    async fn shutdown(
        &self,
        _: Request<proto::controller::Nothing>,
    ) -> Reply<proto::controller::Nothing> {
        self.0.cancel();
        Ok(Response::new(proto::controller::Nothing {}))
    }
}
