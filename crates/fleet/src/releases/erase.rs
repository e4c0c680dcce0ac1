//! Sees to it that a release erases the disks as was asked, or does not happen.

use maas::{Machine, ReleaseParams};

use super::{EraseObstacle, ReleaseError, Releases};
use crate::label;

impl Releases<'_> {
    /// The release that `request` and the provider's settings ask for together.
    pub fn request(self, mut request: ReleaseParams) -> ReleaseParams {
        let is_asked =
            [request.erase, request.quick_erase, request.secure_erase].contains(&Some(true));
        if is_asked || self.fleet.settings().erase_on_release {
            // MAAS 3.4 ignores the way to erase unless it is also told to erase, and takes the site's
            // `quick_erase` if the request has none.
            request.erase = Some(true);
            request.quick_erase.get_or_insert(false);
        }
        request
    }

    /// Refuses an erase that MAAS would not do, or would do less thoroughly than `request` asks.
    pub async fn check_erase(
        self,
        request: &ReleaseParams,
        machine: &Machine,
    ) -> Result<(), ReleaseError> {
        if request.erase.is_none() {
            return Ok(());
        }
        let refuse = |reason| Err(ReleaseError::WouldNotErase { machine: label(machine), reason });
        if machine.is_dpu {
            return refuse(EraseObstacle::Dpu);
        }
        let Some(site) = self.fleet.maas().imposed_erase_mode().await? else { return Ok(()) };
        if request.secure_erase == Some(true) && !site.secure {
            refuse(EraseObstacle::SiteIsNotSecure)
        } else if request.quick_erase != Some(true) && site.quick {
            refuse(EraseObstacle::SiteIsQuick)
        } else {
            Ok(())
        }
    }
}
