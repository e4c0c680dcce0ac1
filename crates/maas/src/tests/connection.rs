//! Reaching the server: wrong URLs, TLS, size limits and the cap on requests.

use std::sync::Arc;

use crate::{Client, Config, Error, Setting};
use futures_util::future::try_join_all;
use rcgen::{BasicConstraints, CertificateParams, IsCa, Issuer, KeyPair};
use serde_json::json;

use super::mock::{KEY, Mock, Reply, client, closed_gate};

/// An empty JSON list, padded with 20,000 spaces.
const GZIP: &[u8] =
    b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xed\xc1\x41\x11\x00\x00\x0c\x02\xa0\x2a\xeb\xe5\
    \xad\x7f\x0d\x6b\xf8\x00\x72\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\
    \x00\x00\x00\x00\x4c\xf8\x02\xef\x5f\x7f\x3b\x22\x4e\x00\x00";

#[tokio::test]
async fn a_redirect_is_refused_with_the_url_to_use() {
    let target = Mock::replying([Reply::json(json!([]))]).await;
    let location = format!("Location: {}/api/2.0/fabrics/\r\n", target.url);
    let mock = Mock::replying([Reply::with_headers(301, &location, "")]).await;
    let error = mock.client().fabrics().list().await.unwrap_err();
    assert_eq!(error, Error::Redirected { to: target.url.clone() });
    assert!(target.seen().is_empty());
}

#[tokio::test]
async fn another_server_is_never_taken_for_a_missing_object() {
    let cases = [
        Reply::text(404, "<html>No Fabric matches the given query.</html>"),
        Reply::text(404, "Unknown API endpoint: /MAAS/api/2.0/fabrics/1/."),
        Reply::text(404, ""),
        Reply::text(403, "<html>Forbidden</html>"),
        Reply::text(200, "<html>Welcome</html>"),
        Reply::json(json!({"hello": "world"})),
        Reply::with_headers(302, "Location: /login?token=canary\r\n", ""),
    ];
    let check = |reply| async {
        let error =
            Mock::replying([reply]).await.client().fabrics().find(1.into()).await.unwrap_err();
        assert!(matches!(error, Error::NotMaas { .. }), "{error:?}");
        assert!(!error.to_string().contains("canary"));
    };
    futures_util::future::join_all(cases.map(check)).await;
}

#[tokio::test]
async fn a_server_that_never_answered_is_given_up_on() {
    // Bound but not listening, so the port refuses connections and stays ours.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let refusing = client(Config::new(format!("http://{}", socket.local_addr().unwrap()), KEY));
    let mute = Mock::replying([Reply::cut().behind(&closed_gate())]).await.client();
    let errors = tokio::join!(refusing.fabrics().delete(1.into()), mute.fabrics().list());
    for error in [errors.0.unwrap_err(), errors.1.unwrap_err()] {
        assert!(matches!(error, Error::Unreachable { .. }), "{error:?}");
        assert_eq!(error.setting(), Some(Setting::Url));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Certificate {
    SignedByCa,
    SelfSigned,
    SelfSignedExpired,
}

/// A server with a certificate for `name`, and the file that should make it trusted.
async fn https(kind: Certificate, name: &str) -> (Mock, tempfile::NamedTempFile) {
    let mut ca = CertificateParams::new([name.to_owned()]).unwrap();
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca.distinguished_name.push(rcgen::DnType::CommonName, "test CA");
    if kind == Certificate::SelfSignedExpired {
        ca.not_after = rcgen::date_time_ymd(2001, 1, 1);
    }
    let mut key = KeyPair::generate().unwrap();
    let mut certificate = ca.self_signed(&key).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, certificate.pem()).unwrap();
    if kind == Certificate::SignedByCa {
        let issuer = Issuer::new(ca, std::mem::replace(&mut key, KeyPair::generate().unwrap()));
        let leaf = CertificateParams::new([name.to_owned()]).unwrap();
        certificate = leaf.signed_by(&key, &issuer).unwrap();
    }
    let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = rustls::ServerConfig::builder_with_provider(crypto)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into().unwrap())
        .unwrap();
    (Mock::https(Arc::new(tls).into(), Reply::json(json!([]))).await, file)
}

fn trusting(mock: &Mock, file: &tempfile::NamedTempFile) -> Client {
    client(Config { ca_cert_path: Some(file.path().into()), ..mock.config() })
}

#[tokio::test]
async fn a_private_ca_is_trusted_only_when_given() {
    for kind in [Certificate::SignedByCa, Certificate::SelfSigned] {
        let (mock, file) = https(kind, "127.0.0.1").await;
        let (misnamed, other_file) = https(kind, "other.test").await;
        for refused in [trusting(&mock, &other_file), trusting(&misnamed, &other_file)] {
            let error = refused.fabrics().list().await.unwrap_err();
            assert!(matches!(error, Error::UntrustedCertificate { .. }), "{error:?}");
        }
        let by_system = async { Client::new(mock.config())?.0.fabrics().list().await };
        assert_eq!(by_system.await.unwrap_err().setting(), Some(Setting::CaCert));
        assert!(mock.seen().is_empty() && misnamed.seen().is_empty());

        assert_eq!(trusting(&mock, &file).fabrics().list().await, Ok(vec![]));
        let insecure = client(Config { insecure_skip_verify: true, ..mock.config() });
        assert_eq!(insecure.fabrics().list().await, Ok(vec![]));
    }
}

#[tokio::test]
async fn a_listed_certificate_still_expires() {
    let (mock, file) = https(Certificate::SelfSignedExpired, "127.0.0.1").await;
    let error = trusting(&mock, &file).fabrics().list().await.unwrap_err();
    assert!(error.to_string().contains("expired"), "{error}");
}

#[tokio::test]
async fn https_to_a_plain_port_says_so() {
    let mock = Mock::replying([Reply::json(json!([]))]).await;
    let url = mock.url.replace("http:", "https:");
    let client = client(Config { url, insecure_skip_verify: true, ..mock.config() });
    let error = client.fabrics().list().await.unwrap_err();
    assert!(error.to_string().contains("does this port serve HTTPS"), "{error}");
}

#[tokio::test]
async fn oversized_replies_are_refused() {
    let announced = Reply::raw("HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n[");
    let streamed = Reply::raw(format!("HTTP/1.1 200 OK\r\n\r\n[{}]", " ".repeat(20_000)));
    let packed = Reply::with_headers(200, "Content-Encoding: gzip\r\n", GZIP);
    assert_eq!(Mock::replying([packed.clone()]).await.client().fabrics().list().await, Ok(vec![]));
    for reply in [announced, streamed, packed] {
        let mock = Mock::replying([reply]).await;
        let client = client(Config { max_reply_bytes: 4096, ..mock.config() });
        assert_eq!(client.fabrics().list().await, Err(Error::TooLarge { limit: 4096 }));
        assert_eq!(mock.seen().len(), 1);
    }
}

#[tokio::test]
async fn endless_nesting_is_refused() {
    let mock = Mock::replying([Reply::text(200, &"[".repeat(100_000))]).await;
    let error = mock.client().fabrics().list().await.unwrap_err();
    assert!(error.to_string().contains("nested"), "{error}");
}

#[tokio::test]
async fn the_cap_holds_and_urgent_requests_go_first() {
    let gate = closed_gate();
    let mock = Mock::replying([Reply::json(json!([])).behind(&gate)]).await;
    let client = client(Config { max_concurrent_requests: 2, ..mock.config() });
    let ordinary = try_join_all((0..8).map(|_| client.fabrics().list()));
    let urgent = client.urgent();
    let release = async {
        for answered in 0..9 {
            let expected = 9.min(answered + 2);
            mock.until_seen(expected).await;
            assert_eq!(mock.seen().len(), expected);
            gate.add_permits(1);
        }
        Ok(())
    };
    tokio::try_join!(biased; ordinary, urgent.subnets().list(), release).unwrap();
    assert_eq!(mock.lines().iter().position(|line| line == "GET subnets/"), Some(3));
}

#[tokio::test]
async fn bmc_calls_leave_a_slot_free() {
    let gate = closed_gate();
    let slow = Reply::json(json!({"state": "on"})).behind(&gate);
    let mock = Mock::start(move |seen| {
        if seen.line.contains("power") { slow.clone() } else { Reply::json(json!([])) }
    })
    .await;
    let client = client(Config { max_concurrent_requests: 4, ..mock.config() });
    let id = super::mock::abc123();
    let queries = try_join_all((0..6).map(|_| client.machines().query_power_state(&id)));
    let other = async {
        mock.until_seen(3).await;
        client.fabrics().list().await?;
        assert_eq!(mock.seen().len(), 4);
        gate.add_permits(6);
        Ok(())
    };
    assert_eq!(tokio::try_join!(queries, other).unwrap().0, [crate::PowerState::On; 6]);
}
