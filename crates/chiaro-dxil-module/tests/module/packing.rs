use chiaro_dxil_module::*;

/// Packs a pixel shader's inputs, each a semantic, rows and columns. A name that starts with `F` is not interpolated.
fn pack(inputs: &[(&str, u32, u8)], packing: Packing) -> Result<(Vec<(u32, u8)>, Packing), String> {
    let Program { mut module, mut shader } = crate::program(
        "define void @main() { ret void }\n!dx.shaderModel = !{!{!\"ps\", i32 6, i32 0}}\n\
         !dx.entryPoints = !{!{void ()* @main, !\"main\", null, null, null}}",
    );
    for &(name, rows, columns) in inputs {
        let kind = Semantic::parse(name).unwrap_or(Semantic::Arbitrary);
        let is_flat = name.starts_with('F') || kind == Semantic::PrimitiveId;
        let interpolation = if is_flat { Interpolation::Constant } else { Interpolation::Linear };
        let (name, indices, component) = (name.into(), (0..rows).collect(), ComponentType::F32);
        let element = Element { name, kind, indices, component, interpolation, rows, columns, ..Element::default() };
        shader.entries[0].add_element(Side::Input, element);
    }
    finish(&mut module, &mut shader, packing).map_err(|fault| fault.message)?;
    let starts = shader.entries[0].signature(Side::Input).iter().map(|element| element.start.unwrap());
    Ok((starts.collect(), Packing::of(&shader, false)))
}

#[test]
fn elements_share_a_row_if_they_interpolate_alike() {
    let inputs = [("A", 1, 2), ("F", 1, 1), ("B", 1, 2), ("SV_PrimitiveID", 1, 1), ("C", 2, 3), ("D", 1, 1)];
    assert_eq!(pack(&inputs, Packing::PrefixStable).unwrap().0, [(0, 0), (1, 0), (0, 2), (1, 1), (2, 0), (2, 3)]);
}

#[test]
fn later_elements_do_not_move_earlier_ones() {
    let inputs = [("A", 1, 1), ("B", 3, 2), ("SV_ClipDistance", 1, 3), ("F", 1, 3), ("C", 1, 4), ("D", 2, 2)];
    let all = pack(&inputs, Packing::PrefixStable).unwrap().0;
    (0..inputs.len())
        .for_each(|count| assert_eq!(pack(&inputs[..count], Packing::PrefixStable).unwrap().0, all[..count]));
}

#[test]
fn optimised_packing_saves_rows_and_is_recognised() {
    let inputs = [("A", 1, 1), ("B", 1, 1), ("C", 1, 3), ("D", 1, 3)];
    for (packing, last_row) in [(Packing::PrefixStable, 2), (Packing::Optimized, 1)] {
        let (starts, recognised) = pack(&inputs, packing).unwrap();
        assert_eq!((starts.iter().map(|start| start.0).max(), recognised), (Some(last_row), packing));
    }
}

#[test]
fn a_signature_has_32_rows() {
    assert!(pack(&[("A", 32, 3), ("B", 1, 1)], Packing::PrefixStable).is_ok());
    assert!(pack(&[("A", 32, 3), ("B", 1, 2)], Packing::PrefixStable).is_err());
}
