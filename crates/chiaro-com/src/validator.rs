//! `IDxcValidator` and 2.

use crate::abi::{Buffer, Com, E_INVALIDARG, HResult, In, Out, guid};
use crate::blob::{self, Blob};
use crate::object::{self, Class, Interface, This};
use crate::result::{Kind, Outcome, Output};
use crate::version::Versioned;

/// Signs the caller's blob, not a copy.
const IN_PLACE: u32 = 1;
/// Checks only that the root signature covers the shader, which a whole validation includes.
const ROOT_SIGNATURE_ONLY: u32 = 2;
/// The blob is bitcode.
const MODULE_ONLY: u32 = 4;
const DXC_E_IR_VERIFICATION_FAILED: HResult = 0x80aa_0009_u32 as i32;

pub struct Validator;

impl Class for Validator {
    const INTERFACES: &[Interface] = &[
        interface!(
            [guid("a6e82bd2-1fd7-4826-9811-2857e797f49a"), guid("458e1fd1-b1b2-4750-a6e1-9c10f03bed92")],
            validate,
            validate_with_debug
        ),
        Self::VERSION_INFO,
    ];
}

extern "system" fn validate(this: This<Validator>, shader: In, flags: u32, out: Out<Option<Com>>) -> HResult {
    this.call(|| {
        out.fill(|| {
            if flags & !(IN_PLACE | ROOT_SIGNATURE_ONLY) != 0 && flags != MODULE_ONLY {
                return Err(E_INVALIDARG);
            }
            let shader = shader.get()?;
            let mut bytes = blob::contents(shader).to_vec();
            let verdict =
                if flags == MODULE_ONLY { chiaro::validate(&bytes) } else { chiaro::validate_and_sign(&mut bytes) };
            if let Err(fault) = verdict {
                return Ok(object::new(Outcome::failure(DXC_E_IR_VERIFICATION_FAILED, format!("error: {fault}\n"))));
            }
            let signed = if flags & IN_PLACE == 0 { Blob::bytes(bytes, 0) } else { blob::overwrite(shader, &bytes) };
            Ok(object::new(Outcome::success(vec![Output::unnamed(Kind::Object, signed)], String::new())))
        })
    })
}

extern "system" fn validate_with_debug(
    this: This<Validator>,
    shader: In,
    flags: u32,
    _debug: Option<&Buffer>,
    out: Out<Option<Com>>,
) -> HResult {
    validate(this, shader, flags, out)
}
