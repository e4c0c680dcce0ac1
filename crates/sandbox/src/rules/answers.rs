//! Successes that are not plain JSON with status 200.

/// Status 201.
pub struct Created<T>(pub T);

/// Status 202.
pub struct Accepted;

/// Text that is sent as a file.
pub struct Download(pub String);
