//! The model as JSON.

use serde_json::{Value, json};

use crate::{Entry, Parameter, Reflection, Resource, Shape, SpecConstant, Type};

impl Reflection {
    /// Indented JSON, in which a key with no value is left out.
    pub fn to_json(&self) -> String {
        let constant = |SpecConstant { name, id, scalar, default_bits }: &SpecConstant| json!({ "name": name, "id": id, "type": scalar.name(), "default_bits": default_bits });
        let whole = json!({
            "entries": list(&self.entries, entry),
            "resources": list(&self.resources, resource),
            "spec_constants": list(&self.spec_constants, constant),
        });
        format!("{whole:#}\n")
    }
}

fn list<T>(items: &[T], item: impl Fn(&T) -> Value) -> Value {
    items.iter().map(item).collect()
}

/// The keys of `own` that have values, with those of a type.
fn object(mut own: Value, ty: Option<&Type>) -> Value {
    if let Value::Object(keys) = &mut own {
        if let Some(Value::Object(more)) = ty.map(type_keys) {
            keys.extend(more);
        }
        keys.retain(|_, value| !value.is_null());
    }
    own
}

fn entry(Entry { name, stage, threads, inputs, outputs, per_primitive }: &Entry) -> Value {
    let [inputs, outputs, per_primitive] = [inputs, outputs, per_primitive].map(|signature| list(signature, parameter));
    object(
        json!({ "name": name, "stage": stage, "threads": threads, "inputs": inputs, "outputs": outputs, "per_primitive": per_primitive }),
        None,
    )
}

fn parameter(Parameter { name, is_system_value, location, ty, used }: &Parameter) -> Value {
    let (location, component) = location.unzip();
    object(
        json!({ "name": name, "system_value": is_system_value, "location": location, "component": component, "used": used, "type": ty.name(), "lengths": lengths(ty) }),
        None,
    )
}

fn resource(Resource { name, kind, writable, binding, count, dimension, contents, stride, used }: &Resource) -> Value {
    let keys = json!({
        "name": name,
        "kind": format!("{kind:?}"),
        "writable": writable,
        "space": binding.map(|binding| binding.space),
        "binding": binding.map(|binding| binding.index),
        "class": binding.and_then(|binding| binding.class),
        "count": count,
        "dimension": dimension,
        "stride": stride,
        "used": used,
    });
    object(keys, contents.as_ref())
}

/// The length of each array around a type, outermost first.
fn lengths(ty: &Type) -> Option<Vec<Option<u32>>> {
    let levels = arrays(ty);
    (!levels.is_empty()).then(|| levels.iter().map(|level| level.0).collect())
}

fn arrays(mut ty: &Type) -> Vec<(Option<u32>, u32)> {
    let mut levels = Vec::new();
    while let Shape::Array { element, length, stride } = &ty.shape {
        levels.push((*length, *stride));
        ty = element;
    }
    levels
}

fn type_keys(ty: &Type) -> Value {
    let strides: Vec<u32> = arrays(ty).iter().map(|level| level.1).collect();
    let mut keys =
        json!({ "type": ty.name(), "size": ty.size, "lengths": lengths(ty), "strides": lengths(ty).map(|_| strides) });
    match &ty.without_arrays().0.shape {
        Shape::Matrix { row_major, .. } => keys["row_major"] = json!(row_major),
        Shape::Struct { members, .. } => {
            keys["members"] = list(members, |member| {
                object(json!({ "name": member.name, "offset": member.offset, "used": member.used }), Some(&member.ty))
            });
        }
        _ => {}
    }
    keys
}
