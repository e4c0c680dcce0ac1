//! The one path by which interfaces, links, default gateways and interface tags are written.
//!
//! A caller says what it wants of the interfaces as they are under the node's lock. The planner in
//! `layout::network` gives the steps, and this module runs them.

mod claims;
mod convert;
mod netplan;
mod notes;
mod run;
#[cfg(test)]
mod tests;
mod unfinished;
mod whole;

use std::collections::BTreeMap;

use layout::network::{self, Handle, Layout, Plan, Refusal, Scope, Site, Wanted, Write};
use maas::{Interface, InterfaceId, LinkId, Status};

pub(crate) use claims::Claims;
pub use claims::{LinkMemo, PlannedLinks};
pub use convert::{add_subnet, add_vlan, fields_of};
pub use notes::Handover;
pub(crate) use notes::Notes;
pub use unfinished::Unfinished;
pub use whole::{Clash, nics, survey, survey_site};

use crate::edit::InterfaceEdit;
use crate::{Error, Fleet, MachineGuard, Node};

/// The interfaces of a node, as MAAS gave them and as the planner sees them.
pub struct Observed {
    pub interfaces: Vec<Interface>,
    pub layout: Layout,
}

/// What a caller wants of a node.
#[derive(Clone)]
pub struct Request {
    pub wanted: Wanted,
    pub scope: Scope,
    /// Names the object that this creates. If the run dies in an edit window,
    /// [`take_orphan`](crate::Windows::take_orphan) tells the next run that the object is its own.
    pub creates: Option<String>,
    /// Whether the links that were removed are made again if MAAS refuses a new one.
    pub relinks_on_failure: bool,
    /// Whether [`Outcome::gateways`] is needed, which costs a read of the whole machine.
    pub reads_gateways: bool,
}

/// Tells the caller how far the work is, so that its ledger is right even after a failure.
pub enum Progress<'a> {
    /// The plan is final, and nothing is written yet. It may have no steps.
    Planned(&'a Observed, &'a Plan),
    Written(&'a Write, &'a Outcome),
}

/// What the steps have led to.
#[derive(Default)]
pub struct Outcome {
    /// With [`Scope::Parts`], an interface that no step wrote to is as it was read before the steps.
    pub interfaces: Vec<Interface>,
    pub new_interfaces: BTreeMap<Handle, InterfaceId>,
    /// In the order in which they were made.
    pub new_links: Vec<LinkId>,
    /// The links that are default gateways, if they were asked for or the scope is whole.
    pub gateways: Vec<LinkId>,
}

pub enum Failure<E> {
    /// The caller's own error, from making its request. Nothing was written.
    Request(E),
    /// There is no plan. Nothing was written.
    Refused(Box<Refusal>),
    Failed {
        cause: Error,
        /// For each link that was to be put back, its new id or why that failed.
        relinked: Vec<Result<LinkId, Error>>,
        /// Why a placeholder NIC is still there.
        placeholder_left: Option<Box<Error>>,
    },
}

/// Makes a request from the interfaces as they are. It may be called more than once.
pub type Ask<'a, E> = &'a (dyn Fn(&Observed) -> Result<Request, E> + Sync);
pub type Watch<'a> = &'a mut (dyn FnMut(Progress) + Send);

/// Writes the interfaces of machines and devices.
#[derive(Clone, Copy)]
pub struct Interfaces<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Interfaces<'_> {
    /// Takes the node's lock, and makes its interfaces as requested. On a running host it opens or
    /// shares an edit window if a step needs one, and returns only once that is closed.
    pub async fn reconcile<E>(
        self,
        node: &Node,
        ask: Ask<'_, E>,
        watch: Watch<'_>,
    ) -> Result<Outcome, Failure<E>> {
        let start = if node.is_device { Start::Device } else { Start::Interfaces };
        self.edit(node, start, ask, watch).await
    }

    /// Like [`reconcile`](Self::reconcile), for a request that is made from a machine's default
    /// gateways too.
    pub async fn reconcile_with_gateways<E>(
        self,
        node: &Node,
        ask: Ask<'_, E>,
        watch: Watch<'_>,
    ) -> Result<Outcome, Failure<E>> {
        self.edit(node, Start::Machine, ask, watch).await
    }

    async fn edit<E>(
        self,
        node: &Node,
        start: Start,
        ask: Ask<'_, E>,
        watch: Watch<'_>,
    ) -> Result<Outcome, Failure<E>> {
        let mut edit = self.fleet.windows().begin_edit(node).await?;
        let outcome = Box::pin(open_and_run(&mut edit, start, ask, watch)).await;
        edit.finish(outcome.is_ok()).await?;
        outcome
    }
}

impl MachineGuard {
    /// Like [`Interfaces::reconcile`], for a caller that has the lock and knows that MAAS takes the
    /// steps in the machine's status. It opens no window.
    pub async fn reconcile<E>(
        &self,
        ask: Ask<'_, E>,
        watch: Watch<'_>,
    ) -> Result<Outcome, Failure<E>> {
        let planned = Box::pin(self.plan(Start::Interfaces, &mut None, ask)).await?;
        Box::pin(run::run(self, planned, watch)).await
    }

    /// Like [`reconcile`](Self::reconcile), for a request that is made from the default gateways too.
    pub async fn reconcile_with_gateways<E>(
        &self,
        ask: Ask<'_, E>,
        watch: Watch<'_>,
    ) -> Result<Outcome, Failure<E>> {
        let planned = Box::pin(self.plan(Start::Machine, &mut None, ask)).await?;
        Box::pin(run::run(self, planned, watch)).await
    }

    /// Reads and plans. The gateways and the `subnets` are read only if the plan depends on them.
    async fn plan<E>(
        &self,
        start: Start,
        subnets: &mut Option<Site>,
        ask: Ask<'_, E>,
    ) -> Result<Planned, Failure<E>> {
        let fleet = &self.access.fleet;
        let is_device = start == Start::Device;
        let mut now = match start {
            Start::Machine => Observed::of_machine(&*self.recent_machine().await?),
            _ => Observed::from(self.interfaces().await?),
        };
        let last_read = self.access.slot.state().machine.last().cloned().flatten();
        let is_allocated = last_read.is_some_and(|machine| machine.status == Status::Allocated);
        loop {
            now.layout.is_allocated = is_allocated;
            subnets.iter().for_each(|site| now.layout.site.extend(site));
            let request = ask(&now).map_err(Failure::Request)?;
            let plan = fleet.interfaces().plan(&now.layout, &request)?;
            if plan.lacks_gateways && !is_device {
                now = Observed::of_machine(&*self.machine().await?);
            } else if plan.holds_fabric && subnets.is_none() {
                *subnets = Some(read_site(fleet, &plan.result).await?);
            } else {
                return Ok(Planned { now, request, plan, is_device });
            }
        }
    }
}

/// What a plan reads first.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Device,
    /// Of a machine. The rest is read only if the plan depends on it.
    Interfaces,
    Machine,
}

struct Planned {
    now: Observed,
    request: Request,
    plan: Plan,
    is_device: bool,
}

/// Plans before a window opens, so that a refusal opens none. Plans again afterwards, since opening
/// may have waited for another run's edit.
async fn open_and_run<E>(
    edit: &mut InterfaceEdit,
    start: Start,
    ask: Ask<'_, E>,
    watch: Watch<'_>,
) -> Result<Outcome, Failure<E>> {
    let (mut subnets, mut opened_for) = (None, None);
    loop {
        let planned = edit.guard().plan(start, &mut subnets, ask).await?;
        match planned.plan.edit_kind() {
            Some(kind) if Some(kind) > opened_for => {
                edit.open(kind).await?;
                opened_for = Some(kind);
            }
            kind => {
                if let Some(object) = planned.request.creates.as_ref().filter(|_| kind.is_some()) {
                    edit.record_creating(object).await?;
                }
                if kind.is_some() {
                    edit.allow_time_for(planned.plan.steps.len());
                }
                return run::run(edit.guard(), planned, watch).await;
            }
        }
    }
}

/// Every subnet as it is now, and the VLANs of `result` that its site lacks.
async fn read_site(fleet: &Fleet, result: &Layout) -> Result<Site, Error> {
    let mut site = Site::default();
    fleet.network().fresh().subnets().await?.iter().for_each(|it| add_subnet(&mut site, it));
    for id in Vec::from_iter(result.interfaces.iter().filter_map(|one| one.vlan)) {
        if !result.site.vlans.contains_key(&id) && !site.vlans.contains_key(&id) {
            fleet.network().vlan(id).await?.inspect(|vlan| add_vlan(&mut site, vlan));
        }
    }
    Ok(site)
}

impl Request {
    pub fn whole(wanted: Wanted) -> Self {
        Self { scope: Scope::Whole, ..Self::parts(wanted, network::Parts::default()) }
    }

    pub fn parts(wanted: Wanted, owned: network::Parts) -> Self {
        let scope = Scope::Parts(owned);
        Self { wanted, scope, creates: None, relinks_on_failure: false, reads_gateways: false }
    }
}

impl Outcome {
    pub fn id(&self, handle: Handle) -> Option<InterfaceId> {
        handle.id().or_else(|| self.new_interfaces.get(&handle).copied())
    }

    pub fn interface(&self, handle: impl Into<Handle>) -> Option<&Interface> {
        let id = self.id(handle.into())?;
        self.interfaces.iter().find(|one| one.id == id)
    }
}

impl<E> From<Error> for Failure<E> {
    fn from(cause: Error) -> Self {
        Self::Failed { cause, relinked: Vec::new(), placeholder_left: None }
    }
}

impl<E> From<Refusal> for Failure<E> {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}
