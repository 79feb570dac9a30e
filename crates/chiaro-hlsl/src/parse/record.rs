//! Structs, classes, interfaces and enums.

use chiaro_front::Tokens;
use chiaro_hlsl_decl::{Base, EnumDef, Modifiers, StructDef, Target, Ty, TyKind, Variable, Version};
use chiaro_hlsl_interface::Site;
use chiaro_pp::TokenKind;
use chiaro_source::{Diagnostic, Result, Span, Symbol};

use crate::reader::{Position, Reader};
use crate::scope::{Entity, Query, ScopeId, ScopeKind};
use crate::word::Keyword;

impl Reader<'_> {
    /// The struct whose members are being declared, or whose method is being read.
    pub fn owner(&self) -> Option<Ty> {
        self.owner_of(self.here.scope)
    }

    #[inline]
    pub fn owner_of(&self, scope: ScopeId) -> Option<Ty> {
        if scope == ScopeId::GLOBAL {
            return None;
        }
        let mut kinds = self.scopes.outward(scope).map(|scope| self.scopes.get(scope).kind);
        match kinds.find(|&kind| kind != ScopeKind::Nameless)? {
            ScopeKind::Members(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn struct_specifier(&mut self) -> Result<Ty> {
        let (is_class, is_interface) =
            (self.keyword() != Some(Keyword::Struct), self.keyword() == Some(Keyword::Interface));
        let mut span = self.advance().span;
        let annotations = self.attributes()?;
        let (mut name, mut known) = (Symbol::EMPTY, None);
        if matches!(self.kind_after(1), TokenKind::ColonColon | TokenKind::Less) {
            known = Some(self.type_name()?.0);
        } else if self.at_identifier() {
            (name, span) = (self.token().text, self.advance().span);
        }
        let is_final = self.kind() == TokenKind::Word
            && self.text(self.token().text) == "final"
            && matches!(self.kind_after(1), TokenKind::OpenBrace | TokenKind::Colon);
        if is_final {
            self.advance();
        }
        let defines = matches!(self.kind(), TokenKind::OpenBrace | TokenKind::Colon);
        let earlier = match self.kind() {
            TokenKind::OpenBrace | TokenKind::Colon | TokenKind::Semicolon => self.declared_here(name),
            _ => self.lookup(name, true),
        };
        let ty = match (known, earlier) {
            (Some(ty), _) | (_, Some(Entity::Type(ty, _))) if self.unit.types.as_struct(ty).is_some() => ty,
            (Some(ty), _) => bail!(span, "'{}' is not a struct", self.describe(ty)),
            _ if name == Symbol::EMPTY && !defines => bail!(self.span(), "expected a name or '{{'"),
            _ => {
                let ty = self.new_struct(StructDef { name, is_class, span, ..StructDef::default() });
                self.declare(name, Entity::Type(ty, Modifiers::empty()), span)?;
                ty
            }
        };
        if defines {
            if self.templates.origin(ty).is_some() {
                bail!(span, "a specialisation of '{}' needs 'template <>'", self.describe(ty));
            }
            if self
                .unit
                .types
                .as_struct_mut(ty)
                .is_some_and(|it| std::mem::replace(&mut it.is_begun, true) || it.complete)
            {
                bail!(span, "redefinition of '{}'", self.describe(ty));
            }
            let head = Variable { name, ty, span, annotations, ..Variable::default() };
            if let Some(scope) = known.and_then(|ty| self.scopes.of_type(ty)) {
                self.scopes.get_mut(scope).parent =
                    self.scopes.get(scope).parent.map(|owner| self.definition_scope(owner));
            }
            self.struct_body(ty)?;
            self.check_annotations(Site::Struct, &head);
            if let Some(field) = self.unit.types.as_struct(ty).and_then(|it| it.fields.first()).filter(|_| is_interface)
            {
                bail!(field.variable.span, "an interface cannot have data members");
            }
            if let Some(definition) = self.unit.types.as_struct_mut(ty) {
                (definition.attributes, definition.is_final, definition.span) =
                    (head.annotations.attributes.clone(), is_final, span);
            }
        }
        Ok(ty)
    }

    /// A struct of the current scope, with a scope for its members.
    pub fn new_struct(&mut self, definition: StructDef) -> Ty {
        let path = self.path(self.here.scope, true);
        let ty = self.unit.types.new_struct(StructDef { path, ..definition });
        self.scopes.add(ScopeKind::Members(ty), self.here.scope);
        ty
    }

    /// A struct's bases and members.
    pub fn struct_body(&mut self, ty: Ty) -> Result<()> {
        let scope = self.member_scope(ty).unwrap_or(ScopeId::GLOBAL);
        let base = if self.eat(TokenKind::Colon) { self.bases(scope)? } else { None };
        self.expect(TokenKind::OpenBrace)?;
        let (outer, is_outermost) = (self.here, self.here.block.is_some() || self.owner().is_none());
        let (first_method, first_default) = (self.waiting_methods.len(), self.waiting_defaults.len());
        self.here = Position {
            scope,
            block: None,
            floor: self.blocks.height(),
            function: None,
            this: None,
            buffer: None,
            ..outer
        };
        self.open_structs.push(Vec::new());
        while self.in_braces() {
            self.recovering(|this| {
                let attributes = this.attributes()?;
                this.declaration(attributes)
            });
        }
        let fields = self.open_structs.pop().unwrap_or_default();
        self.unit.types.complete_struct(ty, base, fields);
        self.here = Position { cursor: self.here.cursor, ..outer };
        if is_outermost || self.owner().is_some_and(|owner| !self.is_incomplete(owner)) {
            for method in self.waiting_defaults.split_off(first_default) {
                self.settle_defaults(method).unwrap_or_else(|error| self.report(error));
            }
        }
        if is_outermost {
            for method in self.waiting_methods.split_off(first_method) {
                self.read_body(method, Some(outer.outer_floor));
            }
        }
        self.expect(TokenKind::CloseBrace)
    }

    /// Gives the base that holds data. Any others are interfaces, or have no fields.
    fn bases(&mut self, scope: ScopeId) -> Result<Option<Ty>> {
        let mut chosen: Option<Ty> = None;
        loop {
            let (at, first) = (self.span(), self.here.cursor.index);
            let (base, _) = self.type_name()?;
            self.need_members(base);
            match self.unit.types.as_struct(base) {
                Some(definition) if definition.is_final => {
                    bail!(at, "base '{}' is marked 'final'", self.describe(base))
                }
                Some(definition) if definition.complete => {}
                _ => bail!(at, "'{}' cannot be a base class", self.describe(base)),
            }
            self.inherit(scope, base, self.is_dependent(first..self.here.cursor.index));
            match chosen.map(|chosen| (self.unit.types.leaves(chosen), self.unit.types.leaves(base))) {
                Some((1.., 1..)) => bail!(at, "multiple concrete base types specified"),
                None | Some((0, 1..)) => chosen = Some(base),
                _ => {}
            }
            if !self.eat(TokenKind::Comma) {
                return Ok(chosen);
            }
        }
    }

    /// Gives a struct the names of a base, and the base's own. As in C++, unqualified names pass over a dependent base.
    fn inherit(&mut self, scope: ScopeId, base: Ty, is_dependent: bool) {
        let (Some(inherited), Some(definition)) = (self.member_scope(base), self.unit.types.as_struct(base)) else {
            return;
        };
        if definition.name != Symbol::EMPTY && self.scopes.own(inherited, definition.name).is_none() {
            self.scopes.insert(inherited, definition.name, Entity::Type(base, Modifiers::empty()));
        }
        self.scopes.include(scope, inherited, if is_dependent { Query::END } else { 0 });
    }

    /// The rest of a member that is not static.
    pub fn field(&mut self, mut variable: Variable) -> Result<()> {
        let (ty, span) = (variable.ty, variable.span);
        // A width that is a name looks like a semantic.
        let named_width =
            variable.annotations.semantic.filter(|it| self.since(Version::V2021) && self.names_constant(it.text));
        if named_width.is_some() {
            variable.annotations.semantic = None;
            self.seek(self.here.cursor.index - 2);
        }
        let width = if self.eat(TokenKind::Colon) { Some(self.bit_width(&variable)?) } else { None };
        if self.kind() == TokenKind::Eq {
            bail!(span, "struct/class members cannot have default values");
        }
        if let Some(part) = self.incomplete_part(ty) {
            bail!(span, "field has incomplete type '{}'", self.describe(part));
        }
        if matches!(self.unit.types.kind(ty), TyKind::Array(_, None)) {
            bail!(span, "array dimensions of struct/class members must be explicit");
        }
        if ty == Ty::STRING {
            bail!(span, "string declaration may only appear in global scope");
        }
        if self.is_subobject(ty) {
            bail!(span, "a subobject can only be declared in global scope");
        }
        let allowed = Modifiers::MAJOR
            | Modifiers::NORM
            | Modifiers::INTERPOLATION
            | Modifiers::PRECISE
            | Modifiers::CONST
            | Modifiers::GLOBALLY_COHERENT
            | Modifiers::VOLATILE;
        self.check_modifiers(&variable, allowed, "field");
        self.check_annotations(Site::Field, &variable);
        if let (Some(owner), Some(fields)) = (self.owner(), self.open_structs.last_mut()) {
            let (name, entity) = (variable.name, Entity::Field(owner, fields.len() as u32));
            fields.push((variable, width));
            self.declare(name, entity, span)?;
        }
        Ok(())
    }

    /// `struct { ... };` in a struct, whose members are then named as if they were the outer one's.
    pub fn anonymous_member(&mut self, ty: Ty, span: Span) -> Result<()> {
        if let Some(inner) = self.member_scope(ty) {
            self.scopes.include(self.here.scope, inner, 0);
        }
        self.field(Variable { ty, span, ..Variable::default() })
    }

    pub fn names_constant(&mut self, name: Symbol) -> bool {
        match self.lookup(name, false) {
            Some(Entity::Constant(..)) => true,
            Some(Entity::Global(global)) => self.is_constant_global(global),
            _ => false,
        }
    }

    fn bit_width(&mut self, variable: &Variable) -> Result<u32> {
        let at = variable.span;
        if !self.since(Version::V2021) {
            bail!(at, "bit-fields need HLSL 2021");
        }
        let width = self.conditional_expression()?;
        let width = self.integer_constant(width)?;
        if variable.annotations.semantic.is_some() || self.kind() == TokenKind::Colon {
            bail!(at, "bit-fields are not allowed with HLSL annotations");
        }
        let ty = self.unit.types.arithmetic(variable.ty);
        let Some(base) = ty.base().filter(|base| ty.is_scalar() && !base.is_float()) else {
            bail!(at, "a bit-field cannot have the type '{}'", self.describe(ty));
        };
        let most = self.unit.types.scalar(base).bytes() * 8;
        if !(i64::from(variable.name != Symbol::EMPTY)..=most.into()).contains(&width) {
            bail!(at, "this bit-field's width must be between 1 and {most}");
        }
        Ok(width as u32)
    }

    pub fn enum_specifier(&mut self) -> Result<Ty> {
        let mut span = self.advance().span;
        if !self.since(Version::V2017) {
            bail!(span, "enums need HLSL 2017 or later");
        }
        let scoped = self.eat_keyword(Keyword::Class) || self.eat_keyword(Keyword::Struct);
        let mut name = Symbol::EMPTY;
        if self.at_identifier() {
            (name, span) = (self.token().text, self.advance().span);
        }
        let has_type = self.kind() == TokenKind::Colon && self.kind_after(1) != TokenKind::Number;
        let fixed = if has_type && self.eat(TokenKind::Colon) { Some(self.underlying_type()?) } else { None };
        let defines = self.kind() == TokenKind::OpenBrace;
        let earlier = if defines { self.declared_here(name) } else { self.lookup(name, true) };
        let ty = match earlier {
            Some(Entity::Type(ty, _)) if self.unit.types.as_enum(ty).is_some() => ty,
            _ if !defines && !scoped && fixed.is_none() => {
                bail!(span, "an enum cannot be referred to before it is defined")
            }
            _ => {
                let path = self.path(self.here.scope, true);
                let underlying = fixed.unwrap_or(Base::Int);
                let ty = self.unit.types.new_enum(EnumDef {
                    name,
                    path,
                    underlying,
                    scoped,
                    is_either_sign: false,
                    is_held_signed: false,
                });
                self.declare(name, Entity::Type(ty, Modifiers::empty()), span)?;
                ty
            }
        };
        if defines {
            let values = self.enumerators(ty, scoped, span)?;
            if !scoped && fixed.is_none() {
                self.fit_enum(ty, &values);
            }
        }
        if self.unit.options.target == Target::Spirv
            && let Some(definition) = self.unit.types.as_enum_mut(ty).filter(|it| it.underlying == Base::Uint)
        {
            (definition.underlying, definition.is_held_signed) = (Base::Int, true);
        }
        Ok(ty)
    }

    /// Gives an enum that names no type the first that holds its values. Only Direct3D prefers an unsigned one.
    fn fit_enum(&mut self, ty: Ty, values: &[(Symbol, i64)]) {
        let fit = |range: std::ops::RangeInclusive<i64>| values.iter().all(|(_, value)| range.contains(value));
        let is_either_sign = fit(0..=i32::MAX.into());
        let underlying = match () {
            _ if is_either_sign && self.unit.options.target == Target::Dxil => Base::Uint,
            _ if fit(i32::MIN.into()..=i32::MAX.into()) => Base::Int,
            _ if fit(0..=u32::MAX.into()) => Base::Uint,
            _ if fit(0..=i64::MAX) => Base::Uint64,
            _ => Base::Int64,
        };
        if let Some(definition) = self.unit.types.as_enum_mut(ty) {
            (definition.underlying, definition.is_either_sign) = (underlying, is_either_sign);
        }
    }

    fn underlying_type(&mut self) -> Result<Base> {
        let at = self.span();
        let (ty, _) = self.type_name()?;
        match ty.base() {
            Some(base) if ty.is_scalar() && !base.is_float() => Ok(base),
            _ => bail!(at, "non-integral type '{}' is an invalid underlying type", self.describe(ty)),
        }
    }

    /// Gives each enumerator's name and value.
    fn enumerators(&mut self, ty: Ty, scoped: bool, at: Span) -> Result<Vec<(Symbol, i64)>> {
        if self.scopes.of_type(ty).is_some() {
            bail!(at, "redefinition of '{}'", self.describe(ty));
        }
        let scope = self.scopes.add(ScopeKind::Members(ty), self.here.scope);
        let underlying = self.unit.types.promoted(ty);
        self.advance();
        let (mut next, mut values) = (0_i64, Vec::new());
        while self.kind() != TokenKind::CloseBrace {
            let name = self.identifier()?;
            if self.eat(TokenKind::Eq) {
                let outer = std::mem::replace(&mut self.here.scope, scope);
                let value = self.conditional_expression();
                self.here.scope = outer;
                next = self.integer_constant(value?)?;
            }
            if self.scopes.own(scope, name.text).is_some() {
                self.report(Diagnostic::error(name.span, format!("redefinition of '{}'", self.text(name.text))));
            } else if !scoped {
                self.declare(name.text, Entity::Constant(ty, next), name.span)?;
            }
            // Until the closing brace, an enumerator is a plain integer.
            let plain = match (underlying, i32::try_from(next), u32::try_from(next)) {
                (Ty::INT, Err(_), Ok(_)) => Ty::UINT,
                (Ty::INT, Err(_), Err(_)) => Ty::scalar(Base::Int64),
                _ => underlying,
            };
            self.scopes.insert(scope, name.text, Entity::Constant(plain, next));
            values.push((name.text, next));
            next = next.wrapping_add(1);
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        for &(name, value) in &values {
            self.scopes.insert(scope, name, Entity::Constant(ty, value));
        }
        self.expect(TokenKind::CloseBrace).map(|()| values)
    }
}
