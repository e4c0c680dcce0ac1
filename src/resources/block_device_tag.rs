use crate::prelude::*;
use crate::shared::storage::ids::{self, Number, Role};
use crate::shared::storage::lifecycle::{self, ObservedStorage, Stored, shared_calls};
use crate::shared::storage::listing;
use fleet::storage::{Detail, Observed, Request};
use layout::storage::{Layout, Refusal, Wanted, WantedDisk};
use plugin::model::{Attr as _, Key};

/// All the tags of a disk that is otherwise left as it is.
///
/// Tags that are not listed are removed, also `ssd` and `rotary` from commissioning, and the plan
/// says so. Destroy puts the earlier tags back. Every change needs the machine to be Ready.
#[derive(Resource)]
#[tf(name = "block_device_tag", subcategory = "Storage", reads = ObservedStorage<Vec<String>>, waits)]
pub struct BlockDeviceTag {
    /// The machine's system id and the block device's id, joined by `/`.
    #[tf(identity, from = format!("{}/{}", it.machine.system_id, it.id))]
    id: Computed<String>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// The `id` of a `maas_block_device`, or the `block_device_id` of a `maas_raid`. A number that
    /// may be the id of another sort of object is refused.
    #[tf(replace, key, from = it.id)]
    block_device_id: NumericId<BlockDeviceId>,
    /// The tags. Do not set `tags` on its `maas_block_device` as well.
    #[tf(update, from = it.own)]
    tags: Set<Text>,
}

impl Stored for BlockDeviceTag {
    type Id = BlockDeviceId;
    type View = Vec<String>;
    const NOUN: &'static str = "block device";
    const MACHINE_KEY: Key<Self, Ref<to::Machine>> = Self::MACHINE;
    const DETAIL: Detail = Detail::Devices;

    fn machine(&self) -> &Ref<to::Machine> {
        &self.machine
    }

    fn object_id(&self) -> Result<BlockDeviceId> {
        Ok(self.block_device_id.0)
    }

    fn numbers(&self) -> Vec<Number> {
        Vec::new()
    }

    fn locate(&self, layout: &Layout) -> Result<Option<BlockDeviceId>> {
        Ok(layout.device(self.block_device_id.0).map(|device| device.id))
    }

    fn named(layout: &Layout, text: &str) -> Result<Option<BlockDeviceId>, Refusal> {
        Ok(layout.find_device(text)?.map(|device| device.id))
    }

    fn view(layout: &Layout, id: BlockDeviceId, _: Option<&Self>) -> Option<Vec<String>> {
        Some(layout.device(id)?.contents.tags.clone())
    }

    fn request(
        &self,
        _: &Context,
        layout: &Layout,
        _: Option<BlockDeviceId>,
        _: Option<&Self>,
    ) -> Result<Request> {
        let id = self.block_device_id.0;
        let device = layout.device(id).ok_or_else(|| {
            let detail = format!("The machine has no block device with id {id}.");
            Diagnostic::error("Unknown block device", detail).at(Self::BLOCK_DEVICE_ID)
        })?;
        let disk = WantedDisk { tags: Some(self.tags.plain()), ..WantedDisk::as_is(device) };
        Ok(Request::parts(Wanted { disks: vec![disk], ..Wanted::default() }, []))
    }

    /// The engine puts the earlier tags back.
    fn removal(&self, _: &Context, _: &Observed) -> Result<Request> {
        Ok(Request::parts(Wanted::default(), []))
    }
}

impl Lifecycle<Maas> for BlockDeviceTag {
    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let observed = lifecycle::plan(cx, plan).await?;
        let new =
            plan.config.get(Self::BLOCK_DEVICE_ID).filter(|_| plan.has(Self::BLOCK_DEVICE_ID));
        let Some((observed, NumericId(id))) = observed.zip(new) else { return Ok(()) };
        ids::check(cx, &observed, Role::Tagged, &id.to_string()).at(Self::BLOCK_DEVICE_ID)
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Self::Remote>>> {
        Ok(lifecycle::find(cx, want).await?.map(Existing::UseAndKeep))
    }

    async fn can_put_back(cx: &Context, now: &Self, attribute: &str) -> Result<bool> {
        lifecycle::can_put_back(cx, now, attribute).await
    }

    fn is_permanent(&self) -> bool {
        true
    }

    fn object(&self) -> Option<String> {
        Some(things::disk(self.block_device_id.0))
    }

    shared_calls!();
}

impl Listed<Maas> for BlockDeviceTag {
    type Filter = listing::Selection;

    /// Only disks with a tag that commissioning did not give them.
    async fn list(cx: &Context, selection: &Self::Filter) -> Result<Vec<(String, Self::Remote)>> {
        let pick = |layout: &Layout| {
            let devices = layout.devices.iter();
            let tagged = devices.filter(|it| !it.contents.tags.iter().all(|tag| is_measured(tag)));
            tagged.map(|it| (it.id, it.name.clone())).collect()
        };
        listing::objects::<Self>(cx, selection, |_| true, pick).await
    }
}

/// Whether commissioning gives disks this tag, such as `ssd` or `7200rpm`.
fn is_measured(tag: &str) -> bool {
    ["ssd", "rotary", "removable", "sata", "multipath"].contains(&tag)
        || tag.strip_suffix("rpm").is_some_and(|speed| speed.parse::<u32>().is_ok())
}
