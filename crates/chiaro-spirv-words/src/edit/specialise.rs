//! The defaults of specialisation constants.

use super::{push, start};
use crate::op::*;
use crate::{BinaryError, Module, decoration};
use rustc_hash::FxHashMap;

pub fn freeze(module: &Module) -> Vec<u32> {
    let mut words = start(module);
    for inst in &module.instructions {
        let opcode = match inst.opcode {
            Decorate if inst.arg(1) == decoration::SpecId => continue,
            SpecConstantTrue => ConstantTrue,
            SpecConstantFalse => ConstantFalse,
            SpecConstant => Constant,
            SpecConstantDataKHR => ConstantDataKHR,
            SpecConstantStringAMDX => ConstantStringAMDX,
            opcode => opcode,
        };
        push(&mut words, opcode, &[&module.words_of(inst)[1..]]);
    }
    words
}

/// Values for a `SpecId` that the module lacks are ignored, so that one list can serve many modules.
pub fn set_defaults(module: &Module, values: &[(u32, std::string::String)]) -> Result<Vec<u32>, BinaryError> {
    let values: FxHashMap<u32, &str> = values.iter().map(|(number, text)| (*number, text.as_str())).collect();
    let mut by_target = FxHashMap::default();
    let mut words = start(module);
    for inst in &module.instructions {
        match (inst.opcode, by_target.get(&inst.result).copied()) {
            (Decorate, _) if inst.arg(1) == decoration::SpecId => {
                by_target.extend(values.get(&inst.arg(2)).map(|&text| (inst.arg(0), (inst.arg(2), text))));
            }
            (GroupDecorate, _) if let Some(&value) = by_target.get(&inst.arg(0)) => {
                by_target.extend(inst.args_from(1).iter().map(|&target| (target, value)));
            }
            (SpecConstantTrue..=SpecConstant, Some((number, text))) => {
                let mut literal = Vec::new();
                let opcode = match (module.literal_type(inst), text) {
                    (Some(ty), _) => {
                        ty.parse(text.as_bytes()).map(|bits| ty.push(bits, &mut literal)).map(|()| SpecConstant)
                    }
                    (None, "true") => Ok(SpecConstantTrue),
                    (None, "false") => Ok(SpecConstantFalse),
                    (None, _) => Err(format!("'{}' is not true or false", text.escape_debug())),
                };
                let opcode =
                    opcode.map_err(|why| BinaryError::new(module.offset(inst), format!("SpecId {number}: {why}")))?;
                push(&mut words, opcode, &[&[inst.result_type, inst.result], &literal]);
                continue;
            }
            _ => {}
        }
        words.extend_from_slice(module.words_of(inst));
    }
    Ok(words)
}
