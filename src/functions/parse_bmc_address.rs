use super::bmc_url::{self, Parameters};
use crate::prelude::*;
use plugin::Function;

/// Turns a BMC address, as OpenShift and Metal3 write it, into MAAS's power type and parameters.
///
/// The IPMI schemes are `ipmi` and `libvirt`, which is a VM's virtual BMC. An address without a
/// scheme is IPMI too. It may end in `?privilegelevel=` and `ADMINISTRATOR`, `OPERATOR` or `USER`.
///
/// The Redfish schemes are `redfish`, `redfish-virtualmedia`, `redfish-uefihttp`, `idrac-redfish`,
/// `idrac-virtualmedia`, `ilo5-redfish` and `ilo5-virtualmedia`. Each may end in `+http` or `+https`.
/// With `+http` the address is a URL, which MAAS 3.4 to 3.8 refuse to store.
#[derive(Model)]
#[tf(name = "parse_bmc_address")]
pub struct ParseBmcAddress {
    /// Such as `ipmi://192.0.2.10` or `redfish://192.0.2.10/redfish/v1/Systems/1`.
    address: String,
}

#[derive(Model)]
pub struct Bmc {
    /// The address's scheme, without `+http` or `+https`.
    scheme: String,
    /// `ipmi` or `redfish`.
    power_type: String,
    /// `power_address`, with `node_id` if the address names a Redfish system, and `privilege_level`
    /// if it names a level.
    parameters: Parameters,
}

impl Function for ParseBmcAddress {
    type Output = Bmc;

    fn call(self) -> Result<Bmc> {
        let (scheme, parameters) = bmc_url::parse(&self.address)
            .map_err(|why| Diagnostic::error("Invalid BMC address", why).at(Self::ADDRESS))?;
        Ok(Bmc { scheme: scheme.name.into(), power_type: scheme.power_type.into(), parameters })
    }
}
