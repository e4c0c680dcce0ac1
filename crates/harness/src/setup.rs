//! Starts the MAAS that a test asks for, or skips the test if none offers what it needs.

use std::fs::OpenOptions;
use std::io::Write;

use crate::needs::{RACK_VID, Requirements};
use crate::real::{RealMaas, Settings, relayed};
use crate::{Cli, Maas, Need, Sandbox, setting};

/// Describes the MAAS for one test.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    required: Requirements,
    usual_version: Option<String>,
    hardware_millis: Option<u32>,
}

impl Setup {
    pub fn new() -> Setup {
        Setup::default()
    }

    pub fn needs(mut self, need: Need) -> Setup {
        self.required.needs.push(need);
        self
    }

    /// Asks for this version of MAAS, such as `3.4`. A real MAAS of another skips the test.
    pub fn version(mut self, version: &str) -> Setup {
        self.required.version = Some(version.to_owned());
        self
    }

    /// The sandbox's version if the settings name none, for a test that holds on every version.
    pub fn usually(mut self, version: &str) -> Setup {
        self.usual_version = Some(version.to_owned());
        self
    }

    /// Asks for Ready machines: [`Maas::machines`], and `local.machines` in configurations.
    pub fn machines(mut self, count: usize) -> Setup {
        self.required.machines = count;
        self
    }

    /// Commissioning and deployment wait for [`Maas::hardware`] instead of finishing by themselves.
    pub fn manual_hardware(mut self) -> Setup {
        self.required.manual_hardware = true;
        self.needs(Need::Hardware)
    }

    /// Chooses the sandbox's server models, each as `MODEL` or `HOST=MODEL`. For example
    /// `["storage", "node-0002=compute", "r12-cpu*=compute"]`.
    pub fn models(mut self, choices: &[&str]) -> Setup {
        self.required.arguments.extend(choices.iter().map(|choice| format!("--model={choice}")));
        self.needs(Need::Sandbox)
    }

    /// How long the simulator's hosts take to boot.
    pub fn hardware_millis(mut self, millis: u32) -> Setup {
        self.hardware_millis = Some(millis);
        self.needs(Need::Sandbox)
    }

    /// Further arguments for `maas-sandbox serve`.
    pub fn sandbox_arguments(mut self, arguments: &[&str]) -> Setup {
        self.required.arguments.extend(arguments.iter().map(ToString::to_string));
        self.needs(Need::Sandbox)
    }

    /// The MAAS, or `None` when the test must be skipped, which is then reported and counted.
    pub fn start(self) -> Option<Maas> {
        let started =
            match (self.required.needs.iter().find(|need| !cli_offers(**need)), Settings::get()) {
                (Some(need), _) => Err(format!("{} lacks {need:?}", Cli::get().name)),
                (None, None) => Ok(self.start_simulator()),
                (None, Some(settings)) if settings.is_disposable() => {
                    relayed::start(settings, &self.required)
                }
                (None, Some(settings)) => RealMaas::lease(settings, &self.required).map(Maas::real),
            };
        started.inspect_err(|reason| report_skip(reason)).ok()
    }

    /// A MAAS with the sandbox's routes. A real one that lacks them, or does not suit, gives way to
    /// the simulator, and the test counts as skipped.
    pub fn start_sandbox(&self) -> Maas {
        let real = Settings::get().and_then(|_| self.clone().needs(Need::Sandbox).start());
        real.unwrap_or_else(|| self.start_simulator())
    }

    /// The simulator, whatever the settings name.
    pub fn start_simulator(&self) -> Maas {
        let version = self.required.version.clone().or_else(|| setting("MAAS_TEST_VERSION"));
        let version = version.or_else(|| self.usual_version.clone());
        let version = version.unwrap_or_else(|| "3.7".to_owned());
        let hardware = if self.required.manual_hardware { "manual" } else { "auto" };
        let mut arguments =
            vec![format!("--maas-version={version}"), format!("--hardware={hardware}")];
        if self.required.machines > 0 {
            arguments.push(format!("--machines={}", self.required.machines));
        }
        if self.required.needs.contains(&Need::Rack) {
            arguments.push(format!("--rack-vids={RACK_VID}"));
        }
        arguments.extend(self.required.arguments.iter().cloned());
        arguments.extend(self.hardware_millis.map(|it| format!("--hardware-millis={it}")));
        Maas::own(Sandbox::start(&arguments), version, self.required.machines > 0, None)
    }
}

impl Maas {
    /// A MAAS for a test with no special needs. Others use [`Setup`].
    pub fn start() -> Maas {
        Setup::new().start().expect("every MAAS suits a test without needs")
    }
}

fn cli_offers(need: Need) -> bool {
    match need {
        Need::Identity => Cli::get().has_identity(),
        Need::Query => Cli::get().has_query(),
        Need::Actions => Cli::get().has_actions(),
        _ => true,
    }
}

/// Reports and counts the calling test as skipped.
pub fn report_skip(reason: &str) {
    let line = format!("skipped {}: {reason}\n", std::thread::current().name().unwrap_or("a test"));
    // Not `eprint!`, which the test runner hides for a test that passes.
    let _ = std::io::stderr().write_all(line.as_bytes());
    if let Some(path) = setting("MAAS_TEST_SKIP_LOG") {
        let log = OpenOptions::new().create(true).append(true).open(path);
        log.and_then(|mut log| log.write_all(line.as_bytes()))
            .expect("write to MAAS_TEST_SKIP_LOG");
    }
}
