//! `IDxcIncludeHandler`: the default one, and the caller's as a source of files.

use std::io;
use std::sync::Arc;

use chiaro::disk::Disk;
use chiaro::{Files, SourceFile};

use crate::abi::{Com, E_FILE_NOT_FOUND, E_INVALIDARG, HResult, Out, Slot, Text, WideText, guid, invoke, to_wide};
use crate::blob::{self, Blob};
use crate::object::{Class, Interface, This};

pub struct DefaultHandler;

impl Class for DefaultHandler {
    const INTERFACES: &[Interface] = &[interface!([guid("7f61fc7d-950d-467f-b3e3-3c02fb49187c")], load_source)];
}

#[inline(never)]
extern "system" fn load_source(this: This<DefaultHandler>, name: WideText, out: Out<Option<Com>>) -> HResult {
    this.call(|| {
        out.fill(|| {
            let path = name.get().ok_or(E_INVALIDARG)?.replace('\\', "/");
            let read = |path: &str| Disk.read(path).ok().flatten();
            let file = read(&path).or_else(|| read(&Disk.find_ignoring_case(&path)?)).ok_or(E_FILE_NOT_FOUND)?;
            Ok(Blob::utf8(file.text().to_owned()))
        })
    })
}

/// The handler that a caller gave, if it gave one.
pub struct Handler<'a>(pub Option<&'a Com>);

impl Handler<'_> {
    /// The default handler is bypassed, which saves copies and lets `#pragma once` see through links.
    fn is_default(&self) -> bool {
        // SAFETY: a handler has LoadSource.
        self.0.is_some_and(|handler| unsafe { handler.slot(3) } == load_source as Slot)
    }
}

impl Files for Handler<'_> {
    fn read(&self, path: &str) -> io::Result<Option<Arc<SourceFile>>> {
        let Some(handler) = self.0 else { return Ok(None) };
        if self.is_default() {
            return Disk.read(path);
        }
        // Handlers expect a relative path to start with a dot, as DXC's do.
        let rooted = path.starts_with(['/', '\\']) || path.starts_with("./") || path.get(1..2) == Some(":");
        let (name, mut found) = (to_wide(&[if rooted { "" } else { "./" }, path].concat()), None);
        // SAFETY: this is LoadSource.
        let status = unsafe {
            invoke!(handler, 3, (Text(name.as_ptr()) => WideText, &mut found => &mut Option<Com>) -> HResult)
        };
        if status < 0 {
            std::mem::forget(found);
            return Ok(None);
        }
        Ok(found.map(|found| Arc::new(blob::source_file(blob::contents(&found), blob::code_page(&found)))))
    }

    fn find_ignoring_case(&self, path: &str) -> Option<String> {
        self.is_default().then(|| Disk.find_ignoring_case(path))?
    }
}
