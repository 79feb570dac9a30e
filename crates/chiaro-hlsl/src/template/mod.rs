//! Templates. Each is a position in the tokens, parsed anew for each set of arguments, so no type or expression is
//! ever dependent. Arguments are deduced by matching types against the tokens that spell the parameters.

mod builtin;
mod declare;
mod deduce;
mod dependence;
mod instantiate;

use chiaro_hlsl_decl::{Attribute, Modifiers, TemplateArg, Ty};
use chiaro_source::{Span, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::builtin::BuiltinTemplate;
use crate::hir::FunctionId;
use crate::scope::{Entity, OverloadsId, ScopeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TemplateId(u32);

#[derive(Default)]
pub struct Templates {
    list: Vec<Template>,
    instances: FxHashMap<(TemplateId, Vec<TemplateArg>), Entity>,
    /// The instances of function templates, by the arguments that calls gave.
    deduced: FxHashMap<(TemplateId, Vec<Option<TemplateArg>>), FunctionId>,
    builtins: FxHashMap<(BuiltinTemplate, Vec<TemplateArg>), Ty>,
    origins: FxHashMap<Ty, TemplateId>,
    /// The structs that have been named, but whose members nothing has needed yet.
    unread: FxHashSet<Ty>,
    /// The overloads that each instance of a function template was found among.
    pub overloads_of: FxHashMap<FunctionId, OverloadsId>,
    /// The empty struct that stands for a template as an argument, and the other way about.
    stand_ins: FxHashMap<TemplateId, Ty>,
    stood_for: FxHashMap<Ty, TemplateId>,
    /// How many instantiations led to what is being read.
    pub depth: u64,
    /// Whether an instance's declaration, rather than a function's body, is being read.
    instantiating: bool,
    /// Whether an error only rules out a candidate.
    substituting: bool,
}

impl Templates {
    /// The template that a struct is an instance of.
    pub fn origin(&self, ty: Ty) -> Option<TemplateId> {
        self.origins.get(&ty).copied()
    }

    pub fn is_unread(&self, ty: Ty) -> bool {
        !self.unread.is_empty() && self.unread.contains(&ty)
    }

    pub fn is_instantiating(&self) -> bool {
        self.instantiating
    }

    pub fn is_substituting(&self) -> bool {
        self.substituting
    }

    fn add(&mut self, template: Template) -> TemplateId {
        self.list.push(template);
        TemplateId(self.list.len() as u32 - 1)
    }

    fn get(&self, id: TemplateId) -> &Template {
        &self.list[id.0 as usize]
    }

    fn get_mut(&mut self, id: TemplateId) -> &mut Template {
        &mut self.list[id.0 as usize]
    }
}

struct Template {
    name: Symbol,
    kind: Kind,
    primary: Definition,
    specialisations: Specialisations,
    /// Members that are defined outside the struct.
    members: Vec<Definition>,
    /// Each struct made from it, with how particular the definition that made it is.
    structs: Vec<(Ty, u32)>,
}

#[derive(Default)]
struct Specialisations {
    list: Vec<Definition>,
    /// How many of the list have their position in one of the fields below.
    sorted: usize,
    /// Those that are for one set of arguments.
    explicit: FxHashMap<Vec<TemplateArg>, usize>,
    partial: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Struct { is_class: bool },
    Alias,
    Variable,
    Function,
}

/// What follows one `template <...>`. Its positions are indices of tokens.
#[derive(Clone)]
struct Definition {
    parameters: Vec<Parameter>,
    scope: ScopeId,
    attributes: Vec<Attribute>,
    /// Where reading starts: at a struct's bases, an alias's type, or another declaration's first token. A struct that
    /// is only declared has none.
    start: Option<usize>,
    /// The `<` of the arguments that a specialisation or a member is for, or the `(` of a function's parameters.
    pattern: Option<usize>,
    /// The modifiers that its type arguments lose, as in DXC.
    drops: Modifiers,
    span: Span,
}

#[derive(Clone, Copy)]
struct Parameter {
    name: Symbol,
    /// Where its type starts, if it is a value and not a type.
    value_type: Option<usize>,
    is_template: bool,
    default: Option<usize>,
}
