//! Refuses a plan that needs an administrator's key and has another, which a replacement would find
//! out only after its release.

use std::sync::Arc;

use super::{Instance, links, network, plan::named_machine, storage};
use crate::prelude::*;
use crate::shared::machines::originals;

/// `prior` is the instance that the plan updates or replaces.
pub async fn check(cx: &Context, plan: &Plan<Instance>, prior: Option<&Instance>) -> Result<()> {
    let (config, own) = (&plan.config, prior.map(|it| it.id.get()).transpose()?);
    let is_new = own.is_none() || plan.replaces();
    let installs =
        is_new || own.iter().any(|id| cx.reinstalls().planned(id).is_some_and(|it| it.wipes));
    let tags = config.get(Instance::TAGS_TO_ADD);
    let has_tags = config.is_set(Instance::TAGS_TO_ADD) && tags.iter().all(|it| !it.is_empty());
    let has_links = config.is_unknown(Instance::NETWORK_INTERFACES)
        || !config.blocks(Instance::NETWORK_INTERFACES).is_empty();
    let mut asked = Vec::new();
    for (argument, is_set, is_changed) in [
        ("hostname", config.is_set(Instance::HOSTNAME), plan.has(Instance::HOSTNAME)),
        ("domain", config.is_set(Instance::DOMAIN), plan.has(Instance::DOMAIN)),
        ("tags_to_add", has_tags, plan.has(Instance::TAGS_TO_ADD)),
        ("network", config.is_set(Instance::NETWORK), plan.has(Instance::NETWORK)),
        ("network_interfaces", has_links, false),
        ("storage", config.is_set(Instance::STORAGE), false),
        ("commission", is_new && config.get(Instance::COMMISSION) == Some(true), false),
    ] {
        asked.extend((is_set && (installs || is_changed)).then_some(argument));
    }
    if asked.is_empty() || cx.capabilities().is_admin().await? {
        return Ok(());
    }
    let is_unknown = !(config.is_known(Instance::ALLOCATE_PARAMS)
        && config.is_known(Instance::HOSTNAME)
        && config.is_known(Instance::DOMAIN)
        && config.is_known(Instance::TAGS_TO_ADD)
        && config.is_known(Instance::NETWORK));
    // The apply plans again with every value, which is soon enough if no release comes first.
    if is_unknown && own.is_none() && cx.tainted().await.is_empty() {
        return Ok(());
    }
    let id = named_machine(cx, plan).await.filter(|_| is_new).or(own.clone());
    let mut machine = match id {
        Some(id) => cx.machines().get(&id).await.ok().flatten(),
        None => None,
    };
    if let Some(held) = machine.as_mut().filter(|it| is_new && own.as_ref() == Some(&it.system_id))
    {
        *held = originals::read(cx, &held.system_id)?.as_found(held).into();
    }
    for argument in asked {
        if !Box::pin(needs_no_write(cx, plan, argument, machine.as_ref())).await? {
            let detail = format!(
                "MAAS lets only an administrator make the changes that `{argument}` asks for, and \
                 the API key is {}'s, who is not one. Use another key, or leave `{argument}` out. \
                 Nothing was changed.",
                cx.capabilities().username().await?
            );
            let error = Diagnostic::error("This needs an administrator's key", detail);
            return Err(error.at_first_of([argument]));
        }
    }
    Ok(())
}

/// Whether the machine has what the argument asks for. Without a `machine`, any that fits has to.
async fn needs_no_write(
    cx: &Context,
    plan: &Plan<Instance>,
    argument: &str,
    machine: Option<&Arc<api::Machine>>,
) -> Result<bool> {
    let config = &plan.config;
    Ok(match (argument, machine) {
        ("hostname", Some(machine)) => config
            .get(Instance::HOSTNAME)
            .is_some_and(|name| name.eq_ignore_ascii_case(&machine.hostname)),
        ("domain", _) => {
            let Some(name) = config.get(Instance::DOMAIN) else { return Ok(false) };
            let domain = to::Domain::get(cx, &name.key()).await.ok();
            domain.is_some_and(|it| machine.map_or(it.is_default, |own| own.domain.id == it.id))
        }
        ("tags_to_add", _) => {
            let constraints = config.get(Instance::ALLOCATE_PARAMS);
            let want = constraints.as_ref().and_then(|it| it.as_ref()).map(|it| it.request());
            let has = |tag: &String| {
                machine.is_some_and(|it| it.tag_names.contains(tag))
                    || want.iter().flat_map(|it| it.tags.iter().flatten()).any(|it| it == tag)
            };
            config.get(Instance::TAGS_TO_ADD).is_some_and(|tags| tags.iter().all(has))
        }
        ("network", Some(machine)) => match config.get(Instance::NETWORK) {
            Some(wanted) => network::is_built(cx, &wanted, machine).await,
            None => false,
        },
        ("network_interfaces", Some(machine)) => config
            .get(Instance::NETWORK_INTERFACES)
            .is_some_and(|blocks| links::differences(&blocks, machine).is_empty()),
        ("storage", Some(machine)) => match config.get(Instance::STORAGE) {
            Some(layout) => storage::is_in_place(cx, &layout, machine).await.unwrap_or(false),
            None => false,
        },
        ("commission", _) => !machine.is_some_and(|it| fleet::commissioning::is_unfinished(it)),
        _ => false,
    })
}
