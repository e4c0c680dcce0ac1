//! The guide "Running in CI", as it prints it: new runners, a remote state, and https throughout.

use std::fs;
use std::net::TcpStream;

use maas_harness::recording::read;
use maas_harness::{Maas, Running, Setup, Signal, Value, Workspace, items, text};

use crate::packages::{ADDRESS, DIST, VERSION};
use crate::pages::block;
use crate::programs::{Server, free_port, server};
use crate::web::Web;

const GUIDE: &str = "docs/guides/ci.md";

struct Pipeline {
    maas: Maas,
    web: Web,
    maas_url: String,
    _proxy: Server,
}

impl Pipeline {
    /// HAProxy gives the sandbox an https address, so the test's own client need not trust the CA.
    fn start() -> Pipeline {
        let maas = Setup::new().machines(2).manual_hardware().start_simulator();
        let (web, port) = (Web::serve(&DIST), free_port());
        let sandbox = maas.api.url.split('/').nth(2).unwrap();
        let config = format!(
            "listen maas\n bind 127.0.0.1:{port} ssl crt server.pem\n server sandbox {sandbox}\n"
        );
        fs::write(web.file("haproxy.cfg"), config).unwrap();
        let mut haproxy = server("debian/usr/sbin/haproxy");
        let mut proxy =
            Server::start(haproxy.args(["-f", "haproxy.cfg"]).current_dir(web.file("")));
        proxy.wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        Pipeline { maas, web, maas_url: format!("https://127.0.0.1:{port}/MAAS"), _proxy: proxy }
    }

    /// A new computer with a checkout. Each job has a join token of its own.
    fn runner(&self, token: &str) -> Workspace<'_> {
        let mut runner = Workspace::new(&self.maas);
        let lock = read(&self.web.file(&format!("mirror/{ADDRESS}/{VERSION}.lock.hcl")));
        runner.write("versions.tf", "").write("provider.tf", "").write(".terraform.lock.hcl", lock);
        runner.config(&block(GUIDE, "The configuration", "terraform"));
        fs::write(runner.cli_config(), self.web.cli_config(ADDRESS)).unwrap();
        let ca = self.web.file("ca.pem").display().to_string();
        for name in ["TF_HTTP_ADDRESS", "TF_HTTP_LOCK_ADDRESS", "TF_HTTP_UNLOCK_ADDRESS"] {
            runner.env(name, &format!("{}/state", self.web.url));
        }
        runner.env("SSL_CERT_FILE", &ca).env("MAAS_API_CACERT", &ca).env("MAAS_API_URL", "");
        runner.env("TF_VAR_maas_url", &self.maas_url).env("MAAS_RECOVERY_LEASE", "4s");
        runner.env("TF_VAR_user_data", &format!("#cloud-config\n# canary-{token}\n"));
        runner
    }

    /// Signals a job while its machine is Deploying, and gives that machine's id.
    fn stop_a_job(&self, signal: Signal) -> String {
        let runner = self.runner("first");
        let mut job = start_job(&runner);
        let id = loop {
            if let Some(machine) = items(&self.maas.api.get("machines/?status=deploying")).first() {
                break text(&machine["system_id"]);
            }
            let has_ended = job.has_ended();
            job.so_far().check(!has_ended, "the job deployed nothing");
            std::thread::sleep(std::time::Duration::from_millis(100));
        };
        job.signal(signal);
        job.wait();
        self.maas.hardware(&[&id, "deployed"]);
        id
    }

    fn assert_the_next_job_keeps(&self, id: &str) {
        self.maas.automatic_hardware();
        let runner = self.runner("second");
        start_job(&runner).wait().assert_ok();
        runner.plan().assert_empty();
        let requests = self.maas.sandbox().requests();
        assert_eq!(requests.iter().filter(|it| it.op.as_deref() == Some("deploy")).count(), 1);

        let state = read(&self.web.file("state"));
        assert!(state.contains(id));
        let plan = runner.run(&["show", "-json", "tfplan"]).assert_ok().events[0].to_string();
        for secret in ["canary", self.maas.api.key.as_str()] {
            assert!(!state.contains(secret) && !plan.contains(secret), "{secret} is stored");
        }
    }
}

/// Runs the job's commands, and returns while the last is running.
fn start_job(runner: &Workspace) -> Running {
    let script = block(GUIDE, "The job", "shell");
    let commands = script.lines().map(|line| line.split_once("terraform ").unwrap().1);
    let mut commands: Vec<Vec<_>> = commands.map(|line| line.split(' ').collect()).collect();
    let last = commands.pop().unwrap();
    for command in commands {
        runner.run(&command).assert_ok();
    }
    runner.spawn(&last)
}

#[test]
fn a_cancelled_job_stores_its_state_and_the_next_goes_on() {
    let pipeline = Pipeline::start();
    let id = pipeline.stop_a_job(Signal::TERM);
    assert!(read(&pipeline.web.file("state")).contains(&id));
    assert!(!pipeline.web.file("lock").exists());
    pipeline.assert_the_next_job_keeps(&id);
}

#[test]
fn a_killed_job_needs_only_an_unlock() {
    let pipeline = Pipeline::start();
    let id = pipeline.stop_a_job(Signal::KILL);
    let lock: Value = serde_json::from_str(&read(&pipeline.web.file("lock"))).unwrap();
    let mut operator = pipeline.runner("none");
    operator.run(&["init"]).assert_ok();
    operator.run(&["force-unlock", "-force", &text(&lock["ID"])]).assert_ok();
    pipeline.assert_the_next_job_keeps(&id);

    operator.env("TF_VAR_maas_url", &pipeline.maas.api.url);
    operator.plan().assert_errors(&[("", "Over http")]);
}
