//! The caller's API tokens. Nobody can reach another user's.

use serde_json::{Value, json};

use crate::rules::prelude::*;

pub fn add(world: &mut World, owner: User, name: Option<&str>, key: ApiKey) -> Token {
    let (id, name) = (world.tokens.next_id(), name.unwrap_or("MAAS consumer").into());
    world.tokens.put(Token { id, owner, name, key })
}

fn own(call: &Call, token: &str) -> Result<Token> {
    found(call.world.tokens.iter().find(|it| it.owner == call.user && it.key.token == token))
}

pub fn list(call: &mut Call) -> Result<Value> {
    let own = call.world.tokens.iter().filter(|token| token.owner == call.user);
    Ok(own.map(|token| json!({"name": token.name, "token": token.key.to_string()})).collect())
}

pub fn create(call: &mut Call) -> Result<Value> {
    let key = ApiKey::draw(&mut call.world.random);
    let Token { name, key, .. } = add(call.world, call.user, call.form.raw("name"), key);
    Ok(
        json!({"name": name, "consumer_key": key.consumer, "token_key": key.token, "token_secret": key.secret}),
    )
}

/// Unlike a delete, this also takes the whole key.
pub fn rename(call: &mut Call) -> Result<Accepted> {
    let sent = call.form.mandatory("token")?;
    let name = call.form.mandatory("name")?.into();
    let token = match sent.split(':').collect::<Vec<_>>()[..] {
        [_, token, _] => own(call, token)?,
        _ => own(call, sent)?,
    };
    call.world.tokens.put(Token { name, ..token });
    Ok(Accepted)
}

pub fn delete(call: &mut Call) -> Result<()> {
    let token = own(call, call.form.mandatory("token_key")?)?;
    call.world.tokens.remove(token.id);
    Ok(())
}
