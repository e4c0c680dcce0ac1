//! Domains.

use crate::rules::prelude::*;

pub fn list(call: &mut Call) -> Result<Vec<Domain>> {
    Ok(call.world.domains.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<Domain> {
    found(call.world.domains.by_specifier(call.arg(0)))
}

fn for_change(call: &mut Call) -> Result<Domain> {
    let domain = read(call)?;
    call.require_admin_for_object().map(|()| domain)
}

pub fn create(call: &mut Call) -> Result<Domain> {
    call.require_admin_for_endpoint()?;
    let id = call.world.domains.next_id();
    let domain = save(call, Domain { id, authoritative: true, ..Domain::default() }, true)?;
    // A record with the new domain's name becomes its apex.
    if let Some((label, parent)) = domain.name.split_once('.')
        && let Some(parent) = call.world.domains.named(parent).map(|parent| parent.id)
    {
        call.world.dns_resources.update_where(
            |resource| resource.domain == parent && resource.name == label,
            |resource| (resource.name, resource.domain) = ("@".into(), id),
        );
    }
    Ok(domain)
}

pub fn update(call: &mut Call) -> Result<Domain> {
    let domain = for_change(call)?;
    save(call, domain, false)
}

fn save(call: &mut Call, mut domain: Domain, is_new: bool) -> Result<Domain> {
    let mut form = Form::new(call.form);
    form.require_or_keep(&["name"], is_new);
    if let Some(name) = call.form.filled("name").map(|name| name.trim_end_matches('.')) {
        let is_misshapen = |label: &str| label.is_empty() || label.trim_matches('-') != label;
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c)) {
            form.reject("name", "Domain name contains invalid characters.");
        } else if name.split('.').any(is_misshapen) {
            form.reject("name", format!("Invalid domain name: {name}."));
        }
        if let Some(fault) = name.split('.').find_map(label_error) {
            form.reject("name", fault);
        }
        require_unique(&mut form, &call.world.domains, domain.id, name, "Domain");
        domain.name = name.into();
    }
    form.assign_number("ttl", 1..=604_800, &mut domain.ttl);
    domain.authoritative = call.form.checkbox("authoritative").unwrap_or(domain.authoritative);
    // Forwarders cannot be read back, so they are checked but not stored. On create, 3.4 takes
    // every domain for authoritative here.
    let counts_as_authoritative = domain.authoritative || (is_new && call.world.is_3_4());
    if counts_as_authoritative && call.form.filled("forward_dns_servers").is_some() {
        form.reject(
            WHOLE_FORM,
            "a domain cannot be both authoritative and have forward dns servers",
        );
    }
    form.check()?;
    Ok(call.world.domains.put(domain))
}

pub fn set_default(call: &mut Call) -> Result<Domain> {
    let domain = for_change(call)?;
    let world = &mut *call.world;
    let old = world.default_domain();
    world.domains.update_where(|other| other.is_default, |other| other.is_default = false);
    // Nodes that nobody owns follow the default.
    let follows = |node: &Node| node.domain == old && node.owner.is_none();
    world.nodes.update_where(follows, |node| node.domain = domain.id);
    Ok(world.domains.put(Domain { is_default: true, ..domain }))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let domain = for_change(call)?;
    if domain.is_default {
        return Err(Error::bad_request("This domain is the default domain, it cannot be deleted."));
    }
    let world = &mut *call.world;
    let nodes = world.nodes.iter().filter(|node| node.domain == domain.id);
    let nodes = nodes.map(|node| format!("<Node: {} ({})>", node.system_id, node.hostname));
    let resources = world.dns_resources.with(Key::Parent(domain.id));
    let resources = resources.map(|resource| format!("<DNSResource: name={}>", resource.name));
    for (model, users) in
        [("Node", nodes.collect::<Vec<_>>()), ("DNSResource", resources.collect())]
    {
        if !users.is_empty() {
            return Err(Error::crash(format!(
                "(\"Cannot delete some instances of model 'Domain' because they are referenced \
                 through protected foreign keys: '{model}.domain'.\", {{{}}})",
                users.join(", ")
            )));
        }
    }
    world.domains.remove(domain.id);
    Ok(())
}
