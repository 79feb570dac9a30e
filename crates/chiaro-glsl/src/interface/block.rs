//! Interface blocks and buffer references.

use chiaro_front::Tokens;
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::resource::ResourceRole;
use chiaro_ir::{HandleClass, HandleType, Member, Resource, Shape, StructType, Type, TypeKind};
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Result, Symbol};
use chiaro_spirv_words::{capability, decoration as spirv};

use super::assign::locations;
use super::decoration;
use super::varying::{MOST_VIEWS, VARYING_QUALIFIERS};
use crate::check::{Expr, Form};
use crate::parse::{Declared, Layout, Qualifiers};
use crate::profile::Needs;
use crate::shader::{Entity, Parser};
use crate::word::Qualifier as Q;

const REFERENCE_ALIGNMENT: u32 = 16;

fn rules(name: &str) -> Option<Rules> {
    [("std140", Rules::Std140), ("std430", Rules::Std430), ("scalar", Rules::PackedScalar)]
        .into_iter()
        .find(|it| it.0 == name)
        .map(|it| it.1)
}

/// Whether a matrix's columns are contiguous.
pub(super) fn by_columns(layout: &Layout) -> Option<bool> {
    layout.last(|name| matches!(name, "row_major" | "column_major").then_some(name == "column_major"))
}

impl Parser<'_, '_, '_> {
    /// A block, from its name on.
    pub fn block(&mut self, qualifiers: Qualifiers) -> Result<()> {
        let (name, storage) = (self.advance(), qualifiers.flags & Q::STORAGE);
        let reference = qualifiers.layout.has("buffer_reference").then(|| self.reference_type(name)).transpose()?;
        let mut members = self.members()?;
        let instance = (self.kind() != TokenKind::Semicolon).then(|| self.identifier()).transpose()?;
        let ty = reference.unwrap_or_else(|| self.b.cx.types.new_struct(StructType::default()));
        let whole = Declared { name: instance.unwrap_or(name), ty: self.array_suffix(ty)?, qualifiers };
        self.expect(TokenKind::Semicolon)?;
        self.check_block(name, &whole, &members)?;
        if storage.intersects(Q::HEAP) {
            return self.heap_block(whole, instance.is_some(), members);
        }
        for member in &mut members {
            let allowed = storage | if storage.intersects(Q::IN | Q::OUT) { Q::VARYING } else { Q::MEMORY };
            self.allow_only(
                &member.qualifiers,
                allowed,
                storage | whole.qualifiers.flags & Q::PER_TASK,
                "this member",
            )?;
            if member.qualifiers.flags.contains(Q::PER_VIEW) {
                member.ty = self.with_length(member.ty, MOST_VIEWS);
            }
            if self.holds_handles(member.ty) {
                bail!(member.name.span, "a block cannot hold a sampler or an image");
            }
            member.qualifiers.flags |= storage;
        }
        if self.text(name.text).starts_with("gl_") {
            let is_used =
                |member: &Declared| self.s.interface.builtins.contains_key(&(member.name.text, storage == Q::OUT));
            if members.iter().any(is_used) {
                bail!(name.span, "'{}' cannot be redeclared after it is used", self.text(name.text));
            }
            let inherited = whole.qualifiers.layout.0.iter().filter(|item| item.0 != "xfb_offset");
            members
                .iter_mut()
                .for_each(|member| _ = member.qualifiers.layout.0.splice(0..0, inherited.clone().cloned()));
            return members.into_iter().try_for_each(|member| self.redeclare_builtin(member));
        }
        let owner = instance.map_or(Symbol::EMPTY, |it| it.text);
        let last = &members[members.len() - 1];
        let is_open = storage == Q::BUFFER
            || storage == Q::UNIFORM
                && self.is_unsized(last.ty)
                && self.s.profile.enables("EXT_uniform_buffer_unsized_array")
                && self.extent(owner, last.name.text, true).is_none();
        let sized = members.len() - usize::from(is_open);
        for member in &mut members[..sized] {
            if reference.is_some() && self.is_unsized(member.ty) {
                bail!(member.name.span, "only the last member of a buffer reference can have no length");
            }
            member.ty = self.member_sized_by_use(owner, member)?;
        }
        self.s.interface.members.insert(ty, members.iter().map(|member| member.qualifiers.flags).collect());
        let variable = match storage {
            Q::UNIFORM | Q::BUFFER => self.buffer_block(name, ty, &whole, &members)?,
            Q::SHARED => self.shared_block(name, ty, &whole, &members)?,
            _ if whole.qualifiers.flags.contains(Q::PER_TASK) => self.task_block(name, ty, &whole, &members)?,
            _ => {
                let fields = self.varying_members(&whole, &members)?;
                self.define(
                    ty,
                    name,
                    StructType {
                        members: fields,
                        is_block: storage.intersects(Q::IN | Q::OUT),
                        ..StructType::default()
                    },
                );
                let mut whole = whole.clone();
                let has_locations = members.iter().any(|member| member.qualifiers.layout.has("location"));
                whole
                    .qualifiers
                    .layout
                    .0
                    .retain(|item| !(has_locations && item.0 == "location" || item.0 == "xfb_offset"));
                self.stored_variable(whole)?
            }
        };
        if whole.qualifiers.layout.has("buffer_type") {
            return if instance.is_some() {
                bail!(whole.name.span, "a buffer type has no instance")
            } else {
                self.declare(name, Entity::Type(variable.ty))
            };
        }
        if reference.is_some() && instance.is_none() {
            return Ok(());
        }
        if instance.is_some() {
            return self.declare(whole.name, Entity::Variable(variable));
        }
        for (index, member) in (0..).zip(&members) {
            let form = match variable.form {
                Form::Block(handle, _) => Form::Block(handle, Some(index)),
                _ => Form::Member(variable.pointer().unwrap_or(chiaro_ir::Value::ABSENT), index),
            };
            let marks = variable.marks | member.qualifiers.flags;
            self.declare(member.name, Entity::Variable(Expr { ty: member.ty, form, marks, span: member.name.span }))?;
        }
        Ok(())
    }

    pub(super) fn define(&mut self, ty: Type, name: Token, parts: StructType) {
        let name = self.text(name.text).to_owned();
        if let Some(definition) = self.b.cx.types.as_struct_mut(ty) {
            *definition = StructType { name, ..parts };
        }
    }

    /// Defines a block that is laid out as a buffer, but is not one.
    fn define_laid(&mut self, name: Token, ty: Type, whole: &Declared, members: &[Declared]) -> Result<()> {
        let (layout, defaults) = (&whole.qualifiers.layout, self.s.interface.said(whole.qualifiers.flags & Q::STORAGE));
        let rules = layout.last(rules).or(defaults.last(rules)).unwrap_or(Rules::Std430);
        let columns = by_columns(layout).or(by_columns(&defaults)).unwrap_or(true);
        let mut members = self.buffer_members(members, layout.value("align"), columns, &mut Layouts::new(rules))?;
        members
            .iter_mut()
            .for_each(|member| member.decorations.extend(self.vendor_decorations(whole.qualifiers.flags)));
        self.define(ty, name, StructType { members, is_block: true, layout: Some(rules), ..StructType::default() });
        Ok(())
    }

    /// What one of NVIDIA's task shaders hands to its mesh shaders.
    fn task_block(&mut self, name: Token, ty: Type, whole: &Declared, members: &[Declared]) -> Result<Expr> {
        self.define_laid(name, ty, whole, members)?;
        let mut whole = whole.clone();
        whole.qualifiers.layout.0.retain(|item| item.0 == "location");
        self.stored_variable(whole)
    }

    /// All of a shader's shared blocks start at one address.
    fn shared_block(&mut self, name: Token, ty: Type, whole: &Declared, members: &[Declared]) -> Result<Expr> {
        self.require(Needs::extension("EXT_shared_memory_block"), "a shared block", name.span)?;
        self.define_laid(name, ty, whole, members)?;
        self.need(capability::WorkgroupMemoryExplicitLayoutKHR);
        for (bits, needed) in [
            (8, capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            (16, capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
        ] {
            if self.holds(ty, &|part| part.element().is_some_and(|scalar| scalar.bits() == bits)) {
                self.need(needed);
            }
        }
        let mut whole = whole.clone();
        whole.qualifiers.decorations.push(decoration(spirv::Aliased, &[]));
        // The optimiser takes two globals for two places, unless their accesses must stay as they are.
        whole.qualifiers.flags |= Q::VOLATILE;
        self.stored_variable(whole)
    }

    /// Declares the name of a buffer reference, unless that has been done. Gives the block that it points to.
    pub fn reference_type(&mut self, name: Token) -> Result<Type> {
        self.require(Needs::extension("EXT_buffer_reference*"), "buffer_reference", name.span)?;
        if let Some(&Entity::Type(known)) = self.lookup(name.text)
            && let Some(block) = self.referent(known).filter(|&block| self.b.cx.types.part_count(block) == Some(0))
        {
            return Ok(block);
        }
        let block = self.b.cx.types.new_struct(StructType::default());
        let reference = self.b.cx.types.intern(TypeKind::Address(block));
        self.declare(name, Entity::Type(reference)).map(|()| block)
    }

    pub fn reference_stride(&self, reference: Type) -> Option<u32> {
        self.s.interface.strides.get(&self.referent(reference)?).copied()
    }

    /// Whether a type is a struct that is not a block.
    pub fn is_plain_struct(&self, ty: Type) -> bool {
        self.b.cx.types.as_struct(ty).is_some() && !self.s.interface.members.contains_key(&ty)
    }

    pub fn member_marks(&self, block: Type, index: usize) -> Q {
        self.s.interface.members.get(&block).map_or(Q::empty(), |members| members[index])
    }

    pub(super) fn buffer_block(
        &mut self,
        name: Token,
        ty: Type,
        whole: &Declared,
        members: &[Declared],
    ) -> Result<Expr> {
        let (flags, layout) = (whole.qualifiers.flags, &whole.qualifiers.layout);
        let storage = flags & Q::STORAGE;
        self.allow_only(&whole.qualifiers, storage | Q::MEMORY, storage, "this block")?;
        let role = match (layout.has("push_constant"), layout.has("shaderrecordext")) {
            (true, _) => ResourceRole::PushConstants,
            (_, true) => ResourceRole::ShaderRecord,
            _ => ResourceRole::Descriptor,
        };
        let is_constants = storage == Q::UNIFORM && role == ResourceRole::Descriptor;
        let defaults =
            if role == ResourceRole::PushConstants { Layout::default() } else { self.s.interface.said(storage) };
        let rules = layout.last(rules).or(defaults.last(rules)).unwrap_or(if is_constants {
            Rules::Std140
        } else {
            Rules::Std430
        });
        if rules == Rules::PackedScalar || is_constants && rules == Rules::Std430 {
            self.require(Needs::extension("EXT_scalar_block_layout"), "this layout", name.span)?;
        }
        let mut layouts = Layouts::new(rules);
        let columns = by_columns(layout).or(by_columns(&defaults)).unwrap_or(true);
        let fields = self.buffer_members(members, layout.value("align"), columns, &mut layouts)?;
        let own_layout = layout.has("buffer_reference").then_some(rules);
        self.define(ty, name, StructType { members: fields, layout: own_layout, ..StructType::default() });
        if own_layout.is_some() {
            let align = layout.value("buffer_reference_align").unwrap_or(REFERENCE_ALIGNMENT).max(1);
            let end = layouts.offsets(&self.b.cx.types, ty).last().copied().zip(members.last());
            let end = end
                .map_or(0, |(offset, last)| offset.saturating_add(layouts.of(&self.b.cx.types, last.ty, columns).size));
            self.s.interface.strides.insert(ty, end.checked_next_multiple_of(align).unwrap_or(u32::MAX));
            if self.text(whole.name.text) == self.text(name.text) {
                return Ok(Expr::value(Type::VOID, chiaro_ir::Value::ABSENT, name.span));
            }
        }
        let all = |mark| flags.contains(mark) || members.iter().all(|member| member.qualifiers.flags.contains(mark));
        let class = match storage {
            _ if storage == Q::UNIFORM || role == ResourceRole::ShaderRecord => HandleClass::Constant,
            _ if all(Q::READ_ONLY) => HandleClass::ReadOnly,
            _ => HandleClass::ReadWrite,
        };
        let handle = self.b.cx.types.handle(HandleType::new(class, Shape::Block, ty));
        if layout.has("buffer_type") {
            self.require(super::heap::STRUCTURED, "buffer_type", name.span)?;
            self.s
                .interface
                .heaps
                .buffers
                .insert(handle, (Resource { layout: Some(rules), ..Resource::default() }, flags));
            return Ok(Expr::value(handle, chiaro_ir::Value::ABSENT, name.span));
        }
        let mut descriptor = Declared { ty: self.with_innermost(whole.ty, handle), ..whole.clone() };
        descriptor.qualifiers.flags |= members.iter().map(|member| member.qualifiers.flags & Q::VISIBLE).collect();
        let (handles, global) =
            self.descriptor(descriptor, Resource { role, layout: Some(rules), ..Resource::default() })?;
        if storage == Q::UNIFORM && all(Q::READ_ONLY) {
            self.b.cx.globals[global.index()].decorations.push(decoration(spirv::NonWritable, &[]));
        }
        Ok(Expr {
            ty: self.with_innermost(handles, ty),
            form: Form::Block(global, None),
            marks: flags,
            span: whole.name.span,
        })
    }

    fn buffer_members(
        &mut self,
        members: &[Declared],
        align: Option<u32>,
        columns: bool,
        layouts: &mut Layouts,
    ) -> Result<Vec<Member>> {
        let (mut fields, mut end) = (Vec::new(), 0_u32);
        for member in members {
            let (layout, at) = (&member.qualifiers.layout, member.name.span);
            let columns = by_columns(layout).unwrap_or(columns);
            let ty = if columns { member.ty } else { self.struct_copy(member.ty, false) };
            let own = layouts.of(&self.b.cx.types, ty, columns);
            let (offset, align) = (layout.value("offset"), layout.value("align").or(align).unwrap_or(1));
            let unit = ty.element().filter(|_| ty.is_vector()).map_or(own.align, |scalar| scalar.bytes());
            if !align.is_power_of_two() || offset.is_some_and(|offset| offset % unit != 0) {
                bail!(at, "this member's offset or alignment does not suit its type");
            }
            let start = offset
                .unwrap_or(end)
                .checked_next_multiple_of(align.max(if offset.is_some() { 1 } else { own.align }))
                .unwrap_or(u32::MAX);
            end = start.saturating_add(own.size);
            fields.push(Member { ty, row_major: columns, vulkan_offset: Some(start), ..self.member(member) });
        }
        Ok(fields)
    }

    /// The same arrays around another type.
    pub(super) fn with_innermost(&mut self, ty: Type, inner: Type) -> Type {
        let TypeKind::Array(element, length) = self.b.cx.types.kind(ty) else { return inner };
        let element = self.with_innermost(element, inner);
        self.b.cx.types.intern(TypeKind::Array(element, length))
    }

    /// A type whose structs' members are all invariant, or else whose structs' matrices all have contiguous rows.
    pub(super) fn struct_copy(&mut self, ty: Type, is_invariant: bool) -> Type {
        let inner = self.b.cx.types.innermost(ty);
        let is_changed = |_: &_| is_invariant || self.holds(inner, &Type::is_matrix);
        let Some(mut definition) = self.b.cx.types.as_struct(inner).filter(is_changed).cloned() else { return ty };
        let copy = self.s.interface.copies.get(&(inner, is_invariant)).copied().unwrap_or_else(|| {
            for member in &mut definition.members {
                member.ty = self.struct_copy(member.ty, is_invariant);
                member.row_major &= is_invariant;
                member.decorations.extend(is_invariant.then(|| decoration(spirv::Invariant, &[])));
            }
            self.b.cx.types.new_struct(definition)
        });
        self.s.interface.copies.insert((inner, is_invariant), copy);
        self.s.interface.logical.insert(copy, inner);
        self.with_innermost(ty, copy)
    }

    /// The type that the source declared, for one that may be in another matrix order.
    pub fn logical(&mut self, ty: Type) -> Type {
        match self.s.interface.logical.get(&self.b.cx.types.innermost(ty)) {
            Some(&declared) => self.with_innermost(ty, declared),
            None => ty,
        }
    }

    fn varying_members(&mut self, whole: &Declared, members: &[Declared]) -> Result<Vec<Member>> {
        let has_locations = members.iter().any(|member| member.qualifiers.layout.has("location"));
        let (mut location, mut offset) =
            (whole.qualifiers.layout.value("location"), whole.qualifiers.layout.value("xfb_offset"));
        let mut fields = Vec::new();
        for member in members {
            let (flags, layout) = (member.qualifiers.flags | whole.qualifiers.flags, &member.qualifiers.layout);
            self.check_flat(member, flags)?;
            if flags.contains(Q::OUT) {
                self.feedback_buffer(&Layout([&whole.qualifiers.layout.0[..], &layout.0].concat()), member.name.span)?;
            }
            let own = VARYING_QUALIFIERS.iter().filter(|row| (flags - Q::PER_VERTEX).contains(row.0));
            let mut decorations: Vec<_> = own.map(|row| decoration(row.2, &[])).collect();
            decorations.extend(self.vendor_decorations(flags));
            if flags.contains(Q::SAMPLE) {
                self.need(capability::SampleRateShading);
            }
            if has_locations {
                let Some(at) = layout.value("location").or(location) else {
                    bail!(member.name.span, "either the block or each of its members needs a location");
                };
                decorations.push(decoration(spirv::Location, &[at]));
                location = whole
                    .qualifiers
                    .layout
                    .has("location")
                    .then(|| at.saturating_add(locations(&self.b.cx.types, member.ty)));
            }
            decorations.extend(layout.value("component").map(|component| decoration(spirv::Component, &[component])));
            if let Some(at) = layout.value("xfb_offset").or(offset) {
                let size = self.s.interface.sizes.of(&self.b.cx.types, member.ty, true);
                let at = at.checked_next_multiple_of(size.align).unwrap_or(at);
                decorations.push(decoration(spirv::Offset, &[at]));
                offset = offset.map(|_| at.saturating_add(size.size));
            }
            decorations.extend(member.qualifiers.decorations.iter().cloned());
            let ty = if flags.contains(Q::INVARIANT) { self.struct_copy(member.ty, true) } else { member.ty };
            fields.push(Member { ty, decorations, ..self.member(member) });
        }
        Ok(fields)
    }
}
