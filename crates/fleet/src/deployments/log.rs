//! What a failed deployment has to say for itself.

use maas::{DeployParams, Machine, Status};

use super::Deployments;

const LINES: usize = 20;
const LINE_LENGTH: usize = 300;
/// The installer prints its configuration, which has the machine's tokens and may have a proxy's
/// password. A line with one of these is left out.
const CREDENTIALS: [&str; 6] =
    ["token_key", "token_secret", "consumer_key", "oauth_", "password", "passwd"];

impl Deployments<'_> {
    /// Paragraphs for the error: the last events and the end of the installation log, without what
    /// they quote of the user data in `params`.
    pub async fn post_mortem(self, machine: &Machine, params: &DeployParams) -> String {
        let events = params.redact(&self.fleet.machines().last_events(machine).await);
        // In any other case the id is that of an earlier installation, or of somebody else's.
        let has_log = machine.status == Status::FailedDeployment && !machine.is_ephemeral();
        let Some(id) = machine.current_installation_result_id.filter(|_| has_log) else {
            return events;
        };
        let log = self.fleet.maas().machines().installation_log(&machine.system_id, id).await;
        let log = match log {
            Ok(log) if log.trim().is_empty() => "The installer sent MAAS no log.".to_owned(),
            Ok(log) => format!("The installation log ends with:{}", ending(&log, params)),
            Err(cause) => format!("The installation log could not be read: {cause}."),
        };
        format!("{events}\n\n{log}")
    }
}

fn ending(log: &str, params: &DeployParams) -> String {
    let lines = log.split(['\n', '\r']).rev().filter(|line| !line.trim().is_empty());
    let mut lines = Vec::from_iter(lines.take(LINES).map(without_credentials));
    lines.reverse();
    // Masked before it is cut, since half a secret would not be found.
    let masked = params.redact(&lines.join("\n"));
    let shown = |line: &str| {
        let printable = line.chars().map(|c| if c.is_control() { ' ' } else { c });
        format!("\n  {}", String::from_iter(printable.take(LINE_LENGTH)))
    };
    masked.lines().map(shown).collect()
}

fn without_credentials(line: &str) -> &str {
    let lower = line.to_lowercase();
    let has_login = |url: &str| url.split(['/', ' ']).next().is_some_and(|it| it.contains('@'));
    let is_secret = CREDENTIALS.iter().any(|word| lower.contains(word))
        || lower.split("://").skip(1).any(has_login);
    if is_secret { "(redacted)" } else { line }
}
