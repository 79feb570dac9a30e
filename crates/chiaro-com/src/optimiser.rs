//! `IDxcOptimizer` and `IDxcOptimizerPass`. The passes are chiaro's.

use chiaro::{Options, Passes, Request, Source};
use chiaro_dxil_module::{Program, print_module};

use crate::abi::{
    Array, Com, E_FAIL, E_INVALIDARG, E_POINTER, HResult, In, Out, Status, Wide, WideText, guid, to_wide,
};
use crate::arguments::strings;
use crate::blob::Blob;
use crate::object::{self, Class, Interface, This};
use crate::{assembler, compiler};

pub struct Optimiser;

impl Class for Optimiser {
    const INTERFACES: &[Interface] =
        &[interface!([guid("25740e2e-9cba-401b-9119-4fb42f39f270")], pass_count, pass, run)];
}

/// A name and a description.
struct Pass(&'static str, &'static str);

impl Class for Pass {
    const INTERFACES: &[Interface] = &[interface!(
        [guid("ae2cd79f-cc22-453f-9b6b-b124e7a5204c")],
        name,
        description,
        argument_count,
        argument,
        argument
    )];
}

extern "system" fn pass_count(this: This<Optimiser>, out: Out<u32>) -> HResult {
    this.call(|| out.set(Passes::all().count() as u32))
}

extern "system" fn pass(this: This<Optimiser>, index: u32, out: Out<Option<Com>>) -> HResult {
    this.call(|| {
        out.fill(|| Passes::all().nth(index as usize).map(|it| object::new(Pass(it.0, it.1))).ok_or(E_INVALIDARG))
    })
}

extern "system" fn name(this: This<Pass>, out: Out<*mut Wide>) -> HResult {
    this.call(|| out.give(&to_wide(this.0)))
}

extern "system" fn description(this: This<Pass>, out: Out<*mut Wide>) -> HResult {
    this.call(|| out.give(&to_wide(this.1)))
}

extern "system" fn argument_count(this: This<Pass>, out: Out<u32>) -> HResult {
    this.call(|| out.set(0))
}

/// No pass has arguments.
extern "system" fn argument(_: This<Pass>, _index: u32, out: Out<*mut Wide>) -> HResult {
    out.offer(std::ptr::null_mut());
    E_INVALIDARG
}

/// The module after the passes that some options name, and its listing if they ask for that. A failure has a message.
fn optimise(module: &Com, flags: &[String]) -> Result<(Vec<u8>, String), (HResult, String)> {
    let (mut options, mut list, mut is_whole, mut prints) = (Options::default(), Vec::new(), false, false);
    for flag in flags {
        match flag.strip_prefix(['-', '/']).unwrap_or_default() {
            "S" => prints = true,
            "O1" | "O2" | "O3" => is_whole = true,
            "opt-fn-passes" | "opt-mod-passes" => {}
            name if Passes::all().any(|pass| pass.0 == name) => list.push(name.to_owned()),
            _ => return Err((E_INVALIDARG, format!("error: '{flag}' is not one of chiaro's passes\n"))),
        }
    }
    let invalid = |fault| (E_INVALIDARG, format!("error: {fault}\n"));
    let mut container = assembler::container_of(module).map_err(invalid)?;
    if is_whole || !list.is_empty() {
        options.passes.list = (!is_whole).then_some(list);
        let mut compilation =
            compiler::compile_on_heap(&Source::new("module", container), Request::DXIL, &mut options, &|_: &str| None);
        container = compilation.outputs.pop().ok_or_else(|| (E_FAIL, compilation.messages()))?;
    }
    let mut program = Program::read(&container).map_err(|fault| invalid(fault.message))?;
    let bitcode = program.to_bitcode();
    Ok((bitcode, if prints { print_module(&program.module) } else { String::new() }))
}

extern "system" fn run(
    this: This<Optimiser>,
    module: In,
    options: Array<WideText>,
    count: u32,
    bitcode: Out<Option<Com>>,
    text: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        bitcode.offer(None);
        text.offer(None);
        let (made, message): (Status<_>, _) =
            match optimise(module.get().map_err(|_| E_POINTER)?, &strings(&options, count)?) {
                Ok((bitcode, listing)) => (Ok(Blob::bytes(bitcode, 0)), Blob::utf8(listing)),
                Err((status, message)) => (Err(status), Blob::utf8(message)),
            };
        crate::heap::check()?;
        text.offer(Some(message));
        made.map(|made| bitcode.offer(Some(made)))
    })
}
