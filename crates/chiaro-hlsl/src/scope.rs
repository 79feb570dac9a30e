//! What names mean.
//!
//! Namespaces, structs, enums and template parameter lists are lasting scopes, kept in one table. The names of
//! blocks are the reader's bindings.

use chiaro_hlsl_builtins::{Builtin, Intrinsic};
use chiaro_hlsl_decl::{Modifiers, ObjectKind, Ty};
use chiaro_source::{Interner, Result, Span, Symbol};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::hir::{FunctionId, GlobalId, LocalId};
use crate::reader::Reader;
use crate::template::{BuiltinTemplate, TemplateId};
use crate::word::Word;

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
    /// A base class, or the namespaces of `using namespace`.
    pub also: SmallVec<[ScopeId; 2]>,
}

/// What is known of a name without hashing it. A meaning is an index into the entities, where 0 is none yet.
#[derive(Clone, Copy, Default)]
struct NameFacts {
    global: u32,
    builtin: u32,
    /// Whether any lasting scope but the global one declares it.
    is_nested: bool,
}

pub struct Scopes {
    scopes: Vec<Scope>,
    members: FxHashMap<(ScopeId, Symbol), Entity>,
    /// Types that a variable or function of the same scope hides.
    hidden_types: FxHashMap<(ScopeId, Symbol), Entity>,
    builtins: FxHashMap<(ScopeId, Symbol), u32>,
    of_type: FxHashMap<Ty, ScopeId>,
    overloads: Vec<Overloads>,
    facts: Vec<NameFacts>,
    /// What the facts point into.
    entities: Vec<Option<Entity>>,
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
            of_type: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            overloads: Vec::with_capacity(names / 16),
            facts: vec![NameFacts::default(); names],
            entities,
        }
    }

    pub fn add(&mut self, kind: ScopeKind, parent: ScopeId) -> ScopeId {
        let id = ScopeId(self.scopes.len() as u32);
        self.scopes.push(Scope { kind, parent: Some(parent), also: SmallVec::new() });
        if let ScopeKind::Members(ty) = kind {
            self.of_type.insert(ty, id);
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
        self.of_type.get(&ty).copied()
    }

    /// The scope that `::` after an entity enters.
    pub fn inside(&self, entity: Entity) -> Option<ScopeId> {
        match entity {
            Entity::Namespace(scope) => Some(scope),
            Entity::Type(ty, _) => self.of_type(ty),
            _ => None,
        }
    }

    pub fn insert(&mut self, scope: ScopeId, name: Symbol, entity: Entity) {
        let hidden = if scope == ScopeId::GLOBAL {
            let hidden = self.own(scope, name);
            self.facts_mut(name).global = self.add_entity(Some(entity));
            hidden
        } else {
            self.facts_mut(name).is_nested = true;
            self.members.insert((scope, name), entity)
        };
        if let Some(hidden @ Entity::Type(..)) = hidden {
            self.hidden_types.insert((scope, name), hidden);
        }
    }

    fn add_entity(&mut self, entity: Option<Entity>) -> u32 {
        self.entities.push(entity);
        self.entities.len() as u32 - 1
    }

    #[inline]
    fn facts(&self, name: Symbol) -> NameFacts {
        self.facts.get(name.index()).copied().unwrap_or_default()
    }

    fn facts_mut(&mut self, name: Symbol) -> &mut NameFacts {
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
        match self.facts(name) {
            facts if scope == ScopeId::GLOBAL => self.entities[facts.global as usize],
            facts if facts.is_nested => self.members.get(&(scope, name)).copied(),
            _ => None,
        }
    }

    /// What a scope declares or takes from others. With `types_only`, other entities are passed over.
    pub fn member(&self, scope: ScopeId, name: Symbol, types_only: bool) -> Option<Entity> {
        let direct = |scope| match self.own(scope, name) {
            Some(entity) if types_only && !entity.leads_to_type() => self.hidden_types.get(&(scope, name)).copied(),
            found => found,
        };
        if self.get(scope).also.is_empty() {
            return direct(scope);
        }
        self.with_included(scope).into_iter().find_map(direct)
    }

    /// A scope, then each that it takes names from, once.
    pub fn with_included(&self, scope: ScopeId) -> SmallVec<[ScopeId; 8]> {
        let (mut found, mut next) = (SmallVec::from_slice(&[scope]), 0);
        while let Some(&scope) = found.get(next) {
            next += 1;
            for &other in &self.get(scope).also {
                if !found.contains(&other) {
                    found.push(other);
                }
            }
        }
        found
    }

    pub fn is_method_set(&self, id: OverloadsId) -> bool {
        self.overloads[id.0 as usize].are_methods
    }

    pub fn new_overloads(&mut self, are_methods: bool) -> OverloadsId {
        self.overloads.push(Overloads { are_methods, ..Overloads::default() });
        OverloadsId(self.overloads.len() as u32 - 1)
    }

    pub fn overloads(&mut self, id: OverloadsId) -> &mut Overloads {
        &mut self.overloads[id.0 as usize]
    }
}

impl Reader<'_> {
    /// What an unqualified name means here.
    #[inline]
    pub fn lookup(&mut self, name: Symbol, types_only: bool) -> Option<Entity> {
        self.likely_meaning(name)
            .filter(|entity| !types_only || entity.leads_to_type())
            .or_else(|| self.search(name, types_only))
    }

    /// What an unqualified name means here, if that takes no search.
    #[inline(always)]
    pub fn likely_meaning(&self, name: Symbol) -> Option<Entity> {
        if let Some(&local) = self.blocks.of(name, self.here.floor).next() {
            return Some(local);
        }
        let facts = self.scopes.facts(name);
        match self.word_of(name) {
            _ if facts.is_nested => None,
            _ if facts.global != 0 => self.scopes.entities[facts.global as usize],
            Word::Numeric(ty) => Some(Entity::Type(ty, Modifiers::empty())),
            _ if self.here.floor == self.here.outer_floor => self.scopes.entities[facts.builtin as usize],
            _ => None,
        }
    }

    #[inline(never)]
    fn search(&mut self, name: Symbol, types_only: bool) -> Option<Entity> {
        let wanted = |entity: &Entity| !types_only || entity.leads_to_type();
        if let Some(found) = self.blocks.of(name, self.here.floor).copied().find(wanted) {
            return Some(found);
        }
        let member = |scope| self.scopes.member(scope, name, types_only);
        if let Some(found) = self.scopes.outward(self.here.scope).find_map(member) {
            return Some(found);
        }
        if let Word::Numeric(ty) = self.word_of(name) {
            return Some(Entity::Type(ty, Modifiers::empty()));
        }
        // The methods of a local struct see the types and constants of the function around it.
        let outer = self.blocks.of(name, self.here.outer_floor).copied().find(|it| !matches!(it, Entity::Local(_)));
        let in_vulkan =
            || self.scopes.outward(self.here.scope).any(|it| self.scopes.with_included(it).contains(&ScopeId::VULKAN));
        let from_vulkan = self.unit.options.target == crate::Target::Spirv && in_vulkan();
        (outer.or_else(|| self.builtin(ScopeId::GLOBAL, name)))
            .or_else(|| if from_vulkan { self.builtin(ScopeId::VULKAN, name) } else { None })
            .filter(wanted)
    }

    /// What `scope::name` means.
    pub fn lookup_in(&mut self, scope: ScopeId, name: Symbol, types_only: bool) -> Option<Entity> {
        self.scopes.member(scope, name, types_only).or_else(|| match self.word_of(name) {
            Word::Numeric(ty) if scope == ScopeId::GLOBAL => Some(Entity::Type(ty, Modifiers::empty())),
            _ => self.builtin(scope, name),
        })
    }

    pub fn builtin(&mut self, scope: ScopeId, name: Symbol) -> Option<Entity> {
        let known = match scope {
            ScopeId::GLOBAL => self.scopes.facts(name).builtin,
            _ => self.scopes.builtins.get(&(scope, name)).copied().unwrap_or(0),
        };
        if known != 0 {
            return self.scopes.entities[known as usize];
        }
        let namespace = match scope {
            ScopeId::GLOBAL => "",
            ScopeId::VULKAN => "vk",
            ScopeId::STANDARD => "std",
            _ => return None,
        };
        let text = self.text(name).to_owned();
        let entity = match (namespace, text.as_str()) {
            _ if let Some(template) = BuiltinTemplate::named(namespace, &text) => {
                Some(Entity::BuiltinTemplate(template))
            }
            ("", "std") => Some(Entity::Namespace(ScopeId::STANDARD)),
            ("std", _) => None,
            ("", "string") => Some(Entity::Type(Ty::STRING, Modifiers::empty())),
            ("", "vk") if self.unit.options.target == crate::Target::Spirv => Some(Entity::Namespace(ScopeId::VULKAN)),
            ("", "ResourceDescriptorHeap") => Some(Entity::Heap(ObjectKind::HeapResource)),
            ("", "SamplerDescriptorHeap") => Some(Entity::Heap(ObjectKind::HeapSampler)),
            _ => chiaro_hlsl_builtins::lookup(&mut self.unit, namespace, &text).map(|builtin| match builtin {
                Builtin::Function(intrinsic) => Entity::Intrinsic(intrinsic),
                Builtin::Type(ty) => Entity::Type(ty, Modifiers::empty()),
                Builtin::Object(kind) => Entity::Object(kind),
                Builtin::Constant(ty, value) => Entity::Constant(ty, value),
            }),
        };
        let known = self.scopes.add_entity(entity);
        match scope {
            ScopeId::GLOBAL => self.scopes.facts_mut(name).builtin = known,
            _ => drop(self.scopes.builtins.insert((scope, name), known)),
        }
        entity
    }

    /// The scope of a type's members. That of a built-in struct is made on demand.
    pub fn member_scope(&mut self, ty: Ty) -> Option<ScopeId> {
        if let Some(scope) = self.scopes.of_type(ty) {
            return Some(scope);
        }
        let fields = &self.unit.types.as_struct(ty)?.fields;
        let scope = self.scopes.add(ScopeKind::Members(ty), ScopeId::GLOBAL);
        for (index, field) in fields.iter().enumerate() {
            self.scopes.insert(scope, field.variable.name, Entity::Field(ty, index as u32));
        }
        Some(scope)
    }

    /// What the innermost block or scope already declares under a name.
    pub fn declared_here(&self, name: Symbol) -> Option<Entity> {
        match self.here.block {
            Some(start) => self.blocks.of(name, start).copied().next(),
            None => self.scopes.own(self.here.scope, name),
        }
    }

    /// Declares a name in the innermost block or scope, whatever it meant there.
    pub fn redeclare(&mut self, name: Symbol, entity: Entity) {
        match self.here.block {
            Some(_) => self.blocks.bind(name, entity),
            None => self.scopes.insert(self.here.scope, name, entity),
        }
    }

    /// Declares a name in the innermost block or scope. Only a struct or an enum can be hidden there.
    pub fn declare(&mut self, name: Symbol, entity: Entity, at: Span) -> Result<()> {
        let hides = |old| match (old, entity) {
            (Entity::Type(old, _), Entity::Type(new, _)) => old == new,
            (Entity::Type(old, _), _) => self.scopes.of_type(old).is_some(),
            _ => false,
        };
        if name != Symbol::EMPTY {
            if self.declared_here(name).is_some_and(|old| !hides(old)) {
                bail!(at, "redefinition of '{}'", self.text(name));
            }
            self.redeclare(name, entity);
        }
        Ok(())
    }

    /// The names of the namespaces, and optionally the structs, around a scope, outermost first.
    pub fn path(&self, scope: ScopeId, with_structs: bool) -> Vec<Symbol> {
        let name = |scope| match self.scopes.get(scope).kind {
            ScopeKind::Namespace(name) => (name != Symbol::EMPTY).then_some(name),
            ScopeKind::Members(ty) if with_structs => self.unit.types.as_struct(ty).map(|it| it.name),
            _ => None,
        };
        let mut path: Vec<Symbol> = self.scopes.outward(scope).filter_map(name).collect();
        path.reverse();
        path
    }
}
