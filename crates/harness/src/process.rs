//! A CLI run in progress.

use std::fs;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process, kill_process_group};
use tempfile::NamedTempFile;

use crate::Run;
use crate::run::Allowed;

/// A CLI that has been started. Dropping it unfinished kills the CLI.
pub struct Running {
    pid: Pid,
    exit: Receiver<ExitStatus>,
    status: Option<ExitStatus>,
    // Files, not pipes: a plugin that outlives a killed CLI would keep a pipe open.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    context: String,
    limit: Duration,
    allowed: Allowed,
}

impl Running {
    pub(crate) fn start(
        mut command: Command,
        context: String,
        limit: Duration,
        allowed: Allowed,
    ) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("create a file"));
        let reopen = |file: &NamedTempFile| file.reopen().expect("open a file");
        command.stdin(Stdio::null()).stdout(reopen(&stdout)).stderr(reopen(&stderr));
        let mut child = command.spawn().expect("start the CLI");
        let pid = Pid::from_child(&child);
        let (exited, exit) = mpsc::channel();
        std::thread::spawn(move || exited.send(child.wait().expect("wait for the CLI")));
        Running { pid, exit, status: None, stdout, stderr, context, limit, allowed }
    }

    pub fn pid(&self) -> i32 {
        self.pid.as_raw_nonzero().get()
    }

    pub fn has_ended(&mut self) -> bool {
        self.status = self.status.or_else(|| self.exit.try_recv().ok());
        self.status.is_some()
    }

    /// Signals the CLI and its plugins, as a terminal does. `Signal::INT` is Ctrl-C.
    pub fn signal(&mut self, signal: Signal) {
        if !self.has_ended() {
            self.allow_aftermath(signal);
            let _ = kill_process_group(self.pid, signal);
        }
    }

    /// Signals the CLI alone.
    pub fn signal_cli(&mut self, signal: Signal) {
        if !self.has_ended() {
            self.allow_aftermath(signal);
            let _ = kill_process(self.pid, signal);
        }
    }

    /// What a signal leaves behind depends on its moment, and is what the test is about.
    fn allow_aftermath(&self, signal: Signal) {
        self.allowed.add(if signal == Signal::KILL { "A killed run" } else { "Left unfinished" });
    }

    /// What it has printed so far.
    pub fn so_far(&self) -> Run {
        let read = |file: &NamedTempFile| {
            String::from_utf8_lossy(&fs::read(file).expect("read the output")).into_owned()
        };
        let code = self.status.and_then(|status| status.code());
        Run::new(code, read(&self.stdout), read(&self.stderr), self.context.clone())
    }

    #[track_caller]
    pub fn wait(mut self) -> Run {
        self.status = self.status.or_else(|| self.exit.recv_timeout(self.limit).ok());
        let run = self.so_far();
        run.check(
            self.status.is_some(),
            format!("the CLI was still running after {:?}", self.limit),
        );
        run.watched(self.allowed.clone())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.signal_cli(Signal::KILL);
    }
}
