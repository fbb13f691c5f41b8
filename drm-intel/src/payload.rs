//! The part of a payload that differs between a group's threads: their local ids.

pub const REGISTER_BYTES: u32 = 32;

/// The side of a square of work-items. Four rows share each cache line of a tiled image.
pub const SQUARE_SIDE: u32 = 4;

/// How a group's work-items are dealt to its lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LaneOrder {
    #[default]
    Rows,
    /// In squares, if the group consists of them. Intel's driver does so for kernels on images.
    Squares,
}

/// All that local ids depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupShape {
    pub simd: u32,
    /// How many of X, Y and Z the kernel is given.
    pub dimensions: u32,
    pub size: [u32; 3],
    pub order: LaneOrder,
}

/// Every thread's local ids, kept because the next launch usually has groups of the same shape.
#[derive(Debug, Default)]
pub struct LocalIds {
    shape: GroupShape,
    bytes: Vec<u8>,
}

impl LocalIds {
    pub fn of(&mut self, shape: GroupShape) -> &[u8] {
        if std::mem::replace(&mut self.shape, shape) != shape {
            let threads = shape.size.iter().product::<u32>().div_ceil(shape.simd);
            self.bytes.resize((threads * local_id_bytes(shape.simd, shape.dimensions)) as usize, 0);
            write_local_ids(&mut self.bytes, shape);
        }
        &self.bytes
    }
}

/// The room for a thread's local ids.
pub fn local_id_bytes(simd: u32, dimensions: u32) -> u32 {
    dimensions * id_bytes(simd) as u32
}

/// The room for one dimension's 16-bit ids.
fn id_bytes(simd: u32) -> usize {
    (simd * 2).max(REGISTER_BYTES) as usize
}

/// Lanes past the group's end, which never run, start counting again.
fn write_local_ids(threads: &mut [u8], shape: GroupShape) {
    let GroupShape { simd, dimensions, size: [width, height, depth], order } = shape;
    let has_squares = order == LaneOrder::Squares && (width | height).is_multiple_of(SQUARE_SIDE);
    let side = if has_squares { SQUARE_SIDE } else { 1 };
    let steps = move |end: u32| (0..end).step_by(side as usize);
    let corners = (0..depth)
        .flat_map(|z| steps(height).flat_map(move |y| steps(width).map(move |x| [x, y, z])));
    let square = |[x, y, z]: [u32; 3]| {
        (y..y + side).flat_map(move |y| (x..x + side).map(move |x| [x, y, z]))
    };
    let mut ids = corners.flat_map(square).cycle();
    for thread in threads.chunks_exact_mut(id_bytes(simd) * dimensions as usize) {
        for (lane, id) in ids.by_ref().take(simd as usize).enumerate() {
            for (dimension, id) in id.into_iter().enumerate().take(dimensions as usize) {
                let at = dimension * id_bytes(simd) + 2 * lane;
                thread[at..at + 2].copy_from_slice(&(id as u16).to_le_bytes());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_of_squares_gives_one_to_each_sixteen_lanes() {
        let shape =
            GroupShape { simd: 16, dimensions: 2, size: [8, 8, 1], order: LaneOrder::Squares };
        let payload = LocalIds::default().of(shape).to_vec();
        let id =
            |thread: usize, lane: usize| [0, 32].map(|at| payload[64 * thread + at + 2 * lane]);
        assert_eq!([id(0, 3), id(0, 4), id(1, 0), id(2, 15)], [[3, 0], [0, 1], [4, 0], [3, 7]]);
    }

    #[test]
    fn local_ids_count_x_first() {
        for simd in [8, 16, 32] {
            let stride = id_bytes(simd);
            let lanes = simd as usize;
            let mut ids = LocalIds::default();
            let order = LaneOrder::Squares;
            let payload = ids.of(GroupShape { simd, dimensions: 3, size: [5, 4, 3], order });
            assert_eq!(payload.len(), 60usize.div_ceil(lanes) * 3 * stride);
            for item in 0..60 {
                let at = item / lanes * 3 * stride + item % lanes * 2;
                let id = [0, 1, 2].map(|dimension| usize::from(payload[at + dimension * stride]));
                assert_eq!(id, [item % 5, item / 5 % 4, item / 20]);
            }
        }
    }
}
