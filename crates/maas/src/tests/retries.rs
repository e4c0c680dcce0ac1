//! What is retried, for how long, and what each refusal is taken for.

use std::collections::HashSet;
use std::time::Duration;

use crate::{Error, MachineParams, Setting};
use futures_util::future::join_all;
use proptest::prelude::*;
use serde_json::json;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::mock::{Mock, Reply, closed_gate};
use super::recordings::whole;

#[tokio::test]
async fn reads_ride_out_faults_with_a_new_nonce_each() {
    let busy = Reply::with_headers(409, "Retry-After: 0\r\n", "<html>Conflict</html>");
    let faults = Reply::unclear().into_iter().chain([busy, Reply::text(500, "oops")]);
    join_all(faults.map(|fault| async {
        let mock = Mock::replying([fault.clone(), fault, Reply::machine(4)]).await;
        assert!(mock.client().machines().find(&super::mock::abc123()).await.unwrap().is_some());
        let nonce =
            |header: &str| header.split(',').find(|p| p.contains("nonce")).map(String::from);
        let nonces: HashSet<_> =
            mock.seen().iter().map(|seen| nonce(&seen.authorization)).collect();
        assert_eq!(nonces.len(), 3);
    }))
    .await;
}

#[tokio::test]
async fn lasting_refusals_end_after_few_attempts() {
    let cases = [
        (Reply::with_headers(409, "Retry-After: 0\r\n", "<html>"), 4, "same one"),
        (Reply::text(500, "bad input"), 4, "bad input"),
        (Reply::text(409, "Wrong status"), 1, "Wrong status"),
        (
            Reply::text(503, "No rack controllers can access the BMC of node one"),
            1,
            "reach the BMC",
        ),
        (Reply::text(503, "No more IPs available in subnet: 192.0.2.0/24."), 1, "No more IPs"),
    ];
    join_all(cases.map(|(reply, attempts, words)| async move {
        let mock = Mock::replying([reply]).await;
        let error = mock.writer().update(&MachineParams::default()).await.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(mock.seen().len(), attempts, "{error}");
    }))
    .await;
}

#[tokio::test]
async fn an_outage_is_ridden_out_until_the_deadline() {
    let mock = Mock::replying([Reply::json(json!([])), Reply::cut()]).await;
    let client = mock.client();
    client.fabrics().list().await.unwrap();
    // Longer than a server that never answered is tried for.
    let scoped = client.within(Instant::now() + Duration::from_secs(4), CancellationToken::new());
    let error = scoped.fabrics().list().await.unwrap_err();
    assert!(error.is_timed_out() && error.to_string().contains("cannot reach"), "{error}");
}

#[tokio::test]
async fn cancellation_ends_a_read_and_sends_nothing_more() {
    let mock = Mock::replying([Reply::cut().behind(&closed_gate())]).await;
    let cancel = CancellationToken::new();
    let client = mock.client().within(Instant::now() + Duration::from_secs(600), cancel.clone());
    let interrupt = async {
        mock.until_seen(1).await;
        cancel.cancel();
    };
    assert_eq!(tokio::join!(client.fabrics().list(), interrupt).0, Err(Error::Cancelled));
    assert_eq!(client.fabrics().delete(1.into()).await, Err(Error::Cancelled));
    assert_eq!(mock.seen().len(), 1);
}

#[tokio::test]
async fn an_empty_403_is_explained() {
    for (locked, admin) in [(true, true), (false, false), (false, true)] {
        let mock = Mock::start(move |seen| match seen.line.as_str() {
            "GET machines/abc123/" => Reply::json(whole("machines", json!({"locked": locked}))),
            "GET users/?op=whoami" => Reply::json(json!({"username": "u", "is_superuser": admin})),
            _ => Reply::text(403, ""),
        })
        .await;
        let error =
            mock.writer().interfaces(&super::mock::key()).delete(1.into()).await.unwrap_err();
        assert!(error.is_forbidden());
        assert_eq!(matches!(error, Error::Locked { .. }), locked, "{error}");
        assert_eq!(error.setting(), (!admin).then_some(Setting::Key), "{error}");
    }
}

#[tokio::test]
async fn only_a_silent_bmc_is_reported_as_one() {
    let timeout = Mock::replying([Reply::text(504, "Unexpected exception: TimeoutError.")]).await;
    let error =
        timeout.client().machines().query_power_state(&super::mock::abc123()).await.unwrap_err();
    assert!(matches!(error, Error::BmcUnreachable { .. }), "{error}");

    let outage = [Reply::text(504, "<html>"), Reply::text(503, "down")];
    let mock =
        Mock::replying(outage.into_iter().chain([Reply::json(json!({"state": "on"}))])).await;
    assert_eq!(
        mock.client().machines().query_power_state(&super::mock::abc123()).await.unwrap(),
        crate::PowerState::On
    );
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn only_maas_s_own_404_means_gone(
        status in prop::sample::select(vec![301, 400, 401, 403, 404, 404, 404, 405, 409, 410]),
        before in "(<p>|[ -~]{1,3})?",
        model in "Fabric|route or host|",
        after in "(</p>|\\PC{1,3})?",
    ) {
        let body = format!("{before}No {model} matches the given query.{after}");
        let gone = status == 404 && body.trim() == "No Fabric matches the given query.";
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let found = runtime.block_on(async {
            Mock::replying([Reply::text(status, &body)]).await.client().fabrics().find(1.into()).await
        });
        prop_assert_eq!(found.ok(), gone.then_some(None));
    }
}
