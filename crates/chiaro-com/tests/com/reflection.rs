//! Direct3D's reflection interfaces, field by field.

use std::ffi::c_char;
use std::fmt::Write;

use crate::client::{COMPILER, Library, Object, Pointer, UTILITIES, buffer, dxc, guid, ours, text};
use crate::{call, compiled_in_process};

const SOURCE: &str = include_str!("resources.hlsl");
const PROFILES: [&str; 5] =
    ["-T ps_6_0", "-T ps_6_6 -enable-16bit-types -Zpr", "-T gs_6_0 -E geometry", "-T hs_6_0 -E hull", "-T lib_6_3"];

/// A description as words, if the method gave one, and how many times eight bytes it wrote.
struct Fields([u32; 48], usize);

impl Fields {
    fn of(method: impl FnOnce(*mut u32) -> i32) -> Option<Fields> {
        const UNWRITTEN: u64 = 0xa5a5_a5a5_a5a5_a5a5;
        let mut aligned = [UNWRITTEN; 24];
        (method(aligned.as_mut_ptr().cast()) >= 0).then(|| {
            let size = aligned.iter().rposition(|&pair| pair != UNWRITTEN).map_or(0, |last| last + 1);
            Fields(std::array::from_fn(|index| (aligned[index / 2] >> (index % 2 * 32)) as u32), size)
        })
    }

    fn text(&self, word: usize) -> String {
        text((u64::from(self.0[word + 1]) << 32 | u64::from(self.0[word])) as *const c_char)
    }
}

/// Everything but the sample frequency, which DXC never reports.
fn listing(library: &Library, container: &[u8]) -> String {
    let (utilities, buffer, mut out) = (library.create(UTILITIES), buffer(container), String::new());
    let reflect = |id| {
        let id = guid(id);
        let mut made = std::ptr::null_mut();
        (call!(utilities.0, 13, buffer.as_ptr(), id.as_ptr(), &raw mut made => i32) >= 0).then(|| Object(made))
    };
    if let Some(shader) = reflect("5a58797d-a72c-478d-8ba2-efc6b0efe88e") {
        let Fields(words, size) = Fields::of(|out| call!(shader.0, 3, out => i32)).unwrap();
        let mut threads = [0u32; 3];
        call!(shader.0, 20, &raw mut threads[0], &raw mut threads[1], &raw mut threads[2] => u32);
        let facts = (call!(shader.0, 16 => u32), call!(shader.0, 21 => u64));
        writeln!(out, "shader {size} {:x} {:?} {:?} {threads:?} {facts:?}", words[0], &words[4..28], &words[28..40])
            .unwrap();
        for slot in 7..10 {
            for row in (0usize..).map_while(|index| Fields::of(|out| call!(shader.0, slot, index, out => i32))) {
                writeln!(
                    out,
                    "parameter {} {} {:?} {:x} {:?}",
                    slot - 7,
                    row.text(0),
                    &row.0[2..6],
                    row.0[6] & 0xffff,
                    &row.0[7..9]
                )
                .unwrap();
            }
        }
        resources(shader.0, [4, 6], &mut out);
    } else if let Some(library) = reflect("8e349d19-54db-4a56-9dc9-119d87bdb804") {
        for index in 0..Fields::of(|out| call!(library.0, 3, out => i32)).unwrap().0[3] {
            let function = call!(library.0, 4, index => Pointer);
            let fields = Fields::of(|out| call!(function, 0, out => i32)).unwrap();
            writeln!(out, "function {} {:?} {:x} {:?}", fields.1, fields.text(32), fields.0[0], &fields.0[4..7])
                .unwrap();
            resources(function, [1, 3], &mut out);
        }
    }
    out
}

fn resources(this: Pointer, [buffer_slot, binding_slot]: [usize; 2], out: &mut String) {
    for binding in (0usize..).map_while(|index| Fields::of(|out| call!(this, binding_slot, index, out => i32))) {
        writeln!(out, "binding {} {:?}", binding.text(0), &binding.0[2..11]).unwrap();
    }
    for buffer in (0usize..).map(|index| call!(this, buffer_slot, index => Pointer)) {
        let Some(fields) = Fields::of(|out| call!(buffer, 0, out => i32)) else { return };
        writeln!(out, "buffer {} {:?}", fields.text(0), &fields.0[2..6]).unwrap();
        for variable in (0..fields.0[3]).map(|index| call!(buffer, 1, index => Pointer)) {
            let fields = Fields::of(|out| call!(variable, 0, out => i32)).unwrap();
            write!(
                out,
                "  {} {:?} {:?}",
                fields.text(0),
                &fields.0[2..5],
                fields.0[8..12].iter().map(|&word| word as i32).collect::<Vec<_>>()
            )
            .unwrap();
            ty(call!(variable, 1 => Pointer), 2, out);
        }
    }
}

fn ty(this: Pointer, depth: usize, out: &mut String) {
    let fields = Fields::of(|out| call!(this, 0, out => i32)).unwrap();
    writeln!(out, " {} {:?}", fields.text(8), &fields.0[..7]).unwrap();
    for index in 0..fields.0[5] {
        write!(out, "{}{}", "  ".repeat(depth), text(call!(this, 3, index => *const c_char))).unwrap();
        ty(call!(this, 1, index => Pointer), depth + 1, out);
    }
}

#[test]
fn used_variables_and_bindings() {
    let library = Library::open(ours());
    let listed = listing(&library, &compiled_in_process(SOURCE, PROFILES[0]));
    for line in [
        "binding shadow [3, 1, 1, 2, 0, 0, 0, 0, 1]",
        "binding counted [11, 1, 1, 0, 6, 1, 4, 0, 0]",
        "  tint [0, 12, 2] [0, 0, 0, 0] float3 [1, 3, 1, 3, 0, 0, 0]",
        "  unused [12, 4, 0] [0, 0, 0, 0] dword [0, 19, 1, 1, 0, 0, 0]",
    ] {
        assert!(listed.lines().any(|listed| listed == line), "no `{line}` in\n{listed}");
    }
    let result = library.create(COMPILER).compile(SOURCE, "-T ps_6_0 -Qstrip_reflect").unwrap();
    assert_eq!(listing(&library, &result.output(8).unwrap()), listed);
}

#[test]
#[ignore = "needs DXC"]
fn each_library_reads_the_reflection_output_of_the_other() {
    let libraries = [Library::open(ours()), dxc()];
    for maker in &libraries {
        let output = maker.create(COMPILER).compile(SOURCE, PROFILES[0]).unwrap().output(8).unwrap();
        let [own, theirs] = libraries.each_ref().map(|reader| listing(reader, &output));
        assert!(own.contains("binding shadow") && own == theirs, "{own}\n{theirs}");
    }
}

/// On what each compiler makes of each job.
#[test]
#[ignore = "needs DXC"]
fn equals_dxc() {
    let (library, dxc) = (Library::open(ours()), dxc());
    let own = PROFILES.iter().map(|&profile| (profile.to_owned(), compiled_in_process(SOURCE, profile)));
    let theirs = PROFILES.iter().map(|profile| {
        (format!("DXC's {profile}"), dxc.create(COMPILER).compile(SOURCE, profile).unwrap().output(1).unwrap())
    });
    let jobs = crate::jobs::jobs().into_iter().filter(|job| !job.is_spirv());
    let jobs = jobs.flat_map(|job| [job.compiled(&[]), job.compiled_by(&dxc)].map(|it| (job.0.join(" "), it.unwrap())));
    let mut faults = String::new();
    for (name, container) in own.chain(theirs).chain(jobs) {
        let [actual, expected] = [&library, &dxc].map(|library| listing(library, &container) + "end");
        for (actual, expected) in
            actual.lines().zip(expected.lines()).filter(|(actual, expected)| actual != expected).take(12)
        {
            writeln!(faults, "{name}\n  ours:  {actual}\n  DXC's: {expected}").unwrap();
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
