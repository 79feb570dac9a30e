//! The server, and the page in a real browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use chiaro::command::Command;
use chiaro_studio::Studio;
use serde_json::{Value, json};

const SHADER: &str = "// <img src=x onerror=\"document.title='injected'\">
RWStructuredBuffer<float> data;
float wave(float x) { return sin(x); }
[numthreads(1, 1, 1)] void main() {
    data[0] = wave(data[1]) + 12345;
}
";

/// Starts a studio, and gives its address.
fn start(input: &Path, flags: &str) -> String {
    let arguments: Vec<_> = flags.split(' ').chain(input.to_str()).collect();
    let studio = Studio::bind(Command::parse(&arguments, &|_: &str| None).unwrap(), 0).unwrap();
    let url = studio.url();
    std::thread::spawn(|| studio.serve());
    url
}

fn start_on_shader() -> (tempfile::NamedTempFile, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, SHADER).unwrap();
    let url = start(file.path(), "-T cs_6_0");
    (file, url)
}

/// The status and the body. `headers` are whole lines.
fn http(method: &str, url: &str, headers: &str, body: &str) -> (u32, String) {
    let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let mut stream = TcpStream::connect(host).unwrap();
    let host = if headers.contains("Host:") { String::new() } else { format!("Host: {host}\r\n") };
    stream
        .write_all(
            format!("{method} /{path} HTTP/1.1\r\n{host}{headers}Content-Length: {}\r\n\r\n{body}", body.len())
                .as_bytes(),
        )
        .unwrap();
    let mut reply = BufReader::new(stream);
    let head: Vec<_> =
        reply.by_ref().lines().map(|line| line.unwrap().to_lowercase()).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length:")).unwrap().trim().parse().unwrap();
    (head[0][9..12].parse().unwrap(), std::io::read_to_string(reply.take(length)).unwrap())
}

#[test]
fn only_its_own_page_is_answered() {
    let (_file, url) = start_on_shader();
    let root = &url[..url.len() - 33];
    assert!(url.starts_with("http://127.0.0.1:"));
    assert_eq!(http("GET", &url, &format!("Origin: {}\r\n", root.trim_end_matches('/')), "").0, 200);
    assert_eq!(http("GET", root, "", "").0, 403);
    assert_eq!(http("GET", &url, "Host: other.example\r\n", "").0, 403);
    assert_eq!(http("POST", &format!("{url}view"), "Origin: http://other.example\r\n", "{}").0, 403);
    assert_eq!(http("GET", &format!("{url}../Cargo.toml"), "", "").0, 404);
    assert_eq!(http("POST", &format!("{url}view"), "", "{").0, 400);
}

#[test]
fn lines_are_linked_and_faults_are_messages() {
    let (_file, url) = start_on_shader();
    let view = |wanted: Value| {
        serde_json::from_str::<Value>(&http("POST", &format!("{url}view"), "", &wanted.to_string()).1).unwrap()
    };
    let place = |lines: &Value, text| {
        lines.as_array().unwrap().iter().find(|line| line[0].as_str().unwrap().contains(text)).unwrap()[2].clone()
    };
    let whole = view(json!({}));
    assert_eq!([place(&whole["ir"], "sin"), place(&whole["output"], "Sin(")], ["0:2", "0:2"]);
    assert_eq!(place(&view(json!({ "target": "spirv" }))["output"], " Sin "), "0:2");
    assert_eq!(whole["steps"].as_array().unwrap().len(), chiaro::Passes::all().count() + 1);
    assert_eq!(view(json!({ "passes": [] }))["output"].as_array().map(Vec::is_empty), Some(false));
    assert!(view(json!({ "passes": ["bogus"] }))["messages"].as_str().unwrap().contains("unknown pass"));
    assert!(view(json!({ "ir": "bogus" }))["messages"].as_str().unwrap().starts_with("edited IR:1:1: error"));
}

/// Chromium, driven through WebDriver.
struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    fn open(url: &str) -> Browser {
        let mut driver =
            std::process::Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()))
            .unwrap();
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--window-size=1600,1000",
        ];
        let is_root = std::process::Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        flags.extend(is_root.then_some("--no-sandbox"));
        let mut browser = Browser { driver, session: format!("http://127.0.0.1:{port}/session") };
        let session = browser.send(
            "POST",
            "",
            json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": flags } } } }),
        );
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.send("POST", "/url", json!({ "url": url }));
        browser
    }

    fn send(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = http(
            method,
            &format!("{}{path}", self.session),
            "",
            &if body.is_null() { String::new() } else { body.to_string() },
        );
        assert_eq!(status, 200, "{path} {body}: {reply}");
        serde_json::from_str::<Value>(&reply).unwrap()["value"].take()
    }

    /// In the script, `text(selector)` is the text of all that it matches.
    fn run(&self, script: &str) -> Value {
        let script = format!(
            "const text = (selector) => [...document.querySelectorAll(selector)].map((found) => found.textContent).join(); {script}"
        );
        self.send("POST", "/execute/sync", json!({ "script": script, "args": [] }))
    }

    #[track_caller]
    fn sees(&self, condition: &str) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while self.run(&format!("return {condition}")) != true {
            assert!(
                Instant::now() < deadline,
                "never saw {condition}; messages: {}",
                self.run("return text('#messages')")
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// The page may replace an element between finding it and clicking it, so one script does both.
    fn click(&self, xpath: &str) {
        self.run(&format!("document.evaluate({xpath:?}, document).iterateNext().click()"));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        http("DELETE", &self.session, "", "");
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_works() {
    let (file, url) = start_on_shader();
    let browser = Browser::open(&url);
    browser.sees("text('#source').includes('<img src=x') && !document.querySelector('img') && text('#output').includes('define void @main')");

    browser.click("//*[@id='source']/div[3]");
    browser.sees("text('#ir .linked').includes('sin') && text('#output .linked').includes('Sin(')");

    browser.click("//*[@aria-label='Show front end']");
    browser.sees("text('#ir-title') == 'IR after front end' && text('#ir').includes('call')");
    browser.click("//*[@id='next']");
    browser.sees("text('#ir-title') == 'IR after inline' && text('#ir [data-mark=\"-\"]').includes('call')");

    browser.click("//*[@aria-label='Move inline later']");
    browser.sees("text('#steps li:nth-child(3) .name') == 'inline'");
    browser.click("//*[@aria-label='Run inline']");
    browser.sees("text('#steps .off .name') == 'inline' && text('#steps .name').includes('+ inline')");
    browser.click("//*[@id='reset']");
    browser.sees("text('#steps .off') == '' && !text('#steps').includes('+')");

    browser.click("//*[@id='edit']");
    browser.run("const editor = document.getElementById('editor'); editor.value = editor.value.replace('sin', 'cos')");
    browser.click("//*[@id='resume']");
    browser.sees("text('#output').includes('Cos(') && text('#file') == 'edited IR'");
    browser.click("//*[@id='reset']");
    browser.sees("text('#output').includes('Sin(')");

    browser.run("const target = document.getElementById('target'); target.value = 'spirv'; target.dispatchEvent(new Event('change'))");
    browser.sees("text('#output').includes('OpEntryPoint')");
    std::fs::write(&file, SHADER.replace("12345", "oops")).unwrap();
    browser.sees("text('#messages').includes('oops') && text('#output-title') == 'No output'");
    std::fs::write(&file, SHADER.replace("12345", "777")).unwrap();
    browser.sees("text('#messages') == '' && text('#output').includes('777')");
}
