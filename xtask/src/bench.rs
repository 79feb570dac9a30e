//! Times `chiaro build` on the example project. Memory is read from Linux's `/proc`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A machine's speed drifts, so cold builds and DXC take this many turns, and each is given its mean.
const TURNS: usize = 5;

/// How many permutations DXC is timed on in each turn.
const SAMPLE: usize = 120;

pub fn build(chiaro: &Path, dxc: &[&str]) -> Result<()> {
    let (chiaro, scratch) = (chiaro.canonicalize()?, tempfile::tempdir()?);
    let project = scratch.path();
    copy_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/uber"), project)?;
    let run = |options: &str| {
        let mut command = Command::new(&chiaro);
        command.args(["build", "--json", "--cache-dir", "cache"]).args(options.split_whitespace()).current_dir(project);
        measure(command)
    };

    let (mut cold, mut dxc_turns) = (Vec::new(), Vec::new());
    for turn in 0..TURNS {
        // Moved, because deleting them would keep the file system busy during the next build.
        for folder in ["out", "cache"].into_iter().filter(|_| turn > 0) {
            fs::rename(project.join(folder), project.join(format!("{folder}{turn}")))?;
        }
        cold.push(run("")?);
        dxc_turns.push(seconds_in_a_loop(dxc, project, turn)?);
    }
    let whole = cold[0].report["permutations"].as_f64().unwrap_or_default();
    let ratios = cold.iter().zip(&dxc_turns).map(|(cold, dxc)| format!("{:.0}", dxc * whole / cold.seconds));
    println!("Times faster than DXC when cold, turn by turn: {}", Vec::from_iter(ratios).join(", "));
    let dxc_seconds = dxc_turns.iter().sum::<f64>() / TURNS as f64;
    let seconds = cold.iter().map(|cold| cold.seconds).sum::<f64>() / TURNS as f64;

    let mut rows = vec![("Cold", Measured { seconds, ..cold.remove(0) }), ("Nothing changed", run("")?)];
    fs::write(project.join("scene.hlsli"), fs::read_to_string(project.join("scene.hlsli"))?.replace("0.01", "0.02"))?;
    rows.push(("One header edited", run("")?));
    rows.push(("New output folder, warm cache", run("-o warm")?));
    rows.push(("No de-duplication, no cache", run("-o plain --no-dedup --no-cache")?));
    rows.push(("The same on one thread", run("-o single --no-dedup --no-cache -j 1")?));
    rows.push(("A tenth of the permutations", run("-o tenth --no-cache --shard 1/10")?));
    let manifest = fs::read_to_string(project.join("shaders.toml"))?;
    fs::write(
        project.join("large.toml"),
        manifest.replacen("LIGHTS =", "UNUSED = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\nLIGHTS =", 1),
    )?;
    rows.push(("Ten times the permutations", run("large.toml -o large --no-cache")?));

    println!(
        "DXC in a loop on every core: {:.0} s for {whole}, estimated from {}\n",
        dxc_seconds * whole,
        TURNS * SAMPLE
    );
    println!(
        "| Build | Permutations | Compiled | Seconds | Times faster than DXC | Peak MiB |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, Measured { seconds, kibibytes, report }) in rows {
        let (permutations, compiled) = (&report["permutations"], &report["compiled"]);
        let ratio = dxc_seconds * permutations.as_f64().unwrap_or_default() / seconds;
        println!("| {name} | {permutations} | {compiled} | {seconds:.2} | {ratio:.0} | {} |", kibibytes >> 10);
    }
    Ok(())
}

fn copy_sources(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for file in fs::read_dir(from)? {
        match file? {
            file if file.file_name() == "out" => {}
            file if file.path().is_dir() => copy_sources(&file.path(), &to.join(file.file_name()))?,
            file => drop(fs::copy(file.path(), to.join(file.file_name()))?),
        }
    }
    Ok(())
}

struct Measured {
    seconds: f64,
    kibibytes: u64,
    report: Value,
}

fn measure(mut command: Command) -> Result<Measured> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let status_file = format!("/proc/{}/status", child.id());
    let peak =
        || fs::read_to_string(&status_file).ok()?.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok();
    let mut kibibytes = 0;
    while child.try_wait()?.is_none() {
        kibibytes = peak().unwrap_or(kibibytes);
        std::thread::sleep(Duration::from_millis(3));
    }
    let (seconds, output) = (start.elapsed().as_secs_f64(), child.wait_with_output()?);
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(Measured { seconds, kibibytes, report: serde_json::from_slice(&output.stdout)? })
}

/// The time that DXC takes for each permutation, when every core is running it.
fn seconds_in_a_loop(dxc: &[&str], project: &Path, turn: usize) -> Result<f64> {
    let index: Vec<Value> = serde_json::from_slice(&fs::read(project.join("out/index.json"))?)?;
    // A stride with no factor in common with the axes' lengths reaches all their values evenly.
    let sample: Vec<&Value> = (0..SAMPLE).map(|number| &index[(turn * SAMPLE + number) * 7919 % index.len()]).collect();
    let compile = |row: &&Value| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let defines =
            row["defines"].as_object().into_iter().flatten().map(|(name, value)| format!("-D{name}={}", text(value)));
        let mut command = Command::new(dxc[0]);
        command.args(&dxc[1..]).args(["-HV", "2021", "-T", &text(&row["profile"]), "-Fo", "dxc.out"]).args(defines);
        command.arg(text(&row["file"])).current_dir(project).output().is_ok_and(|output| output.status.success())
    };
    let (cores, start) = (std::thread::available_parallelism()?.get(), Instant::now());
    let succeeded = std::thread::scope(|scope| {
        let threads: Vec<_> =
            sample.chunks(SAMPLE.div_ceil(cores)).map(|part| scope.spawn(|| part.iter().all(compile))).collect();
        threads.into_iter().all(|thread| thread.join().unwrap_or(false))
    });
    if succeeded { Ok(start.elapsed().as_secs_f64() / SAMPLE as f64) } else { Err("DXC failed".into()) }
}
