//! `IDxcCompiler`, 2 and 3.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use chiaro::command::{Action, Command};
use chiaro::{Files, Form, Language, Source, SourceFile};

use crate::abi::{Array, Buffer, Com, E_FAIL, E_INVALIDARG, Guid, HResult, In, Out, Status, Wide, WideText, guid};
use crate::arguments::{Define, define_flags, strings, target_flags};
use crate::blob::{self, Blob};
use crate::heap;
use crate::include::Handler;
use crate::object::{Class, Interface, This};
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
fn run(file: SourceFile, name: Option<String>, arguments: &[String], handler: &In) -> Com {
    let files = Handler(handler.get().ok());
    let command = match Command::parse(arguments, &files) {
        Ok(command) if command.action == Action::Compile => command,
        Ok(_) => return Outcome::failure(E_INVALIDARG, "error: these arguments do not ask for a compile\n".into()),
        Err(fault) => return Outcome::failure(E_INVALIDARG, format!("error: {fault}\n")),
    };
    let name = name.filter(|name| !name.is_empty()).or(command.input.clone()).unwrap_or_else(|| "hlsl.hlsl".into());
    finish(command, &Source { name, file: Arc::new(file), language: Language::Hlsl }, &files)
}

/// Compiles a source as a command says, and gives the `IDxcResult`.
pub fn finish(mut command: Command, source: &Source, files: &dyn Files) -> Com {
    let cancel = Arc::new(AtomicBool::new(false));
    command.options.cancel = Some(cancel.clone());
    // Stripped parts are still outputs of their own.
    (command.options.dxil.strip_reflection, command.options.dxil.strip_root_signature) = (false, false);
    let mut compilation =
        heap::cancelling(&cancel, || chiaro::compile(source, &[command.request()], &command.options, files));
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
    let rows = [
        (Kind::Object, Some(products.object), command.object_file),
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
            Ok(run(blob::source_file(source.bytes()?, source.code_page), None, &strings(&arguments, count)?, &handler))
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
            Ok(Outcome::of(text.map(|text| Some(Output::unnamed(Kind::Disassembly, Blob::utf8(text))))))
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
    this.call(|| {
        out.fill(|| {
            let arguments = [
                target_flags(entry, profile),
                strings(&arguments, argument_count)?,
                define_flags(&defines, define_count)?,
            ];
            Ok(run(source_of(&source)?, name.get(), &arguments.concat(), &handler))
        })
    })
}

/// No debug information is written, so its name and its blob are null.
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
    debug_name: Out<*const Wide>,
    debug_blob: Out<Option<Com>>,
) -> HResult {
    debug_name.offer(std::ptr::null());
    debug_blob.offer(None);
    compile_blob(this, source, name, entry, profile, arguments, argument_count, defines, define_count, handler, out)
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
            Ok(run(source_of(&source)?, name.get(), &arguments.concat(), &handler))
        })
    })
}

extern "system" fn disassemble_blob(this: This<Compiler>, binary: In, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.fill(|| chiaro::disassemble(blob::contents(binary.get()?)).map(Blob::utf8).map_err(|_| E_FAIL)))
}
