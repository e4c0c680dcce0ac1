//! Tags, zones, resource pools and the data sources.

mod data_sources;
mod groups;
mod tags;
