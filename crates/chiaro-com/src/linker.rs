//! `IDxcLinker`

use std::cell::RefCell;

use chiaro::command::Command;

use crate::abi::{Array, Com, E_INVALIDARG, HResult, In, Out, WideText, guid};
use crate::arguments::{strings, target_flags};
use crate::object::{self, Class, Interface, This};
use crate::result::Outcome;
use crate::{blob, compiler};

/// Libraries by name. As with DXC's, one thread uses it at a time.
#[derive(Default)]
pub struct Linker(RefCell<Vec<(String, Com)>>);

impl Class for Linker {
    const INTERFACES: &[Interface] = &[interface!([guid("f1b5be2a-62dd-4327-a1c2-42ac1e1e78e6")], register, link)];
}

extern "system" fn register(this: This<Linker>, name: WideText, library: In) -> HResult {
    this.call(|| {
        let (name, library, mut known) = (name.get().ok_or(E_INVALIDARG)?, library.get()?, this.0.borrow_mut());
        if known.iter().any(|other| other.0 == name)
            || chiaro_dxil_module::Container::parse(blob::contents(library)).is_err()
        {
            return Err(E_INVALIDARG);
        }
        known.push((name, library.clone()));
        Ok(())
    })
}

extern "system" fn link(
    this: This<Linker>,
    entry: WideText,
    profile: WideText,
    names: Array<WideText>,
    name_count: u32,
    arguments: Array<WideText>,
    argument_count: u32,
    out: Out<Option<Com>>,
) -> HResult {
    this.call(|| {
        out.fill(|| {
            let (names, known) = (strings(&names, name_count)?, this.0.borrow());
            let arguments = [target_flags(entry, profile), strings(&arguments, argument_count)?].concat();
            let library = |name: &String| {
                let found = known.iter().find(|library| library.0 == *name);
                found
                    .map(|(name, blob)| (name.as_str(), blob::contents(blob)))
                    .ok_or_else(|| format!("no library '{name}' is registered"))
            };
            let no_files = |_: &str| None;
            let linked = Command::parse(&arguments, &no_files).and_then(|command| {
                let source =
                    chiaro::link(&names.iter().map(library).collect::<Result<Vec<_>, _>>()?, &command.options)?;
                Ok(compiler::finish(command, &source, &no_files))
            });
            Ok(object::new(linked.unwrap_or_else(|fault| Outcome::of(Err(fault)))))
        })
    })
}
