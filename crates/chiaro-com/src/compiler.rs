//! `IDxcCompiler`, 2 and 3.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use chiaro::command::{Action, Command};
use chiaro::{Compilation, Files, Form, Language, Options, Request, Source, SourceFile};

use crate::abi::{
    Array, Buffer, Com, E_FAIL, E_INVALIDARG, Guid, HResult, In, Out, Status, Wide, WideText, guid, to_wide,
};
use crate::arguments::{Define, define_flags, strings, target_flags};
use crate::blob::{self, Blob};
use crate::heap;
use crate::include::Handler;
use crate::object::{self, Class, Interface, This};
use crate::result::{Kind, Outcome, Output};
use crate::version::Versioned;

/// It has no state, so threads may share one.
pub struct Compiler;

impl Class for Compiler {
    const INTERFACES: &[Interface] = &[
        interface!([guid("228b4687-5a6a-4730-900c-9702b2203f54")], compile, disassemble),
        interface!(
            [guid("8c210bf3-011f-4422-8d70-6f9acb8db617"), guid("a005a9d9-b8bb-4594-b5c9-0e633bec4d37")],
            compile_blob,
            preprocess_blob,
            disassemble_blob,
            compile_blob_with_debug,
        ),
        Self::VERSION_INFO,
        Self::VERSION_STRING,
    ];
}

/// A compile's `IDxcResult`. Notices about the arguments are left out, because some callers take any text as failure.
/// With `embeds`, `-Zi` alone keeps debug information in the object.
fn run(file: SourceFile, name: Option<String>, arguments: &[String], handler: &In, embeds: bool) -> Outcome {
    let files = Handler(handler.get().ok());
    let mut command = match Command::parse(arguments, &files) {
        Ok(command) if command.action == Action::Compile => command,
        Ok(_) => return Outcome::failure(E_INVALIDARG, "error: these arguments do not ask for a compile\n".into()),
        Err(fault) => return Outcome::failure(E_INVALIDARG, format!("error: {fault}\n")),
    };
    let name = name.filter(|name| !name.is_empty()).or(command.input.clone()).unwrap_or_else(|| "hlsl.hlsl".into());
    command.return_pdb(embeds);
    finish(command, &Source { name, file: Arc::new(file), language: Language::Hlsl }, &files)
}

/// Compiles until the caller's allocator refuses.
pub fn compile_on_heap(source: &Source, request: Request, options: &mut Options, files: &dyn Files) -> Compilation {
    let cancel = Arc::new(AtomicBool::new(false));
    options.cancel = Some(cancel.clone());
    heap::cancelling(&cancel, || chiaro::compile(source, &[request], options, files))
}

/// Compiles a source as a command says, and gives the `IDxcResult`.
pub fn finish(mut command: Command, source: &Source, files: &dyn Files) -> Outcome {
    // Stripped parts are still outputs of their own.
    (command.options.dxil.strip_reflection, command.options.dxil.strip_root_signature) = (false, false);
    let mut compilation = compile_on_heap(source, command.request(), &mut command.options, files);
    let messages = compilation.messages();
    let Some(bytes) = compilation.outputs.pop() else { return Outcome::failure(E_FAIL, messages) };
    let text = |bytes| Blob::utf8(String::from_utf8_lossy(bytes).into_owned());
    let outputs = match command.form {
        Form::Preprocessed => vec![Output { kind: Kind::Hlsl, blob: text(&bytes), name: command.preprocessed_file }],
        _ => match command.split(bytes) {
            Ok(products) => products_as_outputs(command, products),
            Err(fault) => return Outcome::of(Err(fault)),
        },
    };
    Outcome::success(outputs, messages)
}

fn products_as_outputs(command: Command, products: chiaro::command::Products) -> Vec<Output> {
    let (pdb, pdb_name) = products.pdb.map(|pdb| (pdb.bytes, pdb.name)).unzip();
    let rows = [
        (Kind::Object, Some(products.object), command.object_file),
        (Kind::Pdb, pdb, pdb_name),
        (Kind::Reflection, products.reflection, command.reflection_file),
        (Kind::RootSignature, products.root_signature, command.root_signature_file),
        (Kind::ShaderHash, products.hash, command.hash_file),
    ];
    rows.into_iter()
        .filter_map(|(kind, bytes, name)| Some(Output { kind, blob: Blob::bytes(bytes?, 0), name }))
        .collect()
}

fn source_of(blob: &In) -> Status<SourceFile> {
    blob.get().map(|blob| blob::source_file(blob::contents(blob), blob::code_page(blob)))
}

extern "system" fn compile(
    this: This<Compiler>,
    source: Option<&Buffer>,
    arguments: Array<WideText>,
    count: u32,
    handler: In,
    interface: Option<&Guid>,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        out.fill_as(interface, || {
            let source = source.ok_or(E_INVALIDARG)?;
            Ok(object::new(run(
                blob::source_file(source.bytes()?, source.code_page),
                None,
                &strings(&arguments, count)?,
                &handler,
                false,
            )))
        })
    })
}

extern "system" fn disassemble(
    this: This<Compiler>,
    binary: Option<&Buffer>,
    interface: Option<&Guid>,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        out.fill_as(interface, || {
            let text = chiaro::disassemble(binary.ok_or(E_INVALIDARG)?.bytes()?);
            Ok(object::new(Outcome::of(text.map(|text| Some(Output::unnamed(Kind::Disassembly, Blob::utf8(text)))))))
        })
    })
}

extern "system" fn compile_blob(
    this: This<Compiler>,
    source: In,
    name: WideText,
    entry: WideText,
    profile: WideText,
    arguments: Array<WideText>,
    argument_count: u32,
    defines: Array<Define>,
    define_count: u32,
    handler: In,
    out: Out<Option<Com>>,
) -> HResult {
    let (debug_name, debug_blob) = (Out::NULL, Out::NULL);
    compile_blob_with_debug(
        this,
        source,
        name,
        entry,
        profile,
        arguments,
        argument_count,
        defines,
        define_count,
        handler,
        out,
        debug_name,
        debug_blob,
    )
}

extern "system" fn compile_blob_with_debug(
    this: This<Compiler>,
    source: In,
    name: WideText,
    entry: WideText,
    profile: WideText,
    arguments: Array<WideText>,
    argument_count: u32,
    defines: Array<Define>,
    define_count: u32,
    handler: In,
    out: Out<Option<Com>>,
    debug_name: Out<*mut Wide>,
    debug_blob: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        debug_name.offer(std::ptr::null_mut());
        debug_blob.offer(None);
        let mut pdb = None;
        out.fill(|| {
            let arguments = [
                target_flags(entry, profile),
                strings(&arguments, argument_count)?,
                define_flags(&defines, define_count)?,
            ];
            let result = run(source_of(&source)?, name.get(), &arguments.concat(), &handler, !debug_blob.is_wanted());
            let own = result
                .find(Kind::Pdb as u32)
                .map(|it| (it.blob.clone(), to_wide(it.name.as_deref().unwrap_or_default())));
            let result = object::new(result);
            heap::check()?;
            if let Some((blob, name)) = own {
                debug_name.is_wanted().then(|| debug_name.give(&name)).transpose()?;
                pdb = Some(blob);
            }
            Ok(result)
        })?;
        debug_blob.offer(pdb);
        Ok(())
    })
}

extern "system" fn preprocess_blob(
    this: This<Compiler>,
    source: In,
    name: WideText,
    arguments: Array<WideText>,
    argument_count: u32,
    defines: Array<Define>,
    define_count: u32,
    handler: In,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        out.fill(|| {
            let arguments =
                [strings(&arguments, argument_count)?, define_flags(&defines, define_count)?, vec!["-P".into()]];
            Ok(object::new(run(source_of(&source)?, name.get(), &arguments.concat(), &handler, false)))
        })
    })
}

extern "system" fn disassemble_blob(this: This<Compiler>, binary: In, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.fill(|| chiaro::disassemble(blob::contents(binary.get()?)).map(Blob::utf8).map_err(|_| E_FAIL)))
}
