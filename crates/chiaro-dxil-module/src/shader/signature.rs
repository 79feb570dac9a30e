//! The elements of an entry's signatures.

use chiaro_source::Loc;

use super::{ComponentType, Interpretation, Semantic, SigPoint};

numbered! {
    /// The third holds patch constants, or a mesh shader's per-primitive outputs.
    pub enum Side { Input = 0: "input", Output = 1: "output", Patch = 2: "patch constant or primitive" }
}

numbered! {
    #[derive(Default)]
    pub enum Interpolation {
        #[default] Undefined = 0: "", Constant = 1: "nointerpolation", Linear = 2: "linear", Centroid = 3: "centroid",
        NoPerspective = 4: "noperspective", NoPerspectiveCentroid = 5: "noperspective centroid", Sample = 6: "sample",
        NoPerspectiveSample = 7: "noperspective sample", Invalid = 8: "invalid",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    /// The semantic without its index. A system value's is [`Semantic::name`].
    pub name: String,
    /// `Arbitrary` wherever the semantic's interpretation is.
    pub kind: Semantic,
    /// The semantic index of each row.
    pub indices: Vec<u32>,
    pub component: ComponentType,
    pub interpolation: Interpolation,
    pub rows: u32,
    pub columns: u8,
    pub stream: u32,
    /// Derived: its first row and column, if it is packed.
    pub start: Option<(u32, u8)>,
    /// Derived: the columns, counted from its own first, that are indexed by a variable.
    pub dynamic_mask: u8,
    /// Derived: the columns, counted from its own first, that are read or written.
    pub usage_mask: u8,
    pub loc: Loc,
}

impl Element {
    /// Its interpretation in the signature of a point.
    pub fn interpretation(&self, point: SigPoint) -> Interpretation {
        let shadow = point == SigPoint::GsVIn && self.kind == Semantic::PrimitiveId;
        self.kind.interpretation(if shadow { SigPoint::GsIn } else { point })
    }

    pub fn first_column(&self) -> u8 {
        self.start.map_or(0, |start| start.1.min(3))
    }

    /// The columns that it takes in its rows.
    pub fn mask(&self) -> u8 {
        (0xf >> (4 - self.columns.min(4)) << self.first_column()) & 0xf
    }
}

/// The rows that one stream of a signature reaches to.
pub fn rows_used(signature: &[Element], stream: u32) -> u32 {
    let elements = signature.iter().filter(|element| element.stream == stream);
    elements.filter_map(|element| Some(element.start?.0.saturating_add(element.rows))).max().unwrap_or(0)
}
