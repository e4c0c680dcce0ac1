use super::bmc_url::{self, Parameters, Scheme};
use crate::prelude::*;
use plugin::Function;

/// Turns MAAS's power parameters into a BMC address, as OpenShift and Metal3 write it.
///
/// This is the reverse of `parse_bmc_address`. Without a `node_id`, a Redfish address names the
/// system `System.Embedded.1` for the `idrac` schemes, and `1` for the others. An IPMI address ends
/// in `?privilegelevel=` if `privilege_level` is `OPERATOR` or `USER`.
#[derive(Model)]
#[tf(name = "bmc_address")]
pub struct BmcAddress {
    /// The power type, `ipmi` or `redfish`, or another scheme that `parse_bmc_address` takes, such
    /// as `redfish-virtualmedia`.
    scheme: String,
    /// `power_address`, for Redfish `node_id`, and for IPMI `privilege_level`. Other keys are
    /// ignored.
    parameters: Parameters,
}

impl Function for BmcAddress {
    type Output = String;

    fn call(self) -> Result<String> {
        let scheme = Scheme::named(&self.scheme)
            .map_err(|why| Diagnostic::error("Invalid scheme", why).at(Self::SCHEME))?;
        bmc_url::format(scheme, &self.parameters)
            .map_err(|why| Diagnostic::error("Invalid power parameters", why).at(Self::PARAMETERS))
    }
}
