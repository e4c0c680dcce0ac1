//! `users/`. A user has no id, and cannot be changed.

use super::prelude::*;

/// A user, as other replies mention one.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct User {
    pub username: String,
    pub is_superuser: bool,
}

/// A user, as `users/` describes one.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Account {
    pub username: String,
    #[serde(deserialize_with = "nullable")]
    pub email: String,
    pub is_superuser: bool,
}

/// It has no `Debug`, because of the password.
pub struct NewAccount<'a> {
    pub username: &'a str,
    pub email: &'a str,
    pub is_superuser: bool,
    pub password: &'a str,
}

fn users() -> Path {
    Path::new("users")
}

impl Listable for Account {
    fn id_text(&self) -> String {
        self.username.clone()
    }

    fn changed_by() -> Vec<&'static str> {
        vec!["users"]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.read_list(users().get()).await
    }
}

impl Endpoint<'_, Account> {
    /// `None` only when MAAS says that no such user exists.
    pub async fn find(self, name: &str) -> Result<Option<Account>> {
        self.client.read_optional(users().join(name).get()).await
    }

    /// Look first whether the name or the email is taken. MAAS answers that as if it were busy, and
    /// only after a long wait.
    pub async fn create(self, new: &NewAccount<'_>) -> Result<Account> {
        let (name, password) = (new.username, new.password);
        let form = Form::new()
            .put("username", name)
            .put("email", new.email)
            .put("is_superuser", u8::from(new.is_superuser))
            .put("password", password)
            .hide(password);
        let write =
            Write::creating(format!("user {name}"), users().post(form), Resend::AfterWatching);
        self.client.make(write, |client| async move { client.accounts().find(name).await }).await
    }

    /// Deletes the user's keys, tokens and files too. Machines, devices, addresses and ranges pass
    /// to `heir`, and without one MAAS refuses if there are any. So it does if `heir` is gone.
    pub async fn delete(self, name: &str, heir: Option<&str>) -> Result<()> {
        let is_there =
            |client: Client| async move { Ok(client.accounts().find(name).await?.is_some()) };
        if let Some(heir) = heir {
            let query = Form::new().put("transfer_resources_to", heir);
            self.client.delete_reusable(users().join(name).delete().query(query), is_there).await?;
            // A missing heir gets the same 404 as an object that is deleted already.
            if !is_there(self.client.clone()).await? {
                return Ok(());
            }
        }
        self.client.delete_reusable(users().join(name).delete(), is_there).await
    }
}
