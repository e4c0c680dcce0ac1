//! The block's arguments, and the digests that tell one installation from another.

use std::time::Duration;

use fleet::Topic;
use fleet::reinstalls::{Arguments, Readiness};
use plugin::model::{Span, Spelled, Spelling};
use plugin::{ToValue, Value};

use super::super::Instance;
use crate::prelude::*;
use crate::shared::names::is_hostname;

/// How to reinstall the machine.
#[derive(Model)]
pub struct ReinstallParams {
    /// Name of the instances that take turns. It holds for all workspaces of this MAAS user. The first
    /// failure stops the group, and time in its queue does not count against `timeouts`.
    #[tf(unread)]
    pub group: Option<Text>,
    /// How many of the group may be down at once. The default is 1. A member is down unless it is
    /// Deployed and on, and one that is down never waits.
    #[tf(unread, range = 1..=i64::from(u16::MAX))]
    max_unavailable: Option<i64>,
    /// How long the host still counts as down once it is Deployed and ready, such as `2m`. It does
    /// not count against `timeouts`.
    #[tf(unread)]
    pause: Option<Spelled<Pause>>,
    /// Any text. Setting or changing it reinstalls the machine, unless the block is new.
    #[tf(unread)]
    pub trigger: Option<String>,
    /// A reinstall ends only once the host accepts a TCP connection on this port, from the computer
    /// that runs Terraform.
    #[tf(unread, range = 1..=i64::from(u16::MAX))]
    ready_port: Option<i64>,
    /// The name or address to connect to. The default is the instance's `ip_address`.
    #[tf(unread, requires(ready_port))]
    ready_host: Option<Spelled<Host>>,
}

/// A length of time, which may be none.
pub struct Pause;

impl Spelling for Pause {
    fn canonical(text: &str) -> Result<String, String> {
        match humantime::parse_duration(text) {
            Ok(Duration::ZERO) => Ok("0s".to_owned()),
            _ => Span::canonical(text),
        }
    }
}

/// A DNS name or an address.
pub struct Host;

impl Spelling for Host {
    fn canonical(text: &str) -> Result<String, String> {
        match text.parse::<std::net::IpAddr>() {
            Ok(address) => Ok(address.to_string()),
            Err(_) if text.trim_end_matches('.').split('.').all(is_hostname) => {
                Ok(text.to_ascii_lowercase())
            }
            Err(_) => {
                Err(format!("{text:?} is no DNS name or address. A port goes in `ready_port`."))
            }
        }
    }
}

pub fn validate(config: &Draft<Instance>) -> Result<()> {
    let is_idle = |block: &Draft<ReinstallParams>| {
        let has_group = block.is_unknown(ReinstallParams::GROUP)
            || block.get(ReinstallParams::GROUP).is_some_and(|name| !name.is_empty());
        !has_group && block.get(ReinstallParams::MAX_UNAVAILABLE).is_some()
    };
    if config.blocks(Instance::REINSTALL).iter().any(is_idle) {
        let detail = "Without a `group`, every instance is reinstalled at once. Name one.";
        let error = Diagnostic::error("`max_unavailable` needs a group", detail);
        return Err(error.at(Instance::REINSTALL.block().field(ReinstallParams::MAX_UNAVAILABLE)));
    }
    Ok(())
}

pub fn group(instance: &Instance) -> Option<&str> {
    instance.reinstall.as_ref()?.group.as_deref().filter(|name| !name.is_empty())
}

pub fn max_unavailable(instance: &Instance) -> usize {
    let limit = instance.reinstall.as_ref().and_then(|block| block.max_unavailable);
    limit.and_then(|limit| limit.try_into().ok()).unwrap_or(1)
}

pub fn readiness(instance: &Instance) -> Readiness {
    let Some(block) = instance.reinstall.as_ref() else { return Readiness::default() };
    Readiness {
        port: block.ready_port.and_then(|port| port.try_into().ok()),
        host: block.ready_host.as_ref().map(|host| host.to_string()),
        address: instance.ip_address.known().cloned(),
        pause: block.pause.as_ref().and_then(|it| Span::parse(it).ok()).unwrap_or_default(),
    }
}

pub fn deploy_request(instance: &Instance) -> api::DeployParams {
    instance.deploy_params.as_ref().map(|params| params.request()).unwrap_or_default()
}

/// Write-only user data is no part of them, as a new join token reinstalls nothing.
pub fn arguments(cx: &Context, want: &Instance) -> Arguments {
    let (request, blocks) = (deploy_request(want), want.deploy_params.to_value());
    let block = blocks.items().first().and_then(Value::object);
    let value = |name| block.map_or(Value::Null, |block| block.get(name).clone());
    let rest = (
        (request.enable_hw_sync, request.ephemeral),
        value("user_data_wo_version").to_string(),
        want.network_interfaces.to_value().to_string(),
        want.storage.as_ref().map(|layout| layout.digest()),
    );
    let trigger = want.reinstall.as_ref().and_then(|block| block.trigger.as_ref());
    let stored = request.user_data.filter(|_| !value("user_data").is_null());
    Arguments {
        image: Topic::of((request.distro_series, request.hwe_kernel)).to_string(),
        trigger: trigger.map(|trigger| Topic::of(trigger).to_string()),
        user_data: stored.and_then(|data| cx.maas().seal(&Topic::of(data).to_string())),
        rest: Topic::of(rest).to_string(),
    }
}
