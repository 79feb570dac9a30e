//! The parts of a listing that describe resources: buffers' layouts and the table of bindings.

use rustc_hash::FxHashMap;

use super::spell::when;
use crate::container::CLASS_ORDER;
use crate::llvm::*;
use crate::shader::*;

/// The indent of a buffer's outermost member, and the column of offsets counted from there.
const INDENT: usize = 3;
const OFFSET_COLUMN: usize = 50;

const DIMENSIONS: [&str; 19] = [
    "invalid",
    "1d",
    "2d",
    "2dMS",
    "3d",
    "cube",
    "1darray",
    "2darray",
    "2darrayMS",
    "cubearray",
    "buf",
    "rawbuf",
    "structbuf",
    "cbuffer",
    "sampler",
    "tbuffer",
    "ras",
    "fbtex2d",
    "fbtex2darray",
];

pub(super) fn bindings(out: &mut String, shader: &Shader) {
    out.push_str(";\n; Resource Bindings:\n;\n");
    out.push_str("; Name                                 Type  Format         Dim      ID      HLSL Bind  Count\n");
    out.push_str("; ------------------------------ ---------- ------- ----------- ------- -------------- ------\n");
    for (id, it) in CLASS_ORDER.iter().flat_map(|&class| shader.resources(class).iter().enumerate()) {
        let (class, prefix) = [("texture", "T"), ("UAV", "U"), ("cbuffer", "CB"), ("sampler", "S")][it.class as usize];
        let access =
            if it.class == ResourceClass::Srv { "r/o".into() } else { format!("r/w{}", when(it.has_counter, "+cnt")) };
        let (format, dimension) = match it.kind {
            ResourceKind::CBuffer | ResourceKind::Sampler => ("NA", "NA".into()),
            ResourceKind::RawBuffer => ("byte", access),
            ResourceKind::StructuredBuffer => ("struct", access),
            kind => {
                let samples = when(kind.is_multisampled() && it.samples != 0, it.samples);
                (it.component.name(), format!("{}{samples}", DIMENSIONS[kind as usize]))
            }
        };
        let bind =
            format!("{}{}{}", prefix.to_lowercase(), it.register, when(it.space != 0, format!(",space{}", it.space)));
        let count = if it.count == Resource::UNBOUND { "unbounded".into() } else { it.count.to_string() };
        put!(
            out,
            "; {:31}{class:>10}{format:>8}{dimension:>12}{:>8}{bind:>15}{count:>6}\n",
            it.name,
            format!("{prefix}{id}")
        );
    }
    out.push_str(";\n");
}

pub(super) fn definitions(out: &mut String, module: &Module, shader: &Shader) {
    out.push_str(";\n; Buffer Definitions:\n;\n");
    let annotations = shader.structs.iter().map(|(ty, annotation)| (*ty, annotation)).collect();
    let mut printer = Layouts { out, module, annotations, in_memory: false };
    for resource in CLASS_ORDER.iter().flat_map(|&class| shader.resources(class)) {
        let title = match resource.kind {
            ResourceKind::CBuffer => "cbuffer",
            ResourceKind::TBuffer => "tbuffer",
            ResourceKind::StructuredBuffer => "Resource bind info for",
            _ => continue,
        };
        put!(printer.out, "; {title} {}\n; {{\n;\n", resource.name);
        printer.buffer(resource);
        printer.out.push_str("; }\n;\n");
    }
}

struct Layouts<'a> {
    out: &'a mut String,
    module: &'a Module,
    annotations: FxHashMap<Type, &'a StructAnnotation>,
    /// Whether offsets follow the data layout, as in a structured buffer, and not the annotations.
    in_memory: bool,
}

/// Where a member is printed: its depth of nesting, its offset, and its size if that is shown.
#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    offset: u64,
    size: u64,
}

impl Layouts<'_> {
    fn is_struct(&self, ty: Type) -> bool {
        let def = self.module.types.get(ty);
        matches!(def, TypeDef::Struct { .. }) && !def.name().is_some_and(|name| name.starts_with("class.matrix."))
    }

    fn buffer(&mut self, resource: &Resource) {
        let (types, outer) = (&self.module.types, self.module.types.without_arrays(resource.ty));
        let element = resource.element(types).filter(|_| resource.kind == ResourceKind::StructuredBuffer);
        let record = element.filter(|&element| self.is_struct(element));
        let (ty, annotation) = (record.unwrap_or(outer), self.annotations.get(&record.unwrap_or(outer)).copied());
        let size = match resource.kind {
            ResourceKind::CBuffer => resource.bytes.into(),
            ResourceKind::TBuffer => annotation.map_or(0, |annotation| annotation.size.into()),
            _ => types.size(ty, self.module.native_16bit),
        };
        let place = Place { depth: 0, offset: 0, size };
        self.in_memory = record.is_some();
        match (annotation.and_then(|annotation| annotation.fields.first()), element) {
            (None, _) => {
                put!(self.out, ";   [{size} x i8] (type annotation not present)\n{}", when(record.is_none(), ";\n"))
            }
            (Some(field), Some(element)) if record.is_none() => {
                self.field(element, &FieldAnnotation { name: "$Element".into(), ..field.clone() }, place);
                self.out.push_str(";\n");
            }
            _ => self.structure(ty, if record.is_some() { "$Element" } else { &resource.name }, place),
        }
    }

    fn line(&mut self, text: &str, Place { depth, offset, size }: Place) {
        let (indent, width) = (INDENT + 4 * depth, OFFSET_COLUMN.saturating_sub(4 * depth));
        put!(
            self.out,
            ";{:indent$}{text:width$}; Offset:{offset:5}{}\n",
            "",
            when(size != 0, format_args!(" Size: {size:5}"))
        );
    }

    fn structure(&mut self, ty: Type, name: &str, place: Place) {
        let (types, native, margin) =
            (&self.module.types, self.module.native_16bit, " ".repeat(INDENT + 4 * place.depth));
        put!(self.out, ";{margin}struct {}\n;{margin}{{\n;\n", types.get(ty).name().unwrap_or_default());
        let (fields, mut end) = (self.annotations.get(&ty).map_or(&[][..], |annotation| &annotation.fields), 0u64);
        put!(self.out, "{}", when(fields.is_empty(), format_args!(";{margin}    /* empty struct */\n")));
        for (field, &ty) in fields.iter().zip(types.fields(ty)) {
            let start = end.checked_next_multiple_of(types.align(ty, native)).unwrap_or(u64::MAX);
            end = start.saturating_add(types.size(ty, native));
            let within = if self.in_memory { start } else { field.offset.unwrap_or(0).into() };
            self.field(
                ty,
                field,
                Place { depth: place.depth + 1, offset: place.offset.saturating_add(within), size: 0 },
            );
        }
        put!(self.out, ";{margin}\n");
        self.line(&format!("}} {name};"), place);
        self.out.push_str(";\n");
    }

    fn field(&mut self, ty: Type, field: &FieldAnnotation, place: Place) {
        let (types, element) = (&self.module.types, self.module.types.without_arrays(ty));
        let levels =
            std::iter::successors(Some(ty), |&ty| types.get(ty).parts().next()).take_while(|&ty| ty != element);
        let mut lengths: Vec<u64> = levels.filter_map(|ty| types.length(ty)).collect();
        // In a buffer's own layout a matrix is an array of vectors.
        lengths.truncate(
            lengths.len().saturating_sub(usize::from(field.matrix.is_some() && types.fields(element).is_empty())),
        );
        let count = lengths.into_iter().reduce(u64::saturating_mul).unwrap_or(0);
        let name = format!("{}{}", field.name, when(count != 0, format_args!("[{count}]")));
        if self.is_struct(element) && field.matrix.is_none() {
            return self.structure(element, &format!("{name}{}", when(ty != element, ';')), Place { size: 0, ..place });
        }
        let component = hlsl_name(field.component, self.module.native_16bit);
        let spelled = match (field.matrix, types.get(element)) {
            (Some(Matrix { rows, columns, orientation }), _) => {
                format!("{}{component}{rows}x{columns}", ["", "row_major ", "column_major "][orientation as usize])
            }
            (None, TypeDef::Vector { length, .. }) => format!("{component}{length}"),
            _ => component.into(),
        };
        self.line(&format!("{spelled} {name};"), place);
    }
}

fn hlsl_name(component: ComponentType, native_16bit: bool) -> &'static str {
    use ComponentType::*;
    let small = |minimum, native| if native_16bit { native } else { minimum };
    match component {
        Invalid => "unknown",
        I1 => "bool",
        I16 => small("min16i", "int16_t"),
        U16 => small("min16ui", "uint16_t"),
        I32 => "int",
        U32 => "uint",
        I64 => "int64_t",
        U64 => "uint64_t",
        F16 => small("min16float", "half"),
        F32 => "float",
        F64 => "double",
        SNormF16 => small("snorm_min16f", "snorm_half"),
        UNormF16 => small("unorm_min16f", "unorm_half"),
        SNormF32 => "snorm_float",
        UNormF32 => "unorm_float",
        SNormF64 => "snorm_double",
        UNormF64 => "unorm_double",
        PackedS8x32 => "int8_t_packed",
        PackedU8x32 => "uint8_t_packed",
    }
}
