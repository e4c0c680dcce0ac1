//! Tags, zones, resource pools and the data sources.

mod data_sources;
mod groups;
mod tag_removal;
mod tags;
