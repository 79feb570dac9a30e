//! HTTP, for one user on this machine.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::panic::{AssertUnwindSafe, catch_unwind};

use chiaro::command::Command;
use serde_json::json;
use tiny_http::{Header, Method, Request, Response, Server};

use crate::view;

const MOST_REQUEST_BYTES: u64 = 64 << 20;

const FILES: [(&str, &str, &str); 3] = [
    ("", "text/html", include_str!("../page/index.html")),
    ("studio.css", "text/css", include_str!("../page/studio.css")),
    ("studio.js", "text/javascript", include_str!("../page/studio.js")),
];

const HEADERS: [(&str, &str); 4] = [
    ("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
];

pub struct Studio {
    server: Server,
    address: SocketAddr,
    /// Starts every path, so that other users of this machine cannot read the source.
    secret: String,
    command: Command,
    /// The files that the last compiles read.
    watched: Vec<String>,
}

type Reply = (u16, &'static str, String);

impl Studio {
    /// Listens on loopback. Port 0 is any that is free. `command` names the input and has the options.
    pub fn bind(command: Command, port: u16) -> Result<Studio, String> {
        let fault = |error: &dyn std::fmt::Display| format!("cannot listen on port {port}: {error}");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| fault(&error))?;
        let address = listener.local_addr().map_err(|error| fault(&error))?;
        let server = Server::from_listener(listener, None).map_err(|error| fault(&error))?;
        // The system seeds these keys.
        let keys = RandomState::new();
        let secret = format!("/{:016x}{:016x}/", keys.hash_one(0), keys.hash_one(1));
        Ok(Studio { server, address, secret, watched: Vec::from_iter(command.input.clone()), command })
    }

    pub fn url(&self) -> String {
        format!("http://{}{}", self.address, self.secret)
    }

    /// Answers requests until the listener fails.
    pub fn serve(mut self) -> std::io::Error {
        loop {
            let mut request = match self.server.recv() {
                Ok(request) => request,
                Err(error) => return error,
            };
            let (status, kind, body) = self.answer(&mut request);
            let mut response = Response::from_string(body).with_status_code(status).with_chunked_threshold(usize::MAX);
            for (name, value) in HEADERS.into_iter().chain([("Content-Type", &*format!("{kind}; charset=utf-8"))]) {
                Header::from_bytes(name, value).into_iter().for_each(|header| response.add_header(header));
            }
            // A page that has been closed needs no answer.
            let _ = request.respond(response);
        }
    }

    fn answer(&mut self, request: &mut Request) -> Reply {
        let refuse = |status, why: &str| (status, "text/plain", why.to_owned());
        let header =
            |name| request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str());
        let is_ours =
            |host: &str| host == self.address.to_string() || host == format!("localhost:{}", self.address.port());
        let is_local = header("Host").is_some_and(is_ours)
            && header("Origin").is_none_or(|origin| origin.strip_prefix("http://").is_some_and(is_ours));
        let Some(path) = request.url().strip_prefix(&self.secret).filter(|_| is_local) else {
            return refuse(403, "Open the address that `chiaro studio` printed.");
        };
        match (request.method(), path) {
            (Method::Get, "stamp") => (200, "application/json", json!(self.stamp()).to_string()),
            (Method::Get, _) => FILES
                .iter()
                .find(|file| file.0 == path)
                .map_or(refuse(404, "No such page."), |file| (200, file.1, file.2.to_owned())),
            (Method::Post, "view") => {
                match serde_json::from_reader(std::io::BufReader::new(request.as_reader().take(MOST_REQUEST_BYTES))) {
                    Ok(wanted) => self.view(&wanted),
                    Err(fault) => refuse(400, &fault.to_string()),
                }
            }
            _ => refuse(405, "No such method."),
        }
    }

    fn view(&mut self, wanted: &serde_json::Value) -> Reply {
        // Taken first, so that a save during the compile is noticed.
        let stamp = self.stamp();
        match catch_unwind(AssertUnwindSafe(|| view::compile(&self.command, wanted))) {
            Ok(Ok((mut view, included))) => {
                self.watched.extend(included);
                self.watched.sort();
                self.watched.dedup();
                view["stamp"] = json!(stamp);
                (200, "application/json", view.to_string())
            }
            Ok(Err(fault)) => (400, "text/plain", fault),
            Err(_) => (500, "text/plain", "internal compiler error".to_owned()),
        }
    }

    /// Changes when a watched file does.
    fn stamp(&self) -> String {
        let facts =
            self.watched.iter().map(|path| std::fs::metadata(path).ok().map(|file| (file.modified().ok(), file.len())));
        format!("{:?}", facts.collect::<Vec<_>>())
    }
}
