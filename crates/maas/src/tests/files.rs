//! Stored files.

use maas_harness::{Setup, json};

use super::mock::{Mock, Reply};
use crate::{Client, Config};

#[test]
fn a_file_keeps_its_bytes_though_the_reply_to_each_write_is_lost() {
    for version in ["3.4", "3.7"] {
        let maas = Setup::new().version(version).start_sandbox();
        let (client, _) = Client::new(Config::new(&maas.api.url, &*maas.api.key)).unwrap();
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let (files, name) = (client.files(), "runs/a b?%é.json");
        let lose_reply =
            || maas.sandbox().inject(json!({"fault": "drop", "when": "after", "writes": true}));

        assert_eq!(runtime.block_on(files.find(name)), Ok(None));
        runtime.block_on(files.put("other", b"x".into())).unwrap();
        for content in [Vec::from_iter(0..=255), Vec::new(), b"OK".into()] {
            lose_reply();
            runtime.block_on(files.put(name, content.clone())).unwrap();
            assert_eq!(runtime.block_on(files.find(name)), Ok(Some(content)));
        }
        assert_eq!(runtime.block_on(files.list("runs/")).unwrap(), [name]);
        lose_reply();
        runtime.block_on(files.delete(name)).unwrap();
        assert_eq!(runtime.block_on(files.list("")).unwrap(), ["other"]);
    }
}

#[tokio::test]
async fn another_servers_404_is_not_a_missing_file() {
    let mock = Mock::replying([Reply::text(404, "Not Found")]).await;
    assert!(mock.client().files().find("a").await.is_err());
}
