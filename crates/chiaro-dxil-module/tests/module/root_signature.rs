use chiaro_dxil_module::{RootSignatureVersion::*, *};

fn parse(text: &str, version: RootSignatureVersion) -> Result<RootSignature, String> {
    RootSignature::parse(text, version, RootSignatureUse::Shader, Default::default()).map_err(|fault| fault.message)
}

const EVERYTHING: &str = "RootFlags(DENY_HULL_SHADER_ROOT_ACCESS | ALLOW_STREAM_OUTPUT), \
    RootConstants(num32BitConstants = 3, b1, space = 2), UAV(u4, visibility = SHADER_VISIBILITY_PIXEL), \
    DescriptorTable(SRV(t0, numDescriptors = 8), CBV(b2, numDescriptors = unbounded, offset = 20)), \
    StaticSampler(s1, filter = FILTER_MIN_MAG_MIP_POINT, mipLODBias = -1.5f, maxLOD = 4)";

#[test]
fn both_versions_survive_their_bytes() {
    for version in [V1_0, V1_1] {
        let bytes = parse(EVERYTHING, version).unwrap().to_bytes();
        let read = RootSignature::from_bytes(&bytes).unwrap();
        assert_eq!((read.version(), read.to_bytes()), (version, bytes.clone()));
        assert!((0..bytes.len()).all(|length| RootSignature::from_bytes(&bytes[..length]).is_err()));
    }
}

#[test]
fn bytes_have_direct3ds_layout() {
    let bytes = parse("CBV(b3, space = 1, flags = DATA_STATIC)", V1_1).unwrap().to_bytes();
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    assert_eq!(words, [2, 1, 24, 0, 48, 0, 2, 0, 36, 3, 1, 8]);
}

#[test]
fn faults_are_named() {
    let texts = [
        "CBV(t0)",
        "CBV(b0",
        "CBV(b0, space = 1, space = 2)",
        "RootConstants(b0)",
        "Table(SRV(t0))",
        "CBV(b0), DescriptorTable(CBV(b0))",
        "DescriptorTable(SRV(t0), Sampler(s0))",
        "DescriptorTable(SRV(t0, numDescriptors = unbounded), UAV(u0))",
        "DescriptorTable(SRV(t0, numDescriptors = 0))",
        "SRV(t0, flags = DATA_STATIC | DATA_VOLATILE)",
        "SRV(t0, space = 4294967280)",
        "StaticSampler(s0, maxAnisotropy = 17)",
    ];
    let mut report: String = texts.map(|text| format!("{text}\n  {}\n", parse(text, V1_1).unwrap_err())).concat();
    report += &parse("CBV(b0, flags = DATA_STATIC)", V1_0).unwrap_err();
    insta::assert_snapshot!(report);
}
