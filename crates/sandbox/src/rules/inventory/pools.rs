//! Resource pools.

use super::read_name;
use crate::rules::prelude::*;

pub fn list(call: &mut Call) -> Result<Vec<Pool>> {
    Ok(call.world.pools.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<Pool> {
    found(call.world.pools.by_specifier(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<Pool> {
    let id = call.world.pools.next_id();
    save(call, Pool { id, ..Pool::default() })
}

pub fn update(call: &mut Call) -> Result<Pool> {
    let pool = read(call)?;
    save(call, pool)
}

fn save(call: &mut Call, mut pool: Pool) -> Result<Pool> {
    call.require_admin_for_object()?;
    let mut form = Form::new(call.form);
    read_name(&mut form, &call.world.pools, (pool.id, &mut pool.name), "Resource pool", is_label);
    call.form.assign("description", &mut pool.description);
    form.check()?;
    Ok(call.world.pools.put(pool))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let pool = read(call)?;
    call.require_admin_for_object()?;
    if pool.id == DEFAULT_POOL {
        return Err(Error::bad_request("This is the default pool, it cannot be deleted."));
    }
    if call.world.nodes.iter().any(|node| node.pool == pool.id) {
        return Err(Error::bad_request("Pool has machines in it, it cannot be deleted."));
    }
    if call.world.vm_hosts.iter().any(|host| host.pool == pool.id) {
        return Err(Error::crash(
            "Cannot delete some instances of model 'ResourcePool' because they are referenced through protected foreign keys: 'BMC.pool'.",
        ));
    }
    call.world.pools.remove(pool.id);
    Ok(())
}
