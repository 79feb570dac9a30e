//! The sites of a function's copy.

use chiaro_ir::debug::{DebugInfo, Site};
use chiaro_source::Loc;
use rustc_hash::FxHashMap;

/// One inlined copy of a function.
#[derive(Default)]
pub(crate) struct Inlined {
    /// Without one, sites stay as they are.
    call: Option<Loc>,
    /// The copy of each call that the function had inlined already.
    calls: FxHashMap<Loc, Loc>,
    /// The last site, and its copy.
    latest: (Loc, Loc),
}

impl Inlined {
    /// The copy of the function at `callee` that replaces a call. An entry's function is not inside its wrapper.
    pub fn new(debug: &mut DebugInfo, callee: Loc, call: Loc) -> Inlined {
        let site = debug.site(call).filter(|site| debug.site(callee).is_some_and(|own| own.scope != site.scope));
        Inlined { call: site.map(|site| debug.add_site(site)), ..Inlined::default() }
    }

    pub fn site(&mut self, debug: &mut DebugInfo, old: Loc) -> Loc {
        if self.latest.0 != old {
            self.latest = (old, self.copy(debug, old));
        }
        self.latest.1
    }

    fn copy(&mut self, debug: &mut DebugInfo, old: Loc) -> Loc {
        let (Some(site), Some(call)) = (debug.site(old), self.call) else { return old };
        let inlined_at = match site.inlined_at {
            None => call,
            Some(inner) if let Some(&known) = self.calls.get(&inner) => known,
            Some(inner) => {
                let copy = self.copy(debug, inner);
                *self.calls.entry(inner).or_insert(copy)
            }
        };
        debug.add_site(Site { inlined_at: Some(inlined_at), ..site })
    }
}
