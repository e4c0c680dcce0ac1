//! Uploads an image in pieces. Only one piece is in memory at a time.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use aws_lc_rs::digest::{Context, SHA256};
use maas::{Announcement, Image};
use tokio::time::Instant;

use super::{Error, Images, Result};
use crate::guard::RECENT;
use crate::locked;

/// Under the 10 MiB that MAAS's proxy accepts.
const PIECE: u64 = 4 << 20;

/// How MAAS refuses the end of an upload that holds other bytes than the file.
const SPOILED: [&str; 2] = ["does not match given SHA256", "Too much data"];

/// A file whose hash has been checked. It stays open, so another under its name is not mixed in.
pub struct Content {
    path: String,
    file: Arc<File>,
    pub size: u64,
    opened: Instant,
}

fn unreadable(path: &str, reason: impl ToString) -> Error {
    Error::File { path: path.to_owned(), reason: reason.to_string() }
}

impl Images<'_> {
    /// Opens the file and checks its hash. MAAS would notice a wrong one only after the last piece.
    pub async fn open(self, path: &str, sha256: &str) -> Result<Content> {
        let file = File::open(path).map_err(|error| unreadable(path, error))?;
        let size = file.metadata().map_err(|error| unreadable(path, error))?.len();
        if size == 0 {
            return Err(unreadable(path, "it is empty"));
        }
        let content =
            Content { path: path.to_owned(), file: Arc::new(file), size, opened: Instant::now() };
        let mut hash = Context::new(&SHA256);
        for offset in (0..size).step_by(PIECE as usize) {
            hash.update(&self.piece(&content, offset).await?);
        }
        let found: String = hash.finish().as_ref().iter().map(|it| format!("{it:02x}")).collect();
        if found != sha256 {
            return Err(Error::OtherContent { path: content.path, found, wanted: sha256.into() });
        }
        Ok(content)
    }

    /// Makes `content` the newest version of the image, going on with an unfinished upload of it if
    /// `known` has one. `on_begun` gets the image as soon as it exists.
    pub async fn upload(
        self,
        upload: &Announcement,
        content: &Content,
        known: Option<Image>,
        on_begun: &(dyn Fn(&Image) + Sync),
    ) -> Result<Image> {
        let images = self.fleet.client.boot_resources();
        let image = match known {
            Some(image) if upload.version_in(&image).is_some() => image,
            Some(image) => images.announce(upload, Some(&image)).await?,
            None => self.announce_new(upload, content).await?,
        };
        on_begun(&image);
        match self.send(upload, content, &image).await {
            // A piece whose reply was lost has arrived twice. Only a new version can be completed.
            Err(error) if error.says(&SPOILED) => {
                self.send(upload, content, &images.announce(upload, Some(&image)).await?).await
            }
            sent => sent,
        }
    }

    /// Makes an image that the caller found missing before it opened `content`. MAAS refuses no name
    /// that is taken, but adds a version to that image.
    async fn announce_new(self, upload: &Announcement, content: &Content) -> Result<Image> {
        let (Announcement { name, architecture, .. }, images) =
            (upload, self.fleet.client.boot_resources());
        let key = [name.clone(), architecture.clone()];
        let turn = locked(&self.state().new_uploads).entry(key).or_default().clone();
        let mut was_had = self.fleet.turn(&turn).await?;
        let is_second = std::mem::replace(&mut *was_had, true);
        // Hashing a large file takes minutes.
        if (is_second || content.opened.elapsed() > RECENT)
            && images.find_uploaded(name, architecture).await?.is_some()
        {
            return Err(Error::Taken { name: name.clone() });
        }
        let image = images.announce(upload, None).await?;
        match image.has_other_than(&upload.sha256) {
            true => Err(Error::Taken { name: name.clone() }),
            false => Ok(image),
        }
    }

    async fn send(self, upload: &Announcement, content: &Content, image: &Image) -> Result<Image> {
        let (images, id) = (self.fleet.client.boot_resources(), image.resource.id);
        let displaced = || Error::Displaced { name: upload.name.clone() };
        let version = upload.version_in(image).ok_or_else(displaced)?;
        for offset in (images.received(version).await?..content.size).step_by(PIECE as usize) {
            images.append(id, version, offset, self.piece(content, offset).await?).await?;
        }
        let began = Instant::now();
        loop {
            let now = images.find(id).await?.ok_or_else(displaced)?;
            let is_complete = now.version(&version.version).filter(|it| it.file().is_some());
            if is_complete.ok_or_else(displaced)?.complete {
                self.wait_for_racks(&[&now.resource]).await?;
                return Ok(now);
            }
            self.pause(began, "every region controller to copy the image").await?;
        }
    }

    async fn piece(self, content: &Content, offset: u64) -> Result<Vec<u8>> {
        let (file, length) = (content.file.clone(), PIECE.min(content.size - offset));
        let read = tokio::task::spawn_blocking(move || -> io::Result<Vec<u8>> {
            let (mut file, mut piece) = (&*file, vec![0; length as usize]);
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut piece)?;
            Ok(piece)
        });
        let read = self.fleet.wait(|| content.path.clone(), read).await?;
        read.unwrap_or_else(|error| Err(error.into())).map_err(|it| unreadable(&content.path, it))
    }
}
