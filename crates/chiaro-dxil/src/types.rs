//! LLVM's types for the IR's, named as DXC names them, and the annotations that reflection reads.

use chiaro_dxil_module::{self as dx, ComponentType, FieldAnnotation, Matrix, Orientation, Slot, StructAnnotation};
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::{HandleType, Length, Member, Norm, Scalar, Shape, StructType, Type, TypeKind, Types};
use rustc_hash::FxHashMap;

/// How vectors and matrices are spelled in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// As vectors and matrix classes: what libraries pass between functions.
    Native,
    /// As arrays of scalars: mesh payloads and node records.
    Arrays,
    /// As the host lays them out in a buffer, for reflection. Resources are left out.
    Host,
}

pub struct TypeMap<'a> {
    pub types: &'a Types,
    /// Whether a resource in memory is a handle, as it is from Shader Model 6.6, and not its class.
    pub resources_are_handles: bool,
    structs: FxHashMap<(Type, Form), dx::Type>,
    annotations: FxHashMap<dx::Type, StructAnnotation>,
    pub constant_layouts: Layouts,
    pub structured_layouts: Layouts,
}

pub fn scalar_type(scalar: Scalar) -> dx::Type {
    match (scalar.is_float(), scalar.bits()) {
        (true, 16) => dx::Type::F16,
        (true, 32) => dx::Type::F32,
        (true, _) => dx::Type::F64,
        (_, 1) => dx::Type::I1,
        (_, 8) => dx::Type::I8,
        (_, 16) => dx::Type::I16,
        (_, 32) => dx::Type::I32,
        _ => dx::Type::I64,
    }
}

pub fn handle_type(module: &mut dx::Module, handle: HandleType) -> dx::Type {
    let slot = match handle.shape {
        Shape::NodeRecords => Slot::NodeRecordHandle,
        Shape::NodeOutput | Shape::NodeOutputArray => Slot::NodeHandle,
        _ => Slot::Handle,
    };
    module.slot_type(slot, dx::Type::VOID)
}

pub fn component(scalar: Scalar, norm: Norm) -> ComponentType {
    use ComponentType::*;
    let [plain, signed, unsigned] = match scalar {
        Scalar::Bool => [I1; 3],
        Scalar::I8 | Scalar::U8 => [Invalid; 3],
        Scalar::I16 | Scalar::MinI16 => [I16; 3],
        Scalar::U16 | Scalar::MinU16 => [U16; 3],
        Scalar::I32 => [I32; 3],
        Scalar::U32 => [U32; 3],
        Scalar::I64 => [I64; 3],
        Scalar::U64 => [U64; 3],
        Scalar::F16 | Scalar::MinF16 => [F16, SNormF16, UNormF16],
        Scalar::F32 => [F32, SNormF32, UNormF32],
        Scalar::F64 => [F64, SNormF64, UNormF64],
    };
    match norm {
        Norm::None => plain,
        Norm::Signed => signed,
        Norm::Unsigned => unsigned,
    }
}

/// A scalar as Clang prints it in a template's arguments.
fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "signed char",
        Scalar::U8 => "unsigned char",
        Scalar::I16 => "short",
        Scalar::U16 => "unsigned short",
        Scalar::I32 => "int",
        Scalar::U32 => "unsigned int",
        Scalar::I64 => "long long",
        Scalar::U64 => "unsigned long long",
        Scalar::MinI16 => "min16int",
        Scalar::MinU16 => "min16uint",
        Scalar::F16 => "half",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::MinF16 => "min16float",
    }
}

impl<'a> TypeMap<'a> {
    pub fn new(types: &'a Types, resources_are_handles: bool) -> TypeMap<'a> {
        TypeMap {
            types,
            resources_are_handles,
            structs: FxHashMap::default(),
            annotations: FxHashMap::default(),
            constant_layouts: Layouts::new(Rules::ConstantBuffer),
            structured_layouts: Layouts::new(Rules::Structured),
        }
    }

    /// The annotations of the structs, each after those of its members.
    pub fn into_annotations(self) -> Vec<(dx::Type, StructAnnotation)> {
        let mut annotations: Vec<_> = self.annotations.into_iter().collect();
        annotations.sort_unstable_by_key(|entry| entry.0);
        annotations
    }

    /// The type of a number that crosses a call.
    pub fn passed(&mut self, module: &mut dx::Module, ty: Type) -> dx::Type {
        match ty.element() {
            Some(scalar) => self.numeric(module, ty, scalar, Form::Native, false),
            None => dx::Type::VOID,
        }
    }

    /// The type of a variable's contents. `row_major` matters to the host alone.
    pub fn memory(&mut self, module: &mut dx::Module, ty: Type, form: Form, row_major: bool) -> dx::Type {
        match (self.types.kind(ty), ty.element()) {
            (_, Some(scalar)) => {
                let scalar = match scalar {
                    Scalar::Bool => Scalar::I32,
                    Scalar::MinF16 if form == Form::Host => Scalar::F32,
                    Scalar::MinI16 | Scalar::MinU16 if form == Form::Host => Scalar::I32,
                    _ => scalar,
                };
                self.numeric(module, ty, scalar, form, row_major)
            }
            (TypeKind::Array(element, length), _) => {
                let element = self.memory(module, element, form, row_major);
                module.types.array(element, if let Length::Fixed(length) = length { length.into() } else { 0 })
            }
            (TypeKind::Struct(_), _) => self.structure(module, ty, form),
            (TypeKind::Handle(handle), _) if self.resources_are_handles => handle_type(module, handle),
            (TypeKind::Handle(handle), _) => self.resource_class(module, handle, ""),
            _ => dx::Type::I32,
        }
    }

    fn numeric(&mut self, module: &mut dx::Module, ty: Type, scalar: Scalar, form: Form, row_major: bool) -> dx::Type {
        let (element, rows, columns) = (scalar_type(scalar), ty.rows(), ty.lanes());
        if ty.is_scalar() {
            return element;
        }
        if form == Form::Arrays {
            return module.types.array(element, (rows * columns).into());
        }
        let is_transposed = ty.is_matrix() && form == Form::Host && !row_major;
        let (count, lanes) = if is_transposed { (columns, rows) } else { (rows, columns) };
        let vector = module.types.vector(element, lanes);
        if !ty.is_matrix() || form == Form::Host && count == 1 {
            return vector;
        }
        let array = module.types.array(vector, count.into());
        let name = scalar_name(ty.element().unwrap_or(scalar));
        if form == Form::Host {
            array
        } else {
            module.types.structure(&format!("class.matrix.{name}.{rows}.{columns}"), &[array])
        }
    }

    fn structure(&mut self, module: &mut dx::Module, ty: Type, form: Form) -> dx::Type {
        if let Some(&known) = self.structs.get(&(ty, form)) {
            return known;
        }
        let definition = self.definition(ty);
        let name = [if definition.is_class { "class." } else { "struct." }, &definition.name].concat();
        let converted = self.named_structure(module, ty, form, &name);
        self.structs.insert((ty, form), converted);
        converted
    }

    fn definition(&self, ty: Type) -> &'a StructType {
        self.types.as_struct(ty).expect("the type is a struct")
    }

    /// A struct under a name of the caller's choosing.
    pub fn named_structure(&mut self, module: &mut dx::Module, ty: Type, form: Form, name: &str) -> dx::Type {
        let (types, offsets) = (self.types, self.constant_layouts.offsets(self.types, ty).to_vec());
        let is_listed = |member: &Member| form != Form::Host || types.as_handle(types.innermost(member.ty)).is_none();
        let members = || self.definition(ty).members.iter().zip(&offsets).filter(|entry| is_listed(entry.0));
        let members: Vec<_> = members().collect();
        let fields: Vec<_> =
            members.iter().map(|(member, _)| self.memory(module, member.ty, form, member.row_major)).collect();
        let converted = module.types.structure(&self.host_name(name, ty, form), &fields);
        let fields = members.iter().map(|&(member, &offset)| self.field(member, Some(offset))).collect();
        let size = self.constant_layouts.of(types, ty, false).size;
        self.annotate(converted, StructAnnotation { size, fields, template_arguments: Vec::new() });
        converted
    }

    pub fn annotate(&mut self, ty: dx::Type, annotation: StructAnnotation) {
        self.annotations.entry(ty).or_insert(annotation);
    }

    /// The name of a struct that holds `ty`. It is marked if the host's spelling of `ty` is not the native one.
    pub fn host_name(&self, name: &str, ty: Type, form: Form) -> String {
        [if form == Form::Host && self.differs_on_host(ty) { "hostlayout." } else { "" }, name].concat()
    }

    fn differs_on_host(&self, ty: Type) -> bool {
        let ty = self.types.innermost(ty);
        match (ty.element(), self.types.as_struct(ty)) {
            (Some(scalar), _) => ty.is_matrix() || scalar.is_min_precision(),
            (_, Some(definition)) => definition.members.iter().any(|member| self.differs_on_host(member.ty)),
            _ => true,
        }
    }

    pub fn field(&self, member: &Member, offset: Option<u32>) -> FieldAnnotation {
        let ty = self.types.innermost(member.ty);
        let orientation = if member.row_major { Orientation::RowMajor } else { Orientation::ColumnMajor };
        let bit_field = |field: &chiaro_ir::types::BitField| FieldAnnotation {
            name: field.name.clone(),
            offset: Some(field.offset),
            component: component(field.scalar, Norm::None),
            bit_width: field.width,
            ..FieldAnnotation::default()
        };
        FieldAnnotation {
            name: if member.bit_fields.is_empty() { member.name.clone() } else { String::new() },
            offset,
            component: ty.element().map_or(ComponentType::Invalid, |scalar| component(scalar, member.norm)),
            matrix: ty.is_matrix().then(|| Matrix { rows: ty.rows(), columns: ty.lanes(), orientation }),
            vector_size: if ty.is_vector() { ty.lanes() } else { 0 },
            semantic: member.semantic.clone().unwrap_or_default(),
            precise: member.precise,
            bit_fields: member.bit_fields.iter().map(bit_field).collect(),
            ..FieldAnnotation::default()
        }
    }

    /// A type as Clang prints it in a template's arguments.
    pub fn spelling(&self, ty: Type) -> String {
        match self.types.kind(ty) {
            TypeKind::Scalar(scalar) => scalar_name(scalar).into(),
            TypeKind::Vector(scalar, lanes) => format!("vector<{}, {lanes}>", scalar_name(scalar)),
            TypeKind::Matrix(scalar, rows, columns) => format!("matrix<{}, {rows}, {columns}>", scalar_name(scalar)),
            TypeKind::Array(element, _) => {
                format!("{} [{}]", self.spelling(element), self.types.part_count(ty).unwrap_or(0))
            }
            TypeKind::Struct(_) => self.definition(ty).name.clone(),
            _ => String::new(),
        }
    }
}
