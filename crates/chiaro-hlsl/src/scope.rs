//! What names mean.
//!
//! Namespaces, structs, enums and template parameter lists are lasting scopes, kept in one table. The names of
//! blocks are the reader's bindings.

use std::collections::hash_map::Entry;

use chiaro_hlsl_builtins::Intrinsic;
use chiaro_hlsl_decl::{Modifiers, ObjectKind, Ty};
use chiaro_source::{Interner, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::hir::{FunctionId, GlobalId, LocalId};
use crate::template::{BuiltinTemplate, TemplateId};

#[derive(Clone, Copy)]
pub enum Entity {
    Local(LocalId),
    Global(GlobalId),
    /// A field of a struct, by its position among that struct's own.
    Field(Ty, u32),
    Functions(OverloadsId),
    Intrinsic(Intrinsic),
    /// With the modifiers that a typedef carries.
    Type(Ty, Modifiers),
    Namespace(ScopeId),
    /// An enumerator, a built-in constant or a template's integer argument.
    Constant(Ty, i64),
    /// A template of a struct, an alias or a variable.
    Template(TemplateId),
    Object(ObjectKind),
    BuiltinTemplate(BuiltinTemplate),
    /// A descriptor heap, with what indexing it gives.
    Heap(ObjectKind),
}

impl Entity {
    /// Whether it is a type, or gives one when it has template arguments or a `::` after it.
    pub fn leads_to_type(self) -> bool {
        use Entity::*;
        matches!(self, Type(..) | Namespace(_) | Template(_) | Object(_) | BuiltinTemplate(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);

impl ScopeId {
    pub const GLOBAL: ScopeId = ScopeId(0);
    /// The `vk` and `std` namespaces, which built-ins fill on demand.
    pub const VULKAN: ScopeId = ScopeId(1);
    pub const STANDARD: ScopeId = ScopeId(2);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverloadsId(u32);

#[derive(Clone, Default)]
pub struct Overloads {
    are_methods: bool,
    pub functions: SmallVec<[FunctionId; 2]>,
    pub templates: SmallVec<[TemplateId; 2]>,
    /// The functions declared with `template <>`.
    pub specialisations: Vec<FunctionId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    Namespace(Symbol),
    /// Of a struct or an enum.
    Members(Ty),
    /// Of a template's arguments, or of a `using namespace` in a block.
    Nameless,
}

pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// Its bases, or the namespaces of `using namespace`, each with the token from which unqualified names reach it.
    also: SmallVec<[(ScopeId, u32); 2]>,
}

/// A name to look for.
#[derive(Clone, Copy)]
pub struct Query {
    pub name: Symbol,
    /// Whether variables and functions are passed over.
    pub types_only: bool,
    /// The token that asks. A template is read after what follows it, and must not see that.
    pub at: u32,
}

impl Query {
    /// After every token.
    pub const END: u32 = u32::MAX;

    pub fn anywhere(name: Symbol, types_only: bool) -> Query {
        Query { name, types_only, at: Query::END }
    }
}

/// What a name means, which may be the functions of several namespaces.
pub type Meanings = SmallVec<[Entity; 1]>;

/// What is known of a name without hashing it. A meaning is an index into the entities, where 0 is none yet.
#[derive(Clone, Copy, Default)]
pub struct NameFacts {
    pub global: u32,
    /// The token at which the global scope first declares it.
    pub declared_at: u32,
    pub builtin: u32,
    /// Whether any lasting scope but the global one declares it.
    pub is_nested: bool,
}

/// Scopes in the order in which a search reaches them, each once.
#[derive(Default)]
struct Reached {
    list: SmallVec<[ScopeId; Reached::FEW]>,
    /// Those after the first few.
    later: FxHashSet<ScopeId>,
}

impl Reached {
    const FEW: usize = 8;

    fn add(&mut self, scope: ScopeId) {
        let is_known = self.list.iter().take(Reached::FEW).any(|&known| known == scope);
        if !is_known && (self.list.len() < Reached::FEW || self.later.insert(scope)) {
            self.list.push(scope);
        }
    }
}

pub struct Scopes {
    scopes: Vec<Scope>,
    /// Each with the token at which it is first declared.
    members: FxHashMap<(ScopeId, Symbol), (Entity, u32)>,
    /// Types that a variable or function of the same scope hides.
    hidden_types: FxHashMap<(ScopeId, Symbol), Entity>,
    pub builtins: FxHashMap<(ScopeId, Symbol), u32>,
    /// By the position of the type.
    of_type: Vec<Option<ScopeId>>,
    overloads: Vec<Overloads>,
    facts: Vec<NameFacts>,
    /// What the facts point into.
    pub entities: Vec<Option<Entity>>,
}

impl Scopes {
    pub fn new(names: &mut Interner) -> Scopes {
        let [vulkan, standard] = ["vk", "std"].map(|name| names.intern(name));
        let names = names.count();
        let mut entities = Vec::with_capacity(names / 2);
        entities.push(None);
        let namespace = |name, parent| Scope { kind: ScopeKind::Namespace(name), parent, also: SmallVec::new() };
        Scopes {
            scopes: vec![
                namespace(Symbol::EMPTY, None),
                namespace(vulkan, Some(ScopeId::GLOBAL)),
                namespace(standard, Some(ScopeId::GLOBAL)),
            ],
            members: FxHashMap::with_capacity_and_hasher(names / 4, Default::default()),
            hidden_types: FxHashMap::default(),
            builtins: FxHashMap::default(),
            of_type: Vec::with_capacity(64),
            overloads: Vec::with_capacity(names / 16),
            facts: vec![NameFacts::default(); names],
            entities,
        }
    }

    pub fn add(&mut self, kind: ScopeKind, parent: ScopeId) -> ScopeId {
        let id = ScopeId(self.scopes.len() as u32);
        self.scopes.push(Scope { kind, parent: Some(parent), also: SmallVec::new() });
        if let ScopeKind::Members(ty) = kind {
            self.of_type.resize(self.of_type.len().max(ty.position() + 1), None);
            self.of_type[ty.position()] = Some(id);
        }
        id
    }

    pub fn get(&self, scope: ScopeId) -> &Scope {
        &self.scopes[scope.0 as usize]
    }

    pub fn get_mut(&mut self, scope: ScopeId) -> &mut Scope {
        &mut self.scopes[scope.0 as usize]
    }

    /// A scope and those around it.
    pub fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.get(scope).parent)
    }

    pub fn of_type(&self, ty: Ty) -> Option<ScopeId> {
        *self.of_type.get(ty.position())?
    }

    /// The scope that `::` after an entity enters.
    pub fn inside(&self, entity: Entity) -> Option<ScopeId> {
        match entity {
            Entity::Namespace(scope) => Some(scope),
            Entity::Type(ty, _) => self.of_type(ty),
            _ => None,
        }
    }

    /// Whether an unqualified name in a scope can mean nothing that another scope than the global one declares.
    #[inline]
    pub fn sees_only_global(&self, scope: ScopeId) -> bool {
        scope == ScopeId::GLOBAL && self.get(scope).also.is_empty()
    }

    pub fn is_namespace(&self, scope: ScopeId) -> bool {
        matches!(self.get(scope).kind, ScopeKind::Namespace(_))
    }

    /// Lets a scope take names from another. An unqualified name reaches them only from a token on.
    pub fn include(&mut self, scope: ScopeId, other: ScopeId, from: u32) {
        let also = &mut self.get_mut(scope).also;
        if also.iter().all(|known| known.0 != other) {
            also.push((other, from));
        }
    }

    /// What a scope takes names from, for a name at a token.
    pub fn included(&self, scope: ScopeId, at: u32) -> impl Iterator<Item = ScopeId> {
        self.get(scope).also.iter().filter(move |it| it.1 <= at).map(|it| it.0)
    }

    pub fn insert(&mut self, scope: ScopeId, name: Symbol, entity: Entity) {
        self.insert_at(scope, name, entity, 0);
    }

    /// Declares a name that earlier tokens do not see.
    pub fn insert_at(&mut self, scope: ScopeId, name: Symbol, entity: Entity, at: u32) {
        let hidden = if scope == ScopeId::GLOBAL {
            let hidden = self.own(scope, name);
            let global = self.add_entity(Some(entity));
            let facts = self.facts_mut(name);
            (facts.global, facts.declared_at) = (global, if hidden.is_some() { facts.declared_at } else { at });
            hidden
        } else {
            self.facts_mut(name).is_nested = true;
            match self.members.entry((scope, name)) {
                Entry::Occupied(known) => Some(std::mem::replace(&mut known.into_mut().0, entity)),
                Entry::Vacant(place) => {
                    place.insert((entity, at));
                    None
                }
            }
        };
        if let Some(hidden @ Entity::Type(..)) = hidden {
            self.hidden_types.insert((scope, name), hidden);
        }
    }

    pub fn add_entity(&mut self, entity: Option<Entity>) -> u32 {
        self.entities.push(entity);
        self.entities.len() as u32 - 1
    }

    #[inline]
    pub fn facts(&self, name: Symbol) -> NameFacts {
        self.facts.get(name.index()).copied().unwrap_or_default()
    }

    pub fn facts_mut(&mut self, name: Symbol) -> &mut NameFacts {
        if name.index() >= self.facts.len() {
            self.facts.resize(name.index() + 1, NameFacts::default());
        }
        &mut self.facts[name.index()]
    }

    /// Whether any namespace, struct or template declares a name.
    pub fn is_nested(&self, name: Symbol) -> bool {
        self.facts(name).is_nested
    }

    /// What a scope itself declares.
    #[inline]
    pub fn own(&self, scope: ScopeId, name: Symbol) -> Option<Entity> {
        self.direct(scope, Query::anywhere(name, false))
    }

    #[inline(always)]
    fn direct(&self, scope: ScopeId, query: Query) -> Option<Entity> {
        let (entity, declared_at) = match self.facts(query.name) {
            facts if scope == ScopeId::GLOBAL => (self.entities[facts.global as usize]?, facts.declared_at),
            facts if facts.is_nested => *self.members.get(&(scope, query.name))?,
            _ => return None,
        };
        match entity {
            _ if declared_at > query.at => None,
            _ if query.types_only && !entity.leads_to_type() => self.hidden_types.get(&(scope, query.name)).copied(),
            _ => Some(entity),
        }
    }

    /// The first of [`members`](Self::members).
    pub fn member(&self, scope: ScopeId, name: Symbol, types_only: bool) -> Option<Entity> {
        let query = Query::anywhere(name, types_only);
        self.direct(scope, query).or_else(|| self.members(scope, query).first().copied())
    }

    /// What `scope::name` means: what a scope declares, or else what it means in each scope that it takes names from.
    pub fn members(&self, scope: ScopeId, query: Query) -> Meanings {
        let (mut found, mut scopes) = (Meanings::new(), Reached::default());
        scopes.add(scope);
        self.reach(&mut scopes, 0, query.at, |scope| {
            self.direct(scope, query).map(|entity| found.push(entity)).is_none()
        });
        found
    }

    /// Adds to a list, once each, what its scopes from `next` on take names from, but only through those that are `open`.
    fn reach(&self, scopes: &mut Reached, mut next: usize, at: u32, mut open: impl FnMut(ScopeId) -> bool) {
        while let Some(&scope) = scopes.list.get(next) {
            next += 1;
            if open(scope) {
                self.included(scope, at).for_each(|other| scopes.add(other));
            }
        }
    }

    /// Whether a scope, or one around it, is a namespace or uses it.
    pub fn uses(&self, scope: ScopeId, namespace: ScopeId) -> bool {
        let mut scopes = Reached::default();
        self.outward(scope).for_each(|around| scopes.add(around));
        self.reach(&mut scopes, 0, Query::END, |_| true);
        scopes.list.contains(&namespace)
    }

    /// What an unqualified name means in a scope. `using namespace` puts names in the nearest namespace around both itself
    /// and the one that it names.
    pub fn visible(&self, from: ScopeId, query: Query) -> Meanings {
        let (mut found, mut used) = (Meanings::new(), Reached::default());
        for scope in self.outward(from) {
            found.extend(self.direct(scope, query));
            for other in self.included(scope, query.at) {
                if !self.is_namespace(other) {
                    found.extend(self.member(other, query.name, query.types_only).filter(|_| found.is_empty()));
                } else {
                    let next = used.list.len();
                    used.add(other);
                    self.reach(&mut used, next, query.at, |_| true);
                }
            }
            for &other in &used.list {
                found.extend(self.direct(other, query).filter(|_| self.outward(other).any(|around| around == scope)));
            }
            if !found.is_empty() {
                break;
            }
        }
        found
    }

    pub fn is_method_set(&self, id: OverloadsId) -> bool {
        self.overloads[id.0 as usize].are_methods
    }

    pub fn functions(&self, id: OverloadsId) -> &[FunctionId] {
        &self.overloads[id.0 as usize].functions
    }

    pub fn new_overloads(&mut self, are_methods: bool) -> OverloadsId {
        self.overloads.push(Overloads { are_methods, ..Overloads::default() });
        OverloadsId(self.overloads.len() as u32 - 1)
    }

    pub fn overloads(&mut self, id: OverloadsId) -> &mut Overloads {
        &mut self.overloads[id.0 as usize]
    }
}
