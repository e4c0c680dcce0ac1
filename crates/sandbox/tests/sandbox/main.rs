//! Tests of the built sandbox, over HTTP on loopback.

mod control;
mod faults;
mod images;
mod machines;
mod matcher;
mod models;
mod network;
mod replay;
mod robustness;
mod site;
mod storage;
mod support;
mod transport;
mod vms;
