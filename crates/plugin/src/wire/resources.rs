//! Translates each resource call for the engine, and its answer for the CLI.

use std::collections::BTreeSet;

use super::originals::Originals;
use super::{convert, proto};
use crate::diagnostic::Step;
use crate::engine::{
    Engine, Occasion, PlanNotes, Private, Report, Resource, StoredResource, from_json,
    refuse_write_only,
};
use crate::schema::{Attribute, Schema};
use crate::{Backend, Diagnostic, Result};

/// A state, its private part and its identity, as the replies carry them.
type Parts = (Option<proto::Packed>, Vec<u8>, Option<proto::Identity>);

fn open<B: Backend>(
    resource: &Resource<B>,
    state: Option<&proto::Packed>,
    private: &[u8],
) -> Result<Option<StoredResource>> {
    let state = convert::object(state, &resource.schema.ty())?;
    Ok(state.map(|state| StoredResource::open(resource.schema, &state, private)))
}

fn parts<B: Backend>(
    resource: &Resource<B>,
    stored: Option<StoredResource>,
    originals: &Originals,
) -> Result<Parts> {
    let identity = stored.as_ref().and_then(|stored| resource.identity(&stored.state));
    let private = stored.as_ref().map(|stored| stored.private.to_bytes()).unwrap_or_default();
    let state = convert::state(stored.map(|stored| stored.state), resource.schema, originals)?;
    Ok((state, private, convert::identity(identity, resource.schema)?))
}

fn json(stored: Option<&proto::Json>) -> &[u8] {
    stored.map_or(&[], |json| &json.text)
}

pub async fn validate<B: Backend>(
    engine: &Engine<B>,
    call: proto::ResourceCheck,
    report: &mut Report,
) -> Result<proto::Verdict> {
    let resource = engine.resource(&call.r#type)?;

    let config = convert::config(call.config.as_ref(), resource.schema)?;
    report.extend(resource.validate(&config));
    if !call.cli.is_some_and(|cli| cli.write_only) {
        report.extend(refuse_write_only(&resource.schema.attributes, &config));
    }
    Ok(proto::Verdict::default())
}

pub async fn upgrade<B: Backend>(
    engine: &Engine<B>,
    call: proto::Stored,
    _: &mut Report,
) -> Result<proto::StateReply> {
    let resource = engine.resource(&call.r#type)?;
    let state = resource.upgrade(call.version, json(call.json.as_ref()))?;
    let originals = Originals::from_state(resource.schema, json(call.json.as_ref()));
    Ok(proto::StateReply {
        state: convert::state(Some(state), resource.schema, &originals)?,
        ..Default::default()
    })
}

pub async fn upgrade_identity<B: Backend>(
    engine: &Engine<B>,
    call: proto::Stored,
    _: &mut Report,
) -> Result<proto::IdentityReply> {
    let schema = engine.resource(&call.r#type)?.schema;
    let stored = serde_json::from_slice(json(call.json.as_ref())).map_err(Diagnostic::bug)?;
    let value = convert::pack(&from_json(stored), &convert::identity_type(schema))?;
    Ok(proto::IdentityReply { identity: Some(proto::Identity { value }), ..Default::default() })
}

pub async fn move_state<B: Backend>(
    engine: &Engine<B>,
    call: proto::MoveCall,
    _: &mut Report,
) -> Result<proto::MoveReply> {
    let resource = engine.resource(&call.r#type)?;
    let state = resource.move_from(&call.from_type, call.from_version, json(call.json.as_ref()))?;
    let stored = StoredResource::open(resource.schema, &state, &call.private);
    let originals = Originals::from_state(resource.schema, json(call.json.as_ref()));
    let (state, private, identity) = parts(&resource, Some(stored), &originals)?;
    Ok(proto::MoveReply { state, private, identity, ..Default::default() })
}

pub async fn import<B: Backend>(
    engine: &Engine<B>,
    call: proto::ImportCall,
    report: &mut Report,
) -> Result<proto::ImportReply> {
    let resource = engine.resource(&call.r#type)?;
    let identity = call.identity.and_then(|identity| identity.value);
    let identity = convert::object(identity.as_ref(), &convert::identity_type(resource.schema))?;
    let stored = resource.import(&call.id, identity.as_ref(), report).await?;
    let (state, private, identity) = parts(&resource, Some(stored), &Originals::default())?;
    let object = proto::Imported { r#type: call.r#type.clone(), state, private, identity };
    Ok(proto::ImportReply { objects: vec![object], ..Default::default() })
}

pub async fn read<B: Backend>(
    engine: &Engine<B>,
    call: proto::ReadCall,
    report: &mut Report,
) -> Result<proto::ReadReply> {
    let resource = engine.resource(&call.r#type)?;
    let _underway = engine.underway();
    let found = match open(&resource, call.state.as_ref(), &call.private)? {
        Some(prior) => resource.read(prior, report).await?,
        None => None,
    };
    let originals = convert::originals(call.state.as_ref(), resource.schema);
    let (state, private, identity) = parts(&resource, found, &originals)?;
    Ok(proto::ReadReply { state, private, identity, ..Default::default() })
}

pub async fn plan<B: Backend>(
    engine: &Engine<B>,
    call: proto::PlanCall,
    report: &mut Report,
) -> Result<proto::PlanReply> {
    let resource = engine.resource(&call.r#type)?;
    let prior = open(&resource, call.prior.as_ref(), &call.private)?;
    let _underway = engine.underway();
    let mut stored = Private::parse(&call.private);
    let earlier = stored.plan.take().unwrap_or_default();
    let (planned, replace, notes, as_configured) =
        match (convert::object(call.config.as_ref(), &resource.schema.ty())?, &prior) {
            (Some(config), _) => {
                let planned = resource.plan(prior.as_ref(), earlier, &config, report).await?;
                (Some(planned.state), planned.replace, planned.notes, planned.as_configured)
            }
            (None, Some(prior)) => {
                (None, BTreeSet::new(), resource.plan_delete(prior, report).await?, BTreeSet::new())
            }
            (None, None) => Default::default(),
        };
    let occasion = match (&planned, &call.config) {
        (Some(_), _) if prior.is_none() && !call.private.is_empty() => Occasion::PlanSuccessor,
        (Some(_), Some(config)) => Occasion::Plan(&config.msgpack),
        _ => Occasion::PlanDestroy,
    };
    engine.drop_repeats(occasion, report);
    let originals = originals_for_plan(resource.schema, &call, &as_configured);
    let private = match notes == PlanNotes::default() {
        true => call.private,
        false => Private { plan: Some(notes), ..stored }.to_bytes(),
    };
    Ok(proto::PlanReply {
        planned: convert::state(planned, resource.schema, &originals)?,
        replace: replace.into_iter().map(|name| convert::path(&[Step::Attribute(name)])).collect(),
        private,
        identity: call.identity.filter(|_| prior.is_some()),
        ..Default::default()
    })
}

/// The prior type comes first, so that a change of type alone plans nothing. Terraform allows it
/// for a null only if the attribute is computed.
fn originals_for_plan(
    schema: &Schema,
    call: &proto::PlanCall,
    as_configured: &BTreeSet<String>,
) -> Originals {
    let mut prior = convert::originals(call.prior.as_ref(), schema);
    prior.0.retain(|name, originals| {
        let is_computed = schema.attribute(name).is_some_and(Attribute::is_computed);
        let is_set = originals.iter().all(|original| !original.value.is_null());
        (is_computed || is_set) && !as_configured.contains(name)
    });
    prior.or(convert::originals(call.config.as_ref(), schema))
}

pub async fn apply<B: Backend>(
    engine: &Engine<B>,
    call: proto::ApplyCall,
    report: &mut Report,
) -> Result<proto::ApplyReply> {
    let resource = engine.resource(&call.r#type)?;
    let prior = open(&resource, call.prior.as_ref(), &call.private)?;
    let planned = convert::object(call.planned.as_ref(), &resource.schema.ty())?;
    let config = convert::config(call.config.as_ref(), resource.schema)?;
    let recovered = engine.recover().await.map(|warnings| report.extend(warnings));
    let outcome = match (prior.clone(), planned) {
        _ if recovered.is_err() => recovered.map(|()| None),
        (None, None) => Ok(None),
        (None, Some(planned)) => resource.create(&planned, &config, report).await.map(Some),
        (Some(prior), Some(planned)) => {
            resource.update(prior, &planned, &config, report).await.map(Some)
        }
        (Some(prior), None) => resource.delete(prior, report).await,
    };
    engine.drop_repeats(Occasion::Apply, report);
    let stored = outcome.unwrap_or_else(|error| {
        report.push(error);
        prior
    });
    let originals = convert::originals(call.planned.as_ref(), resource.schema)
        .or(convert::originals(call.prior.as_ref(), resource.schema));
    let (state, private, identity) = parts(&resource, stored, &originals)?;
    Ok(proto::ApplyReply { state, private, identity, ..Default::default() })
}
