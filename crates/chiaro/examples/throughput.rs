//! Measures a shader's compiles in this process: with debug information, on two threads, and by the thousand.
//!
//! `cargo run --release --example throughput -- -T ps_6_0 a.hlsl`, with any of DXC's flags. Memory is read from
//! Linux's `/proc`.

use std::error::Error;
use std::time::{Duration, Instant};

use chiaro::command::Command;
use chiaro::disk::Disk;

/// The allocator of the command and of libdxcompiler.
#[global_allocator]
static ALLOCATOR: chiaro_heap::Recycler = chiaro_heap::Recycler;

const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_millis(500);

/// A function that does all that `dxc` would with these arguments, but for writing files.
fn compiler(arguments: &[String], more: &[&str]) -> Result<impl Fn() + Sync + use<>, String> {
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).chain(more.iter().copied()).collect();
    let command = Command::parse(&arguments, &Disk)?;
    let source = command.source(&Disk)?;
    let compile = move || {
        let mut compiled = chiaro::compile(&source, &[command.request()], &command.options, &Disk);
        command.split(compiled.outputs.pop().ok_or_else(|| compiled.messages())?)
    };
    compile()?;
    Ok(move || drop(std::hint::black_box(compile())))
}

/// Compiles each second, in the best of several rounds.
fn rate(threads: usize, compile: &(impl Fn() + Sync)) -> f64 {
    let round = |_| {
        let start = Instant::now();
        let work = || std::iter::repeat_with(compile).take_while(|()| start.elapsed() < ROUND).count() + 1;
        let count: usize = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            threads.into_iter().map(|thread| thread.join().unwrap_or(0)).sum()
        });
        count as f64 / start.elapsed().as_secs_f64()
    };
    (0..ROUNDS).map(round).fold(0.0, f64::max)
}

fn resident_kibibytes() -> Option<u64> {
    std::fs::read_to_string("/proc/self/status").ok()?.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let plain = compiler(&arguments, &[])?;
    let (one, two) = (rate(1, &plain), rate(2, &plain));
    println!("One thread: {one:.0} compiles a second\nTwo threads: {two:.0}, which is {:.2} times as many", two / one);

    let is_spirv = arguments.iter().any(|argument| argument == "-spirv");
    let flag = if is_spirv { "-fspv-debug=vulkan-with-source" } else { "-Zi" };
    println!("With {flag}: {:.2} times as long", one / rate(1, &compiler(&arguments, &[flag])?));

    let [before, after] = [100, 10_000].map(|count| {
        (0..count).for_each(|_| plain());
        resident_kibibytes().ok_or("the process's memory cannot be read")
    });
    println!("10,000 more compiles: from {} KiB to {} KiB", before?, after?);
    Ok(())
}
