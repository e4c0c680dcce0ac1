//! When the process must stay, and when it must go.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use super::Launch;

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Unset under `--debug`, where CLIs come and go.
static CLI: OnceLock<platform::Cli> = OnceLock::new();

/// Whether the CLI that started this process has ended, so that no reply will reach its state.
pub fn cli_is_gone() -> bool {
    CLI.get().is_some_and(platform::Cli::is_gone)
}

/// False under `--debug`.
pub fn has_one_cli() -> bool {
    CLI.get().is_some()
}

/// Takes the signals over at once. The future, which must wait until the handshake is printed, ends
/// when the launching CLI is gone, or in debug mode on a signal.
///
/// Ctrl-C reaches the whole process group. Dying of it would lose half-made objects from the
/// state, so under a CLI signals are ignored, and the CLI's `StopProvider` does the cancelling.
pub fn end(launch: &Launch) -> io::Result<impl Future<Output = ()> + use<>> {
    let signal = platform::signal()?;
    let is_debug = matches!(launch, Launch::Debug { .. });
    if !is_debug {
        CLI.get_or_init(platform::Cli::find);
    }
    Ok(async move {
        if is_debug {
            return signal.await;
        }
        // Not dropped: on Windows, a signal that nothing listens for ends the process again.
        std::mem::forget(signal);
        while !cli_is_gone() {
            tokio::time::sleep(LOOK_EVERY).await;
        }
        tracing::warn!("the CLI is gone; cleaning up and exiting");
    })
}

#[cfg(unix)]
mod platform {
    use std::os::unix::process::parent_id;

    use tokio::signal::unix::{self, SignalKind};

    pub fn signal() -> std::io::Result<impl Future<Output = ()>> {
        let mut interrupt = unix::signal(SignalKind::interrupt())?;
        let mut terminate = unix::signal(SignalKind::terminate())?;
        let mut hangup = unix::signal(SignalKind::hangup())?;
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                _ = hangup.recv() => {}
            }
        })
    }

    pub struct Cli(u32);

    impl Cli {
        pub fn find() -> Self {
            Self(parent_id())
        }

        pub fn is_gone(&self) -> bool {
            parent_id() != self.0
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::io::{Stdout, Write};

    use tokio::signal::windows;

    pub fn signal() -> std::io::Result<impl Future<Output = ()>> {
        let mut interrupt = windows::ctrl_c()?;
        let mut terminate = windows::ctrl_break()?;
        let mut hangup = windows::ctrl_close()?;
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                _ = hangup.recv() => {}
            }
        })
    }

    /// The CLI holds the other end of our output, and discards what follows the handshake.
    pub struct Cli(Stdout);

    impl Cli {
        pub fn find() -> Self {
            Self(std::io::stdout())
        }

        pub fn is_gone(&self) -> bool {
            writeln!(self.0.lock()).is_err()
        }
    }
}
