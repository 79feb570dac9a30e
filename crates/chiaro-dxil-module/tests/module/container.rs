use chiaro_dxil_module::*;

fn finished() -> Program {
    let mut program = crate::program(include_str!("inputs/vertex.ll"));
    finish(&mut program.module, &mut program.shader, Packing::PrefixStable).unwrap();
    program
}

fn written(Program { mut module, shader }: Program, options: ContainerOptions) -> Vec<u8> {
    write_container(&mut module, &shader, &options)
}

/// Without its hash, which changes with chiaro's version.
fn listing(bytes: &[u8]) -> String {
    disassemble(bytes).unwrap().split_inclusive('\n').filter(|line| !line.starts_with("; shader hash")).collect()
}

fn part_names(bytes: &[u8]) -> String {
    let names: Vec<_> =
        Container::parse(bytes).unwrap().parts.iter().map(|it| it.0.escape_ascii().to_string()).collect();
    names.join(" ")
}

#[test]
fn masks_flags_and_dependence_come_from_the_code() {
    let shader = finished().shader;
    assert_eq!(shader.flags, ShaderFlags::VIEW_ID | ShaderFlags::DOUBLES);
    assert_eq!(shader.entries[0].signature(Side::Input)[0].usage_mask, 0b10);
    let table = view_id_tables(&shader).unwrap()[0];
    assert_eq!((table.view, table.masks), (&[0b010][..], &[0, 0b001, 0, 0, 0b010][..]));
}

#[test]
fn a_listing_describes_the_container() {
    let listing = listing(&written(finished(), ContainerOptions::default()));
    insta::assert_snapshot!(listing.split_once("target datalayout").unwrap().0);
}

#[test]
fn a_container_reads_back_as_it_was_written() {
    let bytes = written(finished(), ContainerOptions::default());
    let read = Program::read(&bytes).unwrap();
    assert_eq!(read.shader.entries, finished().shader.entries);
    assert_eq!(listing(&written(read, ContainerOptions::default())), listing(&bytes));
    let (assembled, _) = assemble(&listing(&bytes)).unwrap();
    assert_eq!(listing(&assembled), listing(&bytes));
}

#[test]
fn parts_follow_the_options_and_the_validator() {
    let mut program = finished();
    assert_eq!(
        part_names(&written(program.clone(), ContainerOptions::default())),
        "SFI0 ISG1 OSG1 PSV0 STAT HASH DXIL"
    );
    program.shader.validator = Version(1, 4);
    let stripped = ContainerOptions { strip_reflection: true, ..ContainerOptions::default() };
    assert_eq!(part_names(&written(program, stripped)), "SFI0 ISG1 OSG1 PSV0 DXIL");
}

#[test]
fn only_what_is_validated_is_signed() {
    let mut program = finished();
    let bytes = written(program.clone(), ContainerOptions::default());
    assert_eq!(bytes[4..20], digest(&bytes));
    program.shader.validator = Version::UNVALIDATED;
    assert_eq!(written(program, ContainerOptions::default())[4..20], [0; 16]);
}

#[test]
fn every_overload_is_declared_as_its_operation_expects() {
    let mut module = Module::new(true);
    for &op in DxOp::ALL {
        for ty in [Type::VOID, Type::I1, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64] {
            if module.is_overload_of(op, ty) {
                let function = module.declare(op, ty);
                assert_eq!(module.overload_of(op, function), Some(ty), "{}", op.name());
            }
        }
    }
}
