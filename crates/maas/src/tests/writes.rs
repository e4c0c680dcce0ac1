//! A write takes effect once, whatever happens to its reply.

use std::time::Duration;

use crate::*;
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::mock::{Mock, Reply, closed_gate};
use super::recordings::whole;

fn lab() -> FabricParams {
    FabricParams { name: Some("lab".into()), ..Default::default() }
}

fn none() -> Reply {
    Reply::json(json!([]))
}

fn fabric(id: u64, name: &str) -> serde_json::Value {
    whole("fabrics", json!({"id": id, "name": name}))
}

fn made() -> Reply {
    Reply::json(fabric(7, "lab"))
}

fn listed() -> Reply {
    Reply::json(json!([fabric(0, "fabric-0"), fabric(7, "lab")]))
}

fn taken() -> Reply {
    Reply::text(400, r#"{"name": ["Fabric with this Name already exists."]}"#)
}

#[tokio::test]
async fn a_create_is_settled_by_its_natural_key() {
    join_all(Reply::unclear().into_iter().map(|fault| async move {
        let committed = (vec![none(), fault.clone(), listed()], 1);
        let not_applied = (vec![none(), fault.clone(), none(), made()], 2);
        let committed_late = (vec![none(), fault, none(), taken(), listed()], 2);
        for (replies, writes) in [committed, not_applied, committed_late] {
            let mock = Mock::replying(replies).await;
            let client = mock.client();
            assert_eq!(client.fabrics().create(&lab()).await.unwrap().id, FabricId(7));
            assert_eq!(mock.writes().len(), writes);
            let [written] = &client.writes_since(0)[..] else {
                panic!("one write should be logged")
            };
            assert!(written.collection == "fabrics" && written.made.is_some());
        }
    }))
    .await;
}

#[tokio::test]
async fn a_lost_refusal_does_not_adopt_what_was_there() {
    let mock = Mock::replying([listed(), Reply::cut(), listed(), taken(), listed()]).await;
    let error = mock.client().fabrics().create(&lab()).await.unwrap_err();
    assert!(error.is_taken(), "{error}");
}

#[tokio::test]
async fn a_lock_tag_of_another_run_is_neither_adopted_nor_deleted() {
    let tag = |run: &str| Reply::json(whole("tags", json!({"name": "lock", "comment": run})));
    let absent = Reply::text(404, "No Tag matches the given query.");
    let mock = Mock::replying([absent, Reply::cut(), tag("theirs"), taken(), tag("theirs")]).await;
    let ours =
        TagParams { name: Some("lock".into()), comment: Some("ours".into()), ..Default::default() };
    assert!(mock.client().tags().create(&ours).await.unwrap_err().is_taken());

    let mock = Mock::replying([tag("ours"), Reply::cut(), tag("theirs")]).await;
    mock.client().tags().delete("lock").await.unwrap();
    assert_eq!(mock.writes().len(), 1);
}

#[tokio::test]
async fn a_delete_is_resent_and_gone_is_success() {
    let gone = Reply::text(404, "No Fabric matches the given query.");
    assert_eq!(
        Mock::replying([Reply::cut(), gone]).await.client().fabrics().delete(7.into()).await,
        Ok(())
    );
    let wrong_url = Mock::replying([Reply::text(404, "Not found")]).await;
    assert!(wrong_url.client().fabrics().delete(7.into()).await.is_err());
}

#[tokio::test]
async fn a_late_commit_is_waited_for() {
    let mock = Mock::replying([Reply::cut(), Reply::machine(21), Reply::machine(8)]).await;
    assert_eq!(mock.writer().mark_broken("edit").await.unwrap().status, Status::Broken);
    assert_eq!(mock.writes().len(), 1);
}

#[tokio::test]
async fn writes_that_a_second_copy_would_spoil_are_sent_once() {
    join_all(Reply::unclear().into_iter().map(|fault| async move {
        let mock = Mock::start(move |seen| match seen.line.as_str() {
            _ if seen.is_write() => fault.clone(),
            line if line.contains("agent_name") => none(),
            line if line.contains("blockdevices") => {
                Reply::json(whole("blockdevices", json!({"partitions": []})))
            }
            line if line.contains("interfaces") => Reply::json(whole("interfaces", json!({}))),
            _ => Reply::json(whole(
                "machines",
                json!({"system_id": "abc123", "status": 6, "state": "unknown"}),
            )),
        })
        .await;
        let (client, key) = Client::new(mock.config()).unwrap();
        let writer = client.machine_writer(&key, &super::mock::abc123());
        let auto = LinkParams {
            mode: Some(LinkMode::Auto),
            subnet: Some(SubnetId(1)),
            ..Default::default()
        };
        let any = AllocateParams { agent_name: Some("run-1".into()), ..Default::default() };
        let errors = [
            writer.test(&Default::default()).await.err(),
            writer.mark_broken("edit").await.err(),
            writer.power_on().await.err(),
            writer.power_off(None).await.err(),
            writer.release(&ReleaseParams::default()).await.err(),
            writer.interfaces(&super::mock::key()).link_subnet(1.into(), &auto).await.err(),
            writer
                .storage(&super::mock::key())
                .create_partition(1.into(), &PartitionParams::default())
                .await
                .err(),
            client.machines().allocate(&key, &any).await.err(),
        ];
        assert_eq!(mock.writes().len(), errors.len());
        for error in errors.map(Option::unwrap) {
            let text = error.to_string();
            assert!(
                error.is_unclear() && (text.contains("abc123") || text.contains("run-1")),
                "{text}"
            );
        }
    }))
    .await;
}

#[tokio::test]
async fn mark_fixed_is_resent_only_after_watching() {
    let mut writes = 0;
    let mock = Mock::start(move |seen| {
        writes += usize::from(seen.is_write());
        match writes {
            1 if seen.is_write() => Reply::cut(),
            1 => Reply::machine(8),
            _ => Reply::machine(6),
        }
    })
    .await;
    assert_eq!(mock.writer().mark_fixed(None).await.unwrap().status, Status::Deployed);
    assert!(mock.seen().len() >= 4, "{:?}", mock.lines());
}

#[tokio::test]
async fn a_release_is_not_resent_to_the_next_owner() {
    let mock = Mock::replying([Reply::cut(), none(), Reply::machine(6)]).await;
    let params = ReleaseParams { agent_name: Some("run-1".into()), ..Default::default() };
    mock.writer().release(&params).await.unwrap();
    assert_eq!(mock.lines()[1], "GET machines/?id=abc123&agent_name=run-1");
    assert_eq!(mock.writes().len(), 1);
}

#[tokio::test]
async fn a_deploy_is_retried_after_a_500_only_while_allocated() {
    let failed = || Reply::text(500, "oops");
    let mock = Mock::replying([failed(), Reply::machine(10), Reply::machine(9)]).await;
    assert_eq!(
        mock.writer().deploy(&DeployParams::default()).await.unwrap().status,
        Status::Deploying
    );
    let released = Mock::replying([failed(), Reply::machine(4)]).await;
    released.writer().deploy(&DeployParams::default()).await.unwrap_err();
    assert_eq!((mock.writes().len(), released.writes().len()), (2, 1));
}

#[tokio::test]
async fn the_new_link_is_told_from_an_equal_one() {
    let subnet = whole("subnets", json!({"id": 1}));
    let nic = |ids: &[u64]| {
        let links: Vec<_> =
            ids.iter().map(|id| json!({"id": id, "mode": "auto", "subnet": subnet})).collect();
        Reply::json(whole("interfaces", json!({"id": 1, "links": links})))
    };
    let mock = Mock::replying([nic(&[9]), Reply::cut(), nic(&[9]), nic(&[5, 9])]).await;
    let auto =
        LinkParams { mode: Some(LinkMode::Auto), subnet: Some(SubnetId(1)), ..Default::default() };
    assert_eq!(
        mock.writer()
            .interfaces(&super::mock::key())
            .link_subnet(1.into(), &auto)
            .await
            .unwrap()
            .link
            .id,
        LinkId(5)
    );
}

#[tokio::test]
async fn an_interrupted_create_still_reports_what_it_made() {
    for (reply, afterwards, id) in
        [(made(), none(), Some(7)), (Reply::cut(), listed(), Some(7)), (Reply::cut(), none(), None)]
    {
        let (gate, cancel) = (closed_gate(), CancellationToken::new());
        let mock = Mock::replying([none(), reply.behind(&gate), afterwards]).await;
        let client =
            mock.client().within(Instant::now() + Duration::from_secs(600), cancel.clone());
        let interrupt = async {
            mock.until_seen(2).await;
            cancel.cancel();
            gate.add_permits(1);
        };
        let params = lab();
        match tokio::join!(client.fabrics().create(&params), interrupt).0 {
            Ok(fabric) => assert_eq!(Some(fabric.id.0), id),
            Err(error) => {
                assert!(id.is_none() && error.to_string().contains("fabric lab may exist"))
            }
        }
        assert_eq!(mock.writes().len(), 1);
    }
}
