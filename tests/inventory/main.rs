//! Tags, zones, resource pools and the data sources.

mod data_sources;
mod groups;
mod hardware_traits;
mod tag_removal;
mod tags;
