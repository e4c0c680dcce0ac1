//! When the process must stay, and when it must go.

use tokio_util::sync::CancellationToken;

use super::Launch;

/// Fires `stop` when the launching CLI is gone, or in debug mode on a signal.
///
/// Ctrl-C reaches the whole process group. Dying of it would lose half-made objects from the
/// state, so under a CLI signals are ignored, and the CLI's `StopProvider` does the cancelling.
pub fn watch(launch: &Launch, stop: CancellationToken) -> std::io::Result<()> {
    let (signal, parent_gone) = (platform::signal()?, platform::parent_gone());
    let is_debug = matches!(launch, Launch::Debug { .. });
    tokio::spawn(async move {
        if is_debug {
            signal.await;
        } else {
            // A handler, once installed, stays for the life of the process.
            drop(signal);
            parent_gone.await;
            tracing::warn!("the CLI is gone; cleaning up and exiting");
        }
        stop.cancel();
    });
    Ok(())
}

#[cfg(unix)]
mod platform {
    use std::os::unix::process::parent_id;
    use std::time::Duration;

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

    pub fn parent_gone() -> impl Future<Output = ()> {
        let parent = parent_id();
        async move {
            while parent_id() == parent {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

#[cfg(windows)]
mod platform {
    pub fn signal() -> std::io::Result<impl Future<Output = ()>> {
        let mut interrupt = tokio::signal::windows::ctrl_c()?;
        Ok(async move { interrupt.recv().await.unwrap_or_default() })
    }

    /// The CLI holds the other end of our output, so a write fails once it is gone.
    pub async fn parent_gone() {
        use std::io::Write;
        loop {
            tokio::time::sleep(std::time::Duration::from_secs(5)).await;
            if writeln!(std::io::stdout()).is_err() {
                return;
            }
        }
    }
}
