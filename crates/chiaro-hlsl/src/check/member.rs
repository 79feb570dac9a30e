//! Selecting part of a value: members, swizzles and subscripts.

use chiaro_front::already_reported;
use chiaro_hlsl_decl::{Base, Field, Modifiers, Object, ObjectKind, Ty, TyKind, Version};
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{HandleClass, HandleType, Shape, Type};
use chiaro_source::{Result, Span, Symbol};

use super::value::place_flags;
use crate::hir::{Expr, ExprFlags, ExprId, ExprKind, Storage};
use crate::parse::Name;
use crate::reader::Reader;
use crate::scope::Entity;

/// The lanes that a swizzle names and their count, if it is well formed.
fn parse_swizzle(text: &[u8], is_matrix: bool) -> Option<([u8; 4], usize)> {
    let (mut lanes, mut count, mut sets) = ([0; 4], 0, 0);
    let mut rest = text;
    while !rest.is_empty() {
        let (lane, set, after) = match (is_matrix, rest) {
            (false, [letter @ b'w'..=b'z', after @ ..]) => ((letter - b'w' + 3) % 4, 1, after),
            (false, [letter, after @ ..]) => (b"rgba".iter().position(|it| it == letter)? as u8, 2, after),
            (_, [b'_', b'm', row @ b'0'..=b'3', column @ b'0'..=b'3', after @ ..]) => {
                ((row - b'0') * 4 + column - b'0', 1, after)
            }
            (_, [b'_', row @ b'1'..=b'4', column @ b'1'..=b'4', after @ ..]) => {
                ((row - b'1') * 4 + column - b'1', 2, after)
            }
            _ => return None,
        };
        *lanes.get_mut(count)? = lane;
        (count, sets, rest) = (count + 1, sets | set, after);
    }
    matches!(sets, 1 | 2).then_some((lanes, count))
}

impl Reader<'_> {
    /// A part of the first operand, which is a place if that is.
    pub fn part(&mut self, kind: ExprKind, ty: Ty, operands: &[ExprId], at: Span) -> Result<ExprId> {
        let inherited = ExprFlags::PLACE | ExprFlags::READ_ONLY | ExprFlags::PRECISE | ExprFlags::COHERENT;
        let part = self.derived(kind, ty, operands, at)?;
        let whole = self.hir[operands[0]];
        // A flat cast can be assigned to as a whole only.
        let is_copy = matches!(whole.kind, ExprKind::Convert(_)) && !whole.ty.is_numeric();
        Ok(self.flagged(part, if is_copy { ExprFlags::empty() } else { whole.flags & inherited }))
    }

    /// Looks up what follows a `.`.
    pub fn member_name(&mut self, ty: Ty, symbol: Symbol, span: Span) -> Name {
        let entity = match self.unit.types.kind(ty) {
            TyKind::Struct(_) => self.member_scope(ty).and_then(|scope| self.scopes.member(scope, symbol, false)),
            TyKind::Object(object) => {
                chiaro_hlsl_builtins::method(&self.unit, object, self.text(symbol)).map(Entity::Intrinsic)
            }
            _ => None,
        };
        Name { symbol, qualifier: None, entity, span }
    }

    pub fn member(&mut self, object: ExprId, name: Name) -> Result<ExprId> {
        let ty = self.hir[object].ty;
        let length = match self.unit.types.kind(ty) {
            TyKind::Array(_, length) if !self.since(Version::V2017) => length,
            TyKind::Object(object) if object.kind.is_patch() => Some(object.count),
            _ => None,
        };
        match name.entity {
            Some(Entity::Field(owner, index)) => self.field_of(object, owner, index, name),
            Some(Entity::Global(_) | Entity::Constant(..)) => {
                let value = self.named_value(name)?;
                self.after_effects(object, value)
            }
            _ if self.unit.types.arithmetic(ty).is_numeric() => self.swizzle(object, name.symbol, name.span),
            _ if let Some(length) = length.filter(|_| self.text(name.symbol) == "Length") => {
                Ok(self.literal(ExprKind::Int(length.into()), Ty::UINT, name.span))
            }
            _ => bail!(name.span, "no member named '{}' in '{}'", self.text(name.symbol), self.describe(ty)),
        }
    }

    /// A static member's value, once the object that it is named through has had its effects.
    pub(super) fn after_effects(&mut self, object: ExprId, value: ExprId) -> Result<ExprId> {
        let Expr { ty, span, .. } = self.hir[value];
        if self.hir[object].flags.contains(ExprFlags::EFFECTS) {
            self.derived(ExprKind::Comma(object, value), ty, &[object, value], span)
        } else {
            Ok(value)
        }
    }

    fn field_of(&mut self, object: ExprId, owner: Ty, index: u32, name: Name) -> Result<ExprId> {
        let object = if self.hir[object].ty == owner { object } else { self.through_anonymous(object, owner)? };
        let types = &self.unit.types;
        let field = types.as_struct(owner).and_then(|definition| definition.fields.get(index as usize));
        let (Some(steps), Some(field)) = (types.distance_to_base(self.hir[object].ty, owner), field) else {
            bail!(
                name.span,
                "'{}' is not a member of '{}'",
                self.text(name.symbol),
                self.describe(self.hir[object].ty)
            );
        };
        let (ty, slot, bits) = (field.variable.ty, field.slot, field.bits);
        let flags = place_flags(field.variable.modifiers) - ExprFlags::PLACE;
        if ty == Ty::ERROR {
            return Err(already_reported());
        }
        let object = self.base_part(object, steps)?;
        let member = self.part(ExprKind::Field(object, slot), ty, &[object], name.span)?;
        if matches!(self.unit.types.kind(ty), TyKind::Array(..))
            && let Some(uniform) = self.copied_uniform(member)
        {
            return Ok(uniform);
        }
        let member =
            bits.map_or(Ok(member), |bits| self.part(ExprKind::BitField(member, bits), ty, &[member], name.span))?;
        Ok(self.flagged(member, flags))
    }

    /// The member with no name that holds the fields of `owner`, or else the object itself.
    fn through_anonymous(&mut self, object: ExprId, owner: Ty) -> Result<ExprId> {
        let Expr { ty, span, .. } = self.hir[object];
        if self.unit.types.distance_to_base(ty, owner).is_some() {
            return Ok(object);
        }
        let outer = self.scopes.of_type(owner).and_then(|scope| self.owner_of(self.scopes.get(scope).parent?));
        let holds = |field: &Field| field.variable.ty == owner && field.variable.name == Symbol::EMPTY;
        let index = outer.and_then(|outer| self.unit.types.as_struct(outer)?.fields.iter().position(holds));
        let name = Name { symbol: Symbol::EMPTY, qualifier: None, entity: None, span };
        outer.zip(index).map_or(Ok(object), |(outer, index)| self.field_of(object, outer, index as u32, name))
    }

    /// The uniform that a member of a `static const` struct is a copy of. Engines gather a buffer's variables so, and an
    /// array that is read in its buffer needs no memory.
    fn copied_uniform(&self, member: ExprId) -> Option<ExprId> {
        let (types, mut part, mut before) = (&self.unit.types, member, 0);
        let ExprKind::Global(global) = self.hir.root(member) else { return None };
        let is_fixed = self.hir[global].modifiers.contains(Modifiers::CONST | Modifiers::STATIC);
        let ExprKind::Init(items) = self.hir[self.hir[global].init.filter(|_| is_fixed)?].kind else { return None };
        while let ExprKind::Field(whole, slot) = self.hir[part].kind {
            let definition = types.as_struct(self.hir[whole].ty)?;
            let fields = definition.fields.iter().filter(|field| field.slot < slot).map(|field| field.variable.ty);
            before +=
                definition.base.filter(|_| slot > 0).into_iter().chain(fields).map(|ty| types.leaves(ty)).sum::<u64>();
            part = whole;
        }
        let mut items = self.hir.exprs(items).iter().copied();
        while before > 0 {
            before = before.checked_sub(types.leaves(self.hir[items.next()?].ty))?;
        }
        let item = items.next().filter(|_| matches!(self.hir[part].kind, ExprKind::Global(_)))?;
        let Expr { kind: ExprKind::Global(source), ty, flags, .. } = self.hir[item] else { return None };
        let is_uniform =
            matches!(self.hir[source].storage, Storage::Uniform(_)) && flags.contains(ExprFlags::READ_ONLY);
        (is_uniform && ty == self.hir[member].ty).then_some(item)
    }

    pub fn swizzle(&mut self, value: ExprId, name: Symbol, at: Span) -> Result<ExprId> {
        let ty = self.unit.types.arithmetic(self.hir[value].ty);
        let (rows, columns) = (ty.rows() as u8, ty.columns() as u8);
        let picked = parse_swizzle(self.unit.names.bytes(name), ty.is_matrix());
        let picked =
            picked.filter(|(lanes, count)| lanes[..*count].iter().all(|lane| lane / 4 < rows && lane % 4 < columns));
        let (Some((lanes, count)), Some(base)) = (picked, ty.base()) else {
            bail!(at, "'{}' has no components '{}'", self.describe(ty), self.text(name));
        };
        let is_plain = ty == self.hir[value].ty && !base.is_literal();
        let value = if is_plain { value } else { self.converted(value, ty, at)? };
        let swizzle = self.part(ExprKind::Swizzle(value, lanes), Ty::lanes_of(base, count as u32), &[value], at)?;
        if (1..count).any(|position| lanes[..position].iter().any(|&lane| lane == lanes[position])) {
            self.hir[swizzle].flags -= ExprFlags::PLACE;
        }
        Ok(swizzle)
    }

    pub fn index(&mut self, whole: ExprId, index: ExprId, at: Span) -> Result<ExprId> {
        let whole = if self.hir[whole].ty == Ty::STRING { self.characters(whole)? } else { whole };
        let ty = self.hir[whole].ty;
        let (element, count) = match self.unit.types.kind(ty) {
            TyKind::Array(element, length) => (element, length),
            TyKind::Vector(base, lanes) => (Ty::scalar(base), Some(lanes)),
            TyKind::Matrix(base, rows, columns) => (Ty::vector(base, columns), Some(rows)),
            TyKind::Object(object) if object.kind.is_patch() => (object.element, Some(object.count)),
            TyKind::Object(object) => return self.index_object(whole, object, index, at),
            _ => bail!(at, "a value of type '{}' has no subscript operator", self.describe(ty)),
        };
        let known = self.known_integer(index);
        if let Some(position) = known.filter(|&it| it < 0 || count.is_some_and(|count| it >= count.into())) {
            let message = format!("index {position} is out of bounds for '{}'", self.describe(ty));
            // Code that a template's arguments make dead may hold such an index.
            if ty.is_vector() || !ty.is_matrix() && self.templates.depth == 0 && self.since(Version::V2017) {
                bail!(self.hir[index].span, "{message}");
            }
            self.warn("array-bounds", self.hir[index].span, message);
        }
        let index = self.position(index)?;
        let part = self.part(ExprKind::Index(whole, index), element, &[whole, index], at)?;
        let is_patch = self.unit.types.as_object(ty).is_some();
        self.flagged(part, if is_patch { ExprFlags::READ_ONLY } else { ExprFlags::empty() });
        Ok(self.flagged(part, if known.is_some() { ExprFlags::empty() } else { ExprFlags::COSTLY }))
    }

    /// An index as a 32-bit integer.
    fn position(&mut self, index: ExprId) -> Result<ExprId> {
        let Expr { ty, span, .. } = self.hir[index];
        match self.unit.types.arithmetic(ty) {
            Ty::INT => self.converted(index, Ty::INT, span),
            number if number.is_numeric() && number.size() == 1 => self.converted(index, Ty::UINT, span),
            _ => bail!(span, "an index must be a scalar, not '{}'", self.describe(ty)),
        }
    }

    fn index_object(&mut self, handle: ExprId, object: Object, index: ExprId, at: Span) -> Result<ExprId> {
        let (class, shape, flags) =
            object.kind.handle().unwrap_or((HandleClass::Sampler, Shape::Sampler, HandleFlags::empty()));
        let access = if class == HandleClass::ReadWrite { ExprFlags::empty() } else { ExprFlags::READ_ONLY };
        let element = match shape {
            Shape::StructuredBuffer if !flags.intersects(HandleFlags::APPEND | HandleFlags::CONSUME) => {
                let array = self.unit.types.array(object.element, None);
                let contents = self.derived(ExprKind::Contents(handle), array, &[handle], at)?;
                let index = if self.hir[index].ty == Ty::INT { index } else { self.convert(index, Ty::UINT)? };
                self.derived(ExprKind::Index(contents, index), object.element, &[contents, index], at)?
            }
            Shape::Texture1D | Shape::Texture2D | Shape::Texture3D | Shape::TypedBuffer => {
                self.texel(handle, object, index, None, at)?
            }
            Shape::NodeOutputArray => {
                let kind =
                    if object.element == Ty::VOID { ObjectKind::EmptyNodeOutput } else { ObjectKind::NodeOutput };
                let (ty, index) = (self.unit.types.object(Object { kind, ..object }), self.convert(index, Ty::UINT)?);
                return self.derived(ExprKind::NodeOutputAt(handle, index), ty, &[handle, index], at);
            }
            Shape::NodeRecords if object.element != Ty::VOID => {
                let get = self.unit.names.intern("Get");
                let name = self.member_name(self.hir[handle].ty, get, at);
                return self.call(name, Some(handle), &[], &[index], 0..0);
            }
            _ => bail!(at, "a value of type '{}' has no subscript operator", self.describe(self.hir[handle].ty)),
        };
        self.hir[element].flags -= ExprFlags::CONSTANT;
        Ok(self.flagged(element, ExprFlags::PLACE | ExprFlags::COSTLY | access))
    }

    fn texel(
        &mut self,
        texture: ExprId,
        object: Object,
        coordinate: ExprId,
        level: Option<ExprId>,
        at: Span,
    ) -> Result<ExprId> {
        let lanes = object.kind.handle().map_or(1, |(class, shape, flags)| {
            HandleType::new(class, shape, Type::VOID).dimensions() + u32::from(flags.contains(HandleFlags::ARRAYED))
        });
        let coordinate = self.convert(coordinate, Ty::lanes_of(Base::Uint, lanes))?;
        let lod_or_sample = level.map(|level| self.convert(level, Ty::UINT)).transpose()?;
        let operands = [texture, coordinate, lod_or_sample.unwrap_or(coordinate)];
        self.derived(ExprKind::Texel { texture, coordinate, lod_or_sample }, object.element, &operands, at)
    }

    /// `texture.mips[level][coordinate]` or `texture.sample[index][coordinate]`.
    pub fn texel_of_level(&mut self, texture: ExprId, name: Name, level: ExprId, coordinate: ExprId) -> Result<ExprId> {
        let found =
            self.unit.types.as_object(self.hir[texture].ty).and_then(|object| Some((object, object.kind.handle()?)));
        let Some((object, (class, Shape::Texture1D | Shape::Texture2D | Shape::Texture3D, flags))) = found else {
            return self.member(texture, name);
        };
        let modifiers = match (self.text(name.symbol), flags.contains(HandleFlags::MULTISAMPLED), class) {
            ("mips", false, HandleClass::ReadOnly) | ("sample", true, HandleClass::ReadOnly) => Modifiers::CONST,
            ("sample", true, _) => Modifiers::empty(),
            _ => return self.member(texture, name),
        };
        let texel = self.texel(texture, object, coordinate, Some(level), name.span)?;
        Ok(self.flagged(texel, place_flags(modifiers) | ExprFlags::COSTLY))
    }
}
