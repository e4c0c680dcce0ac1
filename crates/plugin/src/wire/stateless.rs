//! Translates the calls about data sources, ephemeral resources, lists, generated configuration,
//! actions and functions.

use super::originals::Originals;
use super::{convert, proto};
use crate::diagnostic::Step;
use crate::engine::{Engine, Report};
use crate::registry::lookup;
use crate::schema::Schema;
use crate::{Backend, Diagnostic, Object, Registry, Result};

pub fn check<B: Backend>(
    schema: Result<&Schema>,
    config: Option<&proto::Packed>,
) -> Vec<proto::Problem> {
    let known = schema.as_ref().ok().copied();
    let report = schema.and_then(|s| Ok(Engine::<B>::validate(s, &convert::config(config, s)?)));
    convert::problems(report.unwrap_or_else(|error| vec![error]), known)
}

pub async fn validate_data_source<B: Backend>(
    engine: &Engine<B>,
    call: proto::Configured,
    report: &mut Report,
) -> Result<proto::Verdict> {
    let schema = &lookup(&engine.registry.data_sources, &call.r#type)?.schema;
    let config = convert::config(call.config.as_ref(), schema)?;
    report.extend(engine.validate_data_source(&call.r#type, &config)?);
    Ok(proto::Verdict::default())
}

pub async fn read_data_source<B: Backend>(
    engine: &Engine<B>,
    call: proto::Configured,
    report: &mut Report,
) -> Result<proto::StateReply> {
    let schema = &lookup(&engine.registry.data_sources, &call.r#type)?.schema;
    let config = convert::config(call.config.as_ref(), schema)?;
    let state = engine.read_data_source(&call.r#type, &config, report).await?;
    let state =
        convert::state(Some(state), schema, &convert::originals(call.config.as_ref(), schema))?;
    Ok(proto::StateReply { state, ..Default::default() })
}

pub async fn open_ephemeral<B: Backend>(
    engine: &Engine<B>,
    call: proto::Configured,
    report: &mut Report,
) -> Result<proto::OpenReply> {
    let schema = &lookup(&engine.registry.ephemerals, &call.r#type)?.schema;
    let config = convert::config(call.config.as_ref(), schema)?;
    let (values, handle) = engine.open_ephemeral(&call.r#type, &config, report).await?;
    let result =
        convert::state(Some(values), schema, &convert::originals(call.config.as_ref(), schema))?;
    Ok(proto::OpenReply { result, private: handle.into_bytes(), ..Default::default() })
}

pub async fn close_ephemeral<B: Backend>(
    engine: &Engine<B>,
    call: proto::CloseCall,
    report: &mut Report,
) -> Result<proto::Verdict> {
    engine.close_ephemeral(&call.r#type, &String::from_utf8_lossy(&call.private), report).await?;
    Ok(proto::Verdict::default())
}

pub async fn list<B: Backend>(
    engine: &Engine<B>,
    call: proto::ListCall,
    report: &mut Report,
) -> Result<Vec<proto::ListItem>> {
    let resource = engine.resource(&call.r#type)?;
    let schema = &lookup(&engine.registry.lists, &call.r#type)?.schema;
    let found =
        engine.list(&call.r#type, &convert::config(call.config.as_ref(), schema)?, report).await?;
    let limit = usize::try_from(call.limit).ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    if found.len() > limit {
        let advice =
            format!("There are {}, and `limit` is {limit}. Raise it to get them all.", found.len());
        report.push(Diagnostic::warning(format!("Not every {} is listed", call.r#type), advice));
    }
    let item = |(label, state): (String, Object)| {
        let identity = convert::identity(resource.identity(&state), resource.schema)?;
        let state = if call.with_state {
            convert::state(Some(state), resource.schema, &Originals::default())?
        } else {
            None
        };
        Ok(proto::ListItem { identity, label, state, problems: Vec::new() })
    };
    found.into_iter().take(limit).map(item).collect()
}

pub async fn generate_config<B: Backend>(
    engine: &Engine<B>,
    call: proto::GenerateCall,
    _: &mut Report,
) -> Result<proto::StateReply> {
    let resource = engine.resource(&call.r#type)?;
    let config = match convert::object(call.state.as_ref(), &resource.schema.ty())? {
        Some(state) => Some(resource.generate_config(&state).await?),
        None => None,
    };
    let state = convert::state(config, resource.schema, &Originals::default())?;
    Ok(proto::StateReply { state, ..Default::default() })
}

pub async fn plan_action<B: Backend>(
    engine: &Engine<B>,
    call: proto::Configured,
    report: &mut Report,
) -> Result<proto::Verdict> {
    let schema = &lookup(&engine.registry.actions, &call.r#type)?.schema;
    engine
        .plan_action(&call.r#type, &convert::config(call.config.as_ref(), schema)?, report)
        .await?;
    Ok(proto::Verdict::default())
}

pub fn call_function<B: Backend>(
    engine: &Engine<B>,
    call: &proto::FunctionCall,
) -> Result<Option<proto::Packed>> {
    let function = lookup(&engine.registry.functions, &call.name)?;
    let arguments = (function.schema.attributes.iter().zip(&call.arguments))
        .map(|(parameter, packed)| {
            Ok((parameter.name, convert::unpack(Some(packed), &parameter.wire_type())?))
        })
        .collect::<Result<Object>>()?;
    convert::pack(&engine.call_function(&call.name, &arguments)?, &function.returns)
}

pub fn failure<B: Backend>(
    registry: &Registry<B>,
    name: &str,
    error: Diagnostic,
) -> proto::FunctionFailure {
    let parameters = registry.functions.get(name).into_iter().flat_map(|f| &f.schema.attributes);
    let blamed =
        (0..).zip(parameters).find(|(_, p)| error.path.first() == Some(&Step::Attribute(p.name)));
    // The CLI ends the sentence itself.
    let text = error.detail.trim_end_matches('.').to_owned();
    proto::FunctionFailure { text, argument: blamed.map(|(index, _)| index) }
}
