use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::{Folder, KERNEL};

/// `a.hlsl` has 5 permutations for each of 2 targets, with 3 different token streams. `b.hlsl` has 1.
const MANIFEST: &str = r#"
profiles = "cs_6_0"
include = ["first", "second"]

[[shader]]
files = "src/a*.hlsl"
targets = ["dxil", "spirv"]
axes = { N = [1, 2, 3], UNUSED = [false, true] }
exclude = [{ N = 3, UNUSED = true }]

[[shader]]
files = "src/b.hlsl"
defines = { VALUE = "8 + 1" }
"#;

fn project() -> Folder {
    let a = format!("#include <value.h>\n{KERNEL}");
    Folder::with(&[
        ("shaders.toml", MANIFEST),
        ("src/a.hlsl", &a),
        ("src/b.hlsl", KERNEL),
        ("second/value.h", "#define VALUE N\n"),
    ])
}

impl Folder {
    /// How many permutations were compiled, duplicates, from the cache and up to date.
    #[track_caller]
    fn build(&self, options: &str) -> [u64; 4] {
        let report: Value = serde_json::from_str(&self.ok(&format!("build --json {options}"))).unwrap();
        ["compiled", "duplicates", "cache_hits", "up_to_date"].map(|count| report[count].as_u64().unwrap())
    }

    fn index(&self, name: &str) -> Vec<Value> {
        serde_json::from_slice(&self.read(&format!("out/{name}"))).unwrap()
    }

    #[track_caller]
    fn equals_single_compiles(&self, index: &[Value]) {
        assert_eq!(index.len(), 11);
        for row in index {
            let defines = row["defines"]
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, value)| format!("-D{name}={} ", value.as_str().unwrap()));
            let file = row["file"].as_str().unwrap();
            let flags = if file == "src/b.hlsl" {
                "-DVALUE=9"
            } else if row["target"] == "spirv" {
                "-spirv"
            } else {
                ""
            };
            let single =
                self.dxc(&format!("-T cs_6_0 -I first -I second {flags} {} {file}", defines.collect::<String>()));
            assert!(self.read(&format!("out/{}", row["output"].as_str().unwrap())) == single, "{row}");
        }
    }

    fn clean(&self) {
        std::fs::remove_dir_all(self.path("out")).unwrap();
    }
}

#[test]
fn outputs_equal_single_compiles_at_any_thread_count() {
    let folder = project();
    assert_eq!(folder.build("-j 1 --no-cache"), [7, 4, 0, 0]);
    let index = folder.index("index.json");
    folder.equals_single_compiles(&index);
    assert_eq!((folder.list("out/objects").len(), folder.path("cache").exists()), (7, false));
    folder.clean();
    assert_eq!(folder.build("-j 5 --no-dedup --no-cache"), [11, 0, 0, 0]);
    assert_eq!(folder.index("index.json"), index);
}

#[test]
fn only_what_changed_is_built() {
    let folder = project();
    folder.build("--depfile out.d");
    assert_eq!(
        folder.text("out.d"),
        "out/index.json: shaders.toml \\\n  second/value.h \\\n  src/a.hlsl \\\n  src/b.hlsl\n"
    );
    assert_eq!(folder.build(""), [0, 0, 0, 11]);
    folder.write("second/value.h", "// The same tokens\n#define VALUE N\n");
    assert_eq!(folder.build(""), [0, 4, 6, 1]);
    // A new file hides the old one.
    folder.write("first/value.h", "#define VALUE N + 20\n");
    assert_eq!(folder.build(""), [6, 4, 0, 1]);
    assert_eq!(folder.list("out/objects").len(), 7);
    let lost = folder.index("index.json")[10]["output"].as_str().unwrap().to_owned();
    folder.write(&format!("out/{lost}"), "");
    assert_eq!(folder.build(""), [0, 0, 1, 10]);
    folder.equals_single_compiles(&folder.index("index.json"));
}

#[test]
fn the_cache_is_shared_checked_and_bounded() {
    let (first, second) = (project(), project());
    let entries = || {
        first.list("cache").into_iter().flat_map(|group| {
            first.list(&format!("cache/{group}")).into_iter().map(move |name| format!("cache/{group}/{name}"))
        })
    };
    let shared = format!("--cache-dir \"{}\"", first.path("cache").display());
    first.build("");
    assert_eq!(second.build(&shared), [0, 4, 7, 0]);
    for (number, entry) in entries().take(2).enumerate() {
        let mut bytes = first.read(&entry);
        if number == 0 {
            bytes[30] ^= 1
        } else {
            bytes.truncate(9)
        }
        first.write(&entry, bytes);
    }
    second.clean();
    assert_eq!(second.build(&format!("{shared} --cache-limit 0")), [2, 4, 5, 0]);
    second.equals_single_compiles(&second.index("index.json"));
    assert_eq!(entries().count(), 0);
}

#[test]
fn a_killed_build_does_no_harm() {
    let folder = project();
    for milliseconds in [2, 5, 10, 20] {
        let mut child = folder.command("build").stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    folder.build("");
    folder.equals_single_compiles(&folder.index("index.json"));
}

#[test]
fn a_common_error_is_shown_once_with_its_cause() {
    let folder = project();
    folder.write("second/value.h", "#if N != 2\n#define VALUE N\n#endif\n");
    let run = folder.run("build");
    assert!(!run.succeeded && run.out.contains("4 failed, 5 compiled"), "{}", run.out);
    assert_eq!(run.err.matches("error:").count(), 1, "{}", run.err);
    assert!(run.err.starts_with("src/a.hlsl:3:47: error:"), "{}", run.err);
    assert!(run.err.ends_with("  in src/a.hlsl main cs_6_0 spirv: 2 permutations with N=2\n"), "{}", run.err);
    assert_eq!(folder.index("index.json").iter().filter(|row| row["output"].is_null()).count(), 4);
}

#[test]
fn a_cached_warning_is_at_its_new_line() {
    let folder = project();
    let truncating = "RWBuffer<float2> data;\n[numthreads(1, 1, 1)] void main() { data[0] = data[1].xyx; }";
    folder.write("src/b.hlsl", truncating);
    assert!(folder.run("build").err.starts_with("src/b.hlsl:2:"));
    folder.write("src/b.hlsl", format!("\n\n{truncating}"));
    let run = folder.run("build");
    assert!(run.err.starts_with("src/b.hlsl:4:") && run.out.contains("1 from the cache"), "{}{}", run.err, run.out);
}

#[test]
fn mistakes_in_the_manifest_are_at_their_lines() {
    let folder = project();
    let many_axes: String = (0..30).map(|number| format!("A{number} = [0, 1], ")).collect();
    for (from, to, message) in [
        ("targets", "tragets", "7:1: error: unknown key 'tragets'; the nearest is 'targets'"),
        ("\"spirv\"", "\"spriv\"", "7:20: error: unknown target 'spriv'; the nearest is 'spirv'"),
        ("cs_6_0", "cs_9", "2:12: error: invalid profile"),
        ("src/b.hlsl", "src/c.hlsl", "12:9: error: no file matches"),
        ("{ N = 3", "{ N = 4", "9:18: error: this is not a value of the axis 'N'"),
        ("{ VALUE", "{ \"../x\"", "13:13: error: expected an identifier"),
        ("include = [", "flags = [\"-Fo\", \"../x\", ", "3:9: error: -Fo chooses an output"),
        ("[1, 2, 3]", "[1, 2, 3", "8:"),
        ("axes = { ", &format!("axes = {{ {many_axes}"), "5:1: error: more than 16777216 permutations"),
    ] {
        folder.write("shaders.toml", MANIFEST.replacen(from, to, 1));
        folder.fails("build", &format!("shaders.toml:{message}"));
    }
}

#[test]
fn a_list_of_commands() {
    let folder = project();
    folder.write("list.txt", "# Two equal shaders\ndxc -T cs_6_0 -DVALUE=1 src/b.hlsl -Fo bin/b.dxil\n\nC:\\sdk\\dxc.exe /T cs_6_0 -I second -DN src/a.hlsl -Fh bin/a.h\n");
    assert_eq!(folder.build("--commands list.txt"), [1, 1, 0, 0]);
    std::fs::remove_dir_all(folder.path("bin")).unwrap();
    assert_eq!(folder.build("--commands list.txt"), [0, 0, 0, 2]);
    assert_eq!(folder.read("bin/b.dxil"), folder.dxc("-T cs_6_0 -DVALUE=1 src/b.hlsl"));
    assert!(folder.text("bin/a.h").contains("g_main[]"));
    folder.write("list.txt", "\nfxc a.hlsl");
    folder.fails("build --commands list.txt", "list.txt:2:1: error: 'fxc' is not supported");
}

#[test]
fn shards_cover_the_project() {
    let folder = project();
    let shard = |number| {
        folder.build(&format!("--shard {number}/3"));
        folder.index(&format!("index-{number}-of-3.json"))
    };
    folder.equals_single_compiles(&[1, 2, 3].map(shard).concat());
}

#[test]
fn emitted_jobs_need_no_sources() {
    let folder = project();
    folder.ok("build --emit jobs");
    std::fs::rename(folder.path("src"), folder.path("away")).unwrap();
    assert!(
        folder.command("build --commands jobs.txt").current_dir(folder.path("out")).output().unwrap().status.success()
    );
    std::fs::rename(folder.path("away"), folder.path("src")).unwrap();
    folder.equals_single_compiles(&folder.index("permutations.json"));
}

#[test]
#[ignore = "needs Ninja"]
fn ninja_builds_what_is_emitted() {
    let folder = project();
    folder.ok("build --emit ninja");
    let ninja = || {
        let output = std::process::Command::new("ninja")
            .args(["-f", "out/build.ninja"])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(ninja().contains("[11/11]"));
    assert!(ninja().contains("no work to do"));
    folder.write("second/value.h", "#define VALUE N + 20\n");
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(2);
    std::fs::File::open(folder.path("second/value.h")).unwrap().set_modified(later).unwrap();
    assert!(ninja().contains("[10/10]"));
    folder.equals_single_compiles(&folder.index("permutations.json"));
}

#[test]
fn watching_builds_what_a_save_touches() {
    let folder = project();
    let mut child = folder.command("build --watch --json").stdout(Stdio::piped()).spawn().unwrap();
    let (sender, reports) = std::sync::mpsc::channel();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let awaits = |counts: &[&str]| {
        let mut reports = std::iter::from_fn(|| reports.recv_timeout(std::time::Duration::from_secs(60)).ok());
        reports.any(|report| counts.iter().all(|count| report.contains(count)))
    };
    let first = awaits(&["\"compiled\":7"]);
    folder.write("src/b.hlsl", KERNEL.replace("VALUE", "VALUE * 2"));
    let second = awaits(&["\"compiled\":1", "\"up_to_date\":10"]);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(first && second);
}
