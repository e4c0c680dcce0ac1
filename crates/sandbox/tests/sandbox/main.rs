//! Tests of the built sandbox, over HTTP on loopback.

mod control;
mod faults;
mod machines;
mod matcher;
mod models;
mod network;
mod replay;
mod robustness;
mod storage;
mod support;
mod transport;
