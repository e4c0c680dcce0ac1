//! A TCP relay that records the forms of a provider's writes, which the sandbox's own log leaves
//! out.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::Sender;
use std::thread;

use super::{MULTIPART, POWER_QUERY};

/// Relays to the sandbox at `url`, sends a line for each write, and gives the URL to use.
pub(super) fn start(url: &str, writes: Sender<String>) -> String {
    let sandbox = url.trim_start_matches("http://").trim_end_matches("/MAAS").to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").expect("listen on loopback");
    let address = listener.local_addr().expect("the relay's address");
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (server, writes) = (TcpStream::connect(&sandbox), writes.clone());
            thread::spawn(move || relay(&client, &server?, &writes));
        }
    });
    format!("http://{address}/MAAS")
}

fn relay(client: &TcpStream, server: &TcpStream, writes: &Sender<String>) -> io::Result<()> {
    thread::scope(|scope| {
        scope.spawn(|| {
            io::copy(&mut { server }, &mut { client }).and(client.shutdown(Shutdown::Both))
        });
        let mut requests = BufReader::new(client);
        while let Ok((head, body)) = next_request(&mut requests) {
            if let [method, target, ..] = head.split(' ').collect::<Vec<_>>()[..]
                && (method != "GET" || target.contains(POWER_QUERY))
            {
                let path = target.trim_start_matches("/MAAS/api/2.0/");
                let form = on_one_line(&head, &body);
                writes.send(format!("{method} {path} {form}").trim_end().to_owned()).ok();
            }
            { server }.write_all((head + &body).as_bytes())?;
        }
        server.shutdown(Shutdown::Both)
    })
}

/// A multipart body becomes a form of one field, which is named after its content type.
fn on_one_line(head: &str, body: &str) -> String {
    match head.lines().find_map(|line| Some(&line[line.find(MULTIPART)?..])) {
        Some(kind) => {
            form_urlencoded::Serializer::new(String::new()).append_pair(kind, body).finish()
        }
        None => body.to_owned(),
    }
}

fn next_request(stream: &mut impl BufRead) -> io::Result<(String, String)> {
    let (mut head, mut body) = (String::new(), String::new());
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = |line: &str| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
    stream.take(head.lines().find_map(length).unwrap_or(0)).read_to_string(&mut body)?;
    Ok((head, body))
}
