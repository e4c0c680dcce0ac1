//! How an error describes itself to a user.
//!
//! This is a crate of its own so that `?` can turn an error of the client or the fleet into a
//! diagnostic, although the plugin layer imports neither, and neither imports it.

/// An error that a user will read. Its `Display` gives the detail.
pub trait Explain: std::fmt::Display {
    /// A few words to head the message.
    fn summary(&self) -> String;

    /// The names of the arguments that may be at fault, the likeliest first.
    fn suspects(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the cause is an outage, a timeout or an interruption, and not a refusal.
    fn is_passing(&self) -> bool {
        false
    }
}
