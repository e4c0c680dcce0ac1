//! Opens and closes ephemeral resources.

use std::time::Duration;

use futures_util::future::join_all;

use super::propose::{propose, with_defaults};
use super::upgrade::conform;
use super::{Engine, Report, collect, merge};
use crate::registry::lookup;
use crate::{Backend, Context, Diagnostic, Object, Result};

/// Ctrl-C does not end a close, so this bounds how long it can hold the user up.
const CLOSING: Duration = Duration::from_secs(60);

impl<B: Backend> Engine<B> {
    /// Gives its attributes and its handle. While anything that it depends on is unknown, nothing is
    /// opened: the attributes are unknown too, and the handle is empty.
    pub async fn open_ephemeral(
        &self,
        name: &str,
        config: &Object,
        report: &mut Report,
    ) -> Result<(Object, String)> {
        let entry = lookup(&self.registry.ephemerals, name)?;
        let attributes = &entry.schema.attributes;
        let want = with_defaults(attributes, config);
        let planned = propose(attributes, None, &want);
        let Some(cx) = self.context(&entry.schema, config).ok().filter(|_| want.is_known()) else {
            return Ok((planned, String::new()));
        };
        let opened = entry.code.open(&cx, &want).await;
        collect(&cx, report);
        let half_open = cx.notes().opened.take().filter(|_| opened.is_err());
        if let Some(handle) = half_open {
            let closed = self.close(name, &handle, report).await;
            report.extend(closed.err());
        }
        let (found, handle) = opened?;
        self.memory(|memory| memory.open.insert((name.to_owned(), handle.clone())));
        let found = conform(&entry.schema, found).map_err(Diagnostic::bug)?;
        Ok((merge::fill_unknowns(attributes, &planned, &found), handle))
    }

    pub async fn close_ephemeral(
        &self,
        name: &str,
        handle: &str,
        report: &mut Report,
    ) -> Result<()> {
        if !self.memory(|memory| memory.open.remove(&(name.to_owned(), handle.to_owned()))) {
            return Ok(());
        }
        self.close(name, handle, report).await
    }

    async fn close(&self, name: &str, handle: &str, report: &mut Report) -> Result<()> {
        let entry = lookup(&self.registry.ephemerals, name)?;
        let cx = Context::uninterrupted(self.run()?, CLOSING);
        let closed = entry.code.close(&cx, handle).await;
        collect(&cx, report);
        closed
    }

    /// Closes what a CLI that failed or was killed has left open.
    pub(super) async fn close_all(&self) {
        let close = |(name, handle): (String, String)| async move {
            if let Err(error) = self.close_ephemeral(&name, &handle, &mut Report::new()).await {
                tracing::error!("cannot close a {name}: {error}");
            }
        };
        join_all(self.memory(|memory| memory.open.clone()).into_iter().map(close)).await;
    }
}
