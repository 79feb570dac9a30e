//! What a debugger needs: scopes, the calls that code was inlined at, and where the source's variables are.
//!
//! All of it stands beside the code, so it can change nothing that a pass decides. A front end lists its blocks and
//! describes its variables. [`locate`] then turns each position into a [`Site`]. Passes carry a site as they would any
//! position, and whatever copies a function carries its [`Note`]s. A copy that does not only loses them.

mod extent;
mod locate;
mod note;

use chiaro_source::{Loc, Span};

pub use extent::{Extent, Extents};
pub use locate::locate;
pub use note::Note;

use crate::{Builder, Context, Type, Value};

#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// The text of each block of the source, function bodies among them, in any order.
    pub blocks: Vec<Span>,
    pub variables: Vec<Variable>,
    /// A scope comes after its parent.
    pub scopes: Vec<Scope>,
    pub extents: Extents,
    sites: Vec<Site>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub loc: Loc,
    /// Its place among the parameters, from 1, or else 0.
    pub parameter: u32,
    pub scope: u32,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub loc: Loc,
    pub kind: ScopeKind,
}

#[derive(Clone, Debug)]
pub enum ScopeKind {
    /// The signature is the result and then the parameters.
    Function {
        name: String,
        signature: Vec<Type>,
    },
    Block {
        parent: u32,
    },
}

/// A position in one copy of a function. Sites are numbered down from the highest `Loc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub loc: Loc,
    pub scope: u32,
    /// The site of the call that this copy replaced.
    pub inlined_at: Option<Loc>,
}

impl DebugInfo {
    pub fn add_site(&mut self, site: Site) -> Loc {
        self.sites.push(site);
        Loc(!(self.sites.len() as u32 - 1))
    }

    #[inline]
    pub fn site(&self, loc: Loc) -> Option<Site> {
        self.sites.get(!loc.0 as usize).copied()
    }

    /// The position in the source that a site, or a plain position, stands for.
    pub fn origin(&self, loc: Loc) -> Loc {
        self.site(loc).map_or(loc, |site| site.loc)
    }

    /// Whether the code at `here` runs while the copy of a function that holds `site` does.
    pub fn is_during(&self, here: Loc, site: Loc) -> bool {
        let caller = |loc: &Loc| self.site(*loc)?.inlined_at;
        caller(&site).is_none_or(|call| std::iter::successors(caller(&here), caller).any(|other| other == call))
    }
}

impl Context {
    /// Adds a variable, and gives the note that it is wholly in `value`. Only numbers and what holds them are shown.
    pub fn add_variable(&mut self, variable: Variable, site: Loc, value: Value) -> Option<Note> {
        let debug = self.debug.as_mut().filter(|_| !variable.name.is_empty())?;
        let innermost = self.types.innermost(variable.ty);
        if !innermost.is_numeric() && self.types.as_struct(innermost).is_none() {
            return None;
        }
        let (count, id) = (debug.extents.size(&self.types, variable.ty).scalars, debug.variables.len() as u32);
        debug.variables.push(variable);
        let note = Note { before: 0, variable: id, site, offset: 0, count, value, lane: 0, stride: 0 };
        (1..=Note::MAX_SCALARS).contains(&count).then_some(note)
    }
}

impl Builder<'_> {
    /// Says that from here on a variable of the source is `value`, or what that points to.
    #[cold]
    pub fn describe(&mut self, name: &str, ty: Type, loc: Loc, parameter: u32, value: Value) {
        let variable = Variable { name: name.into(), ty, loc, parameter, scope: 0 };
        self.cx.add_variable(variable, loc, value).into_iter().for_each(|note| self.note(note));
    }

    /// Puts a note before the next instruction.
    pub fn note(&mut self, note: Note) {
        if self.is_reachable() {
            self.func.note(note);
        }
    }
}
