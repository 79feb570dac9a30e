//! `-exports`: which functions a linked library offers, and by which names.

use chiaro_source::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::*;
use crate::shader::Entry;
use crate::{Program, unmangled};

/// `names=target`, or `target` alone.
struct Request<'a> {
    names: &'a str,
    target: &'a str,
    met: bool,
}

pub(super) struct Exports<'a>(Vec<Request<'a>>);

impl<'a> Exports<'a> {
    pub fn new(lists: &'a [String]) -> Exports<'a> {
        let items = lists.iter().flat_map(|list| list.split(';')).filter(|item| !item.is_empty());
        let pairs = items.map(|item| item.split_once('=').unwrap_or((item, item)));
        Exports(pairs.map(|(names, target)| Request { names, target, met: false }).collect())
    }

    /// The names that a function is offered under, mangled as its own is.
    pub fn names_of(&mut self, own: &str) -> Vec<String> {
        let (plain, mut names) = (unmangled(own), Vec::new());
        for request in self.0.iter_mut().filter(|it| it.target == plain || it.target.replace("\\01", "\x01") == own) {
            request.met = true;
            let rename = |name| if name == request.target { own.into() } else { own.replacen(plain, name, 1) };
            names.extend(request.names.split(',').map(rename));
        }
        names.extend(self.0.is_empty().then(|| own.into()));
        names.sort();
        names.dedup();
        names
    }

    pub fn check_all_met(&self) -> Result<()> {
        match self.0.iter().find(|request| !request.met) {
            Some(request) => fail!("-exports names `{}`, which no library defines", request.target),
            None => Ok(()),
        }
    }
}

/// Hides the functions that have no public name, renames the others, and copies those that have several.
pub(super) fn apply(Program { module, shader }: &mut Program, names: &FxHashMap<&str, Vec<String>>) -> Result<()> {
    let patch_functions: FxHashSet<_> = shader.entries.iter().filter_map(|it| it.tessellation.patch_function).collect();
    let (entries, mut taken) = (std::mem::take(&mut shader.entries), FxHashSet::default());
    for id in (0..module.functions.len() as u32).map(FunctionId) {
        let function = module.function_mut(id);
        let Some(names) = names.get(&*function.name).filter(|_| !function.linkage.is_local()) else { continue };
        let is_visible = !names.is_empty() || patch_functions.contains(&id);
        function.linkage = if is_visible { Linkage::External } else { Linkage::Internal };
        for (position, name) in names.iter().enumerate() {
            if !taken.insert(name) {
                fail!("two functions are exported as `{}`", unmangled(name));
            }
            let copy = if position == 0 { id } else { FunctionId(module.functions.len() as u32) };
            if copy != id {
                module.functions.push(module.function(id).clone());
                let annotation = shader.functions.iter().find(|it| it.0 == id).map(|it| (copy, it.1.clone()));
                shader.functions.extend(annotation);
            }
            module.function_mut(copy).name.clone_from(name);
            let entry = entries.iter().find(|entry| entry.function == id);
            shader.entries.extend(entry.map(|entry| Entry { function: copy, name: name.clone(), ..entry.clone() }));
        }
    }
    Ok(())
}
