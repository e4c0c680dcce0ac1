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
        lock(&self.shared::<Mutex<RunMemory>>()).renamed.insert(key, id.to_owned());
    }

    /// What this plan gives `name` to, if anything.
    pub async fn bearer(&self, kind: Target, name: &str) -> Option<Bearer> {
        let (memory, key) = (self.shared::<Mutex<RunMemory>>(), (kind.noun, (kind.fold)(name)));
        let end = Instant::now() + PLAN_TIME;
        loop {
            let found = {
                let memory = lock(&memory);
                let renamed = memory.renamed.get(&key).cloned().map(Bearer::Renamed);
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
