//! `events/`

use super::prelude::*;

database_ids! { EventId: "an event. A later event has a higher one" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Event {
    pub id: EventId,
    /// As MAAS prints it, which is not ISO 8601.
    pub created: String,
    pub r#type: String,
    #[serde(deserialize_with = "nullable")]
    pub description: String,
    /// Such as `INFO`.
    #[serde(default, deserialize_with = "lenient")]
    pub level: String,
    #[serde(default, deserialize_with = "lenient")]
    pub node: Option<SystemId>,
    #[serde(default, deserialize_with = "lenient")]
    pub hostname: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct EventPage {
    pub events: Vec<Event>,
}

impl Endpoint<'_, Event> {
    /// The latest events of a node at level INFO and above, newest first. At most 1,000.
    pub async fn latest(self, system_id: &SystemId, limit: usize) -> Result<Vec<Event>> {
        self.query(Form::new().put("id", system_id).put("limit", limit.min(1000))).await
    }

    /// Like [`latest`](Self::latest), for up to 100 nodes. With `after`, the events next to that one.
    pub async fn of_several(
        self,
        system_ids: &[SystemId],
        after: Option<EventId>,
        limit: usize,
    ) -> Result<Vec<Event>> {
        let query = Form::new().each("id", system_ids).set("after", &after);
        self.query(query.put("limit", limit.min(1000))).await
    }

    /// What users last asked of a node, newest first. Each description ends with their comment.
    pub async fn requests(self, system_id: &SystemId) -> Result<Vec<Event>> {
        let query = Form::new().put("id", system_id).put("limit", 1000).put("level", "DEBUG");
        let mut events = self.query(query).await?;
        // MAAS logs its own follow-up steps under the same types, but without a description.
        events.retain(|event| event.r#type.starts_with("User ") && !event.description.is_empty());
        Ok(events)
    }

    async fn query(self, query: Form) -> Result<Vec<Event>> {
        let request = Path::new("events").get().op("query").query(query);
        Ok(self.client.read::<EventPage>(request).await?.events)
    }
}
