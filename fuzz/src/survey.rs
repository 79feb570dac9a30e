//! With `CHIARO_FINDINGS=FOLDER`, a panic does not stop the fuzzer: the folder gets the smallest input for each.

use std::panic::{PanicHookInfo, catch_unwind, set_hook};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

/// The name and the report of the last panic.
static LAST: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = std::env::var_os("CHIARO_FINDINGS")?;
    std::fs::create_dir_all(&folder).expect("a folder for findings");
    set_hook(Box::new(|panic| *LAST.lock().expect("one thread") = (name(panic), panic.to_string())));
    Some(folder.into())
});

pub fn run(target: fn(&[u8]), data: &[u8]) {
    let Some(folder) = &*FOLDER else { return target(data) };
    // A stack overflow ends the process, and then only this tells which input it was.
    std::fs::write(folder.join("latest"), data).expect("a writable folder");
    if catch_unwind(|| target(data)).is_ok() {
        return;
    }
    let (name, report) = &*LAST.lock().expect("one thread");
    let input = folder.join(name);
    if !input.metadata().is_ok_and(|known| known.len() <= data.len() as u64) {
        std::fs::write(input.with_extension("txt"), report).expect("a writable folder");
        std::fs::write(input, data).expect("a writable folder");
    }
}

/// A panic is known by its place, and an internal compiler error by its words.
fn name(panic: &PanicHookInfo) -> String {
    let error = panic.payload_as_str().and_then(|text| text.split_once("internal compiler error")?.1.lines().next());
    let text = match (error, panic.location()) {
        (Some(error), _) => {
            error.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).collect::<Vec<_>>().join(" ")
        }
        (None, Some(place)) => {
            format!("{} {}", place.file().rsplit("crates/").next().unwrap_or_default(), place.line())
        }
        (None, None) => "unknown".into(),
    };
    text.trim().chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
}
