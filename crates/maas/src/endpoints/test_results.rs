//! `nodes/{system_id}/results/current-testing/`

use super::prelude::*;

/// One script of a test run. A storage test has one for each disk.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct TestResult {
    pub name: String,
    /// Such as `Passed`, `Timed out` or `Aborted`.
    pub status_name: String,
}

impl TestResult {
    /// Whether the script came to an end that MAAS does not hold against the machine.
    pub fn has_passed(&self) -> bool {
        matches!(self.status_name.as_str(), "Passed" | "Skipped" | "Degraded")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct TestRun {
    pub results: Vec<TestResult>,
}

impl Endpoint<'_, TestResult> {
    /// The scripts of the machine's last test run. It is an error if it was never tested.
    pub async fn latest(self, system_id: &SystemId) -> Result<Vec<TestResult>> {
        let path = Path::new("nodes").join(system_id).join("results").join("current-testing");
        Ok(self.client.read::<TestRun>(path.get()).await?.results)
    }
}
