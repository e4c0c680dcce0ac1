//! Tags, zones, resource pools and the data sources.

mod data_sources;
mod groups;
mod hardware_traits;
mod parse_hosts;
mod tag_removal;
mod tags;
