//! Writes that spread from one table to others, as Django's signals and cascades make them do in
//! MAAS. They check no permission and read no request.

pub mod dns;
pub mod fabrics;
pub mod nodes;
pub mod reservations;
