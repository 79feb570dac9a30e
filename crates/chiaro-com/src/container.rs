//! `IDxcContainerReflection` and `IDxcContainerBuilder`.

use std::cell::RefCell;

use chiaro_dxil_module::{Container, PartName};

use crate::abi::{Com, E_INVALIDARG, Guid, HResult, In, Out, Status, guid};
use crate::blob::{self, Blob, Owner};
use crate::object::{self, Class, Interface, This};
use crate::reflection;
use crate::result::{Kind, Outcome, Output};

const E_BOUNDS: HResult = 0x8000_000b_u32 as i32;
const E_NOT_FOUND: HResult = 0x8007_0490_u32 as i32;
const E_NOT_VALID_STATE: HResult = 0x8007_139f_u32 as i32;
const DXC_E_DUPLICATE_PART: HResult = 0x80aa_0011_u32 as i32;
const DXC_E_MISSING_PART: HResult = 0x80aa_0012_u32 as i32;
const DXC_E_CONTAINER_INVALID: HResult = 0x80aa_000d_u32 as i32;

fn parse(bytes: &[u8]) -> Status<Container<'_>> {
    Container::parse(bytes).map_err(|_| DXC_E_CONTAINER_INVALID)
}

pub fn part(container: &[u8], kind: u32) -> Status<&[u8]> {
    parse(container)?.part(&kind.to_le_bytes()).ok_or(DXC_E_MISSING_PART)
}

/// As with DXC's, one thread uses it at a time.
#[derive(Default)]
pub struct Reader(RefCell<Option<Com>>);

impl Reader {
    fn with<T>(&self, work: impl FnOnce(&Com, Container) -> Status<T>) -> Status<T> {
        let blob = self.0.borrow().clone().ok_or(E_NOT_VALID_STATE)?;
        work(&blob, parse(blob::contents(&blob))?)
    }
}

impl Class for Reader {
    const INTERFACES: &[Interface] = &[interface!(
        [guid("d2c21b26-8350-4bdc-976a-331ce6f4c54c")],
        load,
        part_count,
        part_kind,
        part_content,
        find_part,
        reflect_part
    )];
}

extern "system" fn load(this: This<Reader>, container: In) -> HResult {
    this.call(|| {
        let in_pdb =
            |blob: &Com| chiaro_dxil_module::container_in_pdb(blob::contents(blob)).map(|it| Blob::bytes(it, 0));
        let blob = container.get().ok().map(|blob| in_pdb(blob).unwrap_or_else(|| blob.clone()));
        blob.as_ref().map(|blob| parse(blob::contents(blob)).map_err(|_| E_INVALIDARG)).transpose()?;
        this.0.replace(blob);
        Ok(())
    })
}

extern "system" fn part_count(this: This<Reader>, out: Out<u32>) -> HResult {
    this.call(|| this.with(|_, container| out.set(container.parts.len() as u32)))
}

extern "system" fn part_kind(this: This<Reader>, index: u32, out: Out<u32>) -> HResult {
    this.call(|| {
        this.with(|_, container| out.set(u32::from_le_bytes(container.parts.get(index as usize).ok_or(E_BOUNDS)?.0)))
    })
}

extern "system" fn part_content(this: This<Reader>, index: u32, out: Out<Option<Com>>) -> HResult {
    let view = |whole: &Com, container: Container| {
        Ok(Blob::view(container.parts.get(index as usize).ok_or(E_BOUNDS)?.1, 0, Owner::Other(Some(whole.clone()))))
    };
    this.call(|| out.fill(|| this.with(view)))
}

extern "system" fn find_part(this: This<Reader>, kind: u32, out: Out<u32>) -> HResult {
    this.call(|| {
        let index = this.with(|_, container| {
            container.parts.iter().position(|part| part.0 == kind.to_le_bytes()).ok_or(E_NOT_FOUND)
        })?;
        out.set(index as u32)
    })
}

extern "system" fn reflect_part(
    this: This<Reader>,
    index: u32,
    interface: Option<&Guid>,
    out: Out<Option<Com>>,
) -> HResult {
    let reflect = |whole: &Com, container: Container| match &container.parts.get(index as usize).ok_or(E_BOUNDS)?.0 {
        b"DXIL" | b"STAT" | b"ILDB" => reflection::new(blob::contents(whole)),
        _ => Err(E_INVALIDARG),
    };
    this.call(|| out.fill_as(interface, || this.with(reflect)))
}

#[derive(Default)]
pub struct Builder(RefCell<Vec<(PartName, Vec<u8>)>>);

/// The parts that can change without the code changing.
const EDITABLE: [&PartName; 6] = [b"RTS0", b"PRIV", b"STAT", b"ILDB", b"ILDN", b"SRCI"];

impl Class for Builder {
    const INTERFACES: &[Interface] =
        &[interface!([guid("334b1f50-2292-4b35-99a1-25588d8c17fe")], start_from, add_part, remove_part, serialise)];
}

fn editable(kind: u32) -> Status<PartName> {
    Some(kind.to_le_bytes()).filter(|name| EDITABLE.contains(&name)).ok_or(E_INVALIDARG)
}

extern "system" fn start_from(this: This<Builder>, container: In) -> HResult {
    this.call(|| {
        let parts = parse(blob::contents(container.get()?))?.parts;
        this.0.replace(parts.into_iter().map(|(name, data)| (name, data.to_vec())).collect());
        Ok(())
    })
}

extern "system" fn add_part(this: This<Builder>, kind: u32, data: In) -> HResult {
    this.call(|| {
        let (name, mut parts) = (editable(kind)?, this.0.borrow_mut());
        if parts.iter().any(|part| part.0 == name) {
            return Err(DXC_E_DUPLICATE_PART);
        }
        // Private data need not be a whole number of words, so it stays last.
        let place = parts.iter().position(|part| part.0 == *b"PRIV").unwrap_or(parts.len());
        parts.insert(place, (name, blob::contents(data.get()?).to_vec()));
        Ok(())
    })
}

extern "system" fn remove_part(this: This<Builder>, kind: u32) -> HResult {
    this.call(|| {
        let (name, mut parts) = (editable(kind)?, this.0.borrow_mut());
        let index = parts.iter().position(|part| part.0 == name).ok_or(DXC_E_MISSING_PART)?;
        parts.remove(index);
        Ok(())
    })
}

/// The result is validated and signed, unless it was made for no validator.
extern "system" fn serialise(this: This<Builder>, out: Out<Option<Com>>) -> HResult {
    this.call(|| {
        out.fill(|| {
            let parts = this.0.borrow();
            let mut bytes =
                Container { parts: parts.iter().map(|(name, data)| (*name, &data[..])).collect() }.to_bytes();
            let has_no_validator = chiaro_reflect::dxil::read(&bytes)
                .is_ok_and(|program| program.shader.validator == chiaro_dxil_module::Version::UNVALIDATED);
            let checked = if has_no_validator { Ok(()) } else { chiaro::validate_and_sign(&mut bytes) };
            Ok(object::new(Outcome::of(checked.map(|()| Some(Output::unnamed(Kind::Object, Blob::bytes(bytes, 0)))))))
        })
    })
}
