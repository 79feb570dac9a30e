//! The ray-tracing functions that the IR has no operation for: hit objects, motion, and NVIDIA's kinds of geometry.

use chiaro_ir::module::{ForeignDecoration, STORAGE_CLASS};
use chiaro_ir::{Global, GlobalKind, Scalar, Space, Stage, Type, Value};
use chiaro_source::Result;
use chiaro_spirv_words::{grammar, op as opcode, storage_class};

use super::signature::Lowering::{self, Ray};
use super::signature::Overload;
use super::{Call, Overloads};
use crate::profile::Needs;
use crate::shader::Parser;
use crate::word::Qualifier as Q;

const TRACING: &[Stage] = &[Stage::RayGeneration, Stage::ClosestHit, Stage::Miss];
const PAYLOAD: Q = Q::RAY_PAYLOAD.union(Q::RAY_PAYLOAD_IN);

/// The position of an argument that is a variable's location, and that variable's storage.
pub type Located = Option<(usize, Q)>;

const fn plain(instruction: u32) -> Lowering {
    Ray(instruction, None)
}

functions! {
    Needs::extension("NV_ray_tracing_motion_blur").only(TRACING) => {
        "traceRayMotionNV": "void accelerationStructureEXT uint uint uint uint uint vec3 float vec3 float float #int" =>
            Ray(opcode::TraceRayMotionNV, Some((11, PAYLOAD)));
    }
    Needs::extension("EXT_ray_tracing_position_fetch") => {
        "rayQueryGetIntersectionTriangleVertexPositionsEXT": "void &rayQueryEXT #bool >vec3[3]" =>
            plain(opcode::RayQueryGetIntersectionTriangleVertexPositionsKHR);
    }
    Needs::extension("NV_displacement_micromap") => {
        "fetchMicroTriangleVertexPositionNV": "vec3 accelerationStructureEXT int int int ivec2" => plain(opcode::FetchMicroTriangleVertexPositionNV);
        "fetchMicroTriangleVertexBarycentricNV": "vec2 accelerationStructureEXT int int int ivec2" => plain(opcode::FetchMicroTriangleVertexBarycentricNV);
    }
    Needs::extension("NV_cluster_acceleration_structure") => {
        "rayQueryGetIntersectionClusterIdNV": "int &rayQueryEXT #bool" => plain(opcode::RayQueryGetIntersectionClusterIdNV);
        "hitObjectGetClusterIdNV": "int &hitObjectNV" => plain(opcode::HitObjectGetClusterIdNV);
    }
    Needs::extension("NV_linear_swept_spheres") => {
        "rayQueryGetIntersectionSpherePositionNV": "vec3 &rayQueryEXT #bool" => plain(opcode::RayQueryGetIntersectionSpherePositionNV);
        "rayQueryGetIntersectionSphereRadiusNV": "float &rayQueryEXT #bool" => plain(opcode::RayQueryGetIntersectionSphereRadiusNV);
        "rayQueryGetIntersectionLSSPositionsNV": "void &rayQueryEXT #bool >vec3[2]" => plain(opcode::RayQueryGetIntersectionLSSPositionsNV);
        "rayQueryGetIntersectionLSSRadiiNV": "void &rayQueryEXT #bool >float[2]" => plain(opcode::RayQueryGetIntersectionLSSRadiiNV);
        "rayQueryGetIntersectionLSSHitValueNV": "float &rayQueryEXT #bool" => plain(opcode::RayQueryGetIntersectionLSSHitValueNV);
        "rayQueryIsSphereHitNV": "bool &rayQueryEXT #bool" => plain(opcode::RayQueryIsSphereHitNV);
        "rayQueryIsLSSHitNV": "bool &rayQueryEXT #bool" => plain(opcode::RayQueryIsLSSHitNV);
        "hitObjectGetSpherePositionNV": "vec3 &hitObjectNV" => plain(opcode::HitObjectGetSpherePositionNV);
        "hitObjectGetSphereRadiusNV": "float &hitObjectNV" => plain(opcode::HitObjectGetSphereRadiusNV);
        "hitObjectGetLSSPositionsNV": "void &hitObjectNV >vec3[2]" => plain(opcode::HitObjectGetLSSPositionsNV);
        "hitObjectGetLSSRadiiNV": "void &hitObjectNV >float[2]" => plain(opcode::HitObjectGetLSSRadiiNV);
        "hitObjectIsSphereHitNV": "bool &hitObjectNV" => plain(opcode::HitObjectIsSphereHitNV);
        "hitObjectIsLSSHitNV": "bool &hitObjectNV" => plain(opcode::HitObjectIsLSSHitNV);
    }
    Needs::extension("NV_shader_invocation_reorder").only(&[Stage::RayGeneration]) => {
        "reorderThreadNV": "void uint uint" => plain(opcode::ReorderThreadWithHintNV),
            "void &hitObjectNV" => plain(opcode::ReorderThreadWithHitObjectNV),
            "void &hitObjectNV uint uint" => plain(opcode::ReorderThreadWithHitObjectNV);
    }
    Needs::extension("EXT_shader_invocation_reorder").only(&[Stage::RayGeneration]) => {
        "reorderThreadEXT": "void uint uint" => plain(opcode::ReorderThreadWithHintEXT),
            "void &hitObjectEXT" => plain(opcode::ReorderThreadWithHitObjectEXT),
            "void &hitObjectEXT uint uint" => plain(opcode::ReorderThreadWithHitObjectEXT);
    }
}

/// The functions that both extensions for hit objects have, or that one has: each is the instruction of the same name.
/// In a signature, `hitObject` is the extension's own type.
pub fn hit_object(name: &str) -> Overloads {
    let found =
        [("NV", "NV_shader_invocation_reorder"), ("EXT", "EXT_shader_invocation_reorder")].into_iter().find_map(
            |(vendor, extension)| Some((name.strip_prefix("hitObject")?.strip_suffix(vendor)?, vendor, extension)),
        );
    let Some((stem, vendor, extension)) = found else { return Overloads::new() };
    let (payload, attribute) = (|at| Some((at, PAYLOAD)), |at| Some((at, Q::HIT_OBJECT_ATTRIBUTE)));
    let (signatures, located): (&[&str], Located) = match (stem, vendor) {
        ("TraceRay", _) => (
            &["void &hitObject accelerationStructureEXT uint uint uint uint uint vec3 float vec3 float #int"],
            payload(11),
        ),
        ("TraceRayMotion", _) => (
            &["void &hitObject accelerationStructureEXT uint uint uint uint uint vec3 float vec3 float float #int"],
            payload(12),
        ),
        ("RecordHit", _) => (
            &["void &hitObject accelerationStructureEXT int int int uint uint uint vec3 float vec3 float #int"],
            attribute(12),
        ),
        ("RecordHitMotion", _) => (
            &["void &hitObject accelerationStructureEXT int int int uint uint uint vec3 float vec3 float float #int"],
            attribute(13),
        ),
        ("RecordHitWithIndex", _) => (
            &["void &hitObject accelerationStructureEXT int int int uint uint vec3 float vec3 float #int"],
            attribute(11),
        ),
        ("RecordHitWithIndexMotion", _) => (
            &["void &hitObject accelerationStructureEXT int int int uint uint vec3 float vec3 float float #int"],
            attribute(12),
        ),
        ("RecordFromQuery", _) => {
            (&["void &hitObject &rayQueryEXT uint #int", "void &hitObject &rayQueryEXT uint #int uint"], attribute(3))
        }
        ("RecordMiss", "NV") => (&["void &hitObject uint vec3 float vec3 float"], None),
        ("RecordMissMotion", "NV") => (&["void &hitObject uint vec3 float vec3 float float"], None),
        ("RecordMiss", _) => (&["void &hitObject uint uint vec3 float vec3 float"], None),
        ("RecordMissMotion", _) => (&["void &hitObject uint uint vec3 float vec3 float float"], None),
        ("RecordEmpty", _) => (&["void &hitObject"], None),
        ("ExecuteShader", _) => (&["void &hitObject #int"], payload(1)),
        ("GetAttributes", _) => (&["void &hitObject #int"], attribute(1)),
        ("SetShaderBindingTableRecordIndex", _) => (&["void &hitObject uint"], None),
        ("GetIntersectionTriangleVertexPositions", _) => (&["void &hitObject >vec3[3]"], None),
        ("IsHit" | "IsMiss" | "IsEmpty", _) => (&["bool &hitObject"], None),
        ("GetRayTMin" | "GetRayTMax" | "GetCurrentTime", _) => (&["float &hitObject"], None),
        ("GetWorldRayOrigin" | "GetWorldRayDirection" | "GetObjectRayOrigin" | "GetObjectRayDirection", _) => {
            (&["vec3 &hitObject"], None)
        }
        ("GetObjectToWorld" | "GetWorldToObject", _) => (&["mat4x3 &hitObject"], None),
        ("GetInstanceCustomIndex" | "GetInstanceId" | "GetPrimitiveIndex" | "GetGeometryIndex", _) => {
            (&["int &hitObject"], None)
        }
        ("GetHitKind" | "GetRayFlags" | "GetShaderBindingTableRecordIndex", _) => (&["uint &hitObject"], None),
        ("GetShaderRecordBufferHandle", _) => (&["uvec2 &hitObject"], None),
        _ => (&[], None),
    };
    let spelling = format!("HitObject{stem}{vendor}");
    let Some(entry) = grammar::OPCODES.by_name(spelling.as_bytes()) else { return Overloads::new() };
    let overload = |&signature| Overload { signature, lowering: Ray(entry.value(), located) };
    signatures.iter().map(|signature| (Needs::extension(extension).only(TRACING), overload(signature))).collect()
}

impl Parser<'_, '_, '_> {
    /// The variable with a storage qualifier at a location.
    pub(super) fn passed_at(&self, storage: Q, location: Value, call: &Call<'_>) -> Result<Value> {
        let location = self.known_integer(location);
        match self.s.interface.passed.iter().find(|it| storage.contains(it.0) && it.1.map(i64::from) == location) {
            Some(&(_, _, variable)) => Ok(variable),
            None => bail!(call.at, "no '{}' variable has this location", storage.keyword()),
        }
    }

    /// A flag becomes a number, a location its variable, and a last argument that is an array takes the result.
    pub(super) fn ray_instruction(&mut self, instruction: u32, located: Located, call: &Call<'_>) -> Result<Value> {
        let needed = grammar::instruction(instruction).map_or(&[][..], |entry| entry.capabilities());
        needed.iter().for_each(|&capability| self.need(capability));
        let as_number = |&arg| if self.b.type_of(arg) == Type::BOOL { self.b.convert(arg, Scalar::U32) } else { arg };
        let mut args: Vec<Value> = call.args.iter().map(as_number).collect();
        let output = args.pop_if(|&mut last| self.b.cx.types.is_aggregate(self.b.type_of(last).pointee()));
        let mut copied = None;
        if let Some((position, storage)) = located {
            let variable = self.passed_at(storage, args[position], call)?;
            args[position] = variable;
            if self.b.type_of(variable).space() == Some(Space::Private) {
                args[position] = self.outgoing_payload(self.b.type_of(variable).pointee());
                self.store(args[position], variable);
                copied = Some((variable, args[position]));
            }
        }
        let result = self.spirv(instruction, output.map_or(call.ty, |it| self.b.type_of(it).pointee()), &args, 0);
        copied.into_iter().chain(output.map(|output| (output, result))).for_each(|(to, from)| self.store(to, from));
        Ok(result)
    }

    /// A variable that SPIR-V's own instructions can hand to another shader.
    fn outgoing_payload(&mut self, ty: Type) -> Value {
        let mut global = Global::new("payload", ty.pointer(Space::Storage), GlobalKind::Variable(None), self.b.loc);
        let literals = vec![storage_class::RayPayloadKHR];
        global.decorations.push(ForeignDecoration { number: STORAGE_CLASS, literals, ..ForeignDecoration::default() });
        Value::global(self.b.cx.add_global(global))
    }
}
