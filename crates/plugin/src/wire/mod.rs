//! The gRPC services. No protobuf type leaves this module.

mod convert;
mod msgpack;
mod originals;
mod resources;
mod schemas;
mod service;
mod stateless;
mod types;

pub(super) use proto::controller::grpc_controller_server::GrpcControllerServer;
pub(super) use proto::provider_server::ProviderServer;
pub(super) use service::{Controller, Service};

#[allow(clippy::all, reason = "generated")]
mod proto {
    tonic::include_proto!("tfplugin6");

    pub mod controller {
        tonic::include_proto!("plugin");
    }
}
