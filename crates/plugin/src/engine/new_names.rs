//! Tells what a name that leads nowhere yet will mean once the plan is applied.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::plan::Retargeted;
use super::{Resource, RunMemory};
use crate::context::lock;
use crate::model::Target;
use crate::schema::Attribute;
use crate::{Backend, Context, Object, Result};

/// Where a name is written out twice, Terraform runs the resource that gives it side by side with
/// those that use it. These wait so long for its plan, and so many seconds for its update.
const PLAN_TIME: Duration = Duration::from_secs(1);
const UPDATE_SECONDS: usize = 5;

/// What will have a name.
#[derive(Clone, PartialEq)]
pub enum Bearer {
    /// An object that the plan creates.
    New,
    /// The object with this id.
    Renamed(String),
}

impl<B: Backend> Context<B> {
    /// Says that this plan gives `name` to the object with this id.
    pub fn announce_name(&self, kind: Target, name: &str, id: &str) {
        let key = (kind.noun, (kind.fold)(name));
        lock(&self.shared::<Mutex<RunMemory>>())
            .renamed
            .entry(key)
            .or_default()
            .push((kind.fold)(id));
    }

    /// Whether this plan gives `name` to the object with this id.
    pub(super) fn renames(&self, kind: Target, name: &str, id: &str) -> bool {
        let (memory, key) = (self.shared::<Mutex<RunMemory>>(), (kind.noun, (kind.fold)(name)));
        lock(&memory).renamed.get(&key).is_some_and(|ids| ids.contains(&(kind.fold)(id)))
    }

    /// What this plan gives `name` to, if anything.
    pub async fn bearer(&self, kind: Target, name: &str) -> Option<Bearer> {
        let (memory, key) = (self.shared::<Mutex<RunMemory>>(), (kind.noun, (kind.fold)(name)));
        let end = Instant::now() + PLAN_TIME;
        loop {
            let found = {
                let memory = lock(&memory);
                // Other names, such as a volume group's, need not be unique, and so show no other object.
                let ids = memory.renamed.get(&key).filter(|_| kind.noun == B::TARGET);
                let renamed = ids.and_then(|ids| ids.last()).cloned().map(Bearer::Renamed);
                memory.announced.contains(&key).then_some(Bearer::New).or(renamed)
            };
            if found.is_some() || kind.noun != B::TARGET || Instant::now() >= end {
                return found;
            }
            sleep(PLAN_TIME / 20).await;
        }
    }
}

impl<B: Backend> Resource<'_, B> {
    /// Announces the new names of an update. A target's type does that itself, as it knows them best.
    pub(super) fn announce_new_names(&self, cx: &Context<B>, before: &Object, want: &Object) {
        let Some(id) = before.get("id").text() else { return };
        for attribute in &self.schema.attributes {
            let (name, old) = (want.get(attribute.name).text(), before.get(attribute.name).text());
            if let Some((kind, name)) = attribute.names.zip(name)
                && kind.noun != B::TARGET
                && old.as_ref() != Some(&name)
            {
                cx.announce_name(kind, &name, &id);
            }
        }
    }

    /// A reference of an update that no longer names its object, if there is one.
    pub(super) async fn stray_reference(
        &self,
        cx: &Context<B>,
        before: &Object,
        want: &mut Object,
    ) -> Result<Option<(&Attribute, Retargeted)>> {
        for _ in 0..UPDATE_SECONDS {
            match self.follow(cx, before, want).await?.pop() {
                Some((attribute, Retargeted::Nowhere(_))) if attribute.pins => {}
                settled => return Ok(settled),
            }
            cx.in_time(sleep(Duration::from_secs(1))).await?;
        }
        Ok(self.follow(cx, before, want).await?.pop())
    }
}
