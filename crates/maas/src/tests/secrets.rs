//! No secret reaches an error, a log or `Debug`.

use std::fmt::{Debug, Write};
use std::sync::Mutex;

use crate::{DeployParams, Error, MachineParams, PowerParameters};
use proptest::prelude::*;
use serde_json::json;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::mock::{Mock, Reply};

static LOG: Mutex<String> = Mutex::new(String::new());

struct Recorder;

impl<S: tracing::Subscriber> Layer<S> for Recorder {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        event.record(&mut |_: &tracing::field::Field, value: &dyn Debug| {
            writeln!(LOG.lock().unwrap(), "{value:?}").unwrap();
        });
    }
}

fn with_power(key: &str, value: &str) -> MachineParams {
    MachineParams {
        power_parameters: Some([(key, value)].into_iter().collect()),
        ..Default::default()
    }
}

#[tokio::test]
async fn nothing_that_maas_echoes_is_shown_or_logged() {
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Recorder)).unwrap();
    let power = with_power("power_address", "qemu+ssh://root:canarypass@192.0.2.1/system");
    let deploy = DeployParams { user_data: Some("canarydata".into()), ..Default::default() };
    let mut shown = format!("{power:?} {deploy:?}");
    for status in [400, 401, 404, 409, 200] {
        let mock = Mock::start(move |seen| {
            let secret = if seen.line.starts_with("PUT") { "canarypass" } else { "" };
            let echo = format!("{} {} {secret}", seen.authorization, seen.fields());
            Reply::text(status, &json!(echo).to_string())
        })
        .await;
        let writer = mock.writer();
        let errors = tokio::join!(writer.update(&power), writer.deploy(&deploy));
        write!(shown, "{writer:?} {:?} {:?}", errors.0.unwrap_err(), errors.1.unwrap_err())
            .unwrap();
    }
    shown.push_str(&LOG.lock().unwrap());
    assert!(shown.contains("MAAS PUT machines/abc123/") && shown.contains("(redacted)"));
    // The second is the user data in base64.
    assert!(!shown.contains("canary") && !shown.contains("Y2FuYXJ5"), "{shown}");
}

#[tokio::test]
async fn a_401_keeps_none_of_its_text() {
    for (body, error) in [
        (
            "Authorization Error: 'Invalid signature. Expected signature base string: &real'",
            Error::BadKey,
        ),
        (
            "Expired timestamp: given 1000 and now 1400, has a greater",
            Error::ClockSkew { seconds: Some(400) },
        ),
        ("Expired timestamp: real", Error::ClockSkew { seconds: None }),
    ] {
        let mock = Mock::replying([Reply::text(401, body)]).await;
        assert_eq!(mock.client().capabilities().username().await, Err(error));
        assert_eq!(mock.seen().len(), 1);
    }
}

#[tokio::test]
async fn a_short_password_leaves_the_reason_readable() {
    let body = json!({"power_parameters": ["Password 'a' is not a_valid choice. Bad value."]});
    let mock = Mock::replying([Reply::text(400, &body.to_string())]).await;
    let error = mock.writer().update(&with_power("power_pass", "a")).await.unwrap_err();
    assert_eq!(error.fields(), ["power_parameters"]);
    let message = &error.problems()[0].message;
    assert!(message.starts_with("Password '(redacted)' is") && message.ends_with("Bad value."));
}

#[test]
fn settings_can_be_shown_without_secrets() {
    let secret = ["power_pass", "k_g", "key", "password", "os_password", "power_token_secret"];
    let open = [("power_user", "root"), ("power_address", "qemu+ssh://u:p@ss@host:22/system")];
    let all: PowerParameters = secret.map(|key| (key, "x")).into_iter().chain(open).collect();
    let shown = [("power_user", "root"), ("power_address", "qemu+ssh://u@host:22/system")];
    assert_eq!(all.without_secrets(), shown.into_iter().collect());
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn any_password_arrives_unchanged_and_is_masked(
        noise in "[ -~\n\té☃]{0,12}",
        as_python in any::<bool>(),
    ) {
        let password = format!("canary{noise}canary");
        let quoted = match as_python {
            true => password.replace('\\', r"\\").replace('\n', r"\n").replace('\t', r"\t").replace('\'', r"\'"),
            false => password.clone(),
        };
        let body = json!({"power_parameters": [format!("'{quoted}' is not valid.")]}).to_string();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mock = runtime.block_on(Mock::replying([Reply::text(400, &body)]));
        let params = with_power("power_pass", &password);
        let error = runtime.block_on(mock.writer().update(&params)).unwrap_err();
        prop_assert_eq!(&mock.seen()[0].form, &[("power_parameters_power_pass".into(), password)]);
        prop_assert_eq!(&error.problems()[0].message, "'(redacted)' is not valid.");
    }
}
