//! Gives signature elements their rows and columns, exactly as DXC does, since stages from both must link.

use chiaro_source::{Diagnostic, Result};

use crate::shader::{Element, Entry, Interpolation, Interpretation, Semantic, Shader, Side, SigPoint};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Packing {
    /// Elements keep their places when others are added after them.
    #[default]
    PrefixStable,
    /// The fewest rows, for stages whose signatures are identical.
    Optimized,
}

impl Packing {
    /// The packing that gave a shader's elements their places.
    pub fn of(shader: &Shader, native_16bit: bool) -> Packing {
        let is_prefix_stable = |entry: &Entry, side| {
            let mut repacked = entry.signature(side).to_vec();
            SigPoint::of(entry.kind, side).is_none_or(|point| {
                pack(&mut repacked, point, Packing::PrefixStable, native_16bit).is_ok()
                    && repacked == entry.signature(side)
            })
        };
        match shader.entries.iter().all(|entry| Side::ALL.iter().all(|&side| is_prefix_stable(entry, side))) {
            true => Packing::PrefixStable,
            false => Packing::Optimized,
        }
    }
}

const ROWS: u32 = 32;
/// The rows that clip and cull distances may take between them.
const CLIP_ROWS: u32 = 2;

/// What packing needs to know of an element.
#[derive(Clone, Copy, Debug)]
struct Piece {
    role: Interpretation,
    interpolation: Interpolation,
    /// The size of a component, or 0 if it shares a row with any.
    bytes: u32,
    rows: u32,
    columns: u8,
}

impl Piece {
    fn new(element: &Element, point: SigPoint, native_16bit: bool) -> Piece {
        let bytes = match element.component.bytes() {
            2 if !native_16bit => 4,
            bytes => bytes % 8,
        };
        let Element { interpolation, rows, columns, .. } = *element;
        Piece { role: element.interpretation(point), interpolation, bytes, rows, columns }
    }

    /// Within a row, ranks never fall from left to right.
    fn rank(self) -> u8 {
        match self.role {
            Interpretation::Arbitrary => 0,
            Interpretation::Generated => 2,
            _ => 1,
        }
    }

    fn forbids_indexing(self) -> bool {
        matches!(self.role, Interpretation::SystemValue | Interpretation::Generated)
    }

    /// A bit each for whether it goes on above and below one of its rows.
    fn links(self, row: u32) -> u8 {
        u8::from(row > 0) | u8::from(row + 1 < self.rows) << 1
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    ranks: [Option<u8>; 4],
    interpolation: Interpolation,
    bytes: u32,
    links: u8,
    /// Whether no more links may be added.
    frozen: bool,
}

/// Why an element cannot go at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    OutOfRange,
    Indexing,
    Interpolation,
    Width,
    Overlap,
    Order,
}

/// The rows of one stream of a signature, and what is in them.
#[derive(Clone, Debug, Default)]
pub struct Grid([Row; ROWS as usize]);

impl Grid {
    /// Puts an element where it says that it starts, if the rules of packing allow that.
    pub fn admit(&mut self, element: &Element, point: SigPoint, native_16bit: bool) -> std::result::Result<(), Misfit> {
        let (piece, start) = (Piece::new(element, point, native_16bit), element.start.ok_or(Misfit::OutOfRange)?);
        self.check(piece, start).map(|()| self.place(piece, start))
    }

    fn check(&self, piece: Piece, (first, column): (u32, u8)) -> std::result::Result<(), Misfit> {
        let columns = usize::from(column)..usize::from(column) + usize::from(piece.columns);
        let rows = self.0.get(first as usize..first.saturating_add(piece.rows) as usize).filter(|_| columns.end <= 4);
        for (index, row) in (0..).zip(rows.ok_or(Misfit::OutOfRange)?) {
            let links = piece.links(index);
            let ranks = |range: std::ops::Range<usize>| row.ranks[range].iter().flatten();
            return Err(
                if row.links != 0 && piece.forbids_indexing()
                    || row.frozen && links & !row.links != 0
                    || piece.role == Interpretation::TessFactor && row.links & !links != 0
                {
                    Misfit::Indexing
                } else if ![Interpolation::Undefined, piece.interpolation].contains(&row.interpolation) {
                    Misfit::Interpolation
                } else if ![0, piece.bytes].contains(&row.bytes) {
                    Misfit::Width
                } else if ranks(columns.clone()).next().is_some() {
                    Misfit::Overlap
                } else if ranks(0..columns.start).any(|&rank| rank > piece.rank())
                    || ranks(columns.end..4).any(|&rank| rank < piece.rank())
                {
                    Misfit::Order
                } else {
                    continue;
                },
            );
        }
        Ok(())
    }

    fn place(&mut self, piece: Piece, (first, column): (u32, u8)) {
        for (index, row) in (0..piece.rows).zip(&mut self.0[first as usize..]) {
            row.ranks[column.into()..][..piece.columns.into()].fill(Some(piece.rank()));
            (row.interpolation, row.bytes) = (piece.interpolation, piece.bytes);
            row.links |= piece.links(index);
            row.frozen |= piece.forbids_indexing() || piece.role == Interpretation::TessFactor;
        }
    }

    /// Places a piece at the first place within some rows where it fits. Tall tessellation factors take the last column.
    fn take(&mut self, piece: Piece, rows: std::ops::Range<u32>) -> Option<(u32, u8)> {
        let first_column = if piece.role == Interpretation::TessFactor && piece.rows > 1 { 3 } else { 0 };
        let rows = rows.start..(rows.end + 1).saturating_sub(piece.rows);
        let mut starts = rows.flat_map(|row| (first_column..4).map(move |column| (row, column)));
        let start = starts.find(|&start| self.check(piece, start).is_ok())?;
        self.place(piece, start);
        Some(start)
    }
}

type Starts = Vec<Option<(u32, u8)>>;

pub(super) fn pack(signature: &mut [Element], point: SigPoint, packing: Packing, native_16bit: bool) -> Result<()> {
    signature.iter_mut().for_each(|element| element.start = None);
    for stream in 0..4 {
        let is_packed = |element: &&mut Element| element.stream == stream && element.interpretation(point).is_packed();
        let elements: Vec<&mut Element> = signature.iter_mut().filter(is_packed).collect();
        if elements.is_empty() {
            continue;
        }
        let pieces: Vec<Piece> = elements.iter().map(|element| Piece::new(element, point, native_16bit)).collect();
        let starts: Starts = match (point, packing) {
            (SigPoint::VsIn, _) => {
                let stack = |next: &mut u32, piece: &Piece| {
                    let row = std::mem::replace(next, next.saturating_add(piece.rows));
                    Some((*next <= ROWS).then_some((row, 0)))
                };
                pieces.iter().scan(0, stack).collect()
            }
            (SigPoint::PsOut, _) => {
                let row =
                    |element: &Element| element.indices.first().filter(|_| element.kind == Semantic::Target).copied();
                elements.iter().map(|element| Some((row(element)?, 0))).collect()
            }
            (_, Packing::PrefixStable) => prefix_stable(&pieces),
            (_, Packing::Optimized) => optimized(&pieces),
        };
        for (element, start) in elements.into_iter().zip(starts) {
            if start.is_none() {
                let side = if point.is_input() { "input" } else { "output" };
                let message = format!("`{}` does not fit in the {ROWS} rows of the {side} signature", element.name);
                return Err(Diagnostic::error(element.loc, message));
            }
            element.start = start;
        }
    }
    Ok(())
}

/// Each piece in turn takes the first place that fits. Distances go in whole rows that are set aside for them.
fn prefix_stable(pieces: &[Piece]) -> Starts {
    let (mut grid, mut distances, mut reserved) = (Grid::default(), Grid::default(), Vec::<u32>::new());
    let mut place = |piece: Piece| {
        if piece.role != Interpretation::ClipCull {
            return grid.take(piece, 0..ROWS);
        }
        let (row, column) = distances.take(piece, 0..CLIP_ROWS)?;
        let missing = (row + piece.rows).saturating_sub(reserved.len() as u32);
        if missing > 0 {
            let from = reserved.first().filter(|_| piece.rows > 1).map_or(0, |first| first + 1);
            let (first, _) = grid.take(Piece { rows: missing, columns: 4, ..piece }, from..ROWS)?;
            reserved.extend(first..first + missing);
        }
        (piece.rows == 1 || reserved[0] + 1 == reserved[1]).then(|| (reserved[row as usize], column))
    };
    pieces.iter().map(|&piece| place(piece)).collect()
}

/// Pieces are placed kind by kind, and the larger first.
fn optimized(pieces: &[Piece]) -> Starts {
    const DISTANCES: u8 = 4;
    let phase = |piece: Piece| match piece.role {
        Interpretation::Arbitrary | Interpretation::SystemValue if piece.columns == 4 => 0,
        Interpretation::TessFactor if piece.rows > 1 => 1,
        Interpretation::Arbitrary => 2,
        Interpretation::ClipCull => DISTANCES,
        Interpretation::Generated => 5,
        _ => 3,
    };
    let mut order: Vec<(usize, Piece)> = pieces.iter().copied().enumerate().collect();
    order.sort_by_key(|&(_, piece)| (phase(piece), piece.interpolation, !piece.rows, !piece.columns));
    let (mut grid, mut starts) = (Grid::default(), vec![None; pieces.len()]);
    for group in order.chunk_by(|a, b| phase(a.1) == phase(b.1)) {
        if phase(group[0].1) == DISTANCES {
            place_distances(&mut grid, group, &mut starts);
        } else {
            group.iter().for_each(|&(index, piece)| starts[index] = grid.take(piece, 0..ROWS));
        }
    }
    starts
}

/// Keeps clip and cull distances to two rows, which are adjacent if any of them is an array.
fn place_distances(grid: &mut Grid, group: &[(usize, Piece)], starts: &mut Starts) {
    let fit = |grid: &mut Grid, row: u32| -> Option<Vec<(u32, u8)>> {
        group.iter().map(|&(_, piece)| grid.take(piece, row..row + CLIP_ROWS)).collect()
    };
    if group.iter().any(|(_, piece)| piece.rows > 1) {
        let row = (0..=ROWS - CLIP_ROWS).find(|&row| fit(&mut grid.clone(), row).is_some());
        let places = row.and_then(|row| fit(grid, row)).unwrap_or_default();
        return group.iter().zip(places).for_each(|(&(index, _), start)| starts[index] = Some(start));
    }
    let places = fit(&mut Grid::default(), 0).unwrap_or_default();
    for row in 0..CLIP_ROWS {
        let members = || group.iter().zip(&places).filter(move |(_, place)| place.0 == row);
        let Some((&(_, first), _)) = members().next() else { continue };
        let columns = members().map(|((_, piece), _)| piece.columns).sum();
        let start = grid.take(Piece { columns, ..first }, 0..ROWS);
        members().for_each(|(&(index, _), place)| starts[index] = start.map(|(row, column)| (row, column + place.1)));
    }
}
