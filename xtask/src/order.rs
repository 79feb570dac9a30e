//! Lists the functions that short commands run, so that the linker can put them on few pages.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::workload::{Run, repository, runs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LIST: &str = "crates/chiaro-linking/function-order.txt";
const HEADING: &str =
    "# Written by `cargo xtask order-functions`. A name that is missing or out of date only costs time.\n";
/// The C library calls this at each start, but not under valgrind.
const MAPS_VDSO: &str = "_dl_new_object";

/// Which kinds of command call a function, a bit for each, and how many runs do not.
#[derive(Default)]
struct Use {
    kinds: u32,
    rarity: i32,
}

pub fn write_list(chiaro: &Path) -> Result<()> {
    let (chiaro, scratch) = (chiaro.canonicalize()?, tempfile::tempdir()?);
    let mut uses = BTreeMap::<String, Use>::new();
    for Run { kind, arguments } in runs()? {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--tool=callgrind", "--demangle=no", "--callgrind-out-file=calls"]).current_dir(&scratch);
        let output = valgrind.arg(&chiaro).args(arguments).output();
        if output.map_err(|fault| format!("cannot run valgrind: {fault}"))?.status.success() {
            for name in names(&fs::read_to_string(scratch.path().join("calls"))?).into_iter().flat_map(variants) {
                let known = uses.entry(name).or_default();
                *known = Use { kinds: known.kinds | 1 << kind, rarity: known.rarity - 1 };
            }
        }
    }
    uses.insert(MAPS_VDSO.to_owned(), Use { kinds: 1, rarity: 0 });
    let mut order: Vec<_> = uses.iter().map(|(name, uses)| (uses, name)).collect();
    order.sort_by_key(|(uses, name)| (rank(uses.kinds), uses.rarity, *name));
    let lines: String = order.iter().flat_map(|(_, name)| [name, "\n"]).collect();
    Ok(fs::write(repository().join(LIST), HEADING.to_owned() + &lines)?)
}

/// A name, and the C library's forms of that function for newer processors than valgrind's.
fn variants(name: &str) -> Vec<String> {
    let parts = name.strip_prefix("__").and_then(|name| name.split_once("_avx"));
    let newer = parts.into_iter().flat_map(|(function, rest)| {
        ["evex", "avx512"].map(|set| format!("__{function}_{set}{}", rest.trim_start_matches('2')))
    });
    newer.chain([name.to_owned()]).collect()
}

/// The place of a set of kinds in a Gray code, in which what each of the first kinds calls is in few runs.
fn rank(kinds: u32) -> u32 {
    (0..u32::BITS).fold(0, |rank, shift| rank ^ kinds.reverse_bits() >> shift)
}

/// The functions in callgrind's output, without the marks that it and the optimiser add to their names.
fn names(calls: &str) -> BTreeSet<&str> {
    let symbols = calls.lines().filter_map(|line| Some(line.split_once("fn=(")?.1.split_once(") ")?.1));
    let named = symbols.filter(|symbol| !symbol.starts_with(['0', '(']));
    named
        .filter_map(|symbol| match symbol.rfind("17h") {
            Some(hash) => symbol.get(..hash + "17h0123456789abcdefE".len()),
            None => symbol.split('\'').next(),
        })
        .collect()
}
