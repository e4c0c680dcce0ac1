//! MAAS's own layouts, each of which replaces all that is on a machine's disks.

use super::StorageWriter;
use crate::endpoints::Machine;
use crate::endpoints::prelude::*;

impl StorageWriter<'_> {
    /// `layout` is a name such as `flat` or `blank`.
    pub async fn set_layout(self, layout: &str) -> Result<Machine> {
        self.lay_out("set_storage_layout", Form::new().put("storage_layout", layout)).await
    }

    /// Applies the setting `default_storage_layout`. MAAS answers the same, but does nothing, after
    /// a commissioning with `skip_storage` that never got as far as the disks.
    pub async fn restore_layout(self) -> Result<Machine> {
        self.lay_out("restore_storage_configuration", Form::new()).await
    }

    async fn lay_out(self, op: &'static str, form: Form) -> Result<Machine> {
        let request = Path::new("machines").join(self.system_id).post(form).op(op);
        self.client.write_idempotent(request).await
    }
}
