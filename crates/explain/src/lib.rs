//! How an error describes itself to a user.
//!
//! This is a crate of its own so that `?` can turn an error of the client or the fleet into a
//! diagnostic, although the plugin layer imports neither, and neither imports it.

/// An error that a user will read.
pub trait Explain: std::fmt::Display {
    /// A few words to head the message.
    fn summary(&self) -> String;

    /// The message, in whole sentences. By default that is its `Display`, made into one.
    fn detail(&self) -> String {
        sentence(self.to_string())
    }

    /// The error that this one passes on, whose suspects and transience it shares.
    fn wrapped(&self) -> Option<&dyn Explain> {
        None
    }

    /// The names of the arguments that may be at fault, the likeliest first.
    fn suspects(&self) -> Vec<String> {
        self.wrapped().map(Explain::suspects).unwrap_or_default()
    }

    /// Whether the cause is an outage, a timeout or an interruption, and not a refusal.
    fn is_passing(&self) -> bool {
        self.wrapped().is_some_and(Explain::is_passing)
    }
}

/// Rust's errors are fragments, and Terraform's details are sentences.
fn sentence(mut text: String) -> String {
    let starts_with_word =
        text.split(' ').next().is_some_and(|word| word.chars().all(char::is_alphabetic));
    if let Some(first) = text.get_mut(..1).filter(|_| starts_with_word) {
        first.make_ascii_uppercase();
    }
    if text.ends_with(['.', '!', '?']) { text } else { text + "." }
}
