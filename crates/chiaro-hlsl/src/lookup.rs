//! Looking up and declaring names at the reader's position.

use chiaro_hlsl_builtins::Builtin;
use chiaro_hlsl_decl::{Modifiers, ObjectKind, Ty};
use chiaro_source::{Result, Span, Symbol};

use crate::reader::Reader;
use crate::scope::{Entity, Query, ScopeId, ScopeKind};
use crate::template::BuiltinTemplate;
use crate::word::Word;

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
            _ if facts.is_nested && !self.scopes.sees_only_global(self.here.scope) => None,
            _ if (facts.declared_at as usize) > self.here.cursor.index => None,
            _ if facts.global != 0 => self.scopes.entities[facts.global as usize],
            Word::Numeric(ty) => Some(Entity::Type(ty, Modifiers::empty())),
            _ if self.here.floor == self.here.outer_floor => self.scopes.entities[facts.builtin as usize],
            _ => None,
        }
    }

    pub fn query(&self, name: Symbol, types_only: bool) -> Query {
        Query { name, types_only, at: self.here.cursor.index as u32 }
    }

    #[inline(never)]
    fn search(&mut self, name: Symbol, types_only: bool) -> Option<Entity> {
        let wanted = |entity: &Entity| !types_only || entity.leads_to_type();
        if let Some(found) = self.blocks.of(name, self.here.floor).copied().find(wanted) {
            return Some(found);
        }
        let facts = self.scopes.facts(name);
        let visible = |this: &Self, query| {
            let is_declared = facts.is_nested || facts.global != 0;
            is_declared.then(|| this.scopes.visible(this.here.scope, query).first().copied())?
        };
        if let Some(found) = visible(self, self.query(name, types_only)) {
            return Some(found);
        }
        if let Word::Numeric(ty) = self.word_of(name) {
            return Some(Entity::Type(ty, Modifiers::empty()));
        }
        // The methods of a local struct see the types and constants of the function around it.
        let outer = self.blocks.of(name, self.here.outer_floor).copied().find(|it| !matches!(it, Entity::Local(_)));
        let from_vulkan =
            self.unit.options.target == crate::Target::Spirv && self.scopes.uses(self.here.scope, ScopeId::VULKAN);
        (outer.or_else(|| self.builtin(ScopeId::GLOBAL, name)))
            .or_else(|| if from_vulkan { self.builtin(ScopeId::VULKAN, name) } else { None })
            // With no other meaning, it may be in a dependent base, or be a later function that its arguments will find.
            .or_else(|| visible(self, Query::anywhere(name, types_only)))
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
    #[inline]
    pub fn member_scope(&mut self, ty: Ty) -> Option<ScopeId> {
        self.need_members(ty);
        self.scopes.of_type(ty).or_else(|| self.add_member_scope(ty))
    }

    #[cold]
    fn add_member_scope(&mut self, ty: Ty) -> Option<ScopeId> {
        let fields = &self.unit.types.as_struct(ty)?.fields;
        let scope = self.scopes.add(ScopeKind::Members(ty), ScopeId::GLOBAL);
        for (index, field) in fields.iter().enumerate() {
            self.scopes.insert(scope, field.variable.name, Entity::Field(ty, index as u32));
        }
        Some(scope)
    }

    /// What the innermost block or scope already declares under a name.
    #[inline(always)]
    pub fn declared_here(&self, name: Symbol) -> Option<Entity> {
        match self.here.block {
            Some(start) => self.blocks.of(name, start).copied().next(),
            None => self.scopes.own(self.here.scope, name),
        }
    }

    /// Declares a name in the innermost block or scope, whatever it meant there.
    #[inline(always)]
    pub fn redeclare(&mut self, name: Symbol, entity: Entity) {
        match self.here.block {
            Some(_) => self.blocks.bind(name, entity),
            None if self.scopes.is_namespace(self.here.scope) => {
                self.scopes.insert_at(self.here.scope, name, entity, self.here.cursor.index as u32)
            }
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
        if scope == ScopeId::GLOBAL {
            return Vec::new();
        }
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
