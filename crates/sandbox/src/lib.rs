//! A simulator of the MAAS API, version 2, which `maas-sandbox` serves. `maas-relay` puts the same
//! faults and request log in front of a real MAAS.
//!
//! Imports point one way: `server` (HTTP, faults, control routes) -> `api` (routing, OAuth,
//! transactions) -> `render` (JSON) -> `rules` (what MAAS does) -> `model` (what it holds).

pub mod api;
pub mod model;
mod render;
pub mod rules;
pub mod server;
