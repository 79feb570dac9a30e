//! The table of opcodes.

/// In the table, a stage has an opcode from this level of NV option on. 0 needs none.
const NEVER: u8 = u8::MAX;

macro_rules! opcodes {
    ($($opcode:ident $operands:literal $vertex:tt $fragment:tt;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode { $($opcode),* }

        const TABLE: &[(Opcode, &str, &str, [u8; 2])] =
            &[$((Opcode::$opcode, stringify!($opcode), $operands, [$vertex, $fragment])),*];
    };
}

// Operands are a `d`estination, an `a`ddress register, a `v`ector, a `s`calar, an e`x`tended swizzle and a `t`exture.
opcodes! {
    Abs "dv" 0 0;        Add "dvv" 0 0;       Arl "as" 0 NEVER;    Cmp "dvvv" NEVER 0;  Cos "ds" NEVER 0;
    Dp3 "dvv" 0 0;       Dp4 "dvv" 0 0;       Dph "dvv" 0 0;       Dst "dvv" 0 0;       Ex2 "ds" 0 0;
    Exp "ds" 0 NEVER;    Flr "dv" 0 0;        Frc "dv" 0 0;        Kil "v" NEVER 0;     Lg2 "ds" 0 0;
    Lit "dv" 0 0;        Log "ds" 0 NEVER;    Lrp "dvvv" NEVER 0;  Mad "dvvv" 0 0;      Max "dvv" 0 0;
    Min "dvv" 0 0;       Mov "dv" 0 0;        Mul "dvv" 0 0;       Pow "dss" 0 0;       Rcp "ds" 0 0;
    Rsq "ds" 0 0;        Scs "ds" NEVER 0;    Sge "dvv" 0 0;       Sin "ds" NEVER 0;    Slt "dvv" 0 0;
    Sub "dvv" 0 0;       Swz "dx" 0 0;        Tex "dvt" NEVER 0;   Txb "dvt" NEVER 0;   Txp "dvt" NEVER 0;
    Xpd "dvv" 0 0;

    Ddx "dv" NEVER 1;    Ddy "dv" NEVER 1;    Dp2 "dvv" NEVER 2;   Seq "dvv" 1 1;       Sgt "dvv" 1 1;
    Sle "dvv" 1 1;       Sne "dvv" 1 1;       Ssg "dv" 1 NEVER;    Txd "dvvvt" NEVER 1; Txl "dvt" 2 2;
}

impl Opcode {
    /// The opcode that a word spells in such a program, and whether it saturates.
    pub fn find(word: &str, is_fragment: bool, nv_level: u8) -> Option<(Opcode, bool)> {
        let stem = word.strip_suffix("_SAT").filter(|&stem| is_fragment && stem != "KIL");
        let name = Some(stem.unwrap_or(word)).filter(|name| !name.contains(char::is_lowercase))?;
        let row = TABLE.iter().find(|row| row.1.eq_ignore_ascii_case(name))?;
        (row.3[usize::from(is_fragment)] <= nv_level).then_some((row.0, stem.is_some()))
    }

    pub fn operands(self) -> &'static str {
        TABLE[self as usize].2
    }
}
