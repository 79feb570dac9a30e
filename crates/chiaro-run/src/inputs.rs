//! Between JSON and cells.

use std::cell::Cell;
use std::collections::BTreeMap;

use chiaro_ir::constant::{float_from_bits, float_to_bits, sign_extend};
use chiaro_ir::eval::mask;
use chiaro_ir::{Context, Length, Scalar, Type, TypeKind};
use serde_json::Map;

use crate::memory::Sizes;
use crate::{Json, Step};

/// The keys of the inputs, each with whether something has asked for it.
pub struct Inputs<'a>(BTreeMap<&'a str, (&'a Json, Cell<bool>)>);

impl<'a> Inputs<'a> {
    pub fn new(object: &'a Map<String, Json>) -> Inputs<'a> {
        Inputs(object.iter().map(|(key, json)| (key.as_str(), (json, Cell::new(false)))).collect())
    }

    pub fn get(&self, key: &str) -> Option<&'a Json> {
        let (json, is_used) = self.0.get(key)?;
        is_used.set(true);
        Some(json)
    }

    fn has_prefix(&self, prefix: &str) -> bool {
        self.0.range(prefix..).next().is_some_and(|(key, _)| key.starts_with(prefix))
    }

    pub fn unused(&self) -> Vec<String> {
        self.0.iter().filter(|(_, (_, is_used))| !is_used.get()).map(|(&key, _)| key.into()).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Codec<'a> {
    pub cx: &'a Context,
    pub sizes: &'a Sizes,
}

impl Codec<'_> {
    fn part_path(self, path: &str, ty: Type, index: u32) -> String {
        match self.cx.types.as_struct(ty) {
            Some(definition) => format!("{path}.{}", definition.members[index as usize].name),
            None => format!("{path}[{index}]"),
        }
    }

    /// Reads the key `path`, and then the keys of its parts, such as `path[2].x`. Cells that have no key are left.
    pub fn gather(self, inputs: &Inputs<'_>, path: &str, ty: Type, cells: &mut [u64]) -> Step {
        if let Some(json) = inputs.get(path) {
            self.read(json, ty, cells).map_err(|fault| format!("in the input `{path}`: {fault}"))?;
        }
        if self.cx.types.is_aggregate(ty) && ["[", "."].iter().any(|mark| inputs.has_prefix(&format!("{path}{mark}"))) {
            for index in 0..self.sizes.count(self.cx, ty).unwrap_or(0) {
                let cells = &mut cells[self.sizes.part(self.cx, ty, index)];
                self.gather(inputs, &self.part_path(path, ty, index), self.cx.types.part(ty, index), cells)?;
            }
        }
        Ok(())
    }

    /// An array may be short and a struct may lack members, but a vector or a matrix is given whole.
    pub fn read(self, json: &Json, ty: Type, cells: &mut [u64]) -> Step {
        let count = self.sizes.count(self.cx, ty).unwrap_or(0) as usize;
        let mut part = |index: usize, json| {
            self.read(
                json,
                self.cx.types.part(ty, index as u32),
                &mut cells[self.sizes.part(self.cx, ty, index as u32)],
            )
        };
        match (json, self.cx.types.as_struct(ty), ty.element()) {
            (Json::Object(fields), Some(definition), _) => fields.iter().try_for_each(|(name, json)| {
                let member = definition.members.iter().position(|member| member.name == *name);
                part(member.ok_or_else(|| format!("`{}` has no member `{name}`", definition.name))?, json)
            }),
            (_, Some(definition), _) => Err(format!("expected an object for `{}`, found {json}", definition.name)),
            (_, _, Some(scalar)) if ty.is_scalar() => read_scalar(json, scalar).map(|bits| cells[0] = bits),
            // The tail of a block is read apart.
            _ if matches!(self.cx.types.kind(ty), TypeKind::Array(_, Length::Runtime)) => Ok(()),
            (Json::Array(items), _, _) if items.len() == count || items.len() < count && !ty.is_numeric() => {
                items.iter().enumerate().try_for_each(|(index, json)| part(index, json))
            }
            _ => Err(format!("expected a list of {count}, found {json}")),
        }
    }

    pub fn write(self, ty: Type, cells: &[u64]) -> Json {
        let count = self.sizes.count(self.cx, ty).unwrap_or(0);
        let parts =
            (0..count).map(|at| self.write(self.cx.types.part(ty, at), &cells[self.sizes.part(self.cx, ty, at)]));
        match (self.cx.types.as_struct(ty), ty.element()) {
            (Some(definition), _) => definition.members.iter().map(|member| member.name.clone()).zip(parts).collect(),
            (_, Some(scalar)) if ty.is_scalar() => write_scalar(scalar, cells[0]),
            _ => parts.collect(),
        }
    }
}

pub fn read_scalar(json: &Json, scalar: Scalar) -> Step<u64> {
    let (bits, expected) = match scalar {
        Scalar::Bool => (json.as_bool().map(u64::from), "true or false"),
        _ if scalar.is_float() => {
            let number = json.as_f64().or_else(|| json.as_str()?.parse().ok());
            (number.map(|number| float_to_bits(scalar, number)), "a number")
        }
        _ if scalar.is_signed() => {
            let number = json.as_i64().filter(|&number| sign_extend(scalar, number as u64) == number);
            (number.map(|number| number as u64 & mask(scalar)), "a signed integer that fits")
        }
        _ => (json.as_u64().filter(|&bits| bits <= mask(scalar)), "an unsigned integer that fits"),
    };
    bits.ok_or_else(|| format!("expected {expected}, found {json}"))
}

/// JSON has no infinity or NaN, so those are strings.
fn write_scalar(scalar: Scalar, bits: u64) -> Json {
    let number = float_from_bits(scalar, bits);
    match scalar {
        Scalar::Bool => (bits == 1).into(),
        _ if scalar.is_signed() => sign_extend(scalar, bits).into(),
        _ if scalar.is_int() => bits.into(),
        _ if !number.is_finite() => number.to_string().into(),
        Scalar::F64 => number.into(),
        // The shortest decimal that gives the same `f32`.
        _ => (number as f32).to_string().parse().unwrap_or(number).into(),
    }
}
