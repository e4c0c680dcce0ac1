//! Rides out faults: reads are retried here, and writes are settled in [`write`].

mod backoff;
mod numbered;
mod write;

use serde::de::DeserializeOwned;

use self::backoff::Backoff;
pub(crate) use self::numbered::{LastIds, Older};
pub use self::write::{Resend, Write, the_new_one};
use super::decode::{List, Payload};
use super::transport::{Kind, Path, Request, Slot};
use super::{Client, Error, Machine, Result, User};

impl Client {
    pub(super) async fn read<T: Payload>(&self, request: Request) -> Result<T> {
        match self.read_unexplained(&request).await {
            Err(error) => Err(self.explain(&request, error).await),
            done => done,
        }
    }

    /// Reads one object. `None` only when MAAS itself says that there is no such object.
    pub(super) async fn read_optional<T: Payload>(&self, request: Request) -> Result<Option<T>> {
        match self.read(request).await {
            Err(Error::Gone { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    pub(super) async fn read_list<T: DeserializeOwned + Send + 'static>(
        &self,
        request: Request,
    ) -> Result<Vec<T>> {
        Ok(self.read::<List<T>>(request.kind(Kind::List)).await?.0)
    }

    pub(super) async fn read_unexplained<T: Payload>(&self, request: &Request) -> Result<T> {
        let mut backoff = Backoff::new();
        let mut last = None;
        loop {
            let attempt = async {
                let slot = match self.has_slot {
                    true => Slot::default(),
                    false => self.transport.slot(request, self.urgent).await,
                };
                self.transport.attempt(request, slot).await
            };
            let fault = match (self.unless_stopped(attempt).await, last) {
                (Ok(Ok(reply)), _) => return Ok(reply),
                (Ok(Err(fault)), _) => fault,
                (Err(stop), Some(last)) => return Err(stop.after(last)),
                (Err(stop), None) => return Err(stop),
            };
            last = Some(fault.error.clone());
            backoff.after(self, fault).await?;
        }
    }

    /// MAAS's 403 is mostly empty, so finds out whether a lock or the key's rights caused it.
    async fn explain(&self, request: &Request, error: Error) -> Error {
        let Error::Forbidden { reason } = &error else { return error };
        if let Some(system_id) = request.system_id().filter(|_| request.is_write()) {
            let machine = Path::new("machines").join(system_id).get();
            if let Ok(Machine { locked: true, system_id, hostname, .. }) =
                self.read_unexplained(&machine).await
            {
                return Error::Locked { system_id, hostname };
            }
        }
        // The one 403 that is about the input: an address inside a dynamic range.
        if reason.contains("existing dynamic range") {
            return Error::invalid(Some("ip_address"), reason);
        }
        match self.capabilities().user().await {
            Ok(User { is_superuser: false, username }) => {
                Error::NotAdmin { reason: format!("user {username} may not {request} ({reason})") }
            }
            _ => error,
        }
    }
}
