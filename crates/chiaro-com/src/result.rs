//! `IDxcResult` and `IDxcOperationResult`.

use crate::abi::{Com, E_FAIL, E_INVALIDARG, Guid, HResult, Out, S_OK, guid};
use crate::blob::Blob;
use crate::object::{Class, Interface, This};

/// `DXC_OUT_KIND`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Object = 1,
    Errors = 2,
    Pdb = 3,
    ShaderHash = 4,
    Disassembly = 5,
    Hlsl = 6,
    Reflection = 8,
    RootSignature = 9,
}

pub struct Output {
    pub kind: Kind,
    pub blob: Com,
    /// The file that the arguments name for it.
    pub name: Option<String>,
}

impl Output {
    pub fn unnamed(kind: Kind, blob: Com) -> Output {
        Output { kind, blob, name: None }
    }
}

pub struct Outcome {
    status: HResult,
    /// The primary output, unless there is none, and last the messages.
    outputs: Vec<Output>,
}

impl Outcome {
    pub fn success(outputs: Vec<Output>, messages: String) -> Outcome {
        Outcome::with_status(S_OK, outputs, messages)
    }

    /// Callers that ask a failure for its object get an empty one, as from DXC.
    pub fn failure(status: HResult, messages: String) -> Outcome {
        Outcome::with_status(status, vec![Output::unnamed(Kind::Object, Blob::bytes(Vec::new(), 0))], messages)
    }

    /// The outcome of a step that makes at most one output.
    pub fn of(step: Result<Option<Output>, String>) -> Outcome {
        match step {
            Ok(output) => Outcome::success(output.into_iter().collect(), String::new()),
            Err(fault) => Outcome::failure(E_FAIL, format!("error: {}\n", fault.trim_end())),
        }
    }

    fn with_status(status: HResult, mut outputs: Vec<Output>, messages: String) -> Outcome {
        outputs.push(Output::unnamed(Kind::Errors, Blob::utf8(messages)));
        Outcome { status, outputs }
    }

    pub fn find(&self, kind: u32) -> Option<&Output> {
        self.outputs.iter().find(|output| output.kind as u32 == kind)
    }

    fn primary(&self) -> Option<&Output> {
        self.outputs.first().filter(|output| output.kind != Kind::Errors)
    }
}

impl Class for Outcome {
    const INTERFACES: &[Interface] = &[interface!(
        [guid("cedb484a-d4e9-445a-b991-ca21ca157dc2"), guid("58346cda-dde7-4497-9461-6f87af5e0659")],
        status,
        primary_blob,
        error_blob,
        has_output,
        output,
        output_count,
        kind_by_index,
        primary_kind,
    )];
}

extern "system" fn status(this: This<Outcome>, out: Out<HResult>) -> HResult {
    this.call(|| out.set(this.status))
}

extern "system" fn primary_blob(this: This<Outcome>, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.set(this.primary().map(|output| output.blob.clone())))
}

extern "system" fn error_blob(this: This<Outcome>, out: Out<Option<Com>>) -> HResult {
    this.call(|| out.set(this.find(Kind::Errors as u32).map(|output| output.blob.clone())))
}

extern "system" fn has_output(this: This<Outcome>, kind: u32) -> i32 {
    this.find(kind).is_some().into()
}

extern "system" fn output(
    this: This<Outcome>,
    kind: u32,
    interface: Option<&Guid>,
    out: Out<Option<Com>>,
    name: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        name.offer(None);
        let output = this.find(kind);
        out.fill_as(interface, || Ok(output.ok_or(E_INVALIDARG)?.blob.clone()))?;
        name.offer(output.and_then(|output| output.name.as_deref()).map(Blob::wide));
        Ok(())
    })
}

extern "system" fn output_count(this: This<Outcome>) -> u32 {
    this.outputs.len() as u32
}

extern "system" fn kind_by_index(this: This<Outcome>, index: u32) -> u32 {
    this.outputs.get(index as usize).map_or(0, |output| output.kind as u32)
}

extern "system" fn primary_kind(this: This<Outcome>) -> u32 {
    this.primary().map_or(0, |output| output.kind as u32)
}
