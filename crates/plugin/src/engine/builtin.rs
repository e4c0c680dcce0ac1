//! The attributes that the engine adds to resources and handles itself.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{Computed, Single, Span, Spelled};
use crate::schema::{Attribute, Block, Effect, Mode, Nesting, Schema, Source};
use crate::{Model, Object, Value};

pub const KEEP_ON_DESTROY: &str = "keep_on_destroy";
pub const PENDING: &str = "pending";
pub const OWNERSHIP: &str = "ownership";
pub const PLANNED_FOR: &str = "planned_for";
pub const OTHER_USER: &str = "other_user";
const TIMEOUTS: &str = "timeouts";

#[derive(Model)]
struct Timeouts {
    /// Limit for a create, such as `45m`.
    create: Option<Spelled<Span>>,
    /// Limit for an update.
    update: Option<Spelled<Span>>,
    /// Limit for a destroy.
    delete: Option<Spelled<Span>>,
}

pub fn add_to(schema: &mut Schema) {
    let local =
        |attribute| Attribute { effect: Effect::Local, source: Source::Unread, ..attribute };
    let about = "Forget the object on destroy, without a write. Apply this before the destroy.";
    let keep = Attribute::of::<bool>(KEEP_ON_DESTROY, about);
    let mode = Mode::Default(Value::Bool(false));
    schema.attributes.push(local(Attribute { mode, on_destroy: true, ..keep }));
    for (name, about) in [
        (
            OWNERSHIP,
            "What the resource made, was given, borrowed or found, which decides what destroy \
             deletes, puts back or leaves.",
        ),
        (
            PLANNED_FOR,
            "What the last change was planned against. If that differs by the time of the apply, \
             Terraform stops before any write.",
        ),
    ] {
        let attribute = Attribute::of::<Computed<BTreeMap<String, String>>>(name, about);
        schema.attributes.push(Attribute { source: Source::Unread, ..attribute });
    }
    if schema.attributes.iter().any(|attribute| attribute.pins) {
        let about = "Always null in the state, and unknown in a plan that knows that it changes what \
                     another user has. If only the apply finds that out, Terraform stops here before \
                     any write: plan again.";
        let attribute = Attribute::of::<Computed<String>>(OTHER_USER, about);
        schema.attributes.push(Attribute { source: Source::Unread, ..attribute });
    }
    if schema.resumable {
        let about = "Work that an interrupted run left for the next apply. Null if there is none.";
        schema.attributes.push(Attribute::of::<Computed<String>>(PENDING, about));
    }
    if schema.waits {
        let about = "How long each operation may take. The default is 30 minutes.";
        let attributes = <Timeouts as crate::model::Model>::schema().attributes;
        schema.attributes.push(local(Attribute {
            ty: crate::schema::object_type(&attributes),
            block: Some(Block { nesting: Nesting::Object, attributes }),
            ..Attribute::block::<Single<Timeouts>>(TIMEOUTS, about)
        }));
    }
}

pub fn timeout(schema: &Schema, object: &Object, operation: &str) -> Duration {
    let configured = object.get(TIMEOUTS).object().and_then(|limits| limits.get(operation).text());
    configured.and_then(|text| Span::parse(&text).ok()).unwrap_or_else(|| schema.default_timeout())
}
