use crate::prelude::*;
use crate::shared::plain;
use crate::shared::spellings::Lines;
use api::SnippetScope;

/// Text that MAAS adds to dhcpd's configuration: everywhere, or for one subnet, range or device.
///
/// Before 3.6, MAAS has a rack controller try each snippet. It refuses text that dhcpd cannot read, a
/// subnet that no rack is on or relayed to, and a device whose VLAN has no DHCP. MAAS has deprecated
/// snippets, so give a fixed lease with `maas_reserved_ip` where you can.
///
/// MAAS lets snippets share a name. One that has this name in the same place counts as this snippet.
/// MAAS deletes a snippet along with its range or device.
///
/// For one machine, put a `host` block in a snippet of its subnet. MAAS's API fails on a snippet that is
/// tied to a commissioned machine, and then cannot list any. While one exists, the provider reads the
/// others by id, up to the first 200 unused ids in a row.
#[derive(Resource)]
#[tf(name = "dhcp_snippet", subcategory = "Networking", reads = View, writes = api::SnippetParams)]
pub struct DhcpSnippet {
    /// The snippet's id.
    #[tf(identity, from = Id(it.snippet.id))]
    id: Computed<Id<api::SnippetId>>,
    /// Its name, of up to 255 characters.
    #[tf(update, key, from = it.snippet.name)]
    name: Text,
    /// The text, in the syntax of `dhcpd.conf`.
    #[tf(update, from = it.snippet.value)]
    value: Lines,
    /// Free text.
    #[tf(update, from = it.snippet.description)]
    description: Option<Text>,
    /// Whether dhcpd gets it.
    #[tf(update, default = true, from = it.snippet.enabled)]
    enabled: bool,
    /// The subnet that it is for, by CIDR, name or id. `""` takes it off its subnet, and makes it global.
    #[tf(update, conflicts(device), follows(device))]
    #[tf(from = it.snippet.subnet.as_ref().map(to::Subnet::of).unwrap_or_default())]
    subnet: Option<Ref<to::Subnet>>,
    /// The id of a dynamic range of `subnet`, to whose pool it is confined. MAAS never shows it again,
    /// so drift is not seen.
    #[tf(replace, unrevealed, requires(subnet))]
    ip_range: Option<Id<IpRangeId>>,
    /// The device that it is for, by system id, hostname, FQDN or MAC address. `""` takes it off its
    /// device, and makes it global.
    #[tf(update, follows(subnet))]
    device: Option<Ref<to::Device>>,
}

pub struct View {
    snippet: api::Snippet,
    device: Ref<to::Device>,
}

impl View {
    /// Takes no request, and so lacks the node.
    fn bare(snippet: api::Snippet) -> Self {
        Self { snippet, device: Ref::default() }
    }
}

/// The snippet has only its node's hostname, so the other names take a read.
async fn view(cx: &Context, snippet: api::Snippet) -> Result<View> {
    let Some(node) = snippet.node.clone() else { return Ok(View::bare(snippet)) };
    if !node.is_device() {
        let detail = format!(
            "DHCP snippet {} is tied to machine {}, and MAAS's API fails on it once that is \
             commissioned. Move it to a subnet in MAAS.",
            snippet.name, node.hostname
        );
        return Err(Diagnostic::error("A machine's snippet cannot be managed", detail));
    }
    let id = node.system_id();
    let found = cx.lookup().device(&id.to_string()).await?;
    let device = found.map_or_else(|| Ref::to(&id, [&node.hostname]), |it| to::Device::of(&it));
    Ok(View { snippet, device })
}

impl DhcpSnippet {
    async fn scope(&self, cx: &Context) -> Result<SnippetScope> {
        Ok(if let Some(subnet) = self.subnet.as_ref().filter(|it| !it.is_empty()) {
            SnippetScope::Subnet(to::Subnet::get(cx, &subnet.key()).await.at(Self::SUBNET)?.id)
        } else if let Some(device) = self.device.as_ref().filter(|it| !it.is_empty()) {
            SnippetScope::Node(to::Device::get(cx, &device.key()).await.at(Self::DEVICE)?.system_id)
        } else {
            SnippetScope::Global
        })
    }

    async fn request(&self, cx: &Context) -> Result<api::SnippetParams> {
        Ok(api::SnippetParams { scope: Some(self.scope(cx).await?), ..self.params() })
    }
}

impl Lifecycle<Maas> for DhcpSnippet {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if config.get(Self::NAME).is_some_and(|it| !(1..=255).contains(&it.chars().count())) {
            let reason = "A snippet's name has from 1 to 255 characters.";
            return Err(Diagnostic::error("Invalid name", reason).at(Self::NAME));
        }
        Ok(())
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        // MAAS cannot take a snippet off its range.
        let has_range = plan.prior.as_ref().is_some_and(|prior| prior.ip_range.is_some());
        if has_range && !plan.config.is_set(Self::IP_RANGE) {
            plan.replace(Self::IP_RANGE);
        }
        // MAAS hides a snippet's range, so two with one name on a subnet cannot be told apart.
        if let Some(want) = plan.config.whole()
            && let Ok(scope) = want.scope(cx).await
            && !cx.agrees_on(
                format!("dhcp_snippet {} {scope:?}", want.name),
                format!("{:?} {}", want.ip_range.map(|it| it.0), want.value),
            )
        {
            let detail = format!(
                "Another maas_dhcp_snippet is called {:?} on the same subnet or device, or is global \
                 too. Give each a name of its own.",
                &*want.name
            );
            return Err(Diagnostic::error("The snippet is managed twice", detail).at(Self::NAME));
        }
        Ok(())
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        use api::{Editable as _, Named as _};
        let params = want.request(cx).await?;
        let found = plain::confirmed(cx, || async {
            let all = cx.lists().all::<api::Snippet>().await?;
            let same = all.iter().filter(|it| it.fulfils(&params)).cloned();
            Ok(fleet::only(api::Snippet::NOUN, &want.name, same, api::Snippet::describe)?)
        });
        match found.await? {
            Some(snippet) => Ok(Some(Existing::Conflict(view(cx, snippet).await?))),
            None => Ok(None),
        }
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        let snippet = cx.maas().dhcp_snippets().create(&want.request(cx).await?).await?;
        Self::checkpoint(cx, &View::bare(snippet.clone()));
        view(cx, snippet).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        match cx.lists().find::<api::Snippet>(&prior.id.get()?).await? {
            Some(snippet) => view(cx, snippet).await.map(Some),
            None => Ok(None),
        }
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let mut params = change.params();
        if change.has(Self::SUBNET) || change.has(Self::DEVICE) {
            params.scope = Some(change.want.scope(cx).await?);
        }
        view(cx, cx.maas().dhcp_snippets().update(change.prior.id.get()?, &params).await?).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        Ok(cx.maas().dhcp_snippets().delete(prior.id.get()?).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        view(cx, to::imported(cx, id).await?).await
    }
}

impl Listed<Maas> for DhcpSnippet {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, View)>> {
        let mut listed = Vec::new();
        for (name, snippet) in plain::list::<api::Snippet>(cx).await? {
            if snippet.node.as_ref().is_none_or(api::SnippetNode::is_device) {
                listed.push((name, view(cx, snippet).await?));
            }
        }
        Ok(listed)
    }
}
