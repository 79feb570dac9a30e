//! `IDxcCompilerArgs`, and arguments in the forms that callers give them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::abi::{Array, E_INVALIDARG, HResult, Status, Text, Utf8Text, Wide, WideText, guid, to_wide};
use crate::object::{Class, Interface, This};

/// `DxcDefine`
#[repr(C)]
pub struct Define {
    name: WideText,
    value: WideText,
}

pub fn strings<Unit: Copy + Default + PartialEq>(array: &Array<Text<Unit>>, count: u32) -> Status<Vec<String>> {
    Ok(array.first(count as usize)?.iter().filter_map(Text::get).collect())
}

/// Defines as `-D` flags.
pub fn define_flags(array: &Array<Define>, count: u32) -> Status<Vec<String>> {
    let mut flags = Vec::new();
    for Define { name, value } in array.first(count as usize)? {
        let name = name.get().ok_or(E_INVALIDARG)?;
        flags.extend(["-D".to_owned(), value.get().map_or(name.clone(), |value| format!("{name}={value}"))]);
    }
    Ok(flags)
}

/// The flags for an entry point and a profile that come as parameters of their own.
pub fn target_flags(entry: WideText, profile: WideText) -> Vec<String> {
    let given = [("-E", entry), ("-T", profile)]
        .map(|(flag, value)| Some([flag.to_owned(), value.get().filter(|value| !value.is_empty())?]));
    given.into_iter().flatten().flatten().collect()
}

#[derive(Default)]
pub struct Arguments(Mutex<List>);

#[derive(Default)]
struct List {
    strings: Vec<Vec<Wide>>,
    pointers: Vec<WideText>,
}

impl Arguments {
    pub fn add(&self, more: &[String]) {
        let mut list = self.list();
        for wide in more.iter().map(|text| to_wide(text)) {
            list.pointers.push(Text(wide.as_ptr()));
            list.strings.push(wide);
        }
    }

    fn list(&self) -> MutexGuard<'_, List> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Class for Arguments {
    const INTERFACES: &[Interface] =
        &[interface!([guid("73effe2a-70dc-45f8-9690-eff64c02429d")], pointers, count, add_wide, add_utf8, add_defines)];
}

extern "system" fn pointers(this: This<Arguments>) -> *const WideText {
    this.list().pointers.as_ptr()
}

extern "system" fn count(this: This<Arguments>) -> u32 {
    this.list().pointers.len() as u32
}

extern "system" fn add_wide(this: This<Arguments>, more: Array<WideText>, count: u32) -> HResult {
    this.call(|| strings(&more, count).map(|more| this.add(&more)))
}

extern "system" fn add_utf8(this: This<Arguments>, more: Array<Utf8Text>, count: u32) -> HResult {
    this.call(|| strings(&more, count).map(|more| this.add(&more)))
}

extern "system" fn add_defines(this: This<Arguments>, defines: Array<Define>, count: u32) -> HResult {
    this.call(|| define_flags(&defines, count).map(|more| this.add(&more)))
}
